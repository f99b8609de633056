#pragma once

#include <concepts>
#include <cstddef>
#include <iosfwd>
#include <string>  // Declares std::hash.

#include <weft/any_tensor.hpp>
#include <weft/creation.hpp>
#include <weft/dtype.hpp>
#include <weft/shape.hpp>

namespace weft {

/// The axes as they lie in memory, outermost first. It changes strides, and never the shape or the meaning of an index.
class AxisOrder : public detail::AxisList<AxisOrder> {
 public:
  using AxisList::AxisList;
  /// For a shape (N, C, H, W): row-major, and with the channels of each pixel side by side.
  static const AxisOrder nchw, nhwc;
};

inline constexpr AxisOrder AxisOrder::nchw{0, 1, 2, 3};
inline constexpr AxisOrder AxisOrder::nhwc{0, 2, 3, 1};

namespace detail {

/// The order of stored elements' axes, by falling stride.
AxisOrder order_of(const Shape& shape, const Strides& strides);

template <class X>
concept Described = requires(const X& x) {
  { x.dtype() } -> std::same_as<DType>;
  { x.size() } -> std::integral;
};

/// An expression counts as row-major, which is how it would be stored.
template <class X>
Strides strides_or_none(const X& x) {
  if constexpr (requires { x.strides(); }) {
    return x.strides();
  } else {
    return {};
  }
}

template <class X>
Device device_or_cpu(const X& x) {
  if constexpr (requires { x.device(); }) {
    return x.device();
  } else {
    return Device::cpu();
  }
}

}  // namespace detail

/// A dtype, a shape, an axis order and a device, with no data. An extent of -1 is one that is not known yet.
class Spec {
 public:
  /// Throws ShapeError for an extent below -1, or an order that does not name each axis once. No order means row-major.
  /// `split` counts only on a group of processes.
  Spec(DType dtype, const Shape& shape, const AxisOrder& order = {}, Device device = {}, SplitAxis split = {});

  [[nodiscard]] DType dtype() const { return dtype_; }
  [[nodiscard]] Shape shape() const { return shape_; }
  [[nodiscard]] AxisOrder order() const { return order_; }
  [[nodiscard]] Device device() const { return device_; }
  [[nodiscard]] SplitAxis split() const { return split_; }
  [[nodiscard]] int ndim() const { return static_cast<int>(shape_.size()); }
  [[nodiscard]] bool is_row_major() const;
  /// Whether every extent is known. `size`, `nbytes` and `strides` throw ShapeError otherwise.
  [[nodiscard]] bool is_known() const;
  [[nodiscard]] std::int64_t size() const;
  [[nodiscard]] std::int64_t nbytes() const;
  /// Those of elements with no gaps.
  [[nodiscard]] Strides strides() const;
  [[nodiscard]] std::size_t hash() const;

  /// Whether `x` has this dtype and device, the extents that are known, and strides that fall in this order.
  template <detail::Described X>
  [[nodiscard]] bool matches(const X& x) const {
    return detail::device_or_cpu(x) == device_ && matches(x.dtype(), x.shape(), detail::strides_or_none(x));
  }

  friend bool operator==(const Spec&, const Spec&) = default;

 private:
  [[nodiscard]] bool matches(DType dtype, const Shape& shape, const Strides& strides) const;

  DType dtype_;
  Shape shape_;
  AxisOrder order_;
  Device device_;
  SplitAxis split_;
};

/// As "float32 (-1, 768)", "uint8 (1, 3, 8, 8) NHWC" or "int64 (2, 3) order (1, 0) on cuda:0".
std::string to_string(const Spec& spec);
std::ostream& operator<<(std::ostream& out, const Spec& spec);

/// A Spec whose dtype is known at compile time too.
template <Element T>
class SpecOf : public Spec {
 public:
  explicit SpecOf(const Shape& shape, const AxisOrder& order = {}, Device device = {}, SplitAxis split = {})
      : Spec(dtype_of<T>, shape, order, device, split) {}
};

template <Element T>
SpecOf<T> spec(const Shape& shape) {
  return SpecOf<T>(shape);
}

template <Element T>
SpecOf<T> spec(const Shape& shape, const AxisOrder& order, Device device = {}, SplitAxis split = {}) {
  return SpecOf<T>(shape, order, device, split);
}

/// A template, so that `{}` still means an order.
template <Element T, std::same_as<Device> Place>
SpecOf<T> spec(const Shape& shape, Place device, SplitAxis split = {}) {
  return SpecOf<T>(shape, {}, device, split);
}

/// The spec of a tensor, a view or an expression: a SpecOf, where the dtype is known at compile time.
template <detail::Described X>
auto spec_of(const X& x) {
  const AxisOrder order = detail::order_of(x.shape(), detail::strides_or_none(x));
  if constexpr (requires { requires Element<typename X::value_type>; }) {
    return SpecOf<typename X::value_type>(x.shape(), order, detail::device_or_cpu(x), detail::split_or_default(x));
  } else {
    return Spec(x.dtype(), x.shape(), order, detail::device_or_cpu(x), detail::split_or_default(x));
  }
}

namespace detail {

NodeRef allocate_as(const Spec& spec, bool is_zeroed);

template <class S>
struct StoredAs {};
template <>
struct StoredAs<Spec> {
  using type = AnyTensor;
};
template <class T>
struct StoredAs<SpecOf<T>> {
  using type = View<T>;
};

}  // namespace detail

/// New elements in the spec's axis order and on its device: a View for a SpecOf, and otherwise an AnyTensor. Every
/// extent must be known.
template <class S>
typename detail::StoredAs<S>::type empty(const S& spec) {
  return typename detail::StoredAs<S>::type(detail::allocate_as(spec, false));
}

template <class S>
typename detail::StoredAs<S>::type zeros(const S& spec) {
  return typename detail::StoredAs<S>::type(detail::allocate_as(spec, true));
}

}  // namespace weft

template <>
struct std::hash<weft::Spec> {
  std::size_t operator()(const weft::Spec& spec) const { return spec.hash(); }
};

template <class T>
struct std::hash<weft::SpecOf<T>> : std::hash<weft::Spec> {};
