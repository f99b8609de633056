#include "codegen/gpu/sorting.hpp"

#include <utility>

#include "codegen/gpu/grid.hpp"
#include "codegen/gpu/routines.hpp"
#include "codegen/ir/gpu_limits.hpp"
#include "graph/attributes.hpp"
#include "runtime/calls/calls.hpp"

namespace weft::codegen::gpu {
namespace {

constexpr std::int64_t tile_items = SortedItems::tile_items;
constexpr int cost_of_a_merge = 8, cost_of_a_piece = 40;

Nest nest_of(Collective step, std::vector<Loop> tiles, const Index& work, Staging& staging, const SortedItems& items) {
  Nest nest;
  nest.tiles = std::move(tiles);
  nest.threads = usual_threads;
  nest.blocks = {{{}, {std::move(step)}}};
  nest.operations = nest.work = work;
  nest.scratch_bytes = staging.arrays[items.shared_keys].bytes() + staging.arrays[items.shared_positions].bytes();
  return nest;
}

SortedItems items_of(const SortedRows& sorted, const Index& offset, Staging& staging) {
  const ArrayId keys = add_scratch(staging, sorted.key_dtype, {tile_items}, "holds a tile of a sort");
  const ArrayId positions = add_scratch(staging, sorted.position_dtype, {tile_items}, "holds a tile of a sort");
  staging.arrays[positions].scratch_offset = staging.arrays[keys].bytes();
  return {{sorted.keys, offset}, {sorted.positions, offset}, sorted.length, keys, positions};
}

Nest search(const RoutineCall& call, const Index& rows, Staging& staging) {
  const RoutineCall::Argument& output = call.arguments[2];
  const Grid grid(staging, {rows, output.row_length});
  Sweep sweep;
  const auto key_at = [&](const RoutineCall::Argument& argument, const Index& position) {
    return key_of(sweep.body, read(sweep.body, argument, grid[0], position), false);
  };
  add_search(
      sweep, call.arguments[0].row_length, [&](const Index& position) { return key_at(call.arguments[0], position); },
      key_at(call.arguments[1], grid[1]), call.callee == calls::search_right, staging);
  sweep.stores = {{element_of(output, grid[0], grid[1]), sweep.fold->finish.state(DType::Int64, 0)}};
  return grid.nest_of(std::move(sweep), call.cost);
}

/// As the CPU's: without the sign of a zero, and NaN if any element is, which is then the last.
ValueId middle_of(Body& body, const std::function<ValueId(const Index& rank)>& at, const Index& length,
                  const Index& which) {
  const ValueId middle = at((length - 1 + which) / 2);
  const DType dtype = body[middle].dtype;
  if (!is_float(dtype)) return middle;
  const ValueId last = at(length - 1);
  return body.apply(Op::Where, body.apply(Op::IsNan, last), last, body.apply(Op::Add, middle, body.constant(dtype, 0)));
}

}  // namespace

ValueId SortedRows::key(Body& body, const Index& row, const Index& rank) const {
  return body.load(key_dtype, {keys, row * length + rank});
}

Index SortedRows::position(Body& body, const Index& row, const Index& rank) const {
  Index found = Index::gathered(-1 - positions, row * length + rank, length);
  body.subscript(found, body.cast(body.load(position_dtype, {positions, row * length + rank}), DType::Int64));
  return found;
}

SortedRows sort_rows(const Index& rows, const Index& length, const Index& wanted, const RowElement& key,
                     Staging& staging, std::vector<Nest>& nests) {
  const Index rounds = steps_to_reach(length, tile_items);
  const Index pitch = min(length, tile_items);
  const Index rows_of_a_tile = Index(tile_items) / pitch;
  const Loop groups = pieces_of(staging.new_variable(), rows, rows_of_a_tile);
  const Loop pieces = pieces_of(staging.new_variable(), length, tile_items);
  const Loop own_rows = piece_of(make_loop(staging.new_variable(), rows), groups.variable, rows_of_a_tile);
  const Loop along = piece_of(make_loop(staging.new_variable(), length), pieces.variable, tile_items);
  const Index first_row = Index::variable(groups.variable) * rows_of_a_tile;
  const Index origin = Index::variable(pieces.variable) * tile_items;
  Body body;
  const ValueId value =
      key(body, first_row + Index::variable(own_rows.variable), origin + Index::variable(along.variable));

  const std::vector<Index> extents = {min(rounds, 1) + 1, rows, length};
  const DType key_dtype = body[value].dtype;
  const DType position_dtype = length.upper_bound().value_or(INT64_MAX) <= INT32_MAX ? DType::Int32 : DType::Int64;
  const SortedRows sorted{add_temporary(staging, key_dtype, extents, "holds the keys of a sort"),
                          add_temporary(staging, position_dtype, extents, "holds the positions that a sort moves"),
                          key_dtype, position_dtype, length};
  // Rounds of merging write the two halves of each array in turn, starting so that the last round writes the first
  // half.
  const auto half_with = [&](const Index& rounds_left) { return rounds_left % 2 * rows * length; };
  SortedItems items = items_of(sorted, half_with(rounds) + first_row * length, staging);
  nests.push_back(nest_of({SortPieces{own_rows, along, value, pitch, origin, items}, std::move(body), items.positions},
                          {groups, pieces}, rows * length * cost_of_a_piece, staging, items));
  if (rounds == 0) return sorted;

  const Loop each_round = make_loop(staging.new_variable(), rounds);
  const Loop each_row = make_loop(staging.new_variable(), rows);
  const Index round = Index::variable(each_round.variable);
  const Index written = half_with(rounds - 1 - round);
  items = items_of(sorted, written + Index::variable(each_row.variable) * length, staging);
  nests.push_back(nest_of({MergeRuns{round, origin, wanted, rows * length - written * 2, items}, {}, items.positions},
                          {each_row, pieces}, rows * length * rounds * cost_of_a_merge, staging, items));
  nests.back().rounds = each_round;
  return sorted;
}

ValueId key_of(Body& body, ValueId element, bool is_descending) {
  const DType dtype = body[element].dtype;
  const DType word = size_of(dtype) == 8 ? DType::UInt64 : DType::UInt32;
  const std::uint64_t all = size_of(dtype) == 8 ? UINT64_MAX : UINT32_MAX;
  const std::uint64_t sign = all ^ (all >> 1);
  const auto flipped = [&](ValueId bits, std::uint64_t mask) {
    return body.apply(Op::BitwiseXor, bits, body.constant(word, mask));
  };
  if (!is_float(dtype))
    return flipped(body.cast(element, word), (is_signed(dtype) ? sign : 0) ^ (is_descending ? all : 0));
  const ValueId zero = body.constant(dtype, 0);
  const ValueId number = body.apply(is_descending ? Op::Subtract : Op::Add, zero, element);  // Never -0.
  const ValueId bits = body.cast(number, word, Op::Bitcast);
  const ValueId key =
      body.apply(Op::Where, body.apply(Op::Less, number, zero), flipped(bits, all), flipped(bits, sign));
  return body.apply(Op::Where, body.apply(Op::IsNan, element), body.constant(word, all), key);
}

// It probes where runtime/calls/search.cpp does, so that even keys that are not sorted give the same.
void add_search(Sweep& sweep, const Index& length, const std::function<ValueId(const Index&)>& sorted, ValueId key,
                bool counts_equals, Staging& staging) {
  constexpr DType word = DType::Int64;
  Body& body = sweep.body;
  const Loop steps = make_loop(staging.new_variable(), steps_to_reach(length + 1, 1));
  const ValueId one = body.constant(word, 1);
  const ValueId count = body.state(word, 0);
  const ValueId left = body.apply(Op::ShiftRightInRange, body.position(word, length),
                                  body.position(word, Index::variable(steps.variable)));
  const ValueId next =
      body.apply(Op::Add, count, body.apply(Op::ShiftRightInRange, body.apply(Op::Add, left, one), one));
  const Index probed = Index::gathered(-1, Index::variable(steps.variable), length);
  body.subscript(probed, body.apply(Op::Subtract, next, one));
  const ValueId goes_first = body.apply(counts_equals ? Op::LessEqual : Op::Less, sorted(probed), key);
  sweep.fold = Fold{.loop = steps, .states = {running(word, body.apply(Op::Where, goes_first, next, count))}};
}

std::vector<Nest> schedule_sorting(const Stage& routine, Staging& staging) {
  const RoutineCall& call = *routine.call;
  const Index rows = iterations_of(routine.axes);
  if (call.callee == calls::search_left || call.callee == calls::search_right) return {search(call, rows, staging)};
  const RoutineCall::Argument& input = call.arguments[0];
  const RoutineCall::Argument& output = call.arguments.back();
  const bool is_descending = call.callee == calls::sort_descending || call.callee == calls::argsort_descending ||
                             call.callee == calls::arg_largest;
  const auto key = [&](Body& body, const Index& row, const Index& position) {
    return key_of(body, read(body, input, row, position), is_descending);
  };
  std::vector<Nest> nests;
  const bool is_middle = call.callee == calls::middle;
  const bool selects = call.callee == calls::select;
  const SortedRows sorted = sort_rows(rows, input.row_length,
                                      is_middle || selects ? input.row_length : output.row_length, key, staging, nests);

  const Grid grid(staging, {rows, output.row_length});
  Sweep sweep;
  Body& body = sweep.body;
  const auto at = [&](const Index& rank) { return read(body, input, grid[0], sorted.position(body, grid[0], rank)); };
  const bool gives_values = call.callee == calls::sort || call.callee == calls::sort_descending;
  const auto selected = [&] {
    const Index rank = Index::gathered(-1 - sorted.keys, grid[0] * output.row_length + grid[1], input.row_length);
    body.subscript(rank, read(body, call.arguments[1], grid[0], grid[1]));
    return is_float(input.dtype) ? body.apply(Op::Add, at(rank), body.constant(input.dtype, 0)) : at(rank);
  };
  const ValueId value = selects        ? selected()
                        : is_middle    ? middle_of(body, at, input.row_length, grid[1])
                        : gives_values ? at(grid[1])
                                       : body.position(DType::Int64, sorted.position(body, grid[0], grid[1]));
  sweep.stores = {{element_of(output, grid[0], grid[1]), value}};
  nests.push_back(grid.nest_of(std::move(sweep), 4));
  return nests;
}

}  // namespace weft::codegen::gpu
