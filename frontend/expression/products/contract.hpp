#pragma once

// The steps that all contractions share. Operands come in their working dtype, and results stay in it.

#include <weft/shape.hpp>

#include "graph/index_map.hpp"

namespace weft::detail {

/// The sum along `axes`, which are in ascending order, in the dtype of `x`.
[[nodiscard]] NodeRef add_up(NodeRef x, const Axes& axes);

/// The sum of products along the last axis of the shape to which both operands are mapped, in a matrix product's order.
[[nodiscard]] NodeRef multiply_matrices(const NodeRef& a, const runtime::IndexMap& map_of_a, const NodeRef& b,
                                        const runtime::IndexMap& map_of_b);

/// Numbers that name axes.
class Labels : public AxisList<Labels> {
 public:
  using AxisList::AxisList;

  /// Where the label first stands, or `size()`.
  [[nodiscard]] std::size_t position_of(std::int64_t label) const;
  [[nodiscard]] bool contains(std::int64_t label) const { return position_of(label) < size(); }
};

[[nodiscard]] Labels joined(Labels first, const Labels& second);
[[nodiscard]] Labels without(const Labels& labels, const Labels& removed);

/// An array with another label for each axis. Axes of two arrays that share a label have one extent.
struct Labelled {
  NodeRef node;
  Labels labels;
};

/// `x`, with its axes in the order of `labels`.
[[nodiscard]] NodeRef reorder(const Labelled& x, const Labels& labels);

/// Whether something is summed, and each factor has an axis of its own.
[[nodiscard]] bool is_matrix_product(const Labels& a, const Labels& b, const Labels& result);

/// The product, with axes in the order of `result`, summed over the labels that `result` lacks. Both must have those.
/// Unless it is a matrix product, it multiplies with `product`.
[[nodiscard]] NodeRef contract(const Labelled& a, const Labelled& b, const Labels& result, Op product = Op::Multiply);

}  // namespace weft::detail
