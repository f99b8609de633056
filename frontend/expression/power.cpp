// `pow` with a scalar exponent, which for the common ones is a few products.

#include <bit>
#include <cmath>
#include <cstdlib>
#include <limits>

#include <fmt/format.h>

#include <weft/elementwise.hpp>
#include <weft/error.hpp>

#include "frontend/expression/compose.hpp"

namespace weft::detail {
namespace {

constexpr int highest_power_by_products = 16;

/// `sqrt`, but for the two arguments at which a power differs: -0 gives +0, and -infinity gives +infinity.
NodeRef power_of_a_half(const NodeRef& x) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const NodeRef base = compose(Op::Where, {compose(Op::Equal, {x, -infinity}), infinity, x});
  return compose(Op::Add, {compose(Op::Sqrt, {base}), 0});
}

NodeRef product_of(const NodeRef& a, const NodeRef& b) { return compose(Op::Multiply, {a, b}); }

/// A rounded double, and what it lacks of the true value, which is null for none.
struct Compensated {
  NodeRef value, error{};
};

Compensated product_of(const Compensated& a, const Compensated& b) {
  const NodeRef value = product_of(a.value, b.value);
  NodeRef error = compose(Op::Fma, {a.value, b.value, compose(Op::Negative, {value})});
  if (b.error.get() != nullptr) error = compose(Op::Fma, {a.value, b.error, error});
  if (a.error.get() != nullptr) error = compose(Op::Fma, {a.error, b.value, error});
  return {value, error};
}

template <class Factor>
Factor by_squaring(const Factor& x, unsigned power) {
  Factor result = x;
  for (unsigned bit = std::bit_floor(power) / 2; bit > 0; bit /= 2) {
    result = product_of(result, result);
    if ((power & bit) != 0) result = product_of(result, x);
  }
  return result;
}

NodeRef compensated_power(const NodeRef& x, int power) {
  Compensated base{x};
  if (power < 0) {
    base.value = compose(Op::Reciprocal, {x});
    base.error = product_of(base.value, compose(Op::Fma, {compose(Op::Negative, {base.value}), x, 1}));
  }
  const auto [value, rest] = by_squaring(base, static_cast<unsigned>(std::abs(power)));
  // Beside an infinity the error is NaN, and adding one of 0 would lose the sign of -0.
  const NodeRef error = compose(Op::Detach, {rest});
  const NodeRef is_of_use = compose(Op::Less, {compose(Op::Abs, {error}), compose(Op::Abs, {value})});
  return compose(Op::Add, {value, compose(Op::Where, {is_of_use, error, -0.0})});
}

/// Each product may add an ULP of error, and a quotient's is raised to the power too. Past three, they need more bits.
/// The quotient comes first, as the power might overflow where its reciprocal does not.
NodeRef whole_power(const NodeRef& x, int power) {
  const bool is_accurate = is_integer(x->dtype) || (power >= -2 && power <= 4);
  if (!is_accurate && x->dtype == DType::Float64) return compensated_power(x, power);
  const NodeRef wide = convert(x, is_accurate ? working_dtype(x->dtype) : DType::Float64);
  const NodeRef base = power < 0 ? compose(Op::Reciprocal, {wide}) : wide;
  return convert(by_squaring(base, static_cast<unsigned>(std::abs(power))), x->dtype);
}

}  // namespace

NodeRef scalar_power(const Argument& base, Number exponent, DType result) {
  const NodeRef x = to_node(base, result);
  if (exponent.imaginary != 0) return compose(Op::Pow, {x, exponent});
  const long double power = exact(exponent);
  if (power < 0 && !is_inexact(result)) {
    throw TypeError(fmt::format("pow: {} elements cannot be raised to the negative power {}; convert them with astype",
                                name_of(result), power));
  }
  if (power == 1 && !is_complex(result)) return compose(Op::Positive, {x});
  // The condition never holds. It keeps the shape, and gives `x` a gradient of 0.
  if (power == 0 && !is_complex(result)) return compose(Op::Where, {compose(Op::Less, {x, x}), x, 1});
  if (power == 2) return compose(Op::Multiply, {x, x});
  if (power == 3 && is_complex(result)) return by_squaring(x, 3);
  if (power == 0.5) return is_complex(result) ? compose(Op::Sqrt, {x}) : power_of_a_half(x);
  if (power == -1) return compose(Op::Reciprocal, {x});
  const bool is_small = std::abs(power) >= 2 && std::abs(power) <= highest_power_by_products;
  if (is_small && power == std::trunc(power) && !is_complex(result)) return whole_power(x, static_cast<int>(power));
  return compose(Op::Pow, {x, exponent});
}

}  // namespace weft::detail
