// Norms, and the cross product.

#include <cmath>

#include <fmt/format.h>

#include "linalg/matrices.hpp"

namespace weft::detail {
namespace {

using linalg::Order;

/// Integers are converted first, as the lowest has no magnitude among them.
AnyLazy magnitudes_of(const Argument& x) { return abs(AnyLazy(to_node(x, matrix_dtype(x.dtype())))); }

AnyLazy power_norm(const AnyLazy& sizes, const Axes* axes, double power, bool keep) {
  const auto reduce = [&](Statistic statistic, const AnyLazy& values, bool keeps) {
    return AnyLazy(make_statistic(statistic, values, {axes, keeps}));
  };
  if (power == 0) return reduce(Statistic::CountNonzero, sizes, keep);
  if (power == 1 || (power > 0 && node_of(sizes)->layout->size == 0)) return reduce(Statistic::Sum, sizes, keep);
  const Statistic extreme = power > 0 ? Statistic::Max : Statistic::Min;
  if (std::isinf(power)) return reduce(extreme, sizes, keep);
  // Scaled by the term that counts most, so that the powers stay in range.
  const auto unit = [&](bool keeps) {
    const AnyLazy size = detach(reduce(extreme, sizes, keeps));
    return where(size > 0 && isfinite(size), size, 1);
  };
  const AnyLazy total = reduce(Statistic::Sum, pow(sizes / unit(true), power), keep);
  // As for `norm`, the gradient at 0 is 0.
  return where(total == 0 && power > 0, 0, pow(total, 1 / power)) * unit(keep);
}

}  // namespace

NodeRef make_vector_norm(const Argument& x, const Axes* axes, const NormOptions& options) {
  const double power = options.order.power;
  if (options.order.name != Order::Name::power || std::isnan(power))
    throw Error("vector_norm: the Order must be a number");
  if (power == 2) return make_statistic(Statistic::Norm, x, {axes, options.keep.value});
  return convert(node_of(power_norm(magnitudes_of(x), axes, power, options.keep.value)), norm_dtype(x.dtype()));
}

NodeRef make_matrix_norm(const Argument& x, Order order, KeepDims keep) {
  const linalg::Matrices a("matrix_norm", x);
  const Axes both = {-2, -1}, last = -1;
  if (order.name == Order::Name::frobenius) return make_statistic(Statistic::Norm, x, {&both, keep.value});
  const double size = std::abs(order.power);
  if (size != 1 && size != 2 && !std::isinf(size))
    throw Error(fmt::format("matrix_norm: the Order is 1, 2 or infinity, with either sign, and not {}", order.power));
  const AnyLazy terms = size == 2 ? linalg::svdvals(a.values) : AnyLazy(sum(magnitudes_of(x), size == 1 ? -2 : -1));
  const double among_terms = order.name == Order::Name::nuclear ? 1 : order.power * INFINITY;
  const AnyLazy norms = power_norm(terms, &last, among_terms, false);
  return convert(node_of(keep.value ? expand_dims(norms, both) : norms), norm_dtype(x.dtype()));
}

NodeRef make_cross(const Argument& a, const Argument& b, std::int64_t axis) {
  const DType dtype = result_type(a.dtype(), b.dtype());
  const auto components = [&](const Argument& x) {
    const Shape& shape = x.layout->shape;
    if (shape[runtime::resolve_axis("cross", axis, shape)] == 3)
      return unstack(AnyLazy(to_node(x, working_dtype(dtype))), axis);
    throw ShapeError(fmt::format("cross: axis {} of shape {} must have 3 elements", axis, to_string(shape)));
  };
  const std::vector<AnyLazy> u = components(a), v = components(b);
  return convert(
      node_of(stack({u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2], u[0] * v[1] - u[1] * v[0]}, axis)), dtype);
}

}  // namespace weft::detail
