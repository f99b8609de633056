#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <string_view>
#include <type_traits>

namespace weft {

/// An element type, as a run-time value.
enum class DType : std::uint8_t { Bool, Int8, Int16, Int32, Int64, UInt8, UInt16, UInt32, UInt64, Float32, Float64 };

/// The families of dtypes, in the order in which assignment may convert.
enum class Kind : std::uint8_t { Bool, Integer, Float };

namespace detail {

struct DTypeInfo {
  std::string_view name;
  Kind kind;
  int size;
  bool is_signed;
};

inline constexpr DTypeInfo dtype_table[] = {
    {"bool", Kind::Bool, 1, false},      {"int8", Kind::Integer, 1, true},    {"int16", Kind::Integer, 2, true},
    {"int32", Kind::Integer, 4, true},   {"int64", Kind::Integer, 8, true},   {"uint8", Kind::Integer, 1, false},
    {"uint16", Kind::Integer, 2, false}, {"uint32", Kind::Integer, 4, false}, {"uint64", Kind::Integer, 8, false},
    {"float32", Kind::Float, 4, true},   {"float64", Kind::Float, 8, true},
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
constexpr bool is_float(DType dtype) { return kind_of(dtype) == Kind::Float; }
constexpr bool is_integer(DType dtype) { return kind_of(dtype) == Kind::Integer; }
constexpr bool is_signed(DType dtype) { return detail::info_of(dtype).is_signed; }

std::ostream& operator<<(std::ostream& out, DType dtype);

/// A C++ type that has a dtype.
template <class T>
concept Element = (std::is_integral_v<T> && sizeof(T) <= 8) || std::is_same_v<std::remove_cv_t<T>, float> ||
                  std::is_same_v<std::remove_cv_t<T>, double>;

/// The dtype of a C++ type. Integer types of one width and signedness share a dtype.
template <Element T>
inline constexpr DType dtype_of = std::is_same_v<std::remove_cv_t<T>, bool> ? DType::Bool
                                  : std::is_integral_v<T> ? detail::integer_dtype(sizeof(T), std::is_signed_v<T>)
                                  : sizeof(T) == 4        ? DType::Float32
                                                          : DType::Float64;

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
// clang-format on

}  // namespace detail

/// The C++ type of a dtype.
template <DType dtype>
using type_of = typename detail::TypeOf<dtype>::type;

/// Calls `function` with a zero of the dtype's C++ type: `visit_dtype(d, []<class T>(T) { ... })`.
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
    case DType::Float64: break;
  }
  return function(0.0);
}

/// The dtype in which NumPy 2 combines two arrays.
constexpr DType result_type(DType a, DType b) {
  if (kind_of(a) < kind_of(b)) return result_type(b, a);
  if (b == DType::Bool) return a;
  if (is_float(a)) return size_of(b) > (is_float(b) ? 4 : 2) ? DType::Float64 : a;
  if (is_signed(a) == is_signed(b)) return size_of(a) >= size_of(b) ? a : b;
  const DType with_sign = is_signed(a) ? a : b;
  const DType without_sign = is_signed(a) ? b : a;
  if (size_of(with_sign) > size_of(without_sign)) return with_sign;
  return size_of(without_sign) == 8 ? DType::Float64 : detail::integer_dtype(2 * size_of(without_sign), true);
}

/// Whether assignment converts `from` to `to`: within a kind, or upwards.
constexpr bool can_assign(DType from, DType to) { return kind_of(from) <= kind_of(to); }

}  // namespace weft
