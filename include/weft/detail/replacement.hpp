#pragma once

// A formula holds its operands' storage. When a tensor takes other storage or another shape, the formulas that were
// built from it would go on reading the old values, so these functions make them throw instead.

#include <weft/detail/node.hpp>

namespace weft::detail {

/// A tensor of shape (0,) whose formulas can be told apart from those of every other.
NodeRef new_empty_node(DType dtype);

/// Moves a tensor's storage out. Its formulas follow the storage, until either tensor is replaced.
NodeRef move_storage(NodeRef& tensor) noexcept;

/// Gives a tensor other storage. The formulas that were built from it throw from now on.
void replace_storage(NodeRef& tensor, NodeRef storage) noexcept;

/// All of a tensor, as a node for a view to hold. It is not a use.
NodeRef view_of(const Node& tensor);

/// A view counts itself on its node, which may be read for as long as any does. These take and return such a node.
NodeRef held_by_view(NodeRef node) noexcept;
NodeRef freed_from_view(NodeRef node) noexcept;
void release_view(const Node* node) noexcept;

/// The node for an AnyTensor that is moved from another, which keeps its own.
NodeRef move_view(const NodeRef& view) noexcept;

/// Points a view elsewhere. Where it was the only name of the storage that it was made with, that counts as replacing
/// a tensor.
void replace_view(NodeRef& view, NodeRef held) noexcept;

/// Throws Error unless `view = tensor` cannot have been meant to write elements that something else can see.
void require_no_write_meant(const Node& view);

}  // namespace weft::detail
