#pragma once

#include <utility>

#include <weft/detail/indexable.hpp>
#include <weft/detail/unstored.hpp>

namespace weft {

namespace detail {
/// The argument as a node of `dtype`.
NodeRef to_node(const Argument& argument, DType dtype);

/// An integer index. The conversion to it learns the caller's line.
struct FirstIndex {
  FirstIndex(Integral auto position, Site caller = Site::current()) : index(position), site(caller) {}
  Subscript index;
  Site site;
};
/// A computed element. One of a class type is const, or assigning to it would compile, and write nothing.
template <class T>
using Computed = std::conditional_t<std::is_class_v<T>, const T, T>;

}  // namespace detail

/// Any operand of `T` behind one type, for loops, members and function boundaries. It shares its operands' storage and
/// reads them each time it is evaluated. Assigning to it rebinds.
template <class T>
class Lazy : public detail::Handle, public detail::Unstored, public detail::Indexable<Lazy<T>> {
  static_assert(!std::is_same_v<T, detail::Dynamic>, "weft: the dtype is known only at run time; use AnyLazy");
  static_assert(Element<T> && !std::is_const_v<T>,
                "weft: Lazy<T> takes bool, an integer type, a float or a std::complex");

 public:
  using value_type = T;
  using Rebound = Lazy;

  /// Has shape (0,).
  Lazy() : Handle(detail::empty_node(dtype_of<T>)) {}
  /// Converts by the rule of assignment.
  template <Operand X>
  Lazy(const X& operand) : Handle(detail::to_node(detail::Source<T>(operand), dtype_of<T>)) {}
  explicit Lazy(detail::NodeRef node) : Handle(std::move(node)) {}

  Lazy(const Lazy&) = default;
  Lazy(Lazy&&) noexcept = default;
  // Only a named Lazy rebinds: `reshape(view, shape) = x` would otherwise compile, and do nothing.
  Lazy& operator=(const Lazy&) & = default;
  Lazy& operator=(Lazy&&) & noexcept = default;
  ~Lazy() = default;

  /// The values, in new storage on a device.
  [[nodiscard]] Tensor<T> to(Device device, detail::Site site = detail::Site::current()) const {
    return Tensor<T>(detail::copy_to(device, *this, site));
  }

  using Lazy::Indexable::operator();
  /// With one integer for each axis, computes that element now.
  template <detail::Integral... Indices>
  detail::Computed<T> operator()(detail::FirstIndex first, Indices... rest) const {
    return read(detail::subscript_element(*this, {first.index, rest...}), first.site);
  }
  detail::Computed<T> operator()(detail::Site site = detail::Site::current()) const {
    return read(detail::subscript_element(*this, {}), site);
  }

 private:
  static T read(const detail::NodeRef& element, detail::Site site) {
    T value{};
    detail::read_item(element, &value, site);
    return value;
  }
};

template <Operand X>
Lazy(const X&) -> Lazy<element_t<X>>;

}  // namespace weft
