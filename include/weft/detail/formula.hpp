#pragma once

// An elementwise expression as data: the form in which templates hand their work to the runtime.

#include <cstdint>
#include <initializer_list>
#include <type_traits>

#include <weft/detail/node.hpp>
#include <weft/detail/op.hpp>
#include <weft/operand.hpp>

namespace weft::detail {

/// The most nodes in the type of one expression. A named sub-expression that is used twice doubles the type, so
/// without a bound build times would grow exponentially.
inline constexpr int max_formula_steps = 16;

/// A tree of elementwise ops, in postfix order.
struct Formula {
  struct Token {
    /// The steps that are no op. They take the next slot.
    static constexpr auto node = static_cast<Op>(0xFF), scalar = static_cast<Op>(0xFE);  // NOLINT(*EnumCastOutOfRange)
    Op op{};
    DType dtype{};
  };

  constexpr Formula(Op op, DType dtype, std::initializer_list<const Formula*> operands = {}) {
    for (const Formula* operand : operands) {
      for (int step = 0; step < operand->size; ++step) steps[size++] = operand->steps[step];
    }
    steps[size++] = {op, dtype};
  }

  [[nodiscard]] constexpr DType dtype() const { return steps[size - 1].dtype; }

  Token steps[max_formula_steps] = {};
  std::int64_t size = 0;  ///< A whole word, so that the runtime can compare formulas as words.
};

/// A C++ scalar, widened without loss.
struct Number {
  template <Scalar T>
  constexpr Number(T value) {
    if constexpr (std::is_integral_v<T>) {
      dtype = std::is_same_v<T, bool> ? DType::Bool : integer_dtype(8, std::is_signed_v<T>);
      bits = static_cast<std::uint64_t>(value);  // NOLINT(bugprone-signed-char-misuse)
    } else if constexpr (ComplexElement<T>) {
      *this = value.real();
      dtype = DType::Complex128;
      imaginary = __builtin_bit_cast(double, double_bits(value.imag()));
    } else {
      dtype = DType::Float64;
      if constexpr (Element<T>) written_as = dtype_of<T>;
      bits = double_bits(value);
    }
  }
  DType dtype = DType::Bool;
  DType written_as = DType::Float64;  ///< A narrower float was rounded more before it was widened.
  std::uint64_t bits = 0;             ///< Of the real part, if it is complex.
  double imaginary = 0;
};

/// A scalar as a kernel takes it.
struct ScalarValue {
  std::uint64_t bits;  ///< The element's bytes, zero-extended.
  /// Copies of one captured scalar share it. Merging scalars by value would compile anew whenever two happen to agree.
  std::uint64_t identity;
};

/// Converts a scalar operand of `op`. Throws TypeError if an integer does not fit. A ScalarValue is never complex: for
/// a complex dtype, the number must be real, and is converted to the dtype of the parts.
ScalarValue capture_scalar(Number number, DType dtype, Op op);
/// The same for a real number, as the bits of a double, in an op on `float` or `double`. It is all in registers.
ScalarValue capture_real(std::uint64_t bits, DType dtype);
/// Converts a scalar that is to be stored, for the function named `caller`. Throws TypeError if it does not fit.
ScalarValue capture_scalar(Number number, DType dtype, const char* caller);
/// The same for any dtype and number, into the memory of one element.
void store_scalar(Number number, DType dtype, void* element, const char* caller);
/// A complex scalar operand, as a node of rank 0 that joins two real scalars.
NodeRef capture_complex(Number number, DType dtype);

/// The value of a leaf of a formula.
union Slot {
  const Node* node;
  ScalarValue scalar;
};

/// The row-major layout of the shape to which the operands of `op` broadcast. Scalars come as null.
LayoutRef broadcast_unlike(Op op, const Layout* a, const Layout* b, const Layout* c);
inline LayoutRef broadcast_layouts(Op op, const Layout* a, const Layout* b = nullptr, const Layout* c = nullptr) {
  const Layout* const first = a != nullptr ? a : b;
  const Layout* const shape = first != nullptr ? first->lasting_shape : nullptr;
  const bool are_alike = (b == nullptr || b->lasting_shape == shape) && (c == nullptr || c->lasting_shape == shape);
  return shape != nullptr && are_alike ? LayoutRef(shape) : broadcast_unlike(op, a, b, c);
}

}  // namespace weft::detail
