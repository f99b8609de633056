#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

#include <weft/any_lazy.hpp>
#include <weft/detail/updatable.hpp>
#include <weft/tensor.hpp>

namespace weft {

/// Stored elements whose dtype is known at run time. It is copied, assigned and written as a View is: copying shares
/// the elements. What would not compile for a View throws TypeError.
class AnyTensor : public detail::Handle,
                  public detail::Indexable<AnyTensor>,
                  public detail::Updatable<const AnyTensor&> {
  using Source = detail::Source<detail::Dynamic>;

 public:
  using value_type = detail::Dynamic;

  /// Has shape (0,) and dtype float64.
  AnyTensor() : Handle(detail::empty_node(DType::Float64)) {}
  /// Shares the tensor's elements.
  template <Element T>
  AnyTensor(const Tensor<T>& tensor) : AnyTensor(detail::view_of(*node_of(tensor))) {}
  template <Element T>
  AnyTensor(Tensor<T>&& tensor) : AnyTensor(capture_node(std::move(tensor))) {}
  template <Element T>
  AnyTensor(const View<T>& view) : AnyTensor(node_of(view)) {}
  /// Evaluates into new storage. It is explicit where the dtype is known, so that a call with `a + b` prefers an
  /// overload that takes a Tensor.
  template <Expression X>
    requires(!detail::StoredOperand<X>)
  explicit(!detail::DynamicOperand<X>) AnyTensor(const X& expression, detail::Site site = detail::Site::current())
      : AnyTensor(detail::evaluate_as(expression.dtype(), expression, site)) {}
  explicit AnyTensor(detail::NodeRef node) : Handle(detail::held_by_view(std::move(node))) {}

  AnyTensor(const AnyTensor& other) : AnyTensor(node_of(other)) {}
  /// One that was moved from keeps its elements.
  AnyTensor(AnyTensor&& other) noexcept : Handle(detail::move_view(other.node_)) {}
  ~AnyTensor() { detail::release_view(node_.leak()); }

  /// A named AnyTensor rebinds. If it was the only name of its storage, its expressions throw from then on.
  AnyTensor& operator=(const AnyTensor& other) & {  // NOLINT(*unhandled-self-assignment)
    detail::note_rebinding(this);
    detail::replace_view(node_, detail::held_by_view(node_of(other)));
    return *this;
  }
  AnyTensor& operator=(AnyTensor&& other) & noexcept {
    detail::note_rebinding(this);
    detail::replace_view(node_, detail::move_view(other.node_));
    return *this;
  }

  /// One that was just made, as in `a(slice(1, _)) = x`, is written. The right side broadcasts.
  AnyTensor& operator=(const Source& source) && {
    fill(source);
    return *this;
  }

  /// In elements.
  [[nodiscard]] Strides strides() const { return node_->layout->strides; }
  [[nodiscard]] std::int64_t nbytes() const { return size() * size_of(dtype()); }
  [[nodiscard]] bool is_contiguous() const { return node_->layout->is_contiguous; }
  /// The first element.
  [[nodiscard]] void* data() const { return detail::data_of(detail::opened(this, *node_)); }

  /// The elements as `T`. Throws TypeError if the dtype is another.
  template <Element T>
  [[nodiscard]] View<T> as() const {
    detail::require_dtype(*node_, dtype_of<T>);
    return View<T>(node_of(*this));
  }

  using Indexable::operator();
  /// With one integer for each axis, a view of that element, of rank 0.
  template <detail::Integral... Indices>
  AnyTensor operator()(Indices... indices) const {
    return AnyTensor(detail::subscript_element(*this, {indices...}));
  }

  [[nodiscard]] AnyTensor view() const { return *this; }
  /// The same elements in another shape. Throws ShapeError where that would take a copy.
  [[nodiscard]] AnyTensor view(const Shape& shape) const {
    return AnyTensor(detail::reshape_in_place(*node_of(*this), shape));
  }
  /// The values, in new storage on a device.
  [[nodiscard]] AnyTensor to(Device device, detail::Site site = detail::Site::current()) const {
    return AnyTensor(detail::copy_to(device, *this, site));
  }

  void fill(const Source& value) const { detail::evaluate_into(*node_, value.for_target(dtype()), value.site); }

 private:
  friend detail::NodeRef capture_node(AnyTensor&& tensor) { return detail::freed_from_view(tensor.take()); }
  friend void write_update(const AnyTensor& target, const Source& result) { target.fill(result); }
};

}  // namespace weft
