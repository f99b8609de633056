#pragma once

// The steps of random programs that index, join, scan, multiply and sort.

#include <algorithm>
#include <string>
#include <vector>

#include "runtime/expression/primitives.hpp"
#include "tests/support/random/steps.hpp"

namespace weft::testing {

/// Indices of that shape within [-extent, extent), computed from an operand, which is now and then an earlier value.
inline Value random_indices(Draft& draft, const Shape& shape, std::int64_t extent) {
  const Value last = draft.values.back();
  const bool reuses = last.shape() == shape && draft.dice.percent(30);
  const DType dtype = draft.dice.pick({DType::Int64, DType::Int64, DType::Int32, DType::UInt8});
  const Value seed = reuses ? last : draft.add_operand(draft.new_window(dtype, shape));
  const Value whole = draft.apply(Op::Multiply, {draft.apply(Op::Cast, {seed}, DType::Int64), std::int64_t{7919}});
  return draft.apply(Op::Subtract, {draft.apply(Op::Remainder, {whole, 2 * extent}), extent});
}

/// Arrays, slices and integers for the axes of `x`, which is not empty. The arrays broadcast together, or form a mesh.
inline detail::Mesh random_index_list(Draft& draft, const Value& x, std::string& text) {
  Dice& dice = draft.dice;
  const bool is_mesh = dice.percent(20);
  detail::Mesh list({}, is_mesh ? detail::Mesh::Kind::Outer : detail::Mesh::Kind::Broadcast);
  const std::int64_t longest = *std::max_element(x.shape().begin(), x.shape().end());
  const std::int64_t count = dice.between(1, std::min(longest, x.shape()[dice.below(x.rank())] + 2));
  Shape common = count;
  if (!is_mesh && x.rank() < Draft::max_rank && dice.percent(30)) common = {count / 3 + 1, dice.between(1, 4)};
  text = is_mesh ? "mesh" : "";
  for (const std::int64_t extent : x.shape()) {
    if (dice.percent(55)) {
      const Shape shape = is_mesh            ? Shape(dice.between(1, extent + 1))
                          : dice.percent(75) ? common
                                             : Shape(common.back());
      const Value indices = random_indices(draft, dice.percent(5) ? Shape() : shape, extent);
      list.indices.emplace_back().array = indices.node;
      text += " " + draft.use(indices);
    } else if (dice.percent(70)) {
      list.indices.emplace_back(none);
      text += " :";
    } else {
      const bool is_slice = dice.percent(70);
      list.indices.push_back(is_slice ? detail::AnyIndex(slice(_, _, -2)) : detail::AnyIndex(extent / 2));
      text += is_slice ? " ::-2" : " middle";
    }
  }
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
    draft.add(detail::take_along_node(x.node, indices.node, axis),
              fmt::format("take_along_axis({}, {}, {})", draft.use(x), draft.use(indices), axis));
    return;
  }
  std::string text;
  const detail::Mesh list = random_index_list(draft, x, text);
  const detail::NodeRef picked = read_picks(x.node, *resolve_picks(*x.node->layout, list, {}));
  draft.add(fits(draft, picked) ? picked : x.node, fmt::format("{}[{}]", draft.use(x), text));
}

inline void add_scatter(Draft& draft, const Value& x) {
  if (x.rank() == 0 || x.size() == 0) return;
  std::string text;
  const detail::Mesh list = random_index_list(draft, x, text);
  const detail::NodeRef picked = read_picks(x.node, *resolve_picks(*x.node->layout, list, {}));
  if (!fits(draft, picked)) {
    draft.add(x.node, draft.use(x));
    return;
  }
  const Shape shape = draft.dice.percent(20) ? Shape() : picked->layout->shape;
  Value values = draft.add_operand(draft.new_window(x.dtype(), shape));
  if (draft.dice.percent(30)) values = combine(draft, values, draft.add(picked, fmt::format("v{}[{}]", x.id, text)));
  const bool adds = draft.dice.percent(50);
  const Value changed =
      draft.add(changed_copy(adds ? detail::Change::Add : detail::Change::Set, x.node, list, values.node, {}),
                fmt::format("at({},{}).{}({})", draft.use(x), text, adds ? "add" : "set", draft.use(values)));
  draft.values[changed.id].natural_target = x.window ? x.window : x.natural_target;
}

inline void add_concat(Draft& draft, const Value& x) {
  if (x.rank() == 0 || x.size() > draft.max_size() / 2) return;
  const std::int64_t axis = draft.dice.below(x.rank());
  std::vector<detail::NodeRef> pieces;
  std::string text;
  const std::int64_t count =
      x.size() < 400 && draft.dice.percent(15) ? draft.dice.between(5, 19) : draft.dice.between(2, 3);
  while (std::ssize(pieces) < count) {
    Shape shape = x.shape();
    shape[axis] = draft.dice.between(pieces.empty() ? 1 : 0, std::min<std::int64_t>(shape[axis] + 1, 11));
    const bool is_own = std::ssize(pieces) == count / 2 || (count > 3 && draft.dice.percent(60));
    const Value piece = is_own ? x : draft.add_operand(draft.new_window(x.dtype(), shape));
    pieces.push_back(piece.node);
    text += draft.use(piece) + " ";
  }
  draft.add(detail::make_concat(pieces, static_cast<std::size_t>(axis)), fmt::format("concat({}axis {})", text, axis));
}

