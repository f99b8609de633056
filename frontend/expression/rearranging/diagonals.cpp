#include <algorithm>
#include <cstdlib>
#include <string_view>

#include <fmt/format.h>

#include <weft/diagonals.hpp>
#include <weft/error.hpp>

#include "frontend/expression/along_axis.hpp"
#include "frontend/expression/compose.hpp"
#include "frontend/expression/creating/sequence.hpp"

namespace weft::detail {
namespace {

void require_matrices(std::string_view caller, const Shape& shape) {
  if (shape.size() < 2) {
    throw ShapeError(fmt::format("{}: shape {} has fewer than two axes", caller, to_string(shape)));
  }
}

/// `x` on the diagonals whose offsets compare so with `offset`, and zero on the others.
NodeRef keep_diagonals(const NodeRef& x, std::int64_t columns, Op comparison, std::int64_t offset) {
  const NodeRef offsets = compose(Op::Subtract, {make_iota(columns), insert_axes(make_iota(x->layout->shape[-2]), 1)});
  return compose(Op::Where, {compose(comparison, {offsets, offset}), x, zero_of(x->dtype)});
}

NodeRef triangle(std::string_view caller, const Argument& x, Op comparison, std::int64_t offset) {
  require_matrices(caller, x.layout->shape);
  return keep_diagonals(to_node(x), x.layout->shape.back(), comparison, offset);
}

}  // namespace

NodeRef lower_triangle(const Argument& x, std::int64_t offset) { return triangle("tril", x, Op::LessEqual, offset); }

NodeRef upper_triangle(const Argument& x, std::int64_t offset) { return triangle("triu", x, Op::GreaterEqual, offset); }

NodeRef diagonal_node(const Argument& x, std::int64_t offset, const Axes& axes, const char* caller) {
  const Shape& shape = x.layout->shape;
  require_matrices(caller, shape);
  const Axes pair = runtime::resolve_axes(caller, axes, shape, shape.size());
  const auto rows = static_cast<std::size_t>(pair[0]);
  const auto columns = static_cast<std::size_t>(pair[1]);
  runtime::IndexMap map;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (axis != rows && axis != columns) map.keep(shape, axis);
  }
  const std::int64_t first_row = -std::clamp<std::int64_t>(offset, -shape[rows], 0);
  const std::int64_t first_column = std::clamp<std::int64_t>(offset, 0, shape[columns]);
  const std::int64_t length = std::min(shape[rows] - first_row, shape[columns] - first_column);
  const auto along = static_cast<std::int64_t>(map.shape.size());
  map.axes[rows] = {.axis = along, .start = length > 0 ? first_row : 0};
  map.axes[columns] = {.axis = along, .start = length > 0 ? first_column : 0};
  map.shape.push_back(length);
  return runtime::remap(x, map);
}

NodeRef diag_node(const Argument& x, std::int64_t offset) {
  const Shape& shape = x.layout->shape;
  if (shape.size() == 2) return diagonal_node(x, offset, {0, 1}, "diag");
  if (shape.size() != 1) {
    throw ShapeError(fmt::format("diag: expected a vector or a matrix, got shape {}", to_string(shape)));
  }
  const std::int64_t margin = std::abs(std::max(offset, -INT64_MAX));
  const std::int64_t side = add_extents("diag", shape.front(), margin);
  const std::int64_t first_row = offset < 0 ? margin : 0;
  const NodeRef by_row = pad_axis(to_node(x), 0, first_row, margin - first_row, zero_of(x.dtype()));
  return keep_diagonals(insert_axes(by_row, 1), side, Op::Equal, offset);
}

}  // namespace weft::detail
