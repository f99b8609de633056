// One axis at a time: each result is a weighted sum of a few gathered elements. Positions and weights are formulas of
// the index, in PyTorch's own arithmetic.

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include <weft/error.hpp>
#include <weft/manipulation.hpp>
#include <weft/resample.hpp>

#include "core/process/float_mode.hpp"
#include "frontend/expression/along_axis.hpp"
#include "frontend/expression/compose.hpp"
#include "frontend/expression/creating/sequence.hpp"
#include "frontend/expression/primitives.hpp"
#include "frontend/expression/products/contract.hpp"

namespace weft::detail {
namespace {

constexpr std::int64_t longest_axis = std::int64_t{1} << 31;

NodeRef plus(const Term& a, const Term& b) { return compose(Op::Add, {a, b}); }
NodeRef minus(const Term& a, const Term& b) { return compose(Op::Subtract, {a, b}); }
NodeRef times(const Term& a, const Term& b) { return compose(Op::Multiply, {a, b}); }

NodeRef triangle(const NodeRef& distance) { return compose(Op::Maximum, {minus(1, distance), 0}); }

/// Keys's cubic, whose slope at 1 is `a`.
NodeRef cubic(const NodeRef& distance, double a) {
  const NodeRef near = plus(times(times(minus(times(distance, a + 2), a + 3), distance), distance), 1);
  const NodeRef far = minus(times(plus(times(minus(times(distance, a), 5 * a), distance), 8 * a), distance), 4 * a);
  return compose(Op::Where, {compose(Op::LessEqual, {distance, 1}), near,
                             compose(Op::Where, {compose(Op::Less, {distance, 2}), far, 0})});
}

/// By tap and result.
struct Filter {
  NodeRef positions;
  NodeRef weights{};
  NodeRef is_used{};  ///< If some results have fewer taps. A weight of 0 would not silence a NaN.
};

class AxisResampler {
 public:
  AxisResampler(std::int64_t from, std::int64_t to, DType real)
      : from_(from),
        to_(to),
        real_(real),
        scale_(real == DType::Float32 ? static_cast<float>(from) / static_cast<float>(to)
                                      : static_cast<double>(from) / static_cast<double>(to)) {}

  [[nodiscard]] Filter nearest() const { return {clamped(whole(times(convert(make_iota(to_), real_), scale_)))}; }

  [[nodiscard]] Filter interpolating(bool is_cubic) const {
    NodeRef source = minus(centres(), 0.5);
    if (!is_cubic) source = compose(Op::Maximum, {source, 0});
    const NodeRef below = compose(Op::Floor, {source});
    const NodeRef offsets = is_cubic ? minus(taps(4), 1) : taps(2);
    const NodeRef distance = compose(Op::Abs, {minus(minus(source, below), convert(offsets, real_))});
    return {clamped(plus(whole(below), offsets)), is_cubic ? cubic(distance, -0.75) : triangle(distance)};
  }

  [[nodiscard]] Filter antialiasing(bool is_cubic) const {
    const double widening = std::max(scale_, 1.0);
    const double support = (is_cubic ? 2 : 1) * widening;
    const NodeRef centre = centres();
    const NodeRef begin = compose(Op::Maximum, {whole(plus(minus(centre, support), 0.5)), 0});
    const NodeRef end = compose(Op::Minimum, {whole(plus(plus(centre, support), 0.5)), from_});
    const NodeRef positions = plus(begin, taps(std::min(2 * static_cast<std::int64_t>(std::ceil(support)) + 1, from_)));
    const NodeRef distance =
        compose(Op::Abs, {times(plus(minus(convert(positions, real_), centre), 0.5), 1 / widening)});
    const NodeRef is_used = compose(Op::Less, {positions, end});
    const NodeRef weights = compose(Op::Where, {is_used, is_cubic ? cubic(distance, -0.5) : triangle(distance), 0});
    return {clamped(positions), compose(Op::Divide, {weights, add_up(weights, 0)}), is_used};
  }

  [[nodiscard]] Filter averaging() const {
    const NodeRef start = times(make_iota(to_), from_);
    const NodeRef begin = compose(Op::FloorDivide, {start, to_});
    const NodeRef end = compose(Op::FloorDivide, {plus(start, from_ + to_ - 1), to_});
    const NodeRef positions = plus(begin, taps(from_ / to_ + (from_ % to_ == 0 ? 0 : 2)));
    const NodeRef share = compose(Op::Divide, {1, convert(minus(end, begin), real_)});
    return {clamped(positions), broadcast_node(share, positions->layout->shape), compose(Op::Less, {positions, end})};
  }

