#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <string_view>
#include <type_traits>

#include <weft/half.hpp>

// <complex> brings in the streams, and would make weft's headers half as long again. Programs that use complex numbers
// include it themselves.
#ifdef __GLIBCXX__
namespace std {
template <class>
class complex;
}  // namespace std
#else
#include <complex>
#endif

namespace weft {

/// An element type, as a run-time value.
enum class DType : std::uint8_t {
  Bool,
  Int8,
  Int16,
  Int32,
  Int64,
  UInt8,
  UInt16,
  UInt32,
  UInt64,
  Float32,
  Float64,
  Float16,
  BFloat16,
  Complex64,
  Complex128
};

/// The families of dtypes, in the order in which assignment may convert.
enum class Kind : std::uint8_t { Bool, Integer, Float, Complex };

namespace detail {

struct DTypeInfo {
  std::string_view name;
  Kind kind;
  int size;
  bool is_signed;
};

inline constexpr DTypeInfo dtype_table[] = {
    {"bool", Kind::Bool, 1, false},      {"int8", Kind::Integer, 1, true},      {"int16", Kind::Integer, 2, true},
    {"int32", Kind::Integer, 4, true},   {"int64", Kind::Integer, 8, true},     {"uint8", Kind::Integer, 1, false},
    {"uint16", Kind::Integer, 2, false}, {"uint32", Kind::Integer, 4, false},   {"uint64", Kind::Integer, 8, false},
    {"float32", Kind::Float, 4, true},   {"float64", Kind::Float, 8, true},     {"float16", Kind::Float, 2, true},
    {"bfloat16", Kind::Float, 2, true},  {"complex64", Kind::Complex, 8, true}, {"complex128", Kind::Complex, 16, true},
};

constexpr const DTypeInfo& info_of(DType dtype) { return dtype_table[static_cast<std::size_t>(dtype)]; }

constexpr DType integer_dtype(int size, bool is_signed) {
  switch (size) {
    case 1: return is_signed ? DType::Int8 : DType::UInt8;
    case 2: return is_signed ? DType::Int16 : DType::UInt16;
    case 4: return is_signed ? DType::Int32 : DType::UInt32;
    default: return is_signed ? DType::Int64 : DType::UInt64;
  }
}

}  // namespace detail

/// NumPy's name for the dtype, such as "float32".
constexpr std::string_view name_of(DType dtype) { return detail::info_of(dtype).name; }
constexpr Kind kind_of(DType dtype) { return detail::info_of(dtype).kind; }
/// The bytes in one element.
constexpr int size_of(DType dtype) { return detail::info_of(dtype).size; }
/// One of the four real floats.
constexpr bool is_float(DType dtype) { return kind_of(dtype) == Kind::Float; }
constexpr bool is_integer(DType dtype) { return kind_of(dtype) == Kind::Integer; }
constexpr bool is_signed(DType dtype) { return detail::info_of(dtype).is_signed; }
constexpr bool is_complex(DType dtype) { return kind_of(dtype) == Kind::Complex; }
/// Either 16-bit float.
constexpr bool is_half(DType dtype) { return dtype == DType::Float16 || dtype == DType::BFloat16; }

/// The dtype of a complex number's parts. Any other dtype is its own.
constexpr DType real_dtype(DType dtype) {
  return dtype == DType::Complex64 ? DType::Float32 : dtype == DType::Complex128 ? DType::Float64 : dtype;
}

/// The smallest complex dtype that holds every value of `dtype`, or complex128.
constexpr DType complex_dtype(DType dtype) {
  return size_of(dtype) <= 2 || real_dtype(dtype) == DType::Float32 ? DType::Complex64 : DType::Complex128;
}

std::ostream& operator<<(std::ostream& out, DType dtype);

namespace detail {

template <class T>
struct DTypeOf {};
template <class T>
  requires(std::is_integral_v<T> && sizeof(T) <= 8)
struct DTypeOf<T> {
  static constexpr DType value = std::is_same_v<T, bool> ? DType::Bool : integer_dtype(sizeof(T), std::is_signed_v<T>);
};
// clang-format off
template <> struct DTypeOf<float> { static constexpr DType value = DType::Float32; };
template <> struct DTypeOf<double> { static constexpr DType value = DType::Float64; };
template <> struct DTypeOf<float16> { static constexpr DType value = DType::Float16; };
template <> struct DTypeOf<bfloat16> { static constexpr DType value = DType::BFloat16; };
template <> struct DTypeOf<std::complex<float>> { static constexpr DType value = DType::Complex64; };
template <> struct DTypeOf<std::complex<double>> { static constexpr DType value = DType::Complex128; };
// clang-format on

}  // namespace detail

/// A C++ type that has a dtype.
template <class T>
concept Element = requires { detail::DTypeOf<std::remove_cv_t<T>>::value; };

/// The dtype of a C++ type. Integer types of one width and signedness share a dtype.
template <Element T>
inline constexpr DType dtype_of = detail::DTypeOf<std::remove_cv_t<T>>::value;

namespace detail {

template <DType dtype>
struct TypeOf;
// clang-format off
template <> struct TypeOf<DType::Bool> { using type = bool; };
template <> struct TypeOf<DType::Int8> { using type = std::int8_t; };
template <> struct TypeOf<DType::Int16> { using type = std::int16_t; };
template <> struct TypeOf<DType::Int32> { using type = std::int32_t; };
template <> struct TypeOf<DType::Int64> { using type = std::int64_t; };
template <> struct TypeOf<DType::UInt8> { using type = std::uint8_t; };
template <> struct TypeOf<DType::UInt16> { using type = std::uint16_t; };
template <> struct TypeOf<DType::UInt32> { using type = std::uint32_t; };
template <> struct TypeOf<DType::UInt64> { using type = std::uint64_t; };
template <> struct TypeOf<DType::Float32> { using type = float; };
template <> struct TypeOf<DType::Float64> { using type = double; };
template <> struct TypeOf<DType::Float16> { using type = float16; };
template <> struct TypeOf<DType::BFloat16> { using type = bfloat16; };
template <> struct TypeOf<DType::Complex64> { using type = std::complex<float>; };
template <> struct TypeOf<DType::Complex128> { using type = std::complex<double>; };
// clang-format on

template <class T>
concept ComplexElement = Element<T> && is_complex(dtype_of<T>);

[[noreturn]] void throw_not_visited(DType dtype);

}  // namespace detail

/// The C++ type of a dtype.
template <DType dtype>
using type_of = typename detail::TypeOf<dtype>::type;

/// Calls `function` with a zero of the dtype's C++ type: `visit_dtype(d, []<class T>(T) { ... })`. It covers the
/// types that are built into C++, and throws TypeError for the 16-bit floats and complex numbers.
template <class Function>
constexpr decltype(auto) visit_dtype(DType dtype, Function&& function) {
  switch (dtype) {
    case DType::Bool: return function(false);
    case DType::Int8: return function(std::int8_t{});
    case DType::Int16: return function(std::int16_t{});
    case DType::Int32: return function(std::int32_t{});
    case DType::Int64: return function(std::int64_t{});
    case DType::UInt8: return function(std::uint8_t{});
    case DType::UInt16: return function(std::uint16_t{});
    case DType::UInt32: return function(std::uint32_t{});
    case DType::UInt64: return function(std::uint64_t{});
    case DType::Float32: return function(0.0F);
    case DType::Float64: return function(0.0);
    default: detail::throw_not_visited(dtype);
  }
}

/// The same, with the 16-bit floats too.
template <class Function>
constexpr decltype(auto) visit_real_dtype(DType dtype, Function&& function) {
  if (dtype == DType::Float16) return function(float16{});
  if (dtype == DType::BFloat16) return function(bfloat16{});
  return visit_dtype(dtype, function);
}

/// The same for every dtype. It needs <complex>.
template <class Function, class Single = float, class Double = double>
constexpr decltype(auto) visit_any_dtype(DType dtype, Function&& function) {
  if (dtype == DType::Complex64) return function(std::complex<Single>{});
  if (dtype == DType::Complex128) return function(std::complex<Double>{});
  return visit_real_dtype(dtype, function);
}

/// The dtype in which NumPy 2 combines two arrays.
constexpr DType result_type(DType a, DType b) {
  if (kind_of(a) < kind_of(b)) return result_type(b, a);
  if (b == DType::Bool || a == b) return a;
  if (is_complex(a)) return complex_dtype(result_type(real_dtype(a), real_dtype(b)));
  if (is_float(a)) {
    if (is_half(a) && size_of(b) == 1) return a;
    return a == DType::Float64 ? a : real_dtype(complex_dtype(b));
  }
  if (is_signed(a) == is_signed(b)) return size_of(a) >= size_of(b) ? a : b;
  const DType with_sign = is_signed(a) ? a : b;
  const DType without_sign = is_signed(a) ? b : a;
  if (size_of(with_sign) > size_of(without_sign)) return with_sign;
  return size_of(without_sign) == 8 ? DType::Float64 : detail::integer_dtype(2 * size_of(without_sign), true);
}

/// Whether assignment converts `from` to `to`: within a kind, or upwards.
constexpr bool can_assign(DType from, DType to) { return kind_of(from) <= kind_of(to); }

}  // namespace weft
