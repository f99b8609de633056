#pragma once

#include <cstdint>
#include <string>

#include <weft/weft.hpp>

namespace bench {

struct Pipeline {
  weft::Lazy<float> result;
  std::string steps;
};

/// From two to five stencils, borders, reductions, gathers and products, on up to a few million elements.
Pipeline generate_pipeline(std::uint64_t seed);

}  // namespace bench
