#pragma once

// NumPy 2's promotion, in one function that serves both at compile time and at run time.

#include <cstdint>
#include <initializer_list>

#include <weft/detail/op.hpp>
#include <weft/dtype.hpp>

namespace weft::detail {

struct OperandType {
  DType dtype = DType::Bool;
  bool is_weak = false;  ///< A C++ scalar, which gives way to an array of its kind or a higher one.
};

struct Inference {
  bool is_valid = true;
  DType operands[max_arity] = {};  ///< What each operand is converted to.
  DType result = DType::Bool;
};

/// The ends of an integer dtype's range.
constexpr std::uint64_t highest_integer(DType dtype) {
  return UINT64_MAX >> (64 - 8 * size_of(dtype) + (is_signed(dtype) ? 1 : 0));
}
constexpr std::int64_t lowest_integer(DType dtype) {
  return is_signed(dtype) ? static_cast<std::int64_t>(~highest_integer(dtype)) : 0;
}

/// A float or a complex number.
constexpr bool is_inexact(DType dtype) { return kind_of(dtype) >= Kind::Float; }

/// The dtype itself if it is inexact. For integers, float32 if that holds every value, and else float64.
constexpr DType floating_dtype(DType dtype) { return is_inexact(dtype) ? dtype : result_type(dtype, DType::Float32); }

/// What a weak scalar counts as beside arrays of dtype `strong`.
constexpr DType weak_beside(DType scalar, DType strong) {
  if (kind_of(scalar) <= kind_of(strong)) return strong;
  if (is_complex(scalar)) return is_float(strong) ? complex_dtype(strong) : DType::Complex128;
  return is_float(scalar) ? DType::Float64 : DType::Int64;
}

constexpr DType promote(const OperandType* first, const OperandType* last) {
  DType promoted = DType::Bool;
  for (const OperandType* operand = first; operand != last; ++operand) {
    if (!operand->is_weak) promoted = result_type(promoted, operand->dtype);
  }
  for (const OperandType* operand = first; operand != last; ++operand) {
    if (operand->is_weak) promoted = weak_beside(operand->dtype, promoted);
  }
  return promoted;
}

/// Each operand finds its own float first: int16 with uint16 is float32, though they promote to int32.
constexpr DType promote_to_float(const OperandType* first, const OperandType* last) {
  const DType promoted = promote(first, last);
  if (is_inexact(promoted)) return promoted;
  DType floating = DType::Float32;
  for (const OperandType* operand = first; operand != last; ++operand) {
    const bool is_raised = operand->is_weak && promoted == DType::Int64;
    if (!operand->is_weak || is_raised) floating = result_type(floating, is_raised ? promoted : operand->dtype);
  }
  return floating;
}

/// Integers compare exactly, so `pixels < 300` holds and `pixels == -1` does not. A scalar that might not fit is
/// clamped to a dtype wider than the array's. Where none is wider, the two sides keep their own signedness.
constexpr Inference infer_integer_comparison(OperandType a, OperandType b) {
  DType common = result_type(a.dtype, b.dtype);
  if (a.is_weak != b.is_weak) {
    const DType strong = a.is_weak ? b.dtype : a.dtype;
    if (common != strong && size_of(strong) < 8) common = integer_dtype(2 * size_of(strong), true);
  }
  if (is_integer(common)) return {true, {common, common}, DType::Bool};
  return {true, {integer_dtype(8, is_signed(a.dtype)), integer_dtype(8, is_signed(b.dtype))}, DType::Bool};
}

constexpr bool is_accepted(Accepts accepts, DType promoted) {
  switch (accepts) {
    case Accepts::Numbers: return promoted != DType::Bool;
    case Accepts::Bits: return !is_inexact(promoted);
    case Accepts::Reals: return !is_complex(promoted);
    case Accepts::Any: break;
  }
  return true;
}

/// The dtypes in which `op` works on `operands`. `requested` is the result of a conversion.
constexpr Inference infer(Op op, const OperandType* operands, DType requested = DType::Bool) {
  const OpInfo& info = info_of(op);
  const OperandType* const end = operands + info.arity;
  const DType promoted = promote(info.rule == TypeRule::Selection ? operands + 1 : operands, end);
  const bool is_valid = is_accepted(info.accepts, promoted) && !(op == Op::Saturate && is_complex(requested));
  if (!is_valid) return {false, {promoted, promoted, promoted}, promoted};
  const auto uniform = [](DType work, DType result) { return Inference{true, {work, work, work}, result}; };
  const auto closed = [&](DType work) { return uniform(work, work); };
  switch (info.rule) {
    case TypeRule::Promoted: return closed(promoted);
    case TypeRule::Numeric: return closed(promoted == DType::Bool ? DType::Int8 : promoted);
    case TypeRule::Quotient: return closed(is_inexact(promoted) ? promoted : DType::Float64);
    case TypeRule::Floating: return closed(promote_to_float(operands, end));
    case TypeRule::Predicate: return uniform(promote_to_float(operands, end), DType::Bool);
    case TypeRule::Comparison:
      if (is_integer(operands[0].dtype) && is_integer(operands[1].dtype)) {
        return infer_integer_comparison(operands[0], operands[1]);
      }
      return uniform(promoted, DType::Bool);
    case TypeRule::Logical: return closed(DType::Bool);
    case TypeRule::Selection: return {true, {DType::Bool, promoted, promoted}, promoted};
    case TypeRule::Part: return uniform(promoted, real_dtype(promoted));
    case TypeRule::Joining: return uniform(real_dtype(complex_dtype(promoted)), complex_dtype(promoted));
    case TypeRule::Word: return closed(DType::UInt64);
    case TypeRule::Conversion: break;
  }
  return uniform(operands[0].dtype, requested);
}

constexpr Inference infer(Op op, std::initializer_list<OperandType> operands, DType requested = DType::Bool) {
  return infer(op, operands.begin(), requested);
}

}  // namespace weft::detail
