#pragma once

#include <cstdint>
#include <string>

namespace weft::jit {

/// A function of an object, once it is in memory.
struct LoadedFunction {
  std::string name;
  std::uint64_t address;
  std::uint64_t size;
  std::uint64_t offset;  ///< In the object's one section of code.
};

}  // namespace weft::jit
