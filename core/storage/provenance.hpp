#pragma once

// What stored values were computed from, so that a gradient which would take them for constants can be refused. Storage
// is named by a serial number, which unlike a pointer neither keeps it alive nor comes back for other storage.

#include <cstdint>
#include <span>

#include "core/storage/node.hpp"

namespace weft::runtime {

/// The number of a stored node's storage, which it gets when first asked. 0 if it is borrowed.
[[nodiscard]] std::uint64_t serial_of(const Node& stored);

/// Notes that an owner, which nothing else can reach yet, was computed from the storage with these serial numbers.
void set_provenance(const Node& owner, std::span<const std::uint64_t> serials);

/// What was noted for a stored node's storage.
[[nodiscard]] std::span<const std::uint64_t> provenance_of(const Node& stored);

}  // namespace weft::runtime
