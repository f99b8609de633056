#include "frontend/expression/reducing/norm.hpp"

#include "frontend/expression/compose.hpp"

namespace weft::detail {
namespace {

constexpr double least_sum = 0x1p-960;  ///< Below this, squares that underflowed could matter.
constexpr double up = 0x1p537;          ///< Makes the square of the least subnormal exact.
constexpr double down = 0x1p-544;
/// Smaller elements are nothing beside a sum that overflowed, and scaled down they would be subnormal, which is slow.
constexpr double large = 0x1p480;

NodeRef scaled(const NodeRef& x, double factor) { return compose(Op::Multiply, {x, factor}); }

}  // namespace

NodeRef root_flat_at_zero(const NodeRef& x) { return compose(Op::Sqrt, {compose(Op::DetachZero, {x})}); }

NodeRef root_of_squares(std::span<const NodeRef> parts, const std::function<NodeRef(NodeRef)>& add_up) {
  const auto sum_of_squares = [&](const auto& prepare) {
    NodeRef squares;
    for (const NodeRef& part : parts) {
      const NodeRef square = compose(Op::Square, {prepare(part)});
      squares = squares.get() == nullptr ? square : compose(Op::Add, {squares, square});
    }
    return add_up(squares);
  };

  // The square of any integer or narrower float is well within the range of a double.
  const NodeRef plain = sum_of_squares([](const NodeRef& x) { return convert(x, DType::Float64); });
  if (parts[0]->dtype != DType::Float64) return root_flat_at_zero(plain);

  // A sum that is scaled up and one that is scaled down are taken beside the plain one, in case that underflows or
  // overflows. Finding the largest element first, to scale by that, would take two passes.
  const NodeRef raised = sum_of_squares([](const NodeRef& x) { return scaled(x, up); });
  const NodeRef lowered = sum_of_squares([](const NodeRef& x) {
    return scaled(compose(Op::Where, {compose(Op::Greater, {compose(Op::Abs, {x}), large}), x, 0}), down);
  });
  const NodeRef is_tiny = compose(Op::Less, {plain, least_sum});
  const NodeRef is_huge = compose(Op::IsInf, {plain});
  const NodeRef root =
      root_flat_at_zero(compose(Op::Where, {is_tiny, raised, compose(Op::Where, {is_huge, lowered, plain})}));
  return compose(Op::Where,
                 {is_tiny, scaled(root, 1 / up), compose(Op::Where, {is_huge, scaled(root, 1 / down), root})});
}

}  // namespace weft::detail
