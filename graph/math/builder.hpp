#pragma once

// Lets a recipe read like its formula: each operator and function here appends one primitive to a `Builder`.
// The operands must suit the primitive, as listed in recipe.hpp.

#include <bit>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <span>
#include <type_traits>

#include <weft/dtype.hpp>

#include "graph/math/recipe.hpp"

namespace weft::math {

class Builder;

/// A step of a recipe under construction.
struct Value {
  Builder* builder;
  int step;
  DType dtype;
  std::uint8_t padding[3] = {};
};

class Builder {
 public:
  explicit Builder(bool has_fma) : has_fma_(has_fma) {}

  [[nodiscard]] bool has_fma() const { return has_fma_; }

  Value input(int index, DType dtype);
  Value constant(DType dtype, std::uint64_t bits);
  /// Appends `step` of `arguments`, unless an equal step exists.
  Value append(RecipeStep step, std::initializer_list<Value> arguments);
  /// The steps that `result` depends on.
  [[nodiscard]] Recipe finish(Value result) const;

 private:
  bool has_fma_;
  std::vector<RecipeStep> steps_;
};

/// `number`, converted to the dtype of `like`.
template <Element Number>
Value constant(Value like, Number number) {
  return visit_dtype(like.dtype, [&]<class T>(T) {
    const auto element = static_cast<T>(number);
    std::uint64_t bits = 0;
    std::memcpy(&bits, &element, sizeof element);
    return like.builder->constant(like.dtype, bits);
  });
}

/// A value, or a number that takes the dtype of the value beside it. It is laid out as a Value is, so that both travel
/// in the same two registers: the recipes are thousands of calls, which every shipped program carries.
class Operand {
 public:
  Operand(Value value) : words_(std::bit_cast<Words>(value)) {}
  Operand(double number) : words_{std::bit_cast<std::uint64_t>(number), real} {}
  Operand(std::integral auto number) : words_{static_cast<std::uint64_t>(number), integer} {}

  [[nodiscard]] bool is_value() const { return static_cast<int>(words_.tag) >= 0; }
  [[nodiscard]] Value beside(const Operand& other) const;

 private:
  struct Words {
    std::uint64_t bits, tag;  ///< The low half of the tag is a value's step, or one of those below.
  };
  static constexpr std::uint64_t real = ~std::uint64_t{0}, integer = real - 1;

  Words words_;
};

[[nodiscard]] inline bool has_fma(Value x) { return x.builder->has_fma(); }

Value primitive(Op op, DType result, std::initializer_list<Value> arguments);
/// A primitive of two operands whose result has their dtype.
Value combine(Op op, Operand a, Operand b);
Value compare(Op op, Operand a, Operand b);

inline Value operator+(Operand a, Operand b) { return combine(Op::Add, a, b); }
inline Value operator-(Operand a, Operand b) { return combine(Op::Subtract, a, b); }
inline Value operator*(Operand a, Operand b) { return combine(Op::Multiply, a, b); }
inline Value operator/(Operand a, Operand b) { return combine(Op::Divide, a, b); }
inline Value operator&(Operand a, Operand b) { return combine(Op::BitwiseAnd, a, b); }
inline Value operator|(Operand a, Operand b) { return combine(Op::BitwiseOr, a, b); }
inline Value operator^(Operand a, Operand b) { return combine(Op::BitwiseXor, a, b); }
inline Value operator<<(Value a, Operand b) { return combine(Op::ShiftLeftInRange, a, b); }
inline Value operator>>(Value a, Operand b) { return combine(Op::ShiftRightInRange, a, b); }
inline Value operator==(Value a, Operand b) { return compare(Op::Equal, a, b); }
inline Value operator!=(Value a, Operand b) { return compare(Op::NotEqual, a, b); }
inline Value operator<(Value a, Operand b) { return compare(Op::Less, a, b); }
inline Value operator<=(Value a, Operand b) { return compare(Op::LessEqual, a, b); }
inline Value operator>(Value a, Operand b) { return compare(Op::Less, b, a); }
inline Value operator>=(Value a, Operand b) { return compare(Op::LessEqual, b, a); }
inline Value operator-(Value x) { return primitive(Op::Negative, x.dtype, {x}); }
inline Value operator~(Value x) { return primitive(Op::BitwiseInvert, x.dtype, {x}); }

inline Value sqrt(Value x) { return primitive(Op::Sqrt, x.dtype, {x}); }
inline Value fabs(Value x) { return primitive(Op::Abs, x.dtype, {x}); }
inline Value floor(Value x) { return primitive(Op::Floor, x.dtype, {x}); }
inline Value trunc(Value x) { return primitive(Op::Trunc, x.dtype, {x}); }
inline Value round(Value x) { return primitive(Op::Round, x.dtype, {x}); }

/// `a < b ? a : b`, so `b` if either is NaN.
inline Value pick_less(Operand a, Operand b) { return combine(Op::PickLess, a, b); }
/// `a > b ? a : b`, so `b` if either is NaN.
inline Value pick_greater(Operand a, Operand b) { return combine(Op::PickGreater, a, b); }
/// Keeps a NaN.
inline Value clamp(Value x, Operand low, Operand high) { return pick_less(high, pick_greater(low, x)); }

Value where(Value condition, Operand a, Operand b);

/// The primitive Cast, which does not take floats to integers.
Value convert(Value x, DType dtype);
/// A float's bits, as an unsigned integer.
Value bits_of(Value x);
/// The float that has these bits.
Value from_bits(Value bits);

/// `a * b + c`, rounded once where the target has FMA and twice elsewhere.
Value multiply_add(Operand a, Operand b, Operand c);
/// Horner's rule. The constant term comes first.
Value polynomial(Value x, std::span<const double> coefficients);
/// `x - n * c`, for a constant given as `parts` that sum to it, the largest first.
Value subtract_multiple(Value x, Value n, std::span<const double> parts);

Value call(Routine routine, Value x);
Value call(Routine routine, Value x, Value y);
/// `routine(x)` where `condition` holds, and `usual` elsewhere.
Value call_if(Value condition, Value usual, Routine routine, Value x);
Value call_if(Value condition, Value usual, Routine routine, Value x, Value y);

}  // namespace weft::math
