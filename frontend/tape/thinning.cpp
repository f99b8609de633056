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
  const NodeRef zero = gradient::constant(gradient::cotangent_dtype(window.dtype), -0.0);
  return runtime::bound_to(device_of(window),
                           gradient::stretched(detail::convert(zero, window.dtype), window.layout->shape));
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

}  // namespace

Thinned thinned(const NodeRef& expression, detail::Site site) {
  std::unordered_map<const Node*, int> numbers;
  const std::vector<const Node*> nodes = gradient::nodes_under(*expression, numbers);
  const auto is_thinned = [&](const Node* node) {
    return detail::applies_function(*node) ||
           (is_float(node->dtype) && needs_no_first_input(record_of(*node), node == expression.get()));
  };
  Thinned result{expression, {}};
  if (std::ranges::none_of(nodes, is_thinned)) return result;

  std::vector<NodeRef> rebuilt;
  for (const Node* node : nodes) {
    numbers[node] = static_cast<int>(rebuilt.size());
    const runtime::NodeRecord& record = record_of(*node);
    if (runtime::is_stored(record)) {
      rebuilt.push_back(NodeRef::share(node));
      continue;
    }
    if (detail::applies_function(*node)) {
      rebuilt.push_back(stored_result_of(*node, site));
      continue;
    }
    std::vector<const Node*> inputs;
    for (const Node* input : record.inputs()) inputs.push_back(rebuilt[numbers[input]].get());
    const bool has_stand_in = is_thinned(node);
    if (has_stand_in) {
      result.stand_ins.push_back({NodeRef::share(inputs[0]), stand_in_for(*inputs[0])});
      inputs[0] = result.stand_ins.back().node.get();
    }
    NodeRef copy = make_node(record.kind, node->dtype, LayoutRef::share(node->layout), inputs, record.words());
    if (has_stand_in && record.kind == NodeKind::Gather) {
      const NoGrad guard;
      copy = detail::compose(detail::Op::Add, {detail::evaluate_as(node->dtype, node, site), copy});
    }
    rebuilt.push_back(std::move(copy));
  }
  result.expression = std::move(rebuilt.back());
  return result;
}

}  // namespace weft::tape
