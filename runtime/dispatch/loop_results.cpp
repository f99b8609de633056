#include "runtime/dispatch/loop_results.hpp"

#include <algorithm>

#include <weft/error.hpp>

#include "core/storage/overlap.hpp"
#include "graph/kinds.hpp"

namespace weft::runtime {
namespace {

bool is_last_state(const Node* node) { return has_role(*node, graph::LoopRole::Last); }

const NodeRecord& body_of(const Node* last) { return record_of(*record_of(*last).inputs()[0]); }

/// Marks a body one of whose states was itself assigned, and not a formula of it.
constexpr std::uint64_t assigned_directly = std::uint64_t{1} << 63;

/// Beyond 63, states share a bit.
std::uint64_t bit_of(const Node* last) {
  return std::uint64_t{1} << (attributes_of<kind::Loop>(*record_of(*last).inputs()[1]).number % 63);
}

std::uint64_t states_read(std::span<const Node* const> parts, const NodeRecord& body) {
  std::uint64_t bits = 0;
  for (const Node* const part : parts) bits |= is_last_state(part) && &body_of(part) == &body ? bit_of(part) : 0;
  return bits;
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
    if (assigned == 0) continue;
    // After a step of descent on the initial state, the loss may read more states than its gradient did.
    const std::uint64_t read = (assigned & assigned_directly) != 0 ? bit_of(part) : states_read(parts, body_of(part));
    if ((assigned & read) != 0) continue;
    throw Error(
        "another result of this loop was assigned to its initial state, so this one would run the loop again from "
        "there; assign them together, as in assign(into(x, u), new_x, new_u)");
  }
  for (const Node* const part : parts) {
    for (const Store& store : is_last_state(part) ? stores : std::span<const Store>()) {
      if (!starts_from(body_of(part), *store.target)) continue;
      body_of(part).first_current |= bit_of(part) | (last_state_in(*store.source) == part ? assigned_directly : 0);
    }
  }
}

}  // namespace weft::runtime
