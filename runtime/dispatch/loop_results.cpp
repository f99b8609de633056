#include "runtime/dispatch/loop_results.hpp"

#include <algorithm>

#include <weft/error.hpp>

#include "core/storage/overlap.hpp"
#include "graph/kinds.hpp"

namespace weft::runtime {
namespace {

bool is_last_state(const Node* node) {
  return record_of(*node).kind == NodeKind::Loop && attributes_of<kind::Loop>(*node).role == graph::LoopRole::Last;
}

const NodeRecord& body_of(const Node* last) { return record_of(*record_of(*last).inputs()[0]); }

/// Beyond 64, states share a bit.
std::uint64_t bit_of(const Node* last) {
  return std::uint64_t{1} << (attributes_of<kind::Loop>(*record_of(*last).inputs()[1]).number % 64);
}

/// The last state that a source is, or null. That of a while_loop lies under the check of its limit.
const Node* last_state_in(const detail::Argument& source) {
  if (source.formula != nullptr) return nullptr;
  const NodeRecord& node = record_of(*source.slots[0].node);
  if (is_last_state(&node)) return &node;
  const std::span inputs = node.inputs();
  const bool is_checked = node.kind == NodeKind::Elementwise && inputs.size() == 3 && inputs[1] == inputs[2];
  return is_checked && is_last_state(inputs[1]) ? inputs[1] : nullptr;
}

bool starts_from(const NodeRecord& body, const Node& target) {
  for (int k = 0; k < attributes_of<kind::Loop>(body).number; ++k) {
    const Node& initial = *record_of(*body.inputs()[kind::Loop::state_input(k)]).inputs()[1];
    if (is_stored(initial) && AddressRange(initial).meets(AddressRange(target)) &&
        overlap_of(target, initial) != Overlap::None)
      return true;
  }
  return false;
}

}  // namespace

void check_loop_results(std::span<const Node* const> parts, std::span<const Store> stores) {
  for (const Node* const part : parts) {
    const std::uint64_t assigned = is_last_state(part) ? body_of(part).first_current.load() : 0;
    if (assigned == 0 || (assigned & bit_of(part)) != 0) continue;
    throw Error(
        "another result of this loop was assigned to its initial state, so this one would run the loop again from "
        "there; assign them together, as in assign(into(x, u), new_x, new_u)");
  }
  for (const Store& store : stores) {
    const Node* const last = last_state_in(*store.source);
    if (last == nullptr || !starts_from(body_of(last), *store.target)) continue;
    for (const Node* const part : parts) {
      if (is_last_state(part) && &body_of(part) == &body_of(last)) body_of(last).first_current |= bit_of(part);
    }
  }
}

}  // namespace weft::runtime
