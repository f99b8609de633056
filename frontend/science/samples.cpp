// interp, gradient, trapezoid and polyval.

#include <cmath>

#include <fmt/format.h>

#include <weft/error.hpp>
#include <weft/indexing.hpp>
#include <weft/joining.hpp>
#include <weft/loops.hpp>
#include <weft/samples.hpp>

#include "frontend/expression/sorting/sorting.hpp"
#include "frontend/science/formulas.hpp"

namespace weft::detail {
namespace {

/// The dtype of a result, from the samples' and from positions that may be a number.
DType dtype_with(DType values, const Term& positions, const char* caller) {
  if (is_complex(positions.type().dtype)) throw TypeError(fmt::format("{}: positions must be real", caller));
  return sampled_dtype(values, positions.node.get() != nullptr ? positions.node->dtype : values);
}

/// Integers take their differences first, as a float may not tell them apart.
AnyLazy steps_between(const AnyLazy& positions, DType dtype) {
  const std::int64_t count = std::max<std::int64_t>(extents_of(positions).back() - 1, 0);
  const AnyLazy wide = astype(positions, is_inexact(positions.dtype()) ? dtype : DType::Int64);
  return astype(run_of(wide, std::min<std::int64_t>(extents_of(wide).back(), 1), count) - run_of(wide, 0, count),
                dtype);
}

void require_positions(const char* caller, const Shape& positions, std::int64_t count) {
  if (positions.size() == 1 && positions[0] == count) return;
  throw ShapeError(
      fmt::format("{}: there are {} samples, and the positions have shape {}", caller, count, to_string(positions)));
}

/// For positions in the shape of `x`, which are in range, the elements of each row there.
AnyLazy rows_at(const AnyLazy& rows, const AnyLazy& positions) {
  const Shape& shape = extents_of(rows);
  runtime::IndexMap map;
  for (std::size_t axis = 0; axis + 1 < shape.size(); ++axis) map.keep(shape, axis);
  for (const std::int64_t extent : extents_of(positions)) map.shape.push_back(extent);
  map.axes[shape.size() - 1].is_indexed = true;
  return AnyLazy(make_gather(node_of(rows), map, {&node_of(positions), 1}));
}

AnyLazy interpolated(const AnyLazy& x, const AnyLazy& xp, const AnyLazy& fp, const InterpOptions& options) {
  const std::int64_t count = extents_of(xp)[0];
  const AnyLazy passed = searchsorted(xp, x, Side::right);
  const AnyLazy below = maximum(passed - 1, 0), above = minimum(passed, count - 1);
  const AnyLazy start = rows_at(xp, below), end = rows_at(xp, above);
  const AnyLazy first = rows_at(fp, below), second = rows_at(fp, above);
  const AnyLazy slope = (second - first) / (end - start);
  const AnyLazy line = slope * (x - start) + first;
  // Beyond the samples both ends are one. An infinite value spoils the line from its own end only.
  const AnyLazy mended = where(x == start || below == above || first == second, first, slope * (x - end) + second);
  AnyLazy values = where(isnan(x), x, where(isnan(line), mended, line));
  if (options.left) values = where(x < start, *options.left, values);
  if (options.right) values = where(x > end, *options.right, values);
  return values;
}

/// The slopes at both ends, and between them, from the differences of neighbours and the steps that they span.
AnyLazy slopes_from(const AnyLazy& y, const AnyLazy& steps, bool is_even, int order) {
  const std::int64_t count = extents_of(y).back();
  const auto step = [&](std::int64_t start, std::int64_t length) {
    return is_even ? steps : run_of(steps, start, length);
  };
  const auto chord = [&](std::int64_t start, std::int64_t length) {
    return (run_of(y, start + 1, length) - run_of(y, start, length)) / step(start, length);
  };
  const auto end = [&](std::int64_t own, std::int64_t next) -> AnyLazy {
    if (order == 1) return chord(own, 1);
    return chord(own, 1) + (chord(own, 1) - chord(next, 1)) * (step(own, 1) / (step(own, 1) + step(next, 1)));
  };
  const std::int64_t inner = count - 2;
  const AnyLazy before = step(0, inner), after = step(1, inner);
  const AnyLazy central = is_even ? (run_of(y, 2, inner) - run_of(y, 0, inner)) / (2 * steps)
                                  : (chord(0, inner) * after + chord(1, inner) * before) / (before + after);
  return concat({end(0, 1), central, end(count - 2, count - 3)}, -1);
}

}  // namespace

NodeRef make_interp(const Term& x, const Argument& xp, const Argument& fp, const InterpOptions& options) {
  require_vector("interp", "xp", xp);
  const std::int64_t count = xp.layout->size;
  if (count == 0 || fp.layout->shape.empty() || fp.layout->shape.back() != count) {
    throw ShapeError(fmt::format("interp: xp has shape {} and fp {}; their last axes must be equal, and not empty",
                                 to_string(xp.layout->shape), to_string(fp.layout->shape)));
  }
  if (is_complex(xp.dtype()) || is_complex(x.type().dtype)) throw TypeError("interp: x and xp must be real");
  const DType dtype = interp_dtype(x.node.get() != nullptr ? x.node->dtype : xp.dtype(), xp.dtype(), fp.dtype());
  // Large integers, such as times, would lose their digits in the float32 of the values.
  const bool are_exact = !is_float(xp.dtype()) || (x.node.get() != nullptr && !is_float(x.node->dtype));
  const DType real = are_exact ? DType::Float64 : real_dtype(working_dtype(dtype));
  AnyLazy wanted = in_dtype(x, real, "interp"), known(to_node(xp, real)), values(to_node(fp, working_dtype(dtype)));
  if (options.period) {
    const double period = std::abs(*options.period);
    if (!(period > 0) || !std::isfinite(period)) throw Error("interp: the period must be finite, and not 0");
    const AnyLazy order = argsort(known % period);
    known = rows_at(known % period, order);
    values = rows_at(values, order);
    wanted = wanted % period;
    known = concat({run_of(known, count - 1, 1) - period, known, run_of(known, 0, 1) + period});
    values = concat({run_of(values, count - 1, 1), values, run_of(values, 0, 1)}, -1);
  }
  const AnyLazy is_unordered = any(steps_between(known, real) < 0) || any(isnan(known));
  return convert(
      node_of(unless_refused(calls::Refusal::unordered_samples, is_unordered,
                             interpolated(wanted, known, values, options.period ? InterpOptions() : options))),
      dtype);
}

NodeRef make_slopes(const Argument& y, const Term& spacing, Bound axis, EdgeOrder order) {
  const Shape& shape = y.layout->shape;
  if (!axis.given && shape.size() != 1)
    throw ShapeError(
        fmt::format("gradient: shape {} needs an axis, as in gradient(y, spacing, axis)", to_string(shape)));
  const std::size_t along = runtime::resolve_axis("gradient", axis.given ? axis.value : 0, shape);
  if (order.value != 1 && order.value != 2)
    throw Error(fmt::format("gradient: EdgeOrder is 1 or 2, not {}", order.value));
  if (shape[along] <= order.value) {
    throw ShapeError(fmt::format("gradient: axis {} of shape {} needs {} samples or more", along, to_string(shape),
                                 order.value + 1));
  }
  const DType dtype = dtype_with(y.dtype(), spacing, "gradient");
  const DType real = real_dtype(working_dtype(dtype));
  if (spacing.node.get() == nullptr && exact(spacing.number) == 0)
    throw Error("gradient: the spacing is 0; an axis comes after it, as in gradient(y, 1, 0)");
  const bool is_even = spacing.node.get() == nullptr || spacing.node->layout->shape.empty();
  if (!is_even) require_positions("gradient", spacing.node->layout->shape, shape[along]);
  const AnyLazy steps = is_even ? in_dtype(spacing, real, "gradient") : steps_between(AnyLazy(spacing.node), real);
  const AnyLazy rows(move_axes(to_node(y, working_dtype(dtype)), along, -1));
  return convert(move_axes(slopes_from(rows, steps, is_even, order.value), -1, along), dtype);
}

NodeRef make_trapezoid(const Argument& y, const Term& spacing, std::int64_t axis) {
  const Shape& shape = y.layout->shape;
  const std::size_t along = runtime::resolve_axis("trapezoid", axis, shape);
  const DType dtype = dtype_with(y.dtype(), spacing, "trapezoid");
  const DType real = real_dtype(working_dtype(dtype));
  AnyLazy steps = in_dtype(spacing, real, "trapezoid");
  if (steps.ndim() > 0) {
    const bool is_whole = extents_of(steps) == shape;
    if (!is_whole) require_positions("trapezoid", extents_of(steps), shape[along]);
    steps = steps_between(AnyLazy(is_whole ? move_axes(spacing.node, along, -1) : spacing.node), real);
  }
  const AnyLazy rows(move_axes(to_node(y, working_dtype(dtype)), along, -1));
  const std::int64_t count = std::max<std::int64_t>(shape[along] - 1, 0);
  return convert(node_of(sum(steps * (run_of(rows, shape[along] - count, count) + run_of(rows, 0, count)) * 0.5, -1)),
                 dtype);
}

NodeRef make_polyval(const Term& coefficients, const Term& x, DType dtype) {
  constexpr std::int64_t most_unrolled = 32;
  const AnyLazy terms = in_dtype(coefficients, working_dtype(dtype), "polyval");
  const AnyLazy point = in_dtype(x, terms.dtype(), "polyval");
  if (terms.ndim() == 0) throw ShapeError("polyval: the coefficients need an axis, and the shape is ()");
  const std::int64_t count = terms.shape(0);
  const Shape shape = runtime::broadcast_shapes("polyval", std::span(extents_of(terms)).subspan(1), extents_of(point));
  if (count == 0) return broadcast_zero(dtype, shape);
  const auto step = [&](const AnyLazy& value, const AnyLazy& term) { return value * point + term; };
  AnyLazy value = broadcast_to(terms[0], shape);
  if (count > most_unrolled) return convert(node_of(scan(step, value, terms(slice(1, none)))[-1]), dtype);
  for (std::int64_t power = 1; power < count; ++power) value = step(value, terms[power]);
  return convert(node_of(value), dtype);
}

}  // namespace weft::detail
