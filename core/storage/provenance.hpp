#pragma once

// What stored values were computed from, so that a gradient which would take them for constants can be refused. Storage
// is named by a serial number, which unlike a pointer neither keeps it alive nor comes back for other storage.

#include <cstdint>
#include <span>

#include "core/storage/node.hpp"

namespace weft::runtime {

/// The number of a stored node's storage, which it gets when first asked. 0 if it is borrowed.
[[nodiscard]] std::uint64_t serial_of(const Node& stored);

/// Notes that an owner or a lazy node, which nothing else can reach yet, was computed from the storage with these
/// serial numbers.
void set_provenance(const Node& owner, std::span<const std::uint64_t> serials);

/// What was noted for a stored node's storage.
[[nodiscard]] std::span<const std::uint64_t> provenance_of(const Node& stored);

/// Notes that a tensor was just copied. Each thread remembers its last few copies.
void note_copy(const Node& source, const Node& copy);

/// The serial number of the storage that a tensor was copied from, if this thread still knows it, or else 0.
[[nodiscard]] std::uint64_t source_of_copy(const Node& copy);

}  // namespace weft::runtime
