#include "graph/math/primitives.hpp"

#include <cmath>
#include <cstdint>
#include <cstring>
#include <functional>
#include <string>
#include <type_traits>

#include <weft/error.hpp>

namespace weft::math {
namespace {

/// One call's arrays, and the loops over them.
struct Arrays {
  Signature signature;
  std::span<const void* const> operands;
  void* result;
  std::size_t count;

  template <class T>
  [[nodiscard]] const T* operand(std::size_t index) const {
    return static_cast<const T*>(operands[index]);
  }

  template <class Result, class Function>
  void generate(Function element) const {
    auto* out = static_cast<Result*>(result);
    for (std::size_t i = 0, end = count; i < end; ++i) out[i] = static_cast<Result>(element(i));
  }

  template <class T, class Result = T, class Function>
  void unary(Function function) const {
    generate<Result>([function, x = operand<T>(0)](std::size_t i) { return function(x[i]); });
  }

  template <class T, class Result = T, class Function>
  void binary(Function function) const {
    generate<Result>([function, x = operand<T>(0), y = operand<T>(1)](std::size_t i) { return function(x[i], y[i]); });
  }

  [[noreturn]] void refuse() const {
    throw InternalError(std::string(name_of(signature.op)) + " from " + std::string(name_of(signature.operand)) +
                        " to " + std::string(name_of(signature.result)) + " is not a primitive");
  }
};

template <class T>
void evaluate_float(const Arrays& arrays) {
  switch (arrays.signature.op) {
    case Op::Divide: return arrays.binary<T>([](T x, T y) { return x / y; });
    case Op::Sqrt: return arrays.unary<T>([](T x) { return std::sqrt(x); });
    case Op::Abs: return arrays.unary<T>([](T x) { return std::fabs(x); });
    case Op::Floor: return arrays.unary<T>([](T x) { return std::floor(x); });
    case Op::Ceil: return arrays.unary<T>([](T x) { return std::ceil(x); });
    case Op::Trunc: return arrays.unary<T>([](T x) { return std::trunc(x); });
    case Op::Round: return arrays.unary<T>([](T x) { return std::nearbyint(x); });
    case Op::Fma:
      return arrays.generate<T>([x = arrays.operand<T>(0), y = arrays.operand<T>(1),
                                 z = arrays.operand<T>(2)](std::size_t i) { return std::fma(x[i], y[i], z[i]); });
    default: arrays.refuse();
  }
}

template <class T>
void evaluate_integer(const Arrays& arrays) {
  switch (arrays.signature.op) {
    case Op::BitwiseAnd: return arrays.binary<T>([](T x, T y) { return x & y; });
    case Op::BitwiseOr: return arrays.binary<T>([](T x, T y) { return x | y; });
    case Op::BitwiseXor: return arrays.binary<T>([](T x, T y) { return x ^ y; });
    case Op::BitwiseInvert: return arrays.unary<T>([](T x) { return ~x; });
    case Op::ShiftLeftInRange: return arrays.binary<T>([](T x, T y) { return x << y; });
    case Op::ShiftRightInRange: return arrays.binary<T>([](T x, T y) { return x >> y; });
    case Op::QuotientInRange: return arrays.binary<T>([](T x, T y) { return x / y; });
    default: arrays.refuse();
  }
}

template <class T>
void evaluate_number(const Arrays& arrays) {
  // Signed overflow is undefined in C++, and narrow unsigned types are promoted to int.
  using Wrapping = std::conditional_t<std::is_integral_v<T>, std::uint64_t, T>;
  constexpr auto wrap = [](T x) { return static_cast<Wrapping>(x); };
  switch (arrays.signature.op) {
    case Op::Add: return arrays.binary<T>([=](T x, T y) { return wrap(x) + wrap(y); });
    case Op::Subtract: return arrays.binary<T>([=](T x, T y) { return wrap(x) - wrap(y); });
    case Op::Multiply: return arrays.binary<T>([=](T x, T y) { return wrap(x) * wrap(y); });
    case Op::Negative: return arrays.unary<T>([=](T x) { return -wrap(x); });
    case Op::PickLess: return arrays.binary<T>([](T x, T y) { return x < y ? x : y; });
    case Op::PickGreater: return arrays.binary<T>([](T x, T y) { return x > y ? x : y; });
    case Op::Bitcast:
      if (size_of(arrays.signature.result) != sizeof(T)) arrays.refuse();
      std::memcpy(arrays.result, arrays.operands[0], arrays.count * sizeof(T));
      return;
    default:
      if constexpr (std::is_integral_v<T>) {
        return evaluate_integer<T>(arrays);
      } else {
        return evaluate_float<T>(arrays);
      }
  }
}

void evaluate_bool(const Arrays& arrays) {
  switch (arrays.signature.op) {
    case Op::BitwiseAnd:
    case Op::BitwiseOr:
    case Op::BitwiseXor: return evaluate_integer<std::uint8_t>(arrays);
    case Op::BitwiseInvert: return arrays.unary<bool>([](bool x) { return !x; });
    default: arrays.refuse();
  }
}

template <class T>
void evaluate_conversion(const Arrays& arrays) {
  const bool is_float_to_integer = is_float(arrays.signature.operand) && is_integer(arrays.signature.result);
  if (is_float_to_integer != (arrays.signature.op == Op::ConvertInRange)) arrays.refuse();
  visit_dtype(arrays.signature.result, [&]<class Result>(Result) { arrays.unary<T, Result>([](T x) { return x; }); });
}

template <class T>
void evaluate_any(const Arrays& arrays) {
  switch (arrays.signature.op) {
    case Op::Equal: return arrays.binary<T, bool>([](T x, T y) { return x == y; });
    case Op::NotEqual: return arrays.binary<T, bool>([](T x, T y) { return x != y; });
    case Op::Less: return arrays.binary<T, bool>([](T x, T y) { return x < y; });
    case Op::LessEqual: return arrays.binary<T, bool>([](T x, T y) { return x <= y; });
    case Op::Where:
      return arrays.generate<T>([condition = arrays.operand<bool>(0), x = arrays.operand<T>(1),
                                 y = arrays.operand<T>(2)](std::size_t i) { return condition[i] ? x[i] : y[i]; });
    case Op::Cast:
    case Op::ConvertInRange: return evaluate_conversion<T>(arrays);
    default:
      if constexpr (std::is_same_v<T, bool>) {
        return evaluate_bool(arrays);
      } else {
        return evaluate_number<T>(arrays);
      }
  }
}

void evaluate_half(const Arrays& arrays) {
  const auto [op, operand, result] = arrays.signature;
  if (op == Op::Where || op == Op::Bitcast) return evaluate_any<std::uint16_t>(arrays);
  if (op != Op::Cast) arrays.refuse();
  if (operand == DType::Float16 && result == DType::Float32) return arrays.unary<float16, float>(std::identity());
  if (operand == DType::Float32 && result == DType::Float16) return arrays.unary<float, float16>(std::identity());
  arrays.refuse();
}

}  // namespace

void evaluate_primitive(Signature signature, std::span<const void* const> operands, void* result, std::size_t count) {
  const Arrays arrays{signature, operands, result, count};
  if (is_half(signature.operand) || is_half(signature.result)) return evaluate_half(arrays);
  visit_dtype(signature.operand, [&]<class T>(T) { evaluate_any<T>(arrays); });
}

}  // namespace weft::math
