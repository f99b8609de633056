#include "frontend/gradient/uses.hpp"

#include <algorithm>
#include <array>
#include <unordered_map>

#include <fmt/format.h>

#include <weft/error.hpp>

#include "core/storage/overlap.hpp"
#include "frontend/gradient/differentiate.hpp"
#include "frontend/gradient/lineage.hpp"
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

void require_no_stored_use(std::string_view caller, const NodeRef& result, std::span<const NodeRef> inputs,
                           std::span<const NodeRef> copies) {
  std::vector<NodeRef> operands = differentiable_operands(result);
  std::erase_if(operands, [&](const NodeRef& operand) {
    return std::ranges::count(copies, runtime::owner_of(*operand),
                              [](const NodeRef& copy) { return runtime::owner_of(*copy); }) > 0;
  });
  const std::optional<std::size_t> input = input_behind(operands, inputs);
  if (!input) return;
  throw Error(fmt::format(
      "{}: the loss reads a tensor that was computed or copied from input {}, by a statement or a compiled Function, "
      "and cannot pass through it; to hold it constant, read detach(h), or keep the formula, as in auto h = x * w",
      caller, *input));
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
