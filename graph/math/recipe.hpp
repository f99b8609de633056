#pragma once

// What each elementwise op computes, written once for the interpreter and the code generator alike: an op is either a
// primitive, which both implement directly, or a straight-line recipe over primitives.
//
// The primitives. Operands share one dtype, which is also the result's, except where noted.
//
//   Add Subtract Multiply Negative        integers (wrapping) and floats
//   Divide Sqrt Fma Abs                   floats; Fma rounds once on every target, slowly where there is no FMA unit
//   Floor Ceil Trunc Round                floats; Round takes halves to even
//   BitwiseAnd/Or/Xor/Invert              integers and bool
//   Equal NotEqual Less LessEqual         every dtype, to bool; only NotEqual holds for a NaN
//   Where                                 a bool, and two values of any dtype
//   PickLess PickGreater                  integers and floats: a < b ? a : b, and a > b ? a : b
//   Cast                                  every pair of dtypes but float to integer; to bool it is x != 0
//   Bitcast                               between integers and floats of one size
//   ConvertInRange                        float to integer, truncating; the result must fit
//   ShiftLeftInRange ShiftRightInRange    integers; 0 <= count < width; arithmetic for signed dtypes
//   QuotientInRange                       integers, truncating; not by 0, nor the lowest value by -1
//
// Above, floats are float32 and float64. The 16-bit floats have only Where and Bitcast, and, on targets with FMA, Cast
// between float16 and float32. Complex numbers never get this far: see graph/complex/split_complex.hpp.
//
// An operand outside the stated range is undefined in LLVM even in a lane that is thrown away afterwards, so a recipe
// makes it safe first.

#include <array>
#include <cstdint>
#include <vector>

#include <weft/detail/op.hpp>
#include <weft/dtype.hpp>

#include "graph/math/library.hpp"

namespace weft::math {

using detail::Op;

/// An op at particular dtypes.
struct Signature {
  Op op;
  DType operand;  ///< The dtype of the operands (of the two values, for Where).
  DType result;
};

struct RecipeStep {
  enum class Kind : std::uint8_t {
    Input,      ///< The op's operand number `bits`.
    Constant,   ///< `bits` holds the element's bytes, zero-extended.
    Primitive,  ///< `op` of `arguments`.
    Call,       ///< `routine` of `arguments`.
    /// Where the bool `arguments[0]` holds, `routine` of the `arguments` from the third on; elsewhere `arguments[1]`.
    /// For rare inputs: the routine only runs when some lane needs it.
    CallIf,
  };
  Kind kind = Kind::Constant;
  DType dtype = DType::Bool;
  Op op = Op::Add;
  Routine routine{};
  std::array<int, 4> arguments{-1, -1, -1, -1};  ///< Earlier steps, then -1.
  std::uint64_t bits = 0;
};

struct Recipe {
  std::vector<RecipeStep> steps;
  int result = 0;  ///< The step that holds the op's value.
};

/// The op's recipe, or null if it is a primitive. `has_fma` says whether the target multiplies and adds in one
/// instruction; without it, polynomials round twice a step. The recipe lives for the rest of the process.
[[nodiscard]] const Recipe* recipe_for(Signature signature, bool has_fma);

/// A routine from primitives alone, for a GPU. Its sine and cosine are only for what `CallIf` leaves to them.
[[nodiscard]] Recipe portable_recipe(Routine routine, DType dtype);

/// Roughly the vector instructions that the op takes, for the compiler's cost model.
[[nodiscard]] int cost_of(Signature signature);

/// The floating-point arithmetic among them, for the profiler. A fused multiply-add counts twice.
[[nodiscard]] int flops_of(Signature signature);

}  // namespace weft::math
