#include "codegen/gpu/long_scan.hpp"

#include <algorithm>
#include <utility>

#include "codegen/gpu/grid.hpp"
#include "codegen/gpu/sharing.hpp"
#include "codegen/ir/gpu_limits.hpp"
#include "codegen/schedule/merge_loops.hpp"

namespace weft::codegen::gpu {
namespace {

constexpr int elements_of_a_thread = 16;
/// A scan of up to this many tiles is not cut: one block finishes it in less time than a second launch takes.
constexpr double fewest_tiles = 4;

}  // namespace

std::vector<Nest> cut_long_scan(Stage scan, Staging& staging, const runtime::Target& target) {
  merge_loops(scan, staging.arrays);
  std::vector<Loop> rows = scan.axes;
  const auto axis = std::ranges::find(rows, true, &Loop::is_ordered);
  if (axis == rows.end() || !may_scan_in_any_order(scan)) return {};
  const Loop whole = std::move(*axis);
  rows.erase(axis);
  const int unroll = copies_of(scan.body, elements_of_a_thread);
  const std::int64_t length = std::int64_t{usual_threads} * unroll;
  const Index row_count = iterations_of(rows);
  if (!row_count.constant() || row_count.estimate() >= fewest_blocks(target) ||
      (whole.extent.constant() && whole.extent.estimate() <= fewest_tiles * static_cast<double>(length)))
    return {};

  Nest nest;
  count_operations(scan, nest.flops, nest.operations);
  nest.work = iterations_of(scan.axes) * work_per_output(scan);
  nest.threads = usual_threads;
  const Loop tiles = pieces_of(staging.new_variable(), whole.extent, length);
  // Rows that lie side by side then pass through the cache together.
  nest.tiles = {tiles};
  nest.tiles.insert(nest.tiles.end(), rows.begin(), rows.end());
  substitute(scan, whole.variable, Index::variable(tiles.variable) * length + Index::variable(whole.variable));
  scan.axes = {piece_of(whole, tiles.variable, length)};
  scan.axes[0].is_ordered = true;
  Sweep sweep = scan_in_lanes(std::move(scan), usual_threads, usual_threads, staging);
  sweep.unroll = unroll;
  nest.scratch_bytes = staging.arrays[sweep.fold->exchange].bytes();

  const std::int64_t most_tiles = tiles.extent.upper_bound().value_or(INT32_MAX);
  const auto levels = static_cast<int>(steps_to_reach(most_tiles, 1, LookBack::group_bits).estimate());
  const Index row_words = tiles.extent * levels * LookBack::words_of_a_total;
  const Index words = row_count * row_words + 1;
  const ArrayId board = add_temporary(staging, DType::UInt64, {words}, "holds the totals of the tiles of a scan");
  Index row;
  for (const Loop& loop : rows) row = row * loop.extent + Index::variable(loop.variable);
  sweep.fold->look_back = {{board, row * row_words}, tiles, levels};
  nest.tickets = {board, words - 1};
  nest.blocks = {{{}, {std::move(sweep)}}};

  const Grid grid(staging, {words});
  Sweep clear;
  clear.stores = {{{board, grid[0]}, clear.body.constant(DType::UInt64, 0)}};
  return {grid.nest_of(std::move(clear), 1), std::move(nest)};
}

}  // namespace weft::codegen::gpu
