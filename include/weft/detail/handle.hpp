#pragma once

#include <cstdint>
#include <utility>

#include <weft/detail/node.hpp>
#include <weft/detail/replacement.hpp>
#include <weft/detail/watch.hpp>
#include <weft/operand.hpp>

namespace weft::detail {

/// What Tensor, View and Lazy have in common: one node, which is never null.
class Handle : public ExpressionBase {
 public:
  [[nodiscard]] Shape shape() const { return told_shape(*node_->layout); }
  /// The extent of one axis. Negative axes count from the end.
  [[nodiscard]] std::int64_t shape(Integer axis) const { return extent_of(*node_->layout, axis.value); }
  [[nodiscard]] int ndim() const { return static_cast<int>(node_->layout->shape.size()); }
  /// The number of elements.
  [[nodiscard]] std::int64_t size() const { return told_size(*node_->layout); }
  [[nodiscard]] DType dtype() const { return node_->dtype; }
  /// Where the elements live, or an expression runs.
  [[nodiscard]] Device device() const { return device_of(*node_); }
  /// Whether the host can read the elements through pointers and references.
  [[nodiscard]] bool is_host_accessible() const { return device().is_cpu(); }

 protected:
  explicit Handle(NodeRef node) noexcept : node_(std::move(node)) {}
  Handle(const Handle& other) noexcept : node_(used(&other, other.node_)) {}
  Handle(Handle&& other) noexcept : node_(other.take()) {}
  Handle& operator=(const Handle& other) noexcept { return *this = Handle(other); }  // NOLINT(*self-assignment)
  Handle& operator=(Handle&& other) noexcept {
    note_rebinding(this);
    node_ = other.take();
    return *this;
  }
  ~Handle() { note_end(this); }

  NodeRef take() noexcept { return std::exchange(node_, empty_node(node_->dtype)); }

  NodeRef node_;

 private:
  friend const NodeRef& node_of(const Handle& handle) { return used(&handle, handle.node_); }
  friend NodeRef& mutable_node_of(Handle& handle) { return handle.node_; }
  friend NodeRef capture_node(const Handle& handle) { return used(&handle, handle.node_); }
  friend NodeRef capture_node(Handle&& handle) { return handle.take(); }
};

template <class X>
concept IsHandle = __is_base_of(Handle, std::remove_cvref_t<X>);

}  // namespace weft::detail
