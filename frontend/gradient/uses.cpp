#include "frontend/gradient/uses.hpp"

#include <array>
#include <unordered_map>

#include "core/storage/overlap.hpp"
#include "frontend/gradient/terms.hpp"
#include "graph/attributes.hpp"

namespace weft::gradient {
namespace {

using runtime::record_of;

/// The result, and whatever the gradients in it were taken of.
std::vector<NodeRef> with_origins(const NodeRef& result) {
  std::vector<NodeRef> roots = {result};
  std::unordered_map<const Node*, int> seen;
  for (std::size_t i = 0; i < roots.size(); ++i) {
    for (const Node* node : nodes_under(*roots[i], seen)) {
      if (record_of(*node).origin != nullptr) roots.push_back(NodeRef::share(record_of(*node).origin));
    }
  }
  return roots;
}

bool reads(const Node& window, const Node& input) {
  if (!runtime::is_stored(window)) return false;
  if (window.layout->size == 0) return runtime::owner_of(window) == runtime::owner_of(input);  // An empty batch.
  return runtime::AddressRange(window).meets(runtime::AddressRange(input)) &&
         runtime::overlap_of(window, input) != runtime::Overlap::None;
}

}  // namespace

std::vector<bool> find_uses(const NodeRef& result, std::span<const NodeRef> inputs) {
  Terms terms(inputs);
  for (const NodeRef& root : with_origins(result)) terms.add(root);
  const TermId count = terms.size();

  std::vector<bool> uses;
  for (const NodeRef& input : inputs) {
    bool is_used = input->layout->size == 0 || terms.add(input) < count;
    for (TermId id = 0; id < count && !is_used && runtime::is_stored(*input); ++id)
      is_used = reads(*terms[id].node, *input);
    uses.push_back(is_used);
  }
  return uses;
}

NodeRef as_gradient_of(const NodeRef& result, const NodeRef& gradient) {
  // A formula of one leaf and no op, which leaves nothing in a graph.
  std::array<std::uint64_t, runtime::words_in<detail::Formula>> words;
  runtime::write_words(detail::Formula(detail::Formula::Step::node, gradient->dtype), words.data());
  const Node* const inputs[] = {gradient.get()};
  NodeRef node = runtime::make_node(runtime::NodeKind::Elementwise, gradient->dtype,
                                    detail::LayoutRef::share(record_of(*gradient->layout).row_major), inputs, words);
  auto& record = const_cast<runtime::NodeRecord&>(record_of(*node));
  record.origin = NodeRef(result).leak();
  record.device = record_of(*gradient).device;
  return node;
}

}  // namespace weft::gradient
