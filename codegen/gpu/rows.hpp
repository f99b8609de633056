#pragma once

// A group that passes over each row several times, as softmax does, reads it once into registers. A thread holds the
// elements of one logical lane of one block of the row, so a sum keeps the CPU's order with no exchange.
//
//     m = max over j of x[i, j]        =>   r[s] = x[i, lane + 32 * s], in registers
//     for j: out[i, j] = x[i, j] - m        m = max over s and the lanes of r[s]
//                                           out[i, lane + 32 * s] = r[s] - m

#include <cstdint>
#include <optional>
#include <vector>

#include "codegen/fusion/group.hpp"
#include "core/process/target.hpp"

namespace weft::codegen::gpu {

struct RowLayout {
  std::int64_t length, block_length;
  int lanes;
  int rows;  ///< Of a tile, along the root's axis `axis`. It takes one position of any other axis that is tiled.
  int axis;

  [[nodiscard]] std::int64_t blocks() const { return (length + block_length - 1) / block_length; }
  [[nodiscard]] int threads() const { return rows * static_cast<int>(blocks()) * lanes; }
};

/// Nothing if the group cannot hold its rows in registers. A stage that stores a row in shared memory rules that out,
/// unless `is_final` is false and a later round may still inline the stage.
[[nodiscard]] std::optional<RowLayout> find_row_layout(const Group& group, const Staging& staging,
                                                       bool is_final = true);

/// Whether a member passes over the rows, rather than over a few values for each.
[[nodiscard]] bool passes_over_rows(const Stage& stage, const Member& member);

/// The variables that the passes of one nest share.
struct RowVariables {
  Variable row, block, position;
};

/// The sweep of a member that passes over the rows. `stage` is its part of a tile.
[[nodiscard]] Sweep hold_rows(Stage stage, const Member& member, const RowLayout& layout, RowVariables variables,
                              const Staging& staging);

}  // namespace weft::codegen::gpu
