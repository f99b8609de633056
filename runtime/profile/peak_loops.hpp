#pragma once

#include <cstddef>

namespace weft::profile {

/// Loops that run at a limit of the CPU, in its widest vectors.
struct PeakLoops {
  /// Over three arrays of `bytes`, a multiple of 256, each aligned to a cache line.
  using MemoryLoop = void (*)(const std::byte* a, const std::byte* b, std::byte* c, std::size_t bytes);

  MemoryLoop read, add, add_streaming;
  /// These return how many floating-point operations, and how many operations of any kind, they did on four bytes.
  double (*multiply_add)();
  double (*mixed)();
};

[[nodiscard]] PeakLoops peak_loops();

}  // namespace weft::profile
