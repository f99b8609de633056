// Three sums are taken side by side: the plain one, one that is scaled up and one that is scaled down. The plain one
// serves wherever it is exact to a rounding. Finding the largest element first, to scale by that, would take two
// passes.

#include "runtime/expression/reducing/norm.hpp"

#include <cmath>

#include "runtime/expression/compose.hpp"

namespace weft::detail {
namespace {

/// Powers of two.
struct Scales {
  int least_sum;  ///< Below this, squares that underflowed could matter.
  int up;         ///< Makes the square of the least subnormal exact.
  int large;      ///< Smaller elements are nothing beside a sum that overflowed, and scaled down would be subnormal.
  int down;
};

constexpr Scales float_scales{-100, 75, 30, -84};
constexpr Scales double_scales{-960, 537, 480, -544};

NodeRef scaled(const NodeRef& x, int power) { return compose(Op::Multiply, {x, std::ldexp(1.0, power)}); }

}  // namespace

NodeRef root_flat_at_zero(const NodeRef& x) { return compose(Op::Sqrt, {compose(Op::DetachZero, {x})}); }

NodeRef root_of_squares(std::span<const NodeRef> parts, const std::function<NodeRef(NodeRef)>& add_up) {
  const Scales scales = parts[0]->dtype == DType::Float64 ? double_scales : float_scales;
  const auto sum_of_squares = [&](const auto& prepare) {
    NodeRef squares;
    for (const NodeRef& part : parts) {
      const NodeRef square = compose(Op::Square, {prepare(part)});
      squares = squares.get() == nullptr ? square : compose(Op::Add, {squares, square});
    }
    return add_up(squares);
  };

  const NodeRef plain = sum_of_squares([](const NodeRef& x) { return x; });
  const NodeRef raised = sum_of_squares([&](const NodeRef& x) { return scaled(x, scales.up); });
  const NodeRef lowered = sum_of_squares([&](const NodeRef& x) {
    const NodeRef is_large = compose(Op::Greater, {compose(Op::Abs, {x}), std::ldexp(1.0, scales.large)});
    return scaled(compose(Op::Where, {is_large, x, 0}), scales.down);
  });

  const NodeRef is_tiny = compose(Op::Less, {plain, std::ldexp(1.0, scales.least_sum)});
  const NodeRef is_huge = compose(Op::IsInf, {plain});
  const NodeRef root =
      root_flat_at_zero(compose(Op::Where, {is_tiny, raised, compose(Op::Where, {is_huge, lowered, plain})}));
  return compose(Op::Where,
                 {is_tiny, scaled(root, -scales.up), compose(Op::Where, {is_huge, scaled(root, -scales.down), root})});
}

}  // namespace weft::detail
