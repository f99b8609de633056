#pragma once

#include <source_location>
#include <type_traits>

#include <weft/detail/formula.hpp>
#include <weft/detail/handle.hpp>
#include <weft/detail/lazy_types.hpp>
#include <weft/operand.hpp>

namespace weft::detail {

/// The line of the user's program that asked for an evaluation.
using Site = std::source_location;

template <DType dtype>
inline constexpr Formula node_formula{Formula::Token::node, dtype};
template <DType dtype>
inline constexpr Formula scalar_formula{Formula::Token::scalar, dtype};

/// Any operand, without its type: the parameter of functions that are not templates. It borrows, so it must not
/// outlive the operand.
struct Argument {
  Argument(const Node* node) : layout(node->layout) { slots[0].node = node; }
  Argument(const NodeRef& node) : Argument(node.get()) {}
  Argument(const Handle& handle) : Argument(node_of(handle).get()) {}
  template <Expression X>
    requires(!IsHandle<X> && !MaskedOperand<X>)
  Argument(const X& expression) : formula(&X::formula), layout(expression.layout()) {
    note_use_of_formula(&expression);
    Slot* next = slots;
    expression.gather(next);
  }
  template <MaskedOperand X>
  Argument(const X& operand) : Argument(parts_of(operand).values) {
    static_assert(!MaskedOperand<X>,
                  "weft: this would lose the mask; use filled(x, value), or store it in a Masked<T>");
  }
  Argument(DType dtype, ScalarValue value);
  /// A scalar that is to be stored as `dtype`, for the function named `caller`. Throws TypeError if it does not fit.
  Argument(DType dtype, Number number, const char* caller);

  [[nodiscard]] DType dtype() const { return formula != nullptr ? formula->dtype() : slots[0].node->dtype; }
  /// Whether it was made from a C++ scalar.
  [[nodiscard]] bool is_scalar() const;

  const Formula* formula = nullptr;  ///< Null for a lone node.
  const Layout* layout;
  Slot slots[max_formula_steps];
};

/// The argument as a node of its own, which shares the argument's storage.
NodeRef to_node(const Argument& argument);

/// Throws DeviceError if its operands live apart.
Device device_of(const Argument& source);
/// How a new tensor of it would be shared out. Off a group, that is the default.
SplitAxis split_of(const Argument& source);
/// The values, in new storage on a device.
NodeRef copy_to(Device device, const Argument& source, Site site);

/// Raises the compile errors of storing an `X` in elements of `T`.
template <class T, class X>
constexpr bool check_assignable() {
  static_assert(!std::is_const_v<T>,
                "weft: cannot write through a View<const T>; view a Tensor that is not const, or write to a copy()");
  if constexpr (Element<T> && !DynamicOperand<X>) {
    static_assert(!ComplexElement<element_t<X>> || ComplexElement<T>,
                  "weft: assignment does not convert complex to real; use real(x), abs(x) or astype<T>(x)");
    static_assert(ComplexElement<element_t<X>> || can_assign(dtype_of<element_t<X>>, dtype_of<T>),
                  "weft: assignment does not convert float to integer, or a number to bool; use astype<T>(x)");
  }
  return true;
}

/// The same rule where a dtype is known only at run time. Throws TypeError.
void require_assignable(DType from, DType to, const char* caller = "assign");

/// The right side of an assignment to elements of `T`. Operators take no default arguments, so it is the conversion to
/// this type that learns the caller's line.
template <class T>
struct Source : Argument {
  template <Expression X>
  Source(const X& expression, Site caller = Site::current()) : Argument(expression), site(caller) {
    static_assert(check_assignable<T, X>());
    if constexpr (DynamicOperand<X>) require_assignable(dtype(), dtype_of<T>);
  }
  template <Scalar X>
  Source(X scalar, Site caller = Site::current()) : Argument(dtype_of<T>, scalar, "assign"), site(caller) {
    static_assert(check_assignable<T, X>());
  }
  template <Container X>
  Source(const X& container) WEFT_CONTAINER_MISTAKE;

  [[nodiscard]] const Argument& for_target(DType /*target*/) const { return *this; }

  Site site;
};

/// The same for a target whose dtype is known only at run time. Nothing is checked before `for_target`.
template <>
struct Source<Dynamic> : Argument {
  template <Expression X>
  Source(const X& expression, Site caller = Site::current()) : Argument(expression), site(caller) {}
  template <Scalar X>
  Source(X scalar, Site caller = Site::current())
      : Argument(Number(scalar).dtype, scalar, "assign"), number(scalar), site(caller) {}

  /// Throws TypeError unless it can be stored as that dtype.
  [[nodiscard]] Argument for_target(DType target) const;

  Number number = false;
  Site site;
};

/// The right side of `=` on a Tensor, where a scalar could mean a fill as well as a new shape.
template <class T>
struct TensorSource : Source<T> {
  template <Operand X>
  TensorSource(const X& operand, Site caller = Site::current()) : Source<T>(operand, caller) {
    static_assert(Expression<X>, "weft: a scalar cannot be assigned to a Tensor; use t.fill(x) or t(ellipsis) = x");
  }
  template <Container X>
  TensorSource(const X& container) WEFT_CONTAINER_MISTAKE;
};

}  // namespace weft::detail
