#include "codegen/schedule/transpose_loads.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "codegen/schedule/choose_lanes.hpp"

namespace weft::codegen {
namespace {

/// The bytes that a block covers along its rows' axis and along its columns' axis.
constexpr std::int64_t row_run_bytes = 256;
constexpr std::int64_t column_run_bytes = 1024;
/// Keeps the rows of a block out of each other's cache sets.
constexpr std::int64_t row_padding_bytes = 64;
constexpr std::size_t most_transposed = 8;

const Loop* find_rows(const Sweep& sweep) {
  if (sweep.lanes == 1 || std::ranges::any_of(sweep.loops, &Loop::is_ordered)) return nullptr;
  for (const Access& read : sweep.body.loads()) {
    if (const Loop* const rows = transposable_along(read, sweep.loops, sweep.loops.back())) return rows;
  }
  return nullptr;
}

/// A plain copy to scratch needs no block in between: the transpose can write to its destination.
bool is_copy_to_scratch(const Sweep& sweep, const Staging& staging) {
  if (sweep.loops.size() != 2 || sweep.body.size() != 1 || sweep.stores.size() != 1) return false;
  const Access& to = sweep.stores[0].access;
  return staging.arrays[to.array].home == Array::Home::Scratch && to.offset.stride(sweep.loops[0].variable) &&
         to.offset.stride(sweep.loops[1].variable) == Index(1) && sweep.body[0].dtype != DType::Bool;
}

Access corner_of(const Access& access, const Loop& rows, const Loop& columns) {
  return {access.array, access.offset.substitute(rows.variable, 0).substitute(columns.variable, 0)};
}

}  // namespace

Block transpose_loads(Sweep sweep, Staging& staging) {
  const Loop* const found = find_rows(sweep);
  if (found == nullptr) return {{}, {std::move(sweep)}};
  const Loop rows = *found;
  const Loop columns = sweep.loops.back();
  if (is_copy_to_scratch(sweep, staging)) {
    const Access& from = sweep.body[0].access;
    const Access& to = sweep.stores[0].access;
    return {
        {},
        {Transpose{corner_of(from, rows, columns), corner_of(to, rows, columns), *from.offset.stride(columns.variable),
                   *to.offset.stride(rows.variable), rows.extent, columns.extent}}};
  }
  int widest = 1;
  for (const Access& read : sweep.body.loads()) widest = std::max(widest, size_of(staging.arrays[read.array].dtype));
  const std::int64_t height = std::min<std::int64_t>(row_run_bytes / widest, 64);
  const std::int64_t width = column_run_bytes / widest;

  Block block;
  for (const Loop& loop : sweep.loops) {
    if (loop.variable != rows.variable && loop.variable != columns.variable) block.loops.push_back(loop);
  }
  const Variable block_row = staging.new_variable();
  const Variable block_column = staging.new_variable();
  block.loops.push_back(pieces_of(block_row, rows.extent, height));
  block.loops.push_back(pieces_of(block_column, columns.extent, width));
  const std::vector within = {piece_of(rows, block_row, height), piece_of(columns, block_column, width)};
  Sweep inner{.loops = within, .lanes = sweep.lanes, .unroll = sweep.unroll};

  const Index row = Index::variable(rows.variable);
  const Index column = Index::variable(columns.variable);
  const auto shift = [&](Access& access) {
    substitute(access, rows.variable, Index::variable(block_row) * height + row);
    substitute(access, columns.variable, Index::variable(block_column) * width + column);
  };
  const std::vector<Loop> only_rows = {rows};
  const std::vector<ValueId> renamed = inner.body.append(sweep.body, [&](Access& access) {
    shift(access);
    if (access.array == absent || block.statements.size() == most_transposed) return;
    if (transposable_along(access, only_rows, columns) == nullptr) return;
    const DType dtype = staging.arrays[access.array].dtype;
    const std::int64_t pitch = width + row_padding_bytes / size_of(dtype);
    const ArrayId copy = staging.add({Array::Home::Scratch, dtype, {height, pitch}, {pitch, 1}});
    staging.arrays[copy].reason = "holds a transposed block, so that the loop reads along rows";
    const Index stride = *access.offset.stride(columns.variable);
    block.statements.emplace_back(
        Transpose{corner_of(access, rows, columns), {copy}, stride, pitch, within[0].extent, within[1].extent});
    access = {copy, row * pitch + column};
  });
  for (Store store : sweep.stores) {
    shift(store.access);
    store.value = renamed[store.value];
    inner.stores.push_back(std::move(store));
  }
  block.statements.emplace_back(std::move(inner));
  return block;
}

}  // namespace weft::codegen
