#pragma once

// Which stored nodes a formula may still read.
//
// Each stored node has the generation of the tensor that it was cut from, and the owner of the storage knows the first
// generation that is current. Replacing a tensor moves that past the tensor's own. Moving a tensor that has formulas
// gives the new tensor the next generation, so that the two can be replaced one at a time, as `std::swap` does.

#include <weft/detail/replacement.hpp>

#include "core/storage/node.hpp"

namespace weft::runtime {

/// Whether a View or an AnyTensor holds the node, or one that it was cut from.
[[nodiscard]] bool is_viewed(const Node& stored);

/// Whether its tensor has been replaced.
inline bool is_outdated(const Node& stored) {
  const NodeRecord& record = record_of(stored);
  return record.owner != nullptr && record.generation < record.owner->first_current.load(std::memory_order_relaxed);
}

/// Whether reading it would give the old values of a tensor.
inline bool is_stale(const Node& stored) { return is_outdated(stored) && !is_viewed(stored); }

[[noreturn]] void throw_stale(const Node& stored);

/// Takes any node, and checks a stored one.
inline void require_current(const Node& node) {
  if (is_stale(node)) [[unlikely]] {
    throw_stale(node);
  }
}

[[noreturn]] void throw_abandoned(const Node& target);

/// Throws Error if the target is a view of storage that its tensor has left, where a write would be lost.
inline void require_reachable(const Node& target) {
  const NodeRecord* const owner = owner_of(target);
  if (owner != nullptr && owner->abandoned.load(std::memory_order_relaxed) != Abandoned::No) [[unlikely]] {
    throw_abandoned(target);
  }
}

/// Outdates the node, and all that was cut from it.
void retire(const Node& stored) noexcept;

/// The same, where no tensor has the storage any longer.
void abandon(const Node& stored, Abandoned how) noexcept;

/// Outdates the formulas of a tensor whose node has changed in place, and has no other holder.
void renew(const Node& tensor) noexcept;

/// The same elements, as a tensor of the next generation.
[[nodiscard]] NodeRef successor_of(const Node& tensor);

}  // namespace weft::runtime