/// A map that keeps every axis.
inline runtime::IndexMap identity_map(const Shape& shape) {
  runtime::IndexMap map;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) map.keep(shape, axis);
  return map;
}

inline void add_edge(Draft& draft, const Value& x) {
  if (x.rank() == 0 || x.size() == 0 || x.size() > draft.max_size() / 4) return;
  const std::int64_t axis = draft.dice.below(x.rank());
  const std::int64_t extent = x.shape()[axis];
  runtime::IndexMap map = identity_map(x.shape());
  runtime::AxisMap& read = map.axes[axis];
  read.edge = extent > 1 ? static_cast<runtime::Edge>(draft.dice.between(1, 4)) : runtime::Edge::Wrap;
  read.start = draft.dice.below(2 * extent + 1);
  map.shape[axis] += draft.dice.percent(40) ? 0 : draft.dice.below(2 * extent + 1);
  const std::string text = fmt::format("{}({}, axis {}, start {})", name_of(read.edge), draft.use(x), axis, read.start);
  rejoin(draft, x, draft.add(runtime::remap(x.node, map), text));
}

inline void add_window(Draft& draft, const Value& x) {
  if (x.rank() == 0 || x.rank() == Draft::max_rank || x.size() == 0 || x.size() > draft.max_size() / 4) return;
  const std::int64_t axis = draft.dice.below(x.rank());
  const std::int64_t width = draft.dice.between(1, std::min<std::int64_t>(x.shape()[axis], x.size() < 400 ? 20 : 4));
  runtime::IndexMap map = identity_map(x.shape());
  map.axes[axis] = {axis, draft.dice.pick({1, 1, 2}), 0, static_cast<std::int32_t>(x.rank())};
  map.shape[axis] = (x.shape()[axis] - width) / map.axes[axis].step + 1;
  map.shape.push_back(width);
  draft.add(runtime::remap(x.node, map), fmt::format("window({}, axis {})", draft.use(x), axis));
}

inline void add_diagonal(Draft& draft, const Value& x) {
  if (x.rank() < 2) return;
  runtime::IndexMap map;
  for (std::size_t axis = 2; axis < x.rank(); ++axis) map.keep(x.shape(), axis);
  map.axes[0] = map.axes[1] = {std::ssize(map.shape), 1, 0};
  map.shape.push_back(std::min(x.shape()[0], x.shape()[1]));
  draft.add(runtime::remap(x.node, map), fmt::format("diagonal({})", draft.use(x)));
}

inline void add_scan(Draft& draft, const Value& x) {
  if (x.rank() == 0 || x.dtype() == DType::Bool) return;
  const auto axis = static_cast<std::size_t>(draft.dice.below(x.rank()));
  const auto reducer = is_complex(x.dtype()) || draft.dice.percent(75) ? runtime::Reducer::Sum : runtime::Reducer::Prod;
  draft.add(detail::make_scan(reducer, x.node, axis),
            fmt::format("cumulative_{}({}, {})", name_of(reducer), draft.use(x), axis));
}

inline void add_sort(Draft& draft, const Value& x) {
  if (x.rank() == 0) return;
  const std::int64_t axis = draft.dice.below(x.rank());
  const AnyLazy operand(x.node);
  const bool gives_positions = draft.dice.percent(40);
  draft.add(gives_positions ? detail::to_node(argsort(operand, axis)) : detail::to_node(sort(operand, axis)),
            fmt::format("{}({}, {})", gives_positions ? "argsort" : "sort", draft.use(x), axis));
}

/// A matrix product with `x` on either side. Its other factor has the batch axes of `x`, or none.
inline void add_product(Draft& draft, const Value& x) {
  if (x.rank() < 2 || x.dtype() == DType::Bool || is_half(x.dtype()) || is_complex(x.dtype())) return;
  Dice& dice = draft.dice;
  const bool is_left = dice.percent(50);
  const std::int64_t depth = x.shape()[is_left ? -1 : -2];
  const std::int64_t lines = std::max<std::int64_t>(x.size() / std::max<std::int64_t>(depth, 1), 1);
  const std::int64_t most =
      std::min({draft.max_size() / lines, draft.max_size() / (depth + 1), 10 * draft.max_size() / (x.size() + 1)});
  const std::int64_t other_extent = dice.between(1, std::clamp<std::int64_t>(most, 1, dice.pick({4, 20, 300})));
  Shape shape = dice.percent(50) && x.size() * other_extent < draft.max_size() ? x.shape() : Shape{1, 1};
  shape[is_left ? -2 : -1] = depth;
  shape[is_left ? -1 : -2] = other_extent;
  Value other = draft.add_operand(draft.new_window(x.dtype(), shape));
  if (dice.percent(20)) other = draft.apply(Op::Add, {other, other});
  const Value& a = is_left ? x : other;
  const Value& b = is_left ? other : x;
  const detail::NodeRef rows = detail::insert_axes(a.node, -2);
  const detail::NodeRef columns = detail::insert_axes(detail::swap_last_axes(b.node), -3);
  const Shape domain = broadcast_shapes(rows->layout->shape, columns->layout->shape).value();
  draft.add(detail::make_dot(detail::broadcast_node(rows, domain), detail::broadcast_node(columns, domain),
                             domain.size() - 1),
            fmt::format("matmul({}, {})", draft.use(a), draft.use(b)));
}

}  // namespace weft::testing
