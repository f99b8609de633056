#pragma once

// Names for storage, and which tensors are copies of which. A serial number, unlike a pointer, neither keeps storage
// alive nor comes back for other storage.

#include <cstdint>

#include "core/storage/node.hpp"

namespace weft::runtime {

[[nodiscard]] std::uint64_t give_serial(const NodeRecord& owner);

/// The number of a stored node's storage, which it gets when first asked. 0 if it is borrowed.
[[nodiscard]] inline std::uint64_t serial_of(const Node& stored) {
  const NodeRecord* const owner = owner_of(stored);
  if (owner == nullptr) return 0;
  const std::uint64_t serial = owner->serial.load(std::memory_order_relaxed);
  return serial != 0 ? serial : give_serial(*owner);
}

/// Notes that a tensor was just copied. Each thread remembers its last few copies.
void note_copy(const Node& source, const Node& copy);

/// The serial number of the storage that a tensor was copied from, if this thread still knows it, or else 0.
[[nodiscard]] std::uint64_t source_of_copy(const Node& copy);

}  // namespace weft::runtime
