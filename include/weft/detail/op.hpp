#pragma once

// The table of elementwise ops. Type inference, error messages, printing and the compiler all read it. What an op
// computes is its recipe, in graph/math/, and its derivatives are in frontend/gradient/derivative.cpp.

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace weft::detail {

/// In order of subject. The numbers may change in any release: recordings hold names, and precompiled code is refused
/// by a runtime with another table.
enum class Op : std::uint8_t {
  // Arithmetic.
  Add,
  Subtract,
  Multiply,
  Divide,
  FloorDivide,
  Remainder,
  Pow,
  Negative,
  Positive,
  Abs,
  Sign,
  Square,
  Reciprocal,
  Maximum,
  Minimum,
  Fma,
  // Rounding.
  Floor,
  Ceil,
  Trunc,
  Round,
  // Bits.
  BitwiseAnd,
  BitwiseOr,
  BitwiseXor,
  BitwiseInvert,
  LeftShift,
  RightShift,
  // Comparisons and logic.
  Equal,
  NotEqual,
  Less,
  LessEqual,
  Greater,
  GreaterEqual,
  LogicalAnd,
  LogicalOr,
  LogicalXor,
  LogicalNot,
  Where,
  // The parts of a floating-point number.
  IsFinite,
  IsInf,
  IsNan,
  SignBit,
  CopySign,
  NextAfter,
  // Roots, exponentials and logarithms.
  Sqrt,
  Rsqrt,
  Hypot,
  Exp,
  Expm1,
  Log,
  Log1p,
  Log2,
  Log10,
  LogAddExp,
  Sigmoid,
  Erf,
  // Circular and hyperbolic functions.
  Sin,
  Cos,
  Tan,
  Asin,
  Acos,
  Atan,
  Atan2,
  Sinh,
  Cosh,
  Tanh,
  Asinh,
  Acosh,
  Atanh,
  // Complex numbers.
  Real,
  Imag,
  Conj,
  Complex,
  // A hash of a key and a counter, from which random numbers are made.
  RandomBits,
  // Conversions.
  Cast,
  Saturate,
  // For gradients: the product of the chain rule (see frontend/gradient/algebra.hpp), a value that passes no
  // gradient, and one that passes none where it is zero. The last two are gone by the time that there is a graph.
  Chain,
  Detach,
  DetachZero,

  // Building blocks of the ops above, which users cannot name. graph/math/recipe.hpp gives their meaning.
  Bitcast,
  ConvertInRange,
  ShiftLeftInRange,
  ShiftRightInRange,
  QuotientInRange,
  PickLess,
  PickGreater,
};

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

inline constexpr OpInfo op_table[] = {
    {Op::Add, "add", 2, TypeRule::Promoted, Accepts::Any, "+"},
    {Op::Subtract, "subtract", 2, TypeRule::Promoted, Accepts::Numbers, "-"},
    {Op::Multiply, "multiply", 2, TypeRule::Promoted, Accepts::Any, "*"},
    {Op::Divide, "divide", 2, TypeRule::Quotient, Accepts::Any, "/"},
    {Op::FloorDivide, "floor_divide", 2, TypeRule::Numeric, Accepts::Reals},
    {Op::Remainder, "remainder", 2, TypeRule::Numeric, Accepts::Reals, "%"},
    {Op::Pow, "pow", 2, TypeRule::Numeric, Accepts::Any},
    {Op::Negative, "negative", 1, TypeRule::Promoted, Accepts::Numbers, "-"},
    {Op::Positive, "positive", 1, TypeRule::Promoted, Accepts::Any},
    {Op::Abs, "abs", 1, TypeRule::Part, Accepts::Any},
    {Op::Sign, "sign", 1, TypeRule::Promoted, Accepts::Numbers},
    {Op::Square, "square", 1, TypeRule::Numeric, Accepts::Any},
    {Op::Reciprocal, "reciprocal", 1, TypeRule::Numeric, Accepts::Any},
    {Op::Maximum, "maximum", 2, TypeRule::Promoted, Accepts::Reals},
    {Op::Minimum, "minimum", 2, TypeRule::Promoted, Accepts::Reals},
    {Op::Fma, "fma", 3, TypeRule::Numeric, Accepts::Reals},
    {Op::Floor, "floor", 1, TypeRule::Promoted, Accepts::Reals},
    {Op::Ceil, "ceil", 1, TypeRule::Promoted, Accepts::Reals},
    {Op::Trunc, "trunc", 1, TypeRule::Promoted, Accepts::Reals},
    {Op::Round, "round", 1, TypeRule::Promoted, Accepts::Any},
    {Op::BitwiseAnd, "bitwise_and", 2, TypeRule::Promoted, Accepts::Bits, "&"},
    {Op::BitwiseOr, "bitwise_or", 2, TypeRule::Promoted, Accepts::Bits, "|"},
    {Op::BitwiseXor, "bitwise_xor", 2, TypeRule::Promoted, Accepts::Bits, "^"},
    {Op::BitwiseInvert, "bitwise_invert", 1, TypeRule::Promoted, Accepts::Bits, "~"},
    {Op::LeftShift, "bitwise_left_shift", 2, TypeRule::Numeric, Accepts::Bits, "<<"},
    {Op::RightShift, "bitwise_right_shift", 2, TypeRule::Numeric, Accepts::Bits, ">>"},
    {Op::Equal, "equal", 2, TypeRule::Comparison, Accepts::Any, "=="},
    {Op::NotEqual, "not_equal", 2, TypeRule::Comparison, Accepts::Any, "!="},
    {Op::Less, "less", 2, TypeRule::Comparison, Accepts::Reals, "<"},
    {Op::LessEqual, "less_equal", 2, TypeRule::Comparison, Accepts::Reals, "<="},
    {Op::Greater, "greater", 2, TypeRule::Comparison, Accepts::Reals, ">"},
    {Op::GreaterEqual, "greater_equal", 2, TypeRule::Comparison, Accepts::Reals, ">="},
    {Op::LogicalAnd, "logical_and", 2, TypeRule::Logical, Accepts::Any, "&&"},
    {Op::LogicalOr, "logical_or", 2, TypeRule::Logical, Accepts::Any, "||"},
    {Op::LogicalXor, "logical_xor", 2, TypeRule::Logical, Accepts::Any},
    {Op::LogicalNot, "logical_not", 1, TypeRule::Logical, Accepts::Any, "!"},
    {Op::Where, "where", 3, TypeRule::Selection, Accepts::Any},
    {Op::IsFinite, "isfinite", 1, TypeRule::Predicate, Accepts::Any},
    {Op::IsInf, "isinf", 1, TypeRule::Predicate, Accepts::Any},
    {Op::IsNan, "isnan", 1, TypeRule::Predicate, Accepts::Any},
    {Op::SignBit, "signbit", 1, TypeRule::Predicate, Accepts::Reals},
    {Op::CopySign, "copysign", 2, TypeRule::Floating, Accepts::Reals},
    {Op::NextAfter, "nextafter", 2, TypeRule::Floating, Accepts::Reals},
    {Op::Sqrt, "sqrt", 1, TypeRule::Floating, Accepts::Any},
    {Op::Rsqrt, "rsqrt", 1, TypeRule::Floating, Accepts::Reals},
    {Op::Hypot, "hypot", 2, TypeRule::Floating, Accepts::Reals},
    {Op::Exp, "exp", 1, TypeRule::Floating, Accepts::Any},
    {Op::Expm1, "expm1", 1, TypeRule::Floating, Accepts::Any},
    {Op::Log, "log", 1, TypeRule::Floating, Accepts::Any},
    {Op::Log1p, "log1p", 1, TypeRule::Floating, Accepts::Any},
    {Op::Log2, "log2", 1, TypeRule::Floating, Accepts::Any},
    {Op::Log10, "log10", 1, TypeRule::Floating, Accepts::Any},
    {Op::LogAddExp, "logaddexp", 2, TypeRule::Floating, Accepts::Reals},
    {Op::Sigmoid, "sigmoid", 1, TypeRule::Floating, Accepts::Reals},
    {Op::Erf, "erf", 1, TypeRule::Floating, Accepts::Reals},
    {Op::Sin, "sin", 1, TypeRule::Floating, Accepts::Any},
    {Op::Cos, "cos", 1, TypeRule::Floating, Accepts::Any},
    {Op::Tan, "tan", 1, TypeRule::Floating, Accepts::Any},
    {Op::Asin, "asin", 1, TypeRule::Floating, Accepts::Any},
    {Op::Acos, "acos", 1, TypeRule::Floating, Accepts::Any},
    {Op::Atan, "atan", 1, TypeRule::Floating, Accepts::Any},
    {Op::Atan2, "atan2", 2, TypeRule::Floating, Accepts::Reals},
    {Op::Sinh, "sinh", 1, TypeRule::Floating, Accepts::Any},
    {Op::Cosh, "cosh", 1, TypeRule::Floating, Accepts::Any},
    {Op::Tanh, "tanh", 1, TypeRule::Floating, Accepts::Any},
    {Op::Asinh, "asinh", 1, TypeRule::Floating, Accepts::Any},
    {Op::Acosh, "acosh", 1, TypeRule::Floating, Accepts::Any},
    {Op::Atanh, "atanh", 1, TypeRule::Floating, Accepts::Any},
    {Op::Real, "real", 1, TypeRule::Part, Accepts::Any},
    {Op::Imag, "imag", 1, TypeRule::Part, Accepts::Any},
    {Op::Conj, "conj", 1, TypeRule::Promoted, Accepts::Any},
    {Op::Complex, "make_complex", 2, TypeRule::Joining, Accepts::Reals},
    {Op::RandomBits, "random_bits", 2, TypeRule::Word, Accepts::Bits, nullptr, Reach::Graph},
    {Op::Cast, "astype", 1, TypeRule::Conversion, Accepts::Any},
    {Op::Saturate, "saturate", 1, TypeRule::Conversion, Accepts::Reals},
    {Op::Chain, "chain", 2, TypeRule::Floating, Accepts::Reals, nullptr, Reach::Graph},
    {Op::Detach, "detach", 1, TypeRule::Promoted, Accepts::Any},
    {Op::DetachZero, "detach_zero", 1, TypeRule::Promoted, Accepts::Reals, nullptr, Reach::Graph},
    {Op::Bitcast, "bitcast", 1, TypeRule::Conversion, Accepts::Any, nullptr, Reach::Recipe},
    {Op::ConvertInRange, "convert_in_range", 1, TypeRule::Conversion, Accepts::Any, nullptr, Reach::Recipe},
    {Op::ShiftLeftInRange, "shift_left_in_range", 2, TypeRule::Promoted, Accepts::Bits, nullptr, Reach::Recipe},
    {Op::ShiftRightInRange, "shift_right_in_range", 2, TypeRule::Promoted, Accepts::Bits, nullptr, Reach::Recipe},
    {Op::QuotientInRange, "quotient_in_range", 2, TypeRule::Promoted, Accepts::Bits, nullptr, Reach::Recipe},
    {Op::PickLess, "pick_less", 2, TypeRule::Promoted, Accepts::Numbers, nullptr, Reach::Recipe},
    {Op::PickGreater, "pick_greater", 2, TypeRule::Promoted, Accepts::Numbers, nullptr, Reach::Recipe},
};

static_assert(
    [] {
      std::size_t position = 0;
      for (const OpInfo& info : op_table) {
        if (static_cast<std::size_t>(info.op) != position++) return false;
      }
      return true;
    }(),
    "weft: the rows of op_table must be in the order of Op");

constexpr const OpInfo& info_of(Op op) { return op_table[static_cast<std::size_t>(op)]; }
constexpr std::string_view name_of(Op op) { return info_of(op).name; }

}  // namespace weft::detail
