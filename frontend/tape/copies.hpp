#pragma once

// The tape copies what an evaluation reads, because it cannot see a later write through a reference or a pointer.

#include <memory>

#include "core/storage/node.hpp"

namespace weft::tape {

/// Uninitialised storage for a copy of a stored node.
[[nodiscard]] detail::NodeRef room_for_copy_of(const detail::Node& stored);
/// Between stored nodes of one shape and dtype.
void copy_elements(const detail::Node& from, const detail::Node& to);

/// A stored node's elements in new row-major storage, which the tape knows nothing of.
[[nodiscard]] detail::NodeRef copy_of(const detail::Node& stored);

/// The same, unless a copy that this thread made of those elements is still held and still right. So a loop keeps one
/// copy of its weights.
[[nodiscard]] std::shared_ptr<const detail::NodeRef> shared_copy_of(const detail::Node& stored);

/// Whether two stored nodes of one shape and dtype hold the same bits.
/// On a GPU they are taken to have, as no reference can have changed an element there.
[[nodiscard]] bool have_same_bits(const detail::Node& a, const detail::Node& b);

}  // namespace weft::tape
