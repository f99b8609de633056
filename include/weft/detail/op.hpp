#pragma once

// The table of elementwise ops. Type inference, error messages, printing and the compiler all read it. What an op
// computes is its recipe, in graph/math/, and its derivatives are in frontend/gradient/derivative.cpp.

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace weft::detail {

// Each op has a row, in order of subject: its enumerator, and then the other fields of OpInfo. Its number may change in
// any release, since recordings hold names and a runtime refuses code that was precompiled for another table.
// clang-format off
#define WEFT_OPS(ROW) \
  /* Arithmetic. */ \
  ROW(Add, "add", 2, Promoted, Any, "+") \
  ROW(Subtract, "subtract", 2, Promoted, Numbers, "-") \
  ROW(Multiply, "multiply", 2, Promoted, Any, "*") \
  ROW(Divide, "divide", 2, Quotient, Any, "/") \
  ROW(FloorDivide, "floor_divide", 2, Numeric, Reals) \
  ROW(Remainder, "remainder", 2, Numeric, Reals, "%") \
  ROW(Pow, "pow", 2, Numeric, Any) \
  ROW(Negative, "negative", 1, Promoted, Numbers, "-") \
  ROW(Positive, "positive", 1, Promoted, Any) \
  ROW(Abs, "abs", 1, Part, Any) \
  ROW(Sign, "sign", 1, Promoted, Numbers) \
  ROW(Square, "square", 1, Numeric, Any) \
  ROW(Reciprocal, "reciprocal", 1, Numeric, Any) \
  ROW(Maximum, "maximum", 2, Promoted, Reals) \
  ROW(Minimum, "minimum", 2, Promoted, Reals) \
  ROW(Fma, "fma", 3, Numeric, Reals) \
  /* Rounding. */ \
  ROW(Floor, "floor", 1, Promoted, Reals) \
  ROW(Ceil, "ceil", 1, Promoted, Reals) \
  ROW(Trunc, "trunc", 1, Promoted, Reals) \
  ROW(Round, "round", 1, Promoted, Any) \
  /* Bits. */ \
  ROW(BitwiseAnd, "bitwise_and", 2, Promoted, Bits, "&") \
  ROW(BitwiseOr, "bitwise_or", 2, Promoted, Bits, "|") \
  ROW(BitwiseXor, "bitwise_xor", 2, Promoted, Bits, "^") \
  ROW(BitwiseInvert, "bitwise_invert", 1, Promoted, Bits, "~") \
  ROW(LeftShift, "bitwise_left_shift", 2, Numeric, Bits, "<<") \
  ROW(RightShift, "bitwise_right_shift", 2, Numeric, Bits, ">>") \
  /* Comparisons and logic. */ \
  ROW(Equal, "equal", 2, Comparison, Any, "==") \
  ROW(NotEqual, "not_equal", 2, Comparison, Any, "!=") \
  ROW(Less, "less", 2, Comparison, Reals, "<") \
  ROW(LessEqual, "less_equal", 2, Comparison, Reals, "<=") \
  ROW(Greater, "greater", 2, Comparison, Reals, ">") \
  ROW(GreaterEqual, "greater_equal", 2, Comparison, Reals, ">=") \
  ROW(LogicalAnd, "logical_and", 2, Logical, Any, "&&") \
  ROW(LogicalOr, "logical_or", 2, Logical, Any, "||") \
  ROW(LogicalXor, "logical_xor", 2, Logical, Any) \
  ROW(LogicalNot, "logical_not", 1, Logical, Any, "!") \
  ROW(Where, "where", 3, Selection, Any) \
  /* The parts of a floating-point number. */ \
  ROW(IsFinite, "isfinite", 1, Predicate, Any) \
  ROW(IsInf, "isinf", 1, Predicate, Any) \
  ROW(IsNan, "isnan", 1, Predicate, Any) \
  ROW(SignBit, "signbit", 1, Predicate, Reals) \
  ROW(CopySign, "copysign", 2, Floating, Reals) \
  ROW(NextAfter, "nextafter", 2, Floating, Reals) \
  /* Roots, exponentials and logarithms. */ \
  ROW(Sqrt, "sqrt", 1, Floating, Any) \
  ROW(Rsqrt, "rsqrt", 1, Floating, Reals) \
  ROW(Cbrt, "cbrt", 1, Floating, Reals) \
  ROW(Hypot, "hypot", 2, Floating, Reals) \
  ROW(Exp, "exp", 1, Floating, Any) \
  ROW(Exp2, "exp2", 1, Floating, Reals) \
  ROW(Expm1, "expm1", 1, Floating, Any) \
  ROW(Log, "log", 1, Floating, Any) \
  ROW(Log1p, "log1p", 1, Floating, Any) \
  ROW(Log2, "log2", 1, Floating, Any) \
  ROW(Log10, "log10", 1, Floating, Any) \
  ROW(LogAddExp, "logaddexp", 2, Floating, Reals) \
  ROW(Sigmoid, "sigmoid", 1, Floating, Reals) \
  /* Special functions. */ \
  ROW(Erf, "erf", 1, Floating, Reals) \
  ROW(Erfc, "erfc", 1, Floating, Reals) \
  ROW(Erfinv, "erfinv", 1, Floating, Reals) \
  ROW(Gamma, "gamma", 1, Floating, Reals) \
  ROW(Lgamma, "lgamma", 1, Floating, Reals) \
  ROW(Digamma, "digamma", 1, Floating, Reals) \
  /* Circular and hyperbolic functions. */ \
  ROW(Sin, "sin", 1, Floating, Any) \
  ROW(Cos, "cos", 1, Floating, Any) \
  ROW(Tan, "tan", 1, Floating, Any) \
  ROW(Asin, "asin", 1, Floating, Any) \
  ROW(Acos, "acos", 1, Floating, Any) \
  ROW(Atan, "atan", 1, Floating, Any) \
  ROW(Atan2, "atan2", 2, Floating, Reals) \
  ROW(Sinh, "sinh", 1, Floating, Any) \
  ROW(Cosh, "cosh", 1, Floating, Any) \
  ROW(Tanh, "tanh", 1, Floating, Any) \
  ROW(Asinh, "asinh", 1, Floating, Any) \
  ROW(Acosh, "acosh", 1, Floating, Any) \
  ROW(Atanh, "atanh", 1, Floating, Any) \
  /* Complex numbers. */ \
  ROW(Real, "real", 1, Part, Any) \
  ROW(Imag, "imag", 1, Part, Any) \
  ROW(Conj, "conj", 1, Promoted, Any) \
  ROW(Complex, "make_complex", 2, Joining, Reals) \
  /* A hash of a key and a counter, from which random numbers are made. */ \
  ROW(RandomBits, "random_bits", 2, Word, Bits, nullptr, Reach::Graph) \
  /* Conversions. */ \
  ROW(Cast, "astype", 1, Conversion, Any) \
  ROW(Saturate, "saturate", 1, Conversion, Reals) \
  /* For gradients: the product of the chain rule (see frontend/gradient/algebra.hpp). */ \
  ROW(Chain, "chain", 2, Floating, Reals, nullptr, Reach::Graph) \
  /* A value that passes no gradient, and one that passes none where it is zero. No graph holds these. */ \
  ROW(Detach, "detach", 1, Promoted, Any) \
  ROW(DetachZero, "detach_zero", 1, Promoted, Reals, nullptr, Reach::Graph) \
  /* Nor this: a value whose extreme passes its gradient to the first of equals. */ \
  ROW(FirstOfEquals, "first_of_equals", 1, Promoted, Reals, nullptr, Reach::Graph) \
  /* Building blocks of the ops above, which users cannot name. graph/math/recipe.hpp gives their meaning. */ \
  ROW(Bitcast, "bitcast", 1, Conversion, Any, nullptr, Reach::Recipe) \
  ROW(ConvertInRange, "convert_in_range", 1, Conversion, Any, nullptr, Reach::Recipe) \
  ROW(ShiftLeftInRange, "shift_left_in_range", 2, Promoted, Bits, nullptr, Reach::Recipe) \
  ROW(ShiftRightInRange, "shift_right_in_range", 2, Promoted, Bits, nullptr, Reach::Recipe) \
  ROW(QuotientInRange, "quotient_in_range", 2, Promoted, Bits, nullptr, Reach::Recipe) \
  ROW(PickLess, "pick_less", 2, Promoted, Numbers, nullptr, Reach::Recipe) \
  ROW(PickGreater, "pick_greater", 2, Promoted, Numbers, nullptr, Reach::Recipe)
// clang-format on

#define WEFT_ENUMERATOR(op, ...) op,
enum class Op : std::uint8_t { WEFT_OPS(WEFT_ENUMERATOR) };
#undef WEFT_ENUMERATOR

/// How an op's operands are converted, and what it returns.
enum class TypeRule : std::uint8_t {
  Promoted,    ///< Works in the promoted dtype.
  Numeric,     ///< The same, with bool as int8.
  Quotient,    ///< The same, with integers as float64.
  Floating,    ///< Works in the smallest float that holds each operand.
  Predicate,   ///< As Floating, and returns bool.
  Comparison,  ///< Compares integers exactly, and floats in the promoted dtype. Returns bool.
  Logical,     ///< Works in bool.
  Selection,   ///< A bool, then operands in their promoted dtype.
  Part,        ///< As Promoted, and returns a real number for a complex one.
  Joining,     ///< Works in the parts of the complex dtype that it returns.
  Word,        ///< Works in uint64.
  Conversion,  ///< The caller names the result's dtype.
};

/// The promoted dtypes for which an op exists.
enum class Accepts : std::uint8_t {
  Any,
  Numbers,  ///< All but bool.
  Bits,     ///< Integers and bool.
  Reals,    ///< All but complex numbers.
};

/// Where an op may occur.
enum class Reach : std::uint8_t {
  Public,  ///< Anywhere. A public function has its name.
  Graph,   ///< In the expressions that weft's own functions build, and so in graphs and recordings.
  Recipe,  ///< Only in the definitions of other ops, and within the compiler.
};

struct OpInfo {
  Op op;
  std::string_view name;
  int arity;
  TypeRule rule;
  Accepts accepts;
  const char* symbol = nullptr;  ///< The operator that spells it, if one does.
  Reach reach = Reach::Public;
};

inline constexpr int max_arity = 3;

#define WEFT_INFO(op, name, arity, rule, accepts, ...) \
  {Op::op, name, arity, TypeRule::rule, Accepts::accepts, __VA_ARGS__},
inline constexpr OpInfo op_table[] = {WEFT_OPS(WEFT_INFO)};
#undef WEFT_INFO
#undef WEFT_OPS

constexpr const OpInfo& info_of(Op op) { return op_table[static_cast<std::size_t>(op)]; }
constexpr std::string_view name_of(Op op) { return info_of(op).name; }

}  // namespace weft::detail
