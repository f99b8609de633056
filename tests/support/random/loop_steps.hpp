#pragma once

#include <algorithm>
#include <string>

#include "frontend/expression/walk.hpp"
#include "tests/support/random/loops.hpp"
#include "tests/support/random/steps.hpp"

namespace weft::testing {

inline bool has_indices(const Value& x) {
  std::unordered_map<const detail::Node*, int> known;
  return std::ranges::any_of(detail::nodes_under(*x.node, known), [](const detail::Node* node) {
    return runtime::record_of(*node).kind == runtime::NodeKind::Call;
  });
}

/// A loop or a vmap, whose body is the way to `x` from a value that led to it.
inline void add_loop(Draft& draft, const Value& x) {
  Dice& dice = draft.dice;
  Value from = x;
  for (std::int64_t steps = dice.between(1, 5); steps > 0 && !draft.program.lines[from.id].inputs.empty(); --steps) {
    const Value& earlier = draft.values[dice.pick_from(draft.program.lines[from.id].inputs)];
    // Integers may be indices, which must stay in range.
    if (!is_integer(earlier.dtype()) || !has_indices(x)) from = earlier;
  }
  if (from.size() == 0 || x.size() == 0 || (is_integer(from.dtype()) && has_indices(x))) return;
  // A slice of a stored value is another operand, so it would matter whether an earlier loop was written out.
  const auto is_a_loop = [](const Program::Line& line) { return line.code.starts_with("testing::"); };
  if (runtime::is_stored(*from.node) && std::ranges::any_of(draft.program.lines, is_a_loop)) return;
  const Path path{from.lazy(), x.lazy()};
  const std::string named = fmt::format("{{{}, {}}}", from, x);
  const std::int64_t room = draft.max_size() / std::max(from.size(), x.size());
  const bool can_stack = room > 0 && std::max(from.rank(), x.rank()) < Draft::max_rank;
  const std::int64_t length = std::min(draft.extent(1, dice.percent(25) ? 40 : 5), std::max<std::int64_t>(room, 1));
  const std::int64_t form = dice.below(can_stack ? 12 : 4);
  if (form == 0 && from.rank() > 0) {
    const std::int64_t count = dice.between(1, 3);
    const auto seed = static_cast<std::uint64_t>(dice.below(1'000'000));
    draft.add(touched_up(path, count, seed), fmt::format("testing::touched_up({}, {}, {})", named, count, seed));
  } else if (form < 3) {
    const std::int64_t count = draft.extent(0, 5);
    draft.add(iterated(path, count), fmt::format("testing::iterated({}, {})", named, count));
  } else if (form < 4) {
    const Value counts = draft.new_operand(DType::Int32, dice.percent(40) ? Shape() : from.shape());
    draft.add(counted_down(path, counts.lazy()), fmt::format("testing::counted_down({}, {})", named, counts));
  } else if (form >= 10) {
    const bool picks_rows = dice.percent(50), is_last = dice.percent(35);
    Shape rows = {dice.between(1, 4)}, steps = {length};
    for (const std::int64_t extent : from.shape()) (picks_rows ? rows : steps).push_back(extent);
    const Value table = draft.new_operand(from.dtype(), rows), picks = draft.new_operand(DType::Int32, steps);
    draft.add(looked_up(path, table.lazy(), picks.lazy(), is_last),
              fmt::format("testing::looked_up({}, {}, {}, {})", named, table, picks, is_last));
  } else {
    const std::int64_t axis = form < 8 ? dice.below(from.rank() + 1) : 0;
    Shape shape = from.shape();
    shape.push_back(length);
    std::rotate(shape.begin() + axis, shape.end() - 1, shape.end());
    const Value inputs = draft.new_operand(from.dtype(), shape);
    if (form >= 8)
      return void(draft.add(mapped(path, inputs.lazy()), fmt::format("testing::mapped({}, {})", named, inputs)));
    const int part = dice.percent(20) ? 1 : 0;
    const bool is_last = axis == 0 && dice.percent(35);
    draft.add(scanned(path, inputs.lazy(), axis, part, is_last),
              fmt::format("testing::scanned({}, {}, {}, {}, {})", named, inputs, axis, part, is_last));
  }
}

}  // namespace weft::testing
