#pragma once

#include <cstdint>

#include "core/storage/node.hpp"

namespace weft::runtime {

/// How two stored nodes lie in memory.
enum class Overlap : std::uint8_t {
  None,     ///< They share no byte, though their elements may interleave.
  Same,     ///< Element for element.
  Aligned,  ///< In other layouts, but from the same first element, so that equal offsets are the same element.
  Partial,  ///< Anything else, or too hard to tell.
};

/// The bytes from a stored node's lowest element to the end of its highest.
struct AddressRange {
  explicit AddressRange(const Node& node) {
    const LayoutRecord& layout = record_of(*node.layout);
    const auto address = static_cast<std::intptr_t>(address_of(node));
    begin = address + layout.lowest * size_of(node.dtype);
    end = layout.size == 0 ? begin : address + (layout.highest + 1) * size_of(node.dtype);
  }
  [[nodiscard]] bool meets(const AddressRange& other) const { return begin < other.end && other.begin < end; }

  std::intptr_t begin, end;
};

[[nodiscard]] Overlap overlap_of(const Node& a, const Node& b);

/// Whether two indices may reach one element, which only `wrap` can bring about in a view that is written.
[[nodiscard]] bool may_overlap_itself(const Layout& layout);

}  // namespace weft::runtime
