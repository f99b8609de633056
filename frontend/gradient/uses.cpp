#include "frontend/gradient/uses.hpp"

#include <algorithm>
#include <array>
#include <unordered_map>

#include <fmt/format.h>

#include <weft/error.hpp>

#include "core/storage/overlap.hpp"
#include "core/storage/provenance.hpp"
#include "frontend/gradient/differentiate.hpp"
#include "frontend/gradient/terms.hpp"
#include "graph/attributes.hpp"

namespace weft::autodiff {
namespace {

using runtime::record_of;

/// The result, and whatever the gradients in it were taken of.
std::vector<NodeRef> with_origins(const NodeRef& result) {
  std::vector<NodeRef> roots = {result};
  std::unordered_map<const Node*, int> seen;
  for (std::size_t i = 0; i < roots.size(); ++i) {
    for (const Node* node : nodes_under(*roots[i], seen)) {
      if (!runtime::is_stored(*node) && record_of(*node).origin != nullptr)
        roots.push_back(NodeRef::share(record_of(*node).origin));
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

void require_one_spelling(std::string_view caller, const NodeRef& result, std::span<const NodeRef> inputs) {
  if (std::ranges::all_of(inputs, [](const NodeRef& input) { return runtime::is_stored(*input); })) return;
  Terms by_identity;
  by_identity.add(result);
  Terms by_value(inputs);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const TermId input = by_value.add(inputs[i]);
    const std::optional<Op> op = by_value[input].op;
    int spellings = 0;
    for (TermId id = 0; op && id < by_identity.size(); ++id)
      spellings += by_identity[id].op == op && by_value.add(by_identity[id].node) == input;
    if (spellings < 2) continue;
    throw Error(fmt::format(
        "{}: input {} is a formula that the loss spells twice, with numbers that may only happen to be equal; if both "
        "are uses, name it once and use the name; if not, store the other in a Tensor, or its number in one of shape "
        "()",
        caller, i));
  }
}

void require_no_compiled_use(std::string_view caller, const NodeRef& result, std::span<const NodeRef> inputs) {
  const auto has_provenance = [](const Node* node) { return !runtime::provenance_of(*node).empty(); };
  std::unordered_map<const Node*, int> seen;
  if (std::ranges::none_of(nodes_under(*result, seen), has_provenance)) return;
  std::vector<std::uint64_t> serials;
  for (const NodeRef& input : inputs) serials.push_back(runtime::serial_of(*input));
  for (const NodeRef& operand : differentiable_operands(result)) {
    const auto input = std::ranges::find_first_of(serials, runtime::provenance_of(*operand));
    if (input == serials.end() || std::ranges::count(serials, runtime::serial_of(*operand)) > 0) continue;
    throw Error(
        fmt::format("{}: the loss reads what a compiled Function computed from input {}, and would take it for a "
                    "constant; call the function itself, take the gradient inside it, or detach its result",
                    caller, input - serials.begin()));
  }
}

NodeRef as_gradient_of(const NodeRef& result, const NodeRef& gradient) {
  // A formula of one leaf and no op, which leaves nothing in a graph.
  std::array<std::uint64_t, runtime::words_in<detail::Formula>> words;
  runtime::write_words(detail::Formula(detail::Formula::Token::node, gradient->dtype), words.data());
  const Node* const inputs[] = {gradient.get()};
  NodeRef node = runtime::make_node(runtime::NodeKind::Elementwise, gradient->dtype,
                                    detail::LayoutRef::share(record_of(*gradient->layout).row_major), inputs, words);
  auto& record = const_cast<runtime::NodeRecord&>(record_of(*node));
  record.origin = NodeRef(result).leak();
  record.device = record_of(*gradient).device;
  return node;
}

}  // namespace weft::autodiff
