// einsum, as diagonals and sums of single operands, and then contractions of pairs.

#include <tuple>
#include <utility>
#include <vector>

#include <weft/contraction.hpp>

#include "frontend/expression/compose.hpp"
#include "frontend/expression/products/contract.hpp"
#include "frontend/expression/products/einsum_subscripts.hpp"

namespace weft::detail {
namespace {

/// Takes the diagonal of axes that share a label, and drops the axes that broadcast.
Labelled with_distinct_labels(NodeRef node, const Labels& labels, const PerLabel<std::int64_t>& extents) {
  const Shape& shape = node->layout->shape;
  Labels distinct;
  runtime::IndexMap map;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] != extents[labels[axis]]) continue;
    map.axes[axis].axis = static_cast<std::int64_t>(distinct.position_of(labels[axis]));
    if (distinct.contains(labels[axis])) continue;
    distinct.push_back(labels[axis]);
    map.shape.push_back(shape[axis]);
  }
  return {distinct == labels ? std::move(node) : runtime::remap(node, map), distinct};
}

class Einsum {
 public:
  Einsum(const Subscripts& subscripts, std::span<const NodeRef> operands, DType dtype) : subscripts_(subscripts) {
    count_holder(subscripts.output, 1);
    terms_.reserve(operands.size());
    for (std::size_t i = 0; i < operands.size(); ++i) {
      terms_.push_back(with_distinct_labels(convert(operands[i], dtype), subscripts.inputs[i], subscripts.extents));
      count_holder(terms_.back().labels, 1);
    }
  }

  NodeRef build() && {
    for (Labelled& term : terms_) sum_private_axes(term);
    while (terms_.size() > 2) contract_cheapest_pair();
    if (terms_.size() == 1) return reorder(terms_[0], subscripts_.output);
    return contract(terms_[0], terms_[1], subscripts_.output);
  }

 private:
  void count_holder(const Labels& labels, int change) {
    for (const std::int64_t label : labels) holders_[label] += change;
  }

  void sum_private_axes(Labelled& term) const {
    Axes summed;
    Labels kept;
    for (std::int64_t axis = 0; const std::int64_t label : term.labels) {
      if (holders_[label] == 1) {
        summed.push_back(axis);
      } else {
        kept.push_back(label);
      }
      ++axis;
    }
    term = {add_up(term.node, summed), kept};
  }

  /// Calls `visit` with each label of the pair that the output or another term has: first those that they share.
  template <class Visit>
  void for_each_survivor(const Labels& a, const Labels& b, Visit visit) const {
    for (const std::int64_t label : a) {
      if (b.contains(label) && holders_[label] > 2) visit(label);
    }
    for (const std::int64_t label : a) {
      if (!b.contains(label)) visit(label);
    }
    for (const std::int64_t label : b) {
      if (!a.contains(label)) visit(label);
    }
  }

  /// Outer products come last. Among other pairs, the one that shrinks the operands most is first, and then the one
  /// with the fewest multiplications.
  using Cost = std::tuple<bool, double, double>;

  [[nodiscard]] Cost cost_of(const Labelled& a, const Labelled& b) const {
    const auto extent = [&](std::int64_t label) { return static_cast<double>(subscripts_.extents[label]); };
    const auto size = [](const Labelled& term) { return static_cast<double>(term.node->layout->size); };
    double result = 1;
    for_each_survivor(a.labels, b.labels, [&](std::int64_t label) { result *= extent(label); });
    bool is_outer = true;
    double products = size(a);
    for (const std::int64_t label : b.labels) {
      is_outer = is_outer && !a.labels.contains(label);
      if (!a.labels.contains(label)) products *= extent(label);
    }
    return {is_outer, result - size(a) - size(b), products};
  }

  [[nodiscard]] std::pair<std::size_t, std::size_t> cheapest_pair() const {
    std::pair<std::size_t, std::size_t> best = {0, 1};
    Cost lowest = cost_of(terms_[0], terms_[1]);
    for (std::size_t second = 2; second < terms_.size(); ++second) {
      for (std::size_t first = 0; first < second; ++first) {
        if (const Cost cost = cost_of(terms_[first], terms_[second]); cost < lowest) {
          lowest = cost;
          best = {first, second};
        }
      }
    }
    return best;
  }

  void contract_cheapest_pair() {
    const auto [first, second] = cheapest_pair();
    Labelled& a = terms_[first];
    const Labelled& b = terms_[second];
    Labels survivors;
    for_each_survivor(a.labels, b.labels, [&](std::int64_t label) { survivors.push_back(label); });
    count_holder(a.labels, -1);
    count_holder(b.labels, -1);
    count_holder(survivors, 1);
    a = {contract(a, b, survivors), survivors};
    terms_.erase(terms_.begin() + static_cast<std::ptrdiff_t>(second));
  }

  const Subscripts& subscripts_;
  std::vector<Labelled> terms_;
  PerLabel<int> holders_{};  ///< How many of the terms and the output have each label.
};

}  // namespace

NodeRef einsum_node(std::string_view subscripts, std::initializer_list<NodeRef> operands) {
  Promotion promotion;
  for (const NodeRef& operand : operands) promotion.add(operand->dtype);
  const DType result = promotion.dtype();
  return convert(Einsum(read_subscripts(subscripts, operands), operands, working_dtype(result)).build(), result);
}

}  // namespace weft::detail
