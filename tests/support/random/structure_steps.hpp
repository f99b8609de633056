#pragma once

// The steps of random programs that index, join, pad and scan.

#include <algorithm>
#include <string>
#include <vector>

#include <fmt/ranges.h>

#include "tests/support/random/steps.hpp"

namespace weft::testing {

/// Indices of that shape within [-extent, extent), computed from an operand, which is now and then an earlier value.
inline Value random_indices(Draft& draft, const Shape& shape, std::int64_t extent) {
  const Value last = draft.values.back();
  const bool reuses = last.shape() == shape && draft.dice.percent(30);
  const DType dtype = draft.dice.pick({DType::Int64, DType::Int64, DType::Int32, DType::UInt8});
  const Value seed = reuses ? last : draft.new_operand(dtype, shape);
  const Value whole = draft.apply(Op::Multiply, {draft.apply(Op::Cast, {seed}, DType::Int64), std::int64_t{7919}});
  return draft.apply(Op::Subtract, {draft.apply(Op::Remainder, {whole, 2 * extent}), extent});
}

/// Arrays, slices and integers for the axes of `x`, which is not empty. The arrays broadcast together, or form a mesh.
inline detail::Mesh random_index_list(Draft& draft, const Value& x, std::string& text) {
  Dice& dice = draft.dice;
  const bool is_mesh = dice.percent(20);
  detail::Mesh list({}, is_mesh ? detail::Mesh::Kind::Outer : detail::Mesh::Kind::Broadcast);
  const std::int64_t longest = *std::max_element(x.shape().begin(), x.shape().end());
  const std::int64_t most = std::min(longest, x.shape()[dice.below(x.rank())] + 2);
  const std::int64_t count = dice.percent(15) ? 1 : draft.extent(1, most);
  Shape common = count;
  if (!is_mesh && x.rank() < Draft::max_rank && dice.percent(30)) common = {count / 3 + 1, dice.between(1, 4)};
  std::vector<std::string> names;
  for (const std::int64_t extent : x.shape()) {
    if (dice.percent(55)) {
      const Shape shape = is_mesh            ? Shape(dice.between(1, extent + 1))
                          : dice.percent(75) ? common
                                             : Shape(common.back());
      const Value indices = random_indices(draft, dice.percent(5) ? Shape() : shape, extent);
      list.indices.emplace_back().array = indices.node;
      names.push_back(fmt::format("{}", indices));
    } else if (dice.percent(70)) {
      list.indices.emplace_back(none);
      names.emplace_back("_");
    } else {
      const bool is_slice = dice.percent(70);
      list.indices.push_back(is_slice ? detail::AnyIndex(slice(_, _, -2)) : detail::AnyIndex(extent / 2));
      names.push_back(spell(list.indices.back().basic));
    }
  }
  text = fmt::format("{}", fmt::join(names, ", "));
  if (is_mesh) text = "mesh(" + text + ")";
  return list;
}

inline bool fits(const Draft& draft, const detail::NodeRef& node) {
  return node->layout->size <= draft.max_size() && node->layout->shape.size() <= Draft::max_rank;
}

inline void add_gather(Draft& draft, const Value& x) {
  if (x.rank() == 0 || x.size() == 0) return;
  if (draft.dice.percent(25)) {
    const std::int64_t axis = draft.dice.below(x.rank());
    Shape shape = x.shape();
    if (draft.dice.percent(50)) shape[axis] = draft.dice.between(1, shape[axis]);
    const Value indices = random_indices(draft, shape, x.shape()[axis]);
    draft.add(take_along_axis(x.lazy(), indices.lazy(), axis),
              fmt::format("take_along_axis({}, {}, {})", x, indices, axis));
    return;
  }
  std::string text;
  const detail::Mesh list = random_index_list(draft, x, text);
  const detail::NodeRef picked = read_picks(x.node, *resolve_picks(*x.node->layout, list, {}));
  if (fits(draft, picked)) draft.add(picked, fmt::format("{}({})", x, text));
}

inline Value add_padded(Draft& draft, const Value& x, std::int64_t axis, std::int64_t before, std::int64_t after) {
  std::vector<std::pair<std::int64_t, std::int64_t>> widths(x.rank());
  widths[axis] = {before, after};
  std::vector<std::string> pairs;
  for (const auto& [leading, trailing] : widths) pairs.push_back(fmt::format("{{{}, {}}}", leading, trailing));
  constexpr const char* modes[] = {"constant", "edge", "reflect", "symmetric", "wrap"};
  const std::int64_t mode = draft.dice.below(std::size(modes));
  return draft.add(pad(x.lazy(), widths, PadMode(mode)),
                   fmt::format("pad({}, {{{}}}, PadMode::{})", x, fmt::join(pairs, ", "), modes[mode]));
}

/// An operand of that shape, or now and then a narrower one within a border.
inline Value values_to_scatter(Draft& draft, DType dtype, Shape shape) {
  if (shape.empty() || shape.back() < 3 || !draft.dice.percent(25)) return draft.new_operand(dtype, shape);
  shape[-1] -= 2;
  const Value inner = draft.new_operand(dtype, shape);
  return add_padded(draft, inner, std::ssize(shape) - 1, 1, 1);
}

inline void add_scatter(Draft& draft, const Value& x) {
  if (x.rank() == 0 || x.size() == 0) return;
  std::string text;
  const detail::Mesh list = random_index_list(draft, x, text);
  const detail::NodeRef picked = read_picks(x.node, *resolve_picks(*x.node->layout, list, {}));
  if (!fits(draft, picked)) return;
  const Shape shape = draft.dice.percent(20) ? Shape() : picked->layout->shape;
  Value values = values_to_scatter(draft, x.dtype(), shape);
  if (draft.dice.percent(30)) values = combine(draft, values, draft.add(picked, fmt::format("{}({})", x, text)));
  const bool adds = draft.dice.percent(50);
  const Value changed =
      draft.add(changed_copy(adds ? detail::Change::Add : detail::Change::Set, x.node, list, values.node, {}),
                fmt::format("at({}, {}).{}({})", x, text, adds ? "add" : "set", values));
  draft.values[changed.id].natural_target = x.window ? x.window : x.natural_target;
}

inline void add_concat(Draft& draft, const Value& x) {
  if (x.rank() == 0 || x.size() > draft.max_size() / 2) return;
  const std::int64_t axis = draft.dice.below(x.rank());
  std::vector<AnyLazy> pieces;
  std::vector<std::string> names;
  const std::int64_t count =
      x.size() < 400 && draft.dice.percent(15) ? draft.dice.between(5, 19) : draft.dice.between(2, 3);
  while (std::ssize(pieces) < count) {
    Shape shape = x.shape();
    shape[axis] = draft.extent(pieces.empty() ? 1 : 0, std::min<std::int64_t>(shape[axis] + 1, 11));
    const bool is_own = std::ssize(pieces) == count / 2 || (count > 3 && draft.dice.percent(60));
    const Value piece = is_own ? x : draft.new_operand(x.dtype(), shape);
    pieces.push_back(piece.lazy());
    names.push_back(fmt::format("{}", piece));
  }
  draft.add(concat(pieces, axis), fmt::format("concat({{{}}}, {})", fmt::join(names, ", "), axis));
}

/// A border along one axis, which may be wider than `x`. At times it is then cut back to the shape of `x`.
inline void add_border(Draft& draft, const Value& x) {
  if (x.rank() == 0 || x.size() == 0 || x.size() > draft.max_size() / 4) return;
  Dice& dice = draft.dice;
  const std::int64_t axis = dice.below(x.rank());
  const std::int64_t extent = x.shape()[axis];
  const std::int64_t most = dice.percent(50) ? 2 * extent : std::min<std::int64_t>(2 * extent, 3);
  const std::int64_t before = draft.extent(0, most);
  const std::int64_t after = draft.extent(0, most - before);
  const Value padded = add_padded(draft, x, axis, before, after);
  if (dice.percent(30)) rejoin(draft, x, index_axis(draft, padded, axis, slice(_, extent)));
}

inline void add_roll(Draft& draft, const Value& x) {
  if (x.rank() == 0) return;
  const std::int64_t axis = draft.dice.below(x.rank());
  const std::int64_t shift = draft.dice.between(-x.shape()[axis] - 1, x.shape()[axis] + 1);
  rejoin(draft, x, draft.add(roll(x.lazy(), shift, axis), fmt::format("roll({}, {}, {})", x, shift, axis)));
}

inline void add_window(Draft& draft, const Value& x) {
  if (x.rank() == 0 || x.rank() == Draft::max_rank || x.size() == 0 || x.size() > draft.max_size() / 4) return;
  const std::int64_t axis = draft.dice.below(x.rank());
  const std::int64_t width = draft.extent(1, std::min<std::int64_t>(x.shape()[axis], x.size() < 400 ? 20 : 4));
  const int step = draft.dice.pick({1, 1, 2});
  draft.add(sliding_window(x.lazy(), width, axis, Step{step}),
            fmt::format("sliding_window({}, {}, {}, Step{{{}}})", x, width, axis, step));
}

inline void add_diagonal(Draft& draft, const Value& x) {
  if (x.rank() < 2) return;
  const Axes axes = draft.dice.permutation(x.rank());
  const int offset = draft.dice.pick({0, 0, 1, -1});
  draft.add(diagonal(x.lazy(), offset, axes[0], axes[1]),
            fmt::format("diagonal({}, {}, {}, {})", x, offset, axes[0], axes[1]));
}

inline void add_scan(Draft& draft, const Value& x) {
  if (x.rank() == 0) return;
  const std::int64_t axis = draft.dice.below(x.rank());
  const IncludeInitial initial(draft.dice.percent(10));
  const std::string arguments = fmt::format("({}, {}{})", x, axis, initial.value ? ", include_initial" : "");
  if (draft.dice.percent(is_complex(x.dtype()) ? 50 : 75)) {
    draft.add(cumulative_sum(x.lazy(), axis, initial), "cumulative_sum" + arguments);
  } else {
    draft.add(cumulative_prod(x.lazy(), axis, initial), "cumulative_prod" + arguments);
  }
}

}  // namespace weft::testing
