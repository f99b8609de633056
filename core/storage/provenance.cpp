#include "core/storage/provenance.hpp"

#include <algorithm>

namespace weft::runtime {

std::uint64_t serial_of(const Node& stored) {
  static constinit std::atomic<std::uint64_t> last = 0;
  const NodeRecord* const owner = owner_of(stored);
  if (owner == nullptr) return 0;
  if (std::uint64_t none = 0; owner->serial == none) owner->serial.compare_exchange_strong(none, ++last);
  return owner->serial;
}

// The numbers are the words of an empty node, which the owner frees as its origin.
void set_provenance(const Node& owner, std::span<const std::uint64_t> serials) {
  NodeRef note = make_node(stored_kind, owner.dtype, LayoutRef(&empty_layout), {},
                           serials.first(std::min<std::size_t>(serials.size(), UINT16_MAX)));
  const_cast<NodeRecord&>(record_of(owner)).origin = note.leak();
}

std::span<const std::uint64_t> provenance_of(const Node& stored) {
  const NodeRecord* const owner = owner_of(stored);
  if (owner == nullptr || owner->origin == nullptr) return {};
  return record_of(*owner->origin).words();
}

}  // namespace weft::runtime
