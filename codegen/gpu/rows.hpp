#pragma once

// A group that passes over each row several times, as softmax does, reads it once into registers. A thread holds the
// elements of one logical lane of one block of the row, so a sum keeps the CPU's order with no exchange.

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

/// With `is_final`, no row may pass through shared memory either. Without, such stages must be optional.
[[nodiscard]] std::optional<RowLayout> find_row_layout(const Group& group, const Staging& staging,
                                                       bool is_final = true);

/// Whether a member passes over the rows, rather than over a few values for each.
[[nodiscard]] bool passes_over_rows(const Stage& stage, const Member& member);

/// The variables that the passes of one nest share.
struct RowVariables {
  Variable row, block, position;
};

/// The sweep of such a member. `stage` is its part of a tile.
[[nodiscard]] Sweep hold_rows(Stage stage, const Member& member, const RowLayout& layout, RowVariables variables,
                              const Staging& staging);

}  // namespace weft::codegen::gpu
