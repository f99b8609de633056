#include "frontend/expression/products/contract.hpp"

#include <algorithm>

#include <weft/manipulation.hpp>

#include "frontend/expression/compose.hpp"
#include "frontend/expression/primitives.hpp"

namespace weft::detail {
namespace {

using runtime::IndexMap;
using runtime::remap;

/// The extent of each label, in whichever operand has it.
Shape extents_of(const Labels& labels, const Labelled& a, const Labelled& b) {
  Shape shape;
  for (const std::int64_t label : labels) {
    const Labelled& holder = a.labels.contains(label) ? a : b;
    shape.push_back(holder.node->layout->shape[holder.labels.position_of(label)]);
  }
  return shape;
}

/// Reads `x` at each index of a shape with these labels, which include its own.
IndexMap spread(const Labelled& x, const Labels& labels, const Shape& shape) {
  IndexMap map{shape, {}};
  for (std::size_t axis = 0; axis < x.labels.size(); ++axis) {
    map.axes[axis].axis = static_cast<std::int64_t>(labels.position_of(x.labels[axis]));
  }
  return map;
}

/// Moves these axes to the end and merges them into one, which takes the first of their labels.
Labelled merge_axes(const Labelled& x, const Labels& merged) {
  if (merged.size() == 1) return x;
  Labels labels = without(x.labels, merged);
  Shape shape = extents_of(labels, x, x);
  const NodeRef ordered = reorder(x, joined(labels, merged));
  labels.push_back(merged.front());
  shape.push_back(1);
  for (const std::int64_t extent : extents_of(merged, x, x)) shape[-1] *= extent;
  return {reshape_node(ordered, shape), labels};
}

NodeRef contract_matrices(const Labelled& a, const Labelled& b, const Labels& result, const Labels& summed) {
  const Labelled left = merge_axes(a, summed);
  const Labelled right = merge_axes(b, summed);
  const Labels all = joined(result, summed.front());
  const Shape shape = extents_of(all, left, right);
  return multiply_matrices(left.node, spread(left, all, shape), right.node, spread(right, all, shape));
}

NodeRef contract_elementwise(const Labelled& a, const Labelled& b, const Labels& result, const Labels& summed,
                             Op product) {
  const Labels all = joined(result, summed);
  const Shape shape = extents_of(all, a, b);
  const auto aligned = [&](const Labelled& x) {
    return x.labels == all ? x.node : remap(x.node, spread(x, all, shape));
  };
  Axes axes;
  for (std::size_t axis = result.size(); axis < all.size(); ++axis) axes.push_back(static_cast<std::int64_t>(axis));
  return add_up(compose(product, {aligned(a), aligned(b)}), axes);
}

}  // namespace

NodeRef add_up(NodeRef x, const Axes& axes) {
  const auto reducer = x->dtype == DType::Bool ? runtime::Reducer::Max : runtime::Reducer::Sum;
  const std::int64_t rank = std::ssize(x->layout->shape);
  for (std::size_t i = axes.size(); i-- > 0;) x = reduce_axis(reducer, x, axes[i] < 0 ? axes[i] + rank : axes[i]);
  return x;
}

NodeRef multiply_matrices(const NodeRef& a, const IndexMap& map_of_a, const NodeRef& b, const IndexMap& map_of_b) {
  const std::size_t axis = map_of_a.shape.size() - 1;
  if (a->dtype == DType::Bool) return add_up(compose(Op::Multiply, {remap(a, map_of_a), remap(b, map_of_b)}), axis);
  if (!is_complex(a->dtype)) return make_dot(remap(a, map_of_a), remap(b, map_of_b), axis);
  const NodeRef a_real = remap(compose(Op::Real, {a}), map_of_a);
  const NodeRef a_imaginary = remap(compose(Op::Imag, {a}), map_of_a);
  const NodeRef b_real = remap(compose(Op::Real, {b}), map_of_b);
  const NodeRef b_imaginary = remap(compose(Op::Imag, {b}), map_of_b);
  return compose(Op::Complex,
                 {compose(Op::Subtract, {make_dot(a_real, b_real, axis), make_dot(a_imaginary, b_imaginary, axis)}),
                  compose(Op::Add, {make_dot(a_real, b_imaginary, axis), make_dot(a_imaginary, b_real, axis)})});
}

Labels joined(Labels first, const Labels& second) {
  for (const std::int64_t label : second) first.push_back(label);
  return first;
}

Labels without(const Labels& labels, const Labels& removed) {
  Labels rest;
  for (const std::int64_t label : labels) {
    if (!removed.contains(label)) rest.push_back(label);
  }
  return rest;
}

std::size_t Labels::position_of(std::int64_t label) const {
  return static_cast<std::size_t>(std::find(begin(), end(), label) - begin());
}

NodeRef reorder(const Labelled& x, const Labels& labels) {
  return x.labels == labels ? x.node : remap(x.node, spread(x, labels, extents_of(labels, x, x)));
}

bool is_matrix_product(const Labels& a, const Labels& b, const Labels& result) {
  return !without(a, result).empty() && !without(a, b).empty() && !without(b, a).empty();
}

NodeRef contract(const Labelled& a, const Labelled& b, const Labels& result, Op product) {
  const Labels summed = without(a.labels, result);
  return is_matrix_product(a.labels, b.labels, result) ? contract_matrices(a, b, result, summed)
                                                       : contract_elementwise(a, b, result, summed, product);
}

}  // namespace weft::detail
