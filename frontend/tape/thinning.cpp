#include "frontend/tape/thinning.hpp"

#include <algorithm>
#include <unordered_map>
#include <weft/tape.hpp>

#include "core/storage/overlap.hpp"
#include "frontend/expression/call.hpp"
#include "frontend/gradient/terms.hpp"
#include "frontend/tape/tape.hpp"
#include "graph/kinds.hpp"
#include "runtime/dispatch/transfer.hpp"

namespace weft::tape {
namespace {

using runtime::NodeKind;
using runtime::record_of;

/// A gather of at least this share of its source saves too little to pay for an evaluation of its own.
constexpr std::int64_t least_saving = 8;
constexpr std::int64_t least_elements = 1024;

/// A leaf, such as a table of weights, does not change between steps, and all of them share one copy of it.
bool is_computed(const Node& node) {
  if (!runtime::is_stored(node) || record_of(node).is_detached || node.layout->size < least_elements ||
      runtime::may_overlap_itself(*node.layout))
    return false;
  const std::optional<History> history = history_of(node);
  return history && history->last != nullptr;
}

bool needs_no_first_input(const runtime::NodeRecord& node, bool is_root) {
  if (node.kind == NodeKind::Scatter) return is_root && is_computed(*node.inputs()[0]);
  return node.kind == NodeKind::Gather && is_computed(*node.inputs()[0]) &&
         node.layout->size < node.inputs()[0]->layout->size / least_saving;
}

/// Negative zeros, since adding those changes no value.
NodeRef stand_in_for(const Node& window) {
  const NodeRef zero = autodiff::constant(autodiff::cotangent_dtype(window.dtype), -0.0);
  return runtime::bound_to(device_of(window),
                           autodiff::stretched(detail::convert(zero, window.dtype), window.layout->shape));
}

NodeRef stored_result_of(const Node& vectorized, detail::Site site) {
  const NodeRef formula = NodeRef::share(&vectorized);
  NodeRef values;
  {
    const NoGrad guard;
    values = detail::evaluate_as(formula->dtype, formula, site);
  }
  note_opaque("vectorize", {&formula, 1}, {&values, 1});
  return values;
}

/// A node within a step cannot be evaluated by itself.
bool has_a_loop(const std::vector<const Node*>& nodes) {
  return std::ranges::any_of(nodes, [](const Node* node) { return record_of(*node).kind == NodeKind::Loop; });
}

/// A copy of the expression in which `replace` gives each lazy node, from that node and its new inputs.
template <class Replace>
NodeRef rebuilt(const std::vector<const Node*>& nodes, const Replace& replace) {
  std::unordered_map<const Node*, NodeRef> made;
  for (const Node* node : nodes) {
    std::vector<const Node*> inputs;
    if (!runtime::is_stored(*node)) {
      for (const Node* input : record_of(*node).inputs()) inputs.push_back(made[input].get());
    }
    made[node] = runtime::is_stored(*node) ? NodeRef::share(node) : replace(*node, inputs);
  }
  return made[nodes.back()];
}

}  // namespace

NodeRef with_functions_applied(const NodeRef& expression, detail::Site site) {
  std::unordered_map<const Node*, int> numbers;
  const std::vector<const Node*> nodes = detail::nodes_under(*expression, numbers);
  if (std::ranges::none_of(nodes, [](const Node* node) { return detail::applies_function(*node); }) ||
      has_a_loop(nodes))
    return expression;
  return rebuilt(nodes, [&](const Node& node, std::span<const Node* const> inputs) {
    const NodeRef copy = with_inputs(node, inputs);
    return detail::applies_function(node) ? stored_result_of(*copy, site) : copy;
  });
}

Thinned thinned(const NodeRef& expression, detail::Site site) {
  std::unordered_map<const Node*, int> numbers;
  const std::vector<const Node*> nodes = detail::nodes_under(*expression, numbers);
  const auto is_thinned = [&](const Node* node) {
    return is_float(node->dtype) && needs_no_first_input(record_of(*node), node == expression.get());
  };
  Thinned result{expression, {}};
  if (std::ranges::none_of(nodes, is_thinned) || has_a_loop(nodes)) return result;

  result.expression = rebuilt(nodes, [&](const Node& node, std::span<const Node*> inputs) {
    if (!is_thinned(&node)) return with_inputs(node, inputs);
    result.stand_ins.push_back({NodeRef::share(inputs[0]), stand_in_for(*inputs[0])});
    inputs[0] = result.stand_ins.back().node.get();
    if (record_of(node).kind != NodeKind::Gather) return with_inputs(node, inputs);
    const NoGrad guard;
    return detail::compose(detail::Op::Add, {detail::evaluate_as(node.dtype, &node, site), with_inputs(node, inputs)});
  });
  return result;
}

}  // namespace weft::tape
