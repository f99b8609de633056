#pragma once

// The array API standard's functions on dtypes.

#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <type_traits>

#include <weft/creation.hpp>
#include <weft/eval.hpp>

namespace weft {

namespace detail {

/// A dtype, or an operand that stands for its own.
struct Typed : OperandType {
  constexpr Typed(DType given) : OperandType{given, false} {}
  template <Expression X>
  Typed(const X& operand) : OperandType{operand.dtype(), false} {}
  template <Scalar X>
  constexpr Typed(X /*scalar*/) : OperandType{dtype_of<element_t<X>>, true} {}
};

/// A dtype, a Kind, or the standard's name for a kind.
class KindName {
 public:
  KindName(DType dtype);
  KindName(Kind kind);
  /// Throws TypeError for a name that the standard lacks.
  KindName(std::string_view name);
  KindName(const char* name) : KindName(std::string_view(name)) {}

  [[nodiscard]] bool has(DType dtype) const { return (members_ >> static_cast<int>(dtype) & 1) != 0; }

 private:
  std::uint32_t members_;  ///< A bit for each dtype.
};

}  // namespace detail

/// The dtype in which dtypes, tensors and weak scalars combine.
template <std::convertible_to<detail::Typed> First, std::convertible_to<detail::Typed>... Rest>
constexpr DType result_type(const First& first, const Rest&... rest) {
  const detail::OperandType types[] = {detail::Typed(first), detail::Typed(rest)...};
  return detail::promote(types, types + 1 + sizeof...(Rest));
}

/// Whether promotion leads from one dtype to the other: NumPy's "safe" casting.
constexpr bool can_cast(detail::Typed from, DType to) { return result_type(from.dtype, to) == to; }

/// The kind is a DType, a Kind, or one of "bool", "signed integer", "unsigned integer", "integral", "real floating",
/// "complex floating" and "numeric".
inline bool isdtype(DType dtype, detail::KindName kind) { return kind.has(dtype); }
/// Whether it is any of them.
bool isdtype(DType dtype, std::initializer_list<detail::KindName> kinds);

struct FloatInfo {
  int bits;
  double eps;  ///< The gap between 1 and the next larger value.
  double max;
  double min;  ///< The most negative finite value.
  double smallest_normal;
  double smallest_subnormal;
  DType dtype;
};

struct IntegerInfo {
  int bits;
  std::uint64_t max;
  std::int64_t min;
  DType dtype;
};

/// The limits of a float, or of a complex number's parts. Throws TypeError for any other dtype.
FloatInfo finfo(detail::Typed type);
/// Throws TypeError unless the dtype is an integer.
IntegerInfo iinfo(detail::Typed type);

template <Element T>
FloatInfo finfo() {
  return finfo(dtype_of<T>);
}

template <Element T>
IntegerInfo iinfo() {
  return iinfo(dtype_of<T>);
}

/// Stored elements for an operand or a range, converted as by astype if `T` is given. A tensor or a view that needs no
/// conversion gives a view of its own elements, and anything else gives new ones.
template <class T = void, class X>
auto asarray(X&& x, [[maybe_unused]] detail::Site site = detail::Site::current()) {
  if constexpr (Scalar<X>) {
    return asarray<T>(full(Shape(), x), site);
  } else if constexpr (!Expression<X>) {
    return asarray<T>(from_values(x), site);
  } else if constexpr (!std::is_void_v<T> && !std::is_same_v<T, element_t<X>>) {
    return eval(detail::make_expression<detail::Op::Cast, dtype_of<T>>(x), site);
  } else if constexpr (std::is_same_v<X, Tensor<element_t<X>>>) {
    return X(std::forward<X>(x));
  } else if constexpr (detail::StoredOperand<X>) {
    return x.view();
  } else {
    return eval(x, site);
  }
}

template <class T = void, Scalar Value>
auto asarray(std::initializer_list<Value> values, detail::Site site = detail::Site::current()) {
  return asarray<T>(from_values(values), site);
}

template <class X>
AnyTensor asarray(const X& x, DType dtype, detail::Site site = detail::Site::current()) {
  if constexpr (!Expression<X>) {
    return asarray(asarray(x), dtype, site);
  } else {
    if constexpr (detail::StoredOperand<X>) {
      if (x.dtype() == dtype) return x;
    }
    return AnyTensor(detail::evaluate_as(dtype, detail::Argument(x), site));
  }
}

}  // namespace weft
