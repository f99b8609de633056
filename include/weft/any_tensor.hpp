#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

#include <weft/tensor.hpp>

namespace weft {

namespace detail {
/// Throws TypeError unless the node has that dtype.
void require_dtype(const Node& node, DType dtype);
}  // namespace detail

/// Stored elements whose dtype is known at run time. Copying it shares them, as copying a View does.
class AnyTensor {
 public:
  /// Has shape (0,) and dtype float64.
  AnyTensor() : node_(detail::empty_node(DType::Float64)) {}
  /// Shares the tensor's elements.
  template <class T>
  AnyTensor(const Tensor<T>& tensor) : node_(node_of(tensor)) {}
  template <class T>
  AnyTensor(const View<T>& view) : node_(node_of(view)) {}
  explicit AnyTensor(detail::NodeRef node) : node_(std::move(node)) {}

  // Declaring these leaves out the moves, so that the node is never null.
  AnyTensor(const AnyTensor&) = default;
  AnyTensor& operator=(const AnyTensor&) = default;
  ~AnyTensor() = default;

  [[nodiscard]] DType dtype() const { return node_->dtype; }
  [[nodiscard]] Shape shape() const { return node_->layout->shape; }
  [[nodiscard]] std::int64_t shape(detail::Integer axis) const { return detail::extent_of(*node_->layout, axis.value); }
  [[nodiscard]] Strides strides() const { return node_->layout->strides; }
  [[nodiscard]] int ndim() const { return static_cast<int>(node_->layout->shape.size()); }
  [[nodiscard]] std::int64_t size() const { return node_->layout->size; }
  [[nodiscard]] std::int64_t nbytes() const { return size() * size_of(dtype()); }
  [[nodiscard]] bool is_contiguous() const { return node_->layout->is_contiguous; }

  /// The elements as `T`. Throws TypeError if the dtype is another.
  template <Element T>
  [[nodiscard]] View<T> as() const {
    detail::require_dtype(*node_, dtype_of<T>);
    return View<T>(node_);
  }

 private:
  friend const detail::NodeRef& node_of(const AnyTensor& tensor) { return tensor.node_; }
  detail::NodeRef node_;
};

}  // namespace weft
