#pragma once

// The return types of lazy functions, for operands whose dtypes are known at compile time or only at run time.

#include <type_traits>

#include <weft/detail/masked_base.hpp>
#include <weft/dtype.hpp>
#include <weft/operand.hpp>

namespace weft {

template <class T>
class Tensor;
template <class T>
class Lazy;
class AnyLazy;
template <class T>
class MaskedLazy;
template <class T>
class Masked;

namespace detail {

/// The `value_type` of AnyTensor and AnyLazy.
struct Dynamic {};

template <class X>
concept DynamicOperand = std::is_same_v<element_t<X>, Dynamic>;

/// A tensor or a view, of any of the kinds.
template <class X>
concept StoredOperand = requires(X& x) { x.view(); };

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

/// The Lazy of a `value_type`.
template <class T>
using lazy_of = std::conditional_t<std::is_same_v<T, Dynamic>, AnyLazy, Lazy<T>>;

/// The Lazy with the elements of `X`, and with a mask if `X` has one.
template <class X>
using lazy_t = std::conditional_t<MaskedOperand<X>, MaskedLazy<element_t<X>>, lazy_of<element_t<X>>>;

/// An operand without its mask.
template <class X>
decltype(auto) values_of(const X& x) {
  if constexpr (MaskedOperand<X>) {
    return lazy_of<element_t<X>>(parts_of(x).values);
  } else {
    return (x);
  }
}

/// `values`, masked wherever one of the operands is. weft/masked_lazy.hpp defines it.
template <Expression Values, class... Xs>
auto with_masks(const Values& values, const Xs&... operands);

}  // namespace detail
}  // namespace weft
