// `h = detach(h)` takes a tensor off the tape in place. A loss that was built from `h` before, and not yet given to
// `backward`, reads the same values as ever and would get no gradient through them.

#include <fmt/format.h>

#include <algorithm>
#include <weft/error.hpp>

#include "core/process/lifetime.hpp"
#include "core/storage/replacement.hpp"
#include "frontend/gradient/differentiate.hpp"
#include "frontend/gradient/terms.hpp"
#include "frontend/tape/capture.hpp"
#include "frontend/tape/tape.hpp"

namespace weft::tape {
namespace {

using runtime::owner_of;
using runtime::record_of;

bool awaits_backward(const Node& tensor) {
  const std::optional<History> history = history_of(tensor);
  if (!history || history->last == nullptr || history->version->total != nullptr) return false;
  const auto held = runtime::lock(runtime::Lock::Tape);
  return history->last->source != nullptr;
}

bool is_constant_made_from(const NodeRef& source, const Node& tensor) {
  if (!is_paused() && depends_on_tape(source)) return false;
  std::unordered_map<const Node*, int> seen;
  return std::ranges::any_of(detail::nodes_under(*source, seen),
                             [&](const Node* node) { return owner_of(*node) == owner_of(tensor); });
}

class Cut final : public Change {
 public:
  explicit Cut(NodeRef& tensor) : tensor_(tensor), successor_(runtime::successor_of(*tensor)) {}

  void commit() override {
    owner_of(*successor_)->first_taped.store(record_of(*successor_).generation, std::memory_order_relaxed);
    tensor_ = std::move(successor_);
  }

 private:
  NodeRef& tensor_;
  NodeRef successor_;
};

}  // namespace

std::unique_ptr<Change> cut_off(NodeRef& tensor, const detail::Argument& source) {
  const bool loses_gradient = awaits_backward(*tensor) && is_constant_made_from(to_node(source), *tensor);
  return loses_gradient ? std::make_unique<Cut>(tensor) : nullptr;
}

void require_not_cut(std::string_view caller, const NodeRef& result) {
  for (const NodeRef& operand : autodiff::differentiable_operands(result)) {
    const runtime::NodeRecord* const owner = owner_of(*operand);
    if (owner == nullptr || record_of(*operand).generation >= owner->first_taped.load(std::memory_order_relaxed) ||
        has_history(*operand) || runtime::is_viewed(*operand))
      continue;
    throw Error(
        fmt::format("{}: the loss is a formula, and reads a tensor of shape {} that was taken off the tape after the "
                    "formula was built; call backward before h = detach(h), or store the loss in a Tensor",
                    caller, to_string(operand->layout->shape)));
  }
}

}  // namespace weft::tape
