#pragma once

#include <type_traits>
#include <utility>
#include <weft/detail/advice.hpp>
#include <weft/detail/lazy_types.hpp>
#include <weft/operand.hpp>
#include <weft/slice.hpp>

namespace weft::detail {

/// The reshape of a view that can be written. It is a Lazy, as strides cannot express every reshape, and differs in
/// one thing: `+=` and its kin, which on a Lazy rebind and so would lose the write, do not compile.
template <class Base>
class Reshaped : public Base {
 public:
  using Rebound = void;
  using Plain = Base;

  using Base::Base;
  Reshaped(Base lazy) : Base(std::move(lazy)) {}
  Reshaped(const Reshaped&) = default;
  Reshaped(Reshaped&&) = default;  // NOLINT(performance-noexcept-move-constructor): as the base's.
  Reshaped& operator=(const Reshaped&) & = default;
  Reshaped& operator=(Reshaped&&) & = default;  // NOLINT(performance-noexcept-move-constructor)
  ~Reshaped() = default;

  using Base::operator();
  using Base::operator[];

  // A slice of it is no more a way to write. Another return type does not hide the base's template, so this one must
  // win by its second constraint.
  template <class... Indices>
    requires WindowIndices<Indices...> && std::is_class_v<Base>
  Reshaped operator()(Indices... indices) const {
    return Base::operator()(indices...);
  }
  Reshaped operator[](Subscript index) const { return Base::operator[](index); }

#define WEFT_COMPOUND(compound, symbol, op)                                                                          \
  template <Operand X>                                                                                               \
  void operator compound(const X& right) const WEFT_MISTAKE(                                                         \
      "weft: the reshape of a view is a formula, so this would not write its elements; use v.view(shape) to write, " \
      "or name it as a Lazy or a Tensor");
  WEFT_FOR_EACH_COMPOUND(WEFT_COMPOUND)
#undef WEFT_COMPOUND
};

template <class X>
concept IsReshaped = requires { typename std::remove_cvref_t<X>::Plain; };

}  // namespace weft::detail