 private:
  static NodeRef taps(std::int64_t count) { return insert_axes(make_iota(count), 1); }
  static NodeRef whole(const NodeRef& x) { return convert(x, DType::Int64); }

  [[nodiscard]] NodeRef centres() const { return times(plus(convert(make_iota(to_), real_), 0.5), scale_); }
  [[nodiscard]] NodeRef clamped(const NodeRef& x) const {
    return compose(Op::Minimum, {compose(Op::Maximum, {x, 0}), from_ - 1});
  }

  std::int64_t from_, to_;
  DType real_;
  double scale_;
};

NodeRef filtered(const NodeRef& x, std::size_t axis, const Filter& filter, DType working) {
  const Shape& shape = x->layout->shape;
  const Shape& own = filter.positions->layout->shape;  // With taps, they come just before the axis.
  runtime::IndexMap map;
  for (std::size_t kept = 0; kept < shape.size(); ++kept) {
    if (kept != axis) {
      map.keep(shape, kept);
      continue;
    }
    map.axes[axis].is_indexed = true;
    for (const std::int64_t extent : own) map.shape.push_back(extent);
  }
  const auto aligned = [&](const NodeRef& part) { return lying_along(part, axis, map.shape.size()); };
  const NodeRef positions = aligned(filter.positions);
  NodeRef terms = make_gather(x, map, {&positions, 1});
  if (filter.weights.get() == nullptr) return terms;
  terms = times(convert(std::move(terms), working), aligned(filter.weights));
  if (filter.is_used.get() != nullptr) terms = compose(Op::Where, {aligned(filter.is_used), terms, 0});
  return add_up(std::move(terms), axis);
}

Axes resampled_axes(const Shape& shape, const Shape& extents, const Axes* given) {
  Axes axes = given != nullptr ? runtime::resolve_axes("resample", *given, shape, shape.size()) : Axes();
  for (std::size_t i = extents.size(); given == nullptr && i > 0 && i <= shape.size(); --i)
    axes.push_back(static_cast<std::int64_t>(shape.size() - i));
  if (axes.size() != extents.size()) {
    throw ShapeError(fmt::format("resample: the extents {} need one axis each of shape {}{}", to_string(extents),
                                 to_string(shape), given != nullptr ? ", and the axes are " + to_string(axes) : ""));
  }
  for (std::size_t i = 0; i < axes.size(); ++i) {
    if (std::min(shape[axes[i]], extents[i]) >= 1 && std::max(shape[axes[i]], extents[i]) <= longest_axis) continue;
    throw ShapeError(
        fmt::format("resample: cannot take axis {} of shape {} to {} elements: both extents must be from 1 to 2^31",
                    axes[i], to_string(shape), extents[i]));
  }
  return axes;
}

}  // namespace

NodeRef resample_node(const Argument& x, const Shape& extents, const Axes* axes, Interpolation mode, bool is_filtered) {
  const runtime::StandardFloatMode float_mode;
  const Axes chosen = resampled_axes(x.layout->shape, extents, axes);
  const bool interpolates = mode == Interpolation::linear || mode == Interpolation::cubic;
  if (is_filtered && !interpolates) throw Error("resample: antialias goes with Interpolation::linear or cubic");
  const DType dtype = x.dtype();
  if (dtype == DType::Bool && mode != Interpolation::nearest)
    throw TypeError("resample: bools take only Interpolation::nearest; convert with astype<float>() first");
  const DType working = working_dtype(is_inexact(dtype) ? dtype : floating_dtype(dtype));
  NodeRef result = to_node(x);
  // Outer axes come first, since they gather whole rows.
  for (std::size_t axis = 0; axis < x.layout->shape.size(); ++axis) {
    const auto* const listed = std::ranges::find(chosen, axis);
    if (listed == chosen.end()) continue;
    // PyTorch finds the nearest element in float for every dtype.
    const AxisResampler along(x.layout->shape[axis], extents[listed - chosen.begin()],
                              mode == Interpolation::nearest ? DType::Float32 : real_dtype(working));
    const Filter filter = mode == Interpolation::nearest ? along.nearest()
                          : !interpolates                ? along.averaging()
                          : is_filtered                  ? along.antialiasing(mode == Interpolation::cubic)
                                                         : along.interpolating(mode == Interpolation::cubic);
    result = filtered(result, axis, filter, working);
  }
  return is_inexact(dtype) || result->dtype == dtype ? convert(std::move(result), dtype)
                                                     : compose(Op::Saturate, {result}, dtype);
}

}  // namespace weft::detail
