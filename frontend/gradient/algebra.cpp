#include "frontend/gradient/algebra.hpp"

#include <bit>
#include <cmath>
#include <optional>
#include <utility>

#include "frontend/expression/creating/sequence.hpp"
#include "frontend/expression/products/contract.hpp"
#include "graph/kinds.hpp"

namespace weft::autodiff {
namespace {

using runtime::NodeKind;
using runtime::record_of;

/// The value of every element, if the node is a constant or a view of one.
std::optional<double> constant_value(const NodeRef& x) {
  const runtime::NodeRecord* node = &record_of(*x);
  while (node->kind == NodeKind::View) node = &record_of(*node->inputs()[0]);
  if (node->kind != NodeKind::Constant) return std::nullopt;
  const std::uint64_t bits = runtime::attributes_of<kind::Constant>(*node).bits;
  return node->dtype == DType::Float64 ? std::bit_cast<double>(bits)
                                       : std::bit_cast<float>(static_cast<std::uint32_t>(bits));
}

NodeRef stretched_beside(const NodeRef& x, const NodeRef& other) {
  return stretched(x, runtime::broadcast_shapes("grad", shape_of(x), shape_of(other)));
}

NodeRef real_part(const NodeRef& z) { return compose(Op::Real, {z}); }
NodeRef imaginary_part(const NodeRef& z) { return compose(Op::Imag, {z}); }

/// A product, of which a factor is complex, from real ones. Each part of a cotangent has its own mark.
NodeRef product_by_parts(const NodeRef& cotangent, const NodeRef& factor,
                         NodeRef (*multiply)(const NodeRef&, const NodeRef&), NodeRef (*add)(const NodeRef&, NodeRef)) {
  if (!is_complex(cotangent->dtype))
    return compose(Op::Complex, {multiply(cotangent, real_part(factor)), multiply(cotangent, imaginary_part(factor))});
  const NodeRef x = real_part(cotangent), y = imaginary_part(cotangent);
  if (!is_complex(factor->dtype)) return compose(Op::Complex, {multiply(x, factor), multiply(y, factor)});
  const NodeRef u = real_part(factor), v = imaginary_part(factor);
  return compose(Op::Complex, {add(multiply(x, u), multiply(y, negated(v))), add(multiply(x, v), multiply(y, u))});
}

}  // namespace

NodeRef constant(DType dtype, double value) {
  if (is_complex(dtype)) return convert(constant(real_dtype(dtype), value), dtype);
  const kind::Constant constant{dtype == DType::Float64 ? runtime::bits_of(value)
                                                        : runtime::bits_of(static_cast<float>(value))};
  return runtime::make_lazy(constant, dtype, detail::LayoutRef(&runtime::scalar_layout), {});
}

NodeRef stretched(NodeRef x, const Shape& shape) {
  return shape_of(x) == shape ? std::move(x) : detail::broadcast_node(x, shape);
}

NodeRef zeros(DType dtype, const Shape& shape) {
  return stretched(convert(constant(cotangent_dtype(dtype), 0), dtype), shape);
}

NodeRef marked(const NodeRef& cotangent) {
  if (constant_value(cotangent).value_or(0) != 0) return cotangent;
  return negated(compose(Op::Subtract, {constant(cotangent->dtype, 0), cotangent}));
}

NodeRef unmarked(const NodeRef& cotangent) {
  // Other kinds seldom keep a mark, and an addition after them could cost a pass of its own.
  if (record_of(*cotangent).kind != NodeKind::Elementwise) return cotangent;
  return compose(Op::Add, {cotangent, constant(cotangent->dtype, 0)});
}

NodeRef chain(const NodeRef& cotangent, const NodeRef& factor) {
  if (factor->dtype == DType::Bool) return compose(Op::Where, {factor, cotangent, constant(cotangent->dtype, 0)});
  if (is_complex(cotangent->dtype) || is_complex(factor->dtype))
    return product_by_parts(cotangent, factor, chain, marked_plus);
  const double known = constant_value(factor).value_or(0);
  if (known == 1) return stretched_beside(cotangent, factor);
  return compose(known > 0 && std::isfinite(known) ? Op::Multiply : Op::Chain, {cotangent, factor});
}

NodeRef times(const NodeRef& cotangent, const NodeRef& factor) {
  if (is_complex(cotangent->dtype) || is_complex(factor->dtype))
    return product_by_parts(cotangent, factor, times, plus);
  if (constant_value(factor) == 1) return stretched_beside(cotangent, factor);
  if (constant_value(cotangent) == 1) return stretched_beside(factor, cotangent);
  return compose(Op::Multiply, {cotangent, factor});
}

NodeRef marked_plus(const NodeRef& total, NodeRef x) {
  return total.get() == nullptr ? std::move(x) : negated(compose(Op::Subtract, {negated(total), x}));
}

NodeRef plus(const NodeRef& total, NodeRef x) {
  return total.get() == nullptr ? std::move(x) : compose(Op::Add, {total, x});
}

NodeRef sum_to(NodeRef x, const Shape& shape) {
  const std::int64_t added = std::ssize(shape_of(x)) - std::ssize(shape);
  Axes summed;
  Axes kept;
  for (std::int64_t axis = 0; axis < std::ssize(shape_of(x)); ++axis) {
    if (axis >= added && shape[axis - added] == shape_of(x)[axis]) continue;
    summed.push_back(axis);
    if (axis >= added) kept.push_back(axis - added);
  }
  x = detail::add_up(std::move(x), summed);
  return kept.empty() ? std::move(x) : detail::insert_axes(x, kept);
}

NodeRef positions_along(const Shape& shape, std::size_t axis) {
  runtime::IndexMap map{shape[axis], {}};
  map.axes[0].axis = 0;
  while (axis + map.shape.size() < shape.size()) map.shape.push_back(1);
  return runtime::remap(detail::make_iota(shape[axis]), map);
}

NodeRef flipped(const NodeRef& x, std::size_t axis) {
  const Axes axes = axis;
  return detail::flip_axes(x, &axes);
}

NodeRef padded(const NodeRef& x, std::size_t axis, std::int64_t before, std::int64_t after) {
  return before == 0 && after == 0 ? x : detail::pad_axis(x, axis, before, after, constant(x->dtype, 0));
}

}  // namespace weft::autodiff
