#pragma once

// The rules that pass a term's cotangent back to its inputs.

#include <cstddef>
#include <vector>

#include "frontend/gradient/cotangent.hpp"
#include "frontend/gradient/terms.hpp"

namespace weft::autodiff {

/// A term that is not empty, with its cotangent.
struct BackwardStep {
  [[nodiscard]] const NodeRef& input(std::size_t number) const { return terms[term.inputs[number]].node; }
  /// An input's values in the dtype of the cotangent.
  [[nodiscard]] NodeRef widened(std::size_t number) const { return convert(input(number), cotangent->dtype); }
  [[nodiscard]] std::vector<NodeRef> inputs_from(std::size_t first) const;
  template <class Kind>
  [[nodiscard]] Kind as() const {
    return runtime::attributes_of<Kind>(*term.node);
  }

  /// A product with the cotangent, or with something made from it that has no new zeros.
  [[nodiscard]] NodeRef scale(const NodeRef& values, const NodeRef& factor) const {
    return is_dense ? times(values, factor) : chain(values, factor);
  }

  const Terms& terms;
  const Term& term;
  NodeRef value;  ///< The term's node, or a stored copy of its values.
  NodeRef cotangent;
  bool is_dense;
};

/// Of an operand of an op that takes or gives complex numbers, in the shape of the result. It may be of either kind.
[[nodiscard]] NodeRef complex_cotangent(const BackwardStep& step, std::size_t input);

/// These add to the cotangent of one input, which is inexact and not empty.
void pass_through_view(const BackwardStep& step, Cotangent& total);
void pass_through_gather(const BackwardStep& step, Cotangent& total);
[[nodiscard]] NodeRef scatter_cotangent(const BackwardStep& step, std::size_t input);
void pass_through_call(const BackwardStep& step, std::size_t input, Cotangent& total);
[[nodiscard]] NodeRef scan_cotangent(const BackwardStep& step);
[[nodiscard]] NodeRef dot_cotangent(const BackwardStep& step, std::size_t input);
/// The same from its parts: the dot's cotangent and the other factor, whose labels are the axes of the dot's inputs.
[[nodiscard]] NodeRef factor_cotangent(const detail::Labelled& cotangent, detail::Labelled other,
                                       const detail::Labels& result, bool is_dense);
[[nodiscard]] detail::Labels labels_of_dot(const Node& dot);
/// For a sum or a product.
[[nodiscard]] NodeRef reduction_cotangent(const BackwardStep& step);
/// For a min or a max over several axes: `reductions` has a term for each, from the last to be done to the first, and
/// this is the cotangent of what the first reads.
[[nodiscard]] NodeRef extreme_cotangent(const BackwardStep& step, std::span<const TermId> reductions);

}  // namespace weft::autodiff
