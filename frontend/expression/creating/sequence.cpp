// arange, linspace and eye, as formulas over the index. Their bounds are scalars, so new ones compile nothing.

#include "frontend/expression/creating/sequence.hpp"
#include "core/process/float_mode.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include <limits>
#include <weft/creation.hpp>
#include <weft/dtype_functions.hpp>
#include <weft/error.hpp>
#include <weft/manipulation.hpp>

#include "core/storage/node.hpp"
#include "frontend/expression/compose.hpp"
#include "graph/kinds.hpp"

namespace weft::detail {
namespace {

/// How far a bound may be from the number that its writer meant. A double is taken at its word, as in NumPy.
double rounding_of(Number bound) {
  if (bound.written_as == DType::Float64) return 0;
  return std::abs(static_cast<double>(exact(bound))) * finfo(bound.written_as).eps / 2;
}

/// Rounds as NumPy does, which decides whether a value next to the end is included. But `0.01f` is a little less than
/// 0.01, which must not add a step.
double real_count(Number start, Number stop, Number step) {
  const auto distance = static_cast<double>(exact(stop) - exact(start));
  const auto stride = static_cast<double>(exact(step));
  const double steps = distance / stride;
  // A step so long that the quotient underflows still leaves the first value.
  if (steps == 0 && distance != 0 && !std::signbit(steps)) return 1;
  const double doubt = (rounding_of(start) + rounding_of(stop) + steps * rounding_of(step)) / std::abs(stride);
  constexpr double most_doubt = 0.25;
  return steps >= 1 && steps - std::floor(steps) <= std::min(doubt, most_doubt) ? std::floor(steps) : std::ceil(steps);
}

std::int64_t arange_count(Number start, Number stop, Number step) {
  const long double first = exact(start);
  const long double last = exact(stop);
  const long double stride = exact(step);
  const bool is_real = is_float(start.dtype) || is_float(stop.dtype) || is_float(step.dtype);
  const long double count = is_real ? real_count(start, stop, step) : std::ceil((last - first) / stride);
  if (stride == 0 || std::isnan(count)) {
    throw ShapeError(fmt::format("arange: cannot step from {} to {} by {}", first, last, stride));
  }
  if (count >= static_cast<long double>(INT64_MAX)) {
    throw ShapeError(
        fmt::format("arange: the size from {} to {} by {} overflows the limit of 63 bits", first, last, stride));
  }
  return count > 0 ? static_cast<std::int64_t>(count) : 0;
}

NodeRef affine(NodeRef index, Number start, Number step) {
  return compose(Op::Add, {compose(Op::Multiply, {std::move(index), step}), start});
}

/// As in NumPy, the step is the difference of the first two values, once they are rounded, and 16-bit floats are
/// computed in float. Where that rounding would add up to more than the last bits, the step is the one that was given.
template <class T>
NodeRef real_arange(NodeRef index, double start, double step) {
  const T first = static_cast<T>(start);
  auto stride = static_cast<T>(start + step) - first;
  // A step that is never taken may overflow `T`, and 0 times that is NaN.
  if (index->layout->size == 1 && !std::isfinite(stride)) stride = 0;
  const auto steps = static_cast<double>(index->layout->size - 1);
  const double largest = std::max(std::abs(start), std::abs(start + steps * step));
  if (steps * std::abs(stride - step) > 2 * largest * std::numeric_limits<T>::epsilon())
    return affine(convert(std::move(index), DType::Float64), start, step);
  return affine(convert(std::move(index), dtype_of<decltype(stride)>), first, stride);
}

NodeRef real_linspace(double start, double stop, std::int64_t count, bool endpoint) {
  const NodeRef index = make_iota(count);
  const std::int64_t intervals = std::max<std::int64_t>(endpoint ? count - 1 : count, 1);
  NodeRef values = affine(convert(index, DType::Float64), start, (stop - start) / static_cast<double>(intervals));
  return endpoint ? compose(Op::Where, {compose(Op::Equal, {index, intervals}), stop, values}) : std::move(values);
}

double real_part(Number number) { return static_cast<double>(exact(number)); }

}  // namespace

NodeRef make_iota(std::int64_t count) {
  return runtime::make_node(runtime::NodeKind::Iota, DType::Int64, runtime::row_major_layout(count), {});
}

NodeRef make_arange(DType dtype, Number start, Number stop, Number step) {
  const runtime::StandardFloatMode mode;
  for (const Number bound : {start, stop, step}) {
    if (bound.dtype == DType::UInt64 && dtype != DType::UInt64 && exact(bound) > INT64_MAX)
      throw_negated_unsigned(bound.bits);
  }
  const std::int64_t count = arange_count(start, stop, step);
  NodeRef index = make_iota(count);
  if (is_inexact(dtype)) {
    const auto values = [&]<class T>(T) { return real_arange<T>(index, real_part(start), real_part(step)); };
    return convert(visit_real_dtype(real_dtype(dtype), values), dtype);
  }
  if (count > 0) {  // Both ends must fit.
    const long double last = exact(start) + static_cast<long double>(count - 1) * exact(step);
    capture_scalar(start, dtype, "arange");
    capture_scalar(last < 0 ? Number(static_cast<std::int64_t>(last)) : Number(static_cast<std::uint64_t>(last)), dtype,
                   "arange");
  }
  return convert(affine(std::move(index), static_cast<std::int64_t>(start.bits), static_cast<std::int64_t>(step.bits)),
                 dtype);
}

NodeRef make_linspace(DType dtype, Number start, Number stop, std::int64_t count, bool endpoint) {
  const runtime::StandardFloatMode mode;
  if (count < 0) throw ShapeError(fmt::format("linspace: the count {} is negative", count));
  NodeRef values = real_linspace(real_part(start), real_part(stop), count, endpoint);
  if (is_complex(start.dtype) || is_complex(stop.dtype)) {
    if (!is_complex(dtype)) throw TypeError(fmt::format("linspace: complex bounds do not fit {}", name_of(dtype)));
    values = compose(Op::Complex, {values, real_linspace(start.imaginary, stop.imaginary, count, endpoint)});
  }
  if (is_integer(dtype)) values = compose(Op::Floor, {values});
  return convert(values, dtype);
}

NodeRef make_eye(DType dtype, std::int64_t rows, std::int64_t columns, std::int64_t diagonal) {
  if (rows < 0 || columns < 0)
    throw ShapeError(fmt::format("eye: shape ({}, {}) has a negative extent", rows, columns));
  const NodeRef on_diagonal = compose(Op::Add, {insert_axes(make_iota(rows), 1), diagonal});
  return convert(compose(Op::Equal, {on_diagonal, make_iota(columns)}), dtype);
}

}  // namespace weft::detail
