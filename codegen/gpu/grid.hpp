#pragma once

#include <string>
#include <vector>

#include "codegen/stages/stage.hpp"

namespace weft::codegen::gpu {

/// For a pass that is written by hand: a thread for each position within some extents, the last of them innermost.
class Grid {
 public:
  Grid(Staging& staging, const std::vector<Index>& extents);

  [[nodiscard]] const Index& operator[](std::size_t axis) const { return position_[axis]; }
  /// Gives the sweep the loop over a block's threads. `cost` is that of one of them.
  [[nodiscard]] Nest nest_of(Sweep sweep, const Index& cost) const;

 private:
  Loop blocks_, threads_;
  std::vector<Index> position_;
};

/// These add a row-major array, in the GPU's memory or in a block's shared memory.
[[nodiscard]] ArrayId add_temporary(Staging& staging, DType dtype, std::vector<Index> extents, std::string reason);
[[nodiscard]] ArrayId add_scratch(Staging& staging, DType dtype, std::vector<Index> extents, std::string reason);

/// A running value that starts as 0.
[[nodiscard]] inline Fold::State running(DType dtype, ValueId next) { return {dtype, 0, next, next, absent, false}; }

/// How often `first` must be multiplied by two to the power `bits` to reach `length`, which is below 2^48.
[[nodiscard]] Index steps_to_reach(const Index& length, std::int64_t first, int bits = 1);

}  // namespace weft::codegen::gpu
