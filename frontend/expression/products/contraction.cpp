// The contractions of two operands.

#include <algorithm>
#include <string_view>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include <weft/contraction.hpp>
#include <weft/error.hpp>
#include <weft/stencil.hpp>

#include "frontend/expression/along_axis.hpp"
#include "frontend/expression/compose.hpp"
#include "frontend/expression/products/contract.hpp"

namespace weft::detail {
namespace {

using runtime::IndexMap;

/// Two operands in their working dtype.
struct Factors {
  Factors(const Argument& first, const Argument& second)
      : result(result_type(first.dtype(), second.dtype())),
        a(convert(to_node(first), working_dtype(result))),
        b(convert(to_node(second), working_dtype(result))) {}

  [[nodiscard]] NodeRef finish(NodeRef total) const { return convert(std::move(total), result); }

  DType result;
  NodeRef a, b;
};

void require_equal_extents(std::string_view caller, const Shape& a, std::int64_t axis_of_a, const Shape& b,
                           std::int64_t axis_of_b) {
  if (a[axis_of_a] == b[axis_of_b]) return;
  throw ShapeError(
      fmt::format("{}: cannot multiply {} by {}: axes {} and {} have extents {} and {}, which must be equal", caller,
                  to_string(a), to_string(b), axis_of_a, axis_of_b, a[axis_of_a], b[axis_of_b]));
}

/// The shape to which two operands broadcast without their last `core` axes.
Shape batch_shape(std::string_view caller, const Shape& a, const Shape& b, std::size_t core) {
  Shape batch;
  for (std::size_t back = std::max(a.size(), b.size()); back > core; --back) {
    const std::int64_t left = back <= a.size() ? a[a.size() - back] : 1;
    const std::int64_t right = back <= b.size() ? b[b.size() - back] : 1;
    if (left != right && left != 1 && right != 1) {
      throw ShapeError(
          fmt::format("{}: cannot multiply {} by {}: batch sizes {} and {} must be equal, or one of them 1", caller,
                      to_string(a), to_string(b), left, right));
    }
    batch.push_back(left == 1 ? right : left);
  }
  return batch;
}

/// Reads a stack of matrices at each index of `shape`, which is (batch..., M, N, K). The axes count from its end.
IndexMap spread_matrices(const Shape& input, const Shape& shape, std::int64_t row_axis, std::int64_t column_axis) {
  IndexMap map{shape, {}};
  const std::size_t rows = input.size() - 2;
  for (std::size_t axis = 0, position = shape.size() - 3 - rows; axis < rows; ++axis, ++position) {
    if (input[axis] == shape[position]) map.axes[axis].axis = static_cast<std::int64_t>(position);
  }
  map.axes[rows].axis = std::ssize(shape) + row_axis;
  map.axes[rows + 1].axis = std::ssize(shape) + column_axis;
  return map;
}

NodeRef contract_pairs(std::string_view caller, const Argument& a, const Argument& b, const AxisPairs& axes) {
  const Shape& shape_of_a = a.layout->shape;
  const Shape& shape_of_b = b.layout->shape;
  const Axes first = runtime::resolve_axes(caller, axes.first, shape_of_a, shape_of_a.size());
  const Axes second = runtime::resolve_axes(caller, axes.second, shape_of_b, shape_of_b.size());
  const Factors factors(a, b);
  // The axes of `a` are their own labels, and those of `b` that have no partner follow.
  Labelled left{factors.a, {}};
  Labelled right{factors.b, {}};
  Labels result;
  for (std::int64_t axis = 0; axis < std::ssize(shape_of_a); ++axis) {
    left.labels.push_back(axis);
    if (std::ranges::count(first, axis) == 0) result.push_back(axis);
  }
  for (std::int64_t axis = 0; axis < std::ssize(shape_of_b); ++axis) {
    if (const auto* const paired = std::ranges::find(second, axis); paired != second.end()) {
      right.labels.push_back(first[paired - second.begin()]);
      require_equal_extents(caller, shape_of_a, right.labels.back(), shape_of_b, axis);
    } else {
      right.labels.push_back(max_rank + axis);
      result.push_back(max_rank + axis);
    }
  }
  return factors.finish(contract(left, right, result));
}

NodeRef contract_last_axis(std::string_view caller, const Argument& a, const Argument& b, std::int64_t axis_of_b) {
  if (a.layout->shape.empty() || b.layout->shape.empty()) return compose(Op::Multiply, {to_node(a), to_node(b)});
  if (a.layout->shape.size() > 1 || b.layout->shape.size() > 1) return contract_pairs(caller, a, b, {-1, axis_of_b});
  // Solvers take many short dots of vectors, which need no labels.
  require_equal_extents(caller, a.layout->shape, 0, b.layout->shape, 0);
  const Factors factors(a, b);
  const NodeRef operands[] = {factors.a, factors.b};
  return factors.finish(add_up(apply_op(Op::Multiply, factors.a->dtype, operands), 0));
}

NodeRef axis_to_end(const NodeRef& x, std::size_t axis) {
  return axis + 1 == x->layout->shape.size() ? x : move_axes(x, axis, -1);
}

/// How far a kernel of `taps` elements reaches past the start and the end of the signal.
std::pair<std::int64_t, std::int64_t> overhang(std::int64_t taps, ConvolveMode mode) {
  switch (mode) {
    case ConvolveMode::full: return {taps - 1, taps - 1};
    case ConvolveMode::same: return {taps / 2, (taps - 1) / 2};
    case ConvolveMode::valid: break;
  }
  return {0, 0};
}

NodeRef windows_of(const NodeRef& signal, const NodeRef& weights) {
  return window_node(signal, weights->layout->size, nullptr, Step{1}, Dilation{1});
}

/// The outputs for which the weights hang over an end. The border adds nothing, even where a weight is infinite.
NodeRef convolve_end(const NodeRef& end, const NodeRef& weights, const PadWidths& border) {
  const auto windows = [&](const NodeRef& x) {
    return windows_of(pad_with_mode(x, border, PadMode::constant), weights);
  };
  const NodeRef is_inside = windows(broadcast_node(one_of(DType::Bool), end->layout->shape));
  const NodeRef products = compose(Op::Multiply, {windows(end), weights});
  return add_up(compose(Op::Where, {is_inside, products, zero_of(products->dtype)}), -1);
}

}  // namespace

NodeRef matmul_node(const Argument& a, const Argument& b) {
  const Shape& left = a.layout->shape;
  const Shape& right = b.layout->shape;
  if (left.empty() || right.empty()) {
    throw ShapeError(fmt::format("matmul: cannot multiply {} by {}: an operand has no axes; use *", to_string(left),
                                 to_string(right)));
  }
  require_equal_extents("matmul", left, -1, right, right.size() == 1 ? -1 : -2);
  const Factors factors(a, b);
  if (right.size() == 1) return factors.finish(add_up(compose(Op::Multiply, {factors.a, factors.b}), -1));
  if (left.size() == 1)
    return factors.finish(add_up(compose(Op::Multiply, {insert_axes(factors.a, 1), factors.b}), -2));
  Shape shape = batch_shape("matmul", left, right, 2);
  for (const std::int64_t extent : {left[-2], right[-1], left[-1]}) shape.push_back(extent);
  return factors.finish(multiply_matrices(factors.a, spread_matrices(left, shape, -3, -1), factors.b,
                                          spread_matrices(right, shape, -1, -2)));
}

NodeRef vecdot_node(const Argument& a, const Argument& b, std::int64_t axis) {
  const std::size_t axis_of_a = runtime::resolve_axis("vecdot", axis, a.layout->shape);
  const std::size_t axis_of_b = runtime::resolve_axis("vecdot", axis, b.layout->shape);
  require_equal_extents("vecdot", a.layout->shape, axis, b.layout->shape, axis);
  const Factors factors(a, b);
  NodeRef left = axis_to_end(factors.a, axis_of_a);
  const NodeRef right = axis_to_end(factors.b, axis_of_b);
  batch_shape("vecdot", left->layout->shape, right->layout->shape, 1);
  if (is_complex(a.dtype())) left = compose(Op::Conj, {left});
  return factors.finish(add_up(compose(Op::Multiply, {left, right}), -1));
}

NodeRef tensordot_node(const Argument& a, const Argument& b, std::int64_t count) {
  if (count < 0 || count > std::ssize(a.layout->shape) || count > std::ssize(b.layout->shape)) {
    throw ShapeError(fmt::format("tensordot: cannot sum over {} axes of shapes {} and {}", count,
                                 to_string(a.layout->shape), to_string(b.layout->shape)));
  }
  AxisPairs axes({}, {});
  for (std::int64_t axis = 0; axis < count; ++axis) {
    axes.first.push_back(axis - count);
    axes.second.push_back(axis);
  }
  return contract_pairs("tensordot", a, b, axes);
}

NodeRef tensordot_node(const Argument& a, const Argument& b, const AxisPairs& axes) {
  if (axes.first.size() != axes.second.size()) {
    throw ShapeError(fmt::format("tensordot: axes {} of shape {} and axes {} of shape {} differ in number",
                                 to_string(axes.first), to_string(a.layout->shape), to_string(axes.second),
                                 to_string(b.layout->shape)));
  }
  return contract_pairs("tensordot", a, b, axes);
}

NodeRef dot_node(const Argument& a, const Argument& b) {
  return contract_last_axis("dot", a, b, b.layout->shape.size() == 1 ? -1 : -2);
}

NodeRef inner_node(const Argument& a, const Argument& b) { return contract_last_axis("inner", a, b, -1); }

NodeRef outer_node(const Argument& a, const Argument& b) {
  return compose(Op::Multiply, {insert_axes(flattened(a), 1), flattened(b)});
}

NodeRef convolve_node(const Argument& a, const Argument& b, ConvolveMode mode) {
  if (a.layout->shape.size() > 1 || b.layout->shape.size() > 1 || a.layout->size == 0 || b.layout->size == 0) {
    throw ShapeError(fmt::format("convolve: expected two vectors that are not empty, got shapes {} and {}",
                                 to_string(a.layout->shape), to_string(b.layout->shape)));
  }
  const Factors factors(a, b);
  NodeRef signal = flattened(factors.a);
  NodeRef kernel = flattened(factors.b);
  if (kernel->layout->size > signal->layout->size) std::swap(signal, kernel);
  const NodeRef weights = flip_axes(kernel, nullptr);
  const NodeRef middle = add_up(compose(Op::Multiply, {windows_of(signal, weights), weights}), -1);
  const auto [before, after] = overhang(weights->layout->size, mode);
  if (before == 0) return factors.finish(middle);
  // Only the ends are padded, since a test of the position for each product would cost several times the product.
  const std::int64_t reach = weights->layout->size - 1;
  std::vector<NodeRef> pieces = {convolve_end(slice_axis(signal, 0, 0, reach), weights, {before, 0}), middle};
  if (after > 0) {
    pieces.push_back(convolve_end(slice_axis(signal, 0, signal->layout->size - reach, reach), weights, {0, after}));
  }
  return factors.finish(join("convolve", pieces, 0));
}

}  // namespace weft::detail
