#include "frontend/gradient/differentiate.hpp"

#include <utility>

#include <weft/settings.hpp>

#include "core/storage/watch.hpp"
#include "frontend/gradient/differentiator.hpp"
#include "frontend/loops/checkpoints.hpp"

namespace weft::autodiff {

std::vector<NodeRef> differentiate(std::string_view caller, const Seed& seed, std::span<const NodeRef> inputs,
                                   std::vector<bool> goes_on) {
  // The inputs come along, since one may itself be computed by a loop.
  std::vector<NodeRef> nodes(inputs.begin(), inputs.end());
  nodes.push_back(seed.result);
  // `compile` needs one formula for all lengths, and a square root is none.
  if (!detail::is_any_traced()) nodes = loops::with_checkpoints(std::move(nodes), checkpoint_limit());
  const Seed nested{nodes.back(), seed.cotangent, seed.value, seed.is_dense};
  return Differentiator(caller, nested, std::span(nodes).first(inputs.size()), std::move(goes_on)).run();
}

std::vector<NodeRef> differentiable_operands(const NodeRef& result) {
  Terms terms;
  const TermId root = terms.add(result);
  std::vector<bool> is_reached(static_cast<std::size_t>(terms.size()));
  is_reached[root] = true;
  std::vector<NodeRef> operands;
  for (TermId id = root; id >= 0; --id) {
    const Term& term = terms[id];
    if (!is_reached[id] || !detail::is_inexact(term.node->dtype)) continue;
    if (runtime::is_stored(*term.node) && !term.record().is_detached) operands.push_back(term.node);
    for (std::size_t input = 0; input < term.inputs.size(); ++input) {
      if (term.passes_to(input)) is_reached[term.inputs[input]] = true;
    }
  }
  return operands;
}

}  // namespace weft::autodiff
