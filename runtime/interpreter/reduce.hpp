#pragma once

#include <cstdint>

#include <weft/dtype.hpp>

#include "runtime/expression/words.hpp"

namespace weft::runtime {

/// A row-major array of shape (outer, length, inner), to be reduced along the middle axis.
struct ReducedArray {
  DType dtype;
  const void* values;
  const std::int64_t* labels;  ///< What argmin and argmax return in place of the position, or null.
  std::int64_t outer, length, inner;
};

void reduce(Reducer reducer, const ReducedArray& input, void* result);

}  // namespace weft::runtime
