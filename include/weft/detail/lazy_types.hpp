#pragma once

// The return types of lazy functions, for operands whose dtypes are known at compile time or only at run time.

#include <type_traits>
#include <weft/dtype.hpp>
#include <weft/operand.hpp>

namespace weft {

template <class T>
class Lazy;
class AnyLazy;

namespace detail {

/// The `value_type` of AnyTensor and AnyLazy.
struct Dynamic {};

template <class X>
concept DynamicOperand = std::is_same_v<element_t<X>, Dynamic>;

template <auto rule, class... Xs>
struct LazyBy {
  using type = Lazy<type_of<rule(dtype_of<element_t<Xs>>...)>>;
};

template <auto rule, class... Xs>
  requires(DynamicOperand<Xs> || ...)
struct LazyBy<rule, Xs...> {
  using type = AnyLazy;
};

/// The Lazy of the dtype that the constexpr function `rule` gives for the operands' dtypes.
template <auto rule, class... Xs>
using lazy_by_t = typename LazyBy<rule, Xs...>::type;

/// The Lazy with the elements of `X`.
template <class X>
using lazy_t = std::conditional_t<DynamicOperand<X>, AnyLazy, Lazy<element_t<X>>>;

}  // namespace detail
}  // namespace weft
