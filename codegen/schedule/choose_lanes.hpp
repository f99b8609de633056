#pragma once

#include <cstdint>
#include <vector>

#include "codegen/stages/stage.hpp"
#include "core/process/target.hpp"

namespace weft::codegen {

/// Which loop of a stage the vector lanes run along.
struct LaneChoice {
  enum class Way : std::uint8_t {
    Scalar,
    Across,          ///< Along `axis`. A reduction keeps its running values in registers.
    AcrossInMemory,  ///< The same, with the running values in scratch, so that the input is read in memory order.
    AlongReduction,
  };
  Way way = Way::Scalar;
  std::size_t axis = 0;
  int lanes = 1;
  int unroll = 1;
  int period = 0;  ///< The vectors that an iteration needs for its loads to be spans. See codegen/ir/quotients.hpp.
};

/// The rules take the valid way with the fewest instructions. That is not always the innermost axis, which may be
/// short, or the reduced one. The unroll is only what they prefer.
[[nodiscard]] LaneChoice choose_lanes(const Stage& stage, const std::vector<Array>& arrays,
                                      const runtime::Target& target, Chooser& chooser);

/// The loop along which a load that is scattered along `across` lies in contiguous runs, if one does, and both are long
/// enough to transpose in blocks.
[[nodiscard]] const Loop* transposable_along(const Access& load, const std::vector<Loop>& loops, const Loop& across);

}  // namespace weft::codegen
