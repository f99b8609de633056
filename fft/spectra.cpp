// The public functions: their options, and their axes one after another.

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include <weft/fft.hpp>

#include "fft/routines.hpp"
#include "frontend/science/formulas.hpp"

namespace weft::detail {
namespace {

using fft::Direction;
namespace routines = fft::routines;

/// The transformed axes, and the number of samples along each.
struct Domain {
  Domain(const Shape& shape, const TransformOptions& options, bool starts_from_half) {
    const char* const caller = options.caller;
    const std::size_t usual = options.rank != 0 ? static_cast<std::size_t>(options.rank)
                              : options.length  ? options.length->size()
                                                : shape.size();
    if (!options.axes && usual > shape.size())
      throw ShapeError(fmt::format("{}: it transforms {} axes, and the shape is {}", caller, usual, to_string(shape)));
    if (options.axes && options.axes->size() == 1 && (*options.axes)[0] >= std::ssize(shape)) {
      throw ShapeError(fmt::format("{0}: axis {1} is out of range for shape {2}; for a length, write Length{{{1}}}",
                                   caller, (*options.axes)[0], to_string(shape)));
    }
    if (options.axes) axes = runtime::resolve_axes(caller, *options.axes, shape, shape.size());
    for (std::size_t axis = shape.size() - usual; !options.axes && axis < shape.size(); ++axis)
      axes.push_back(static_cast<std::int64_t>(axis));
    const bool needs_an_axis = options.signal != Signal::Any && axes.empty();
    if ((options.rank != 0 && axes.size() != usual) || (options.length && options.length->size() != axes.size()) ||
        needs_an_axis) {
      throw ShapeError(fmt::format("{}: the axes {} and the Length {} do not suit it", caller, to_string(axes),
                                   options.length ? to_string(*options.length) : "by default"));
    }
    for (const std::int64_t axis : axes)
      lengths.push_back(starts_from_half && axis == axes.back() ? 2 * (shape[axis] - 1) : shape[axis]);
    lengths = options.length.value_or(lengths);
    if (std::ranges::all_of(lengths, [](std::int64_t length) { return length >= 1 && length <= INT32_MAX; })) return;
    throw ShapeError(fmt::format("{}: a length must be from 1 to 2^31 - 1, and for shape {} they are {}", caller,
                                 to_string(shape), to_string(lengths)));
  }

  Axes axes;
  Shape lengths;
};

/// Cut, or padded with zeros.
AnyLazy with_extent(const AnyLazy& x, std::int64_t axis, std::int64_t extent) {
  const auto along = static_cast<std::size_t>(axis);
  const std::int64_t own = extents_of(x)[axis];
  if (own == extent) return x;
  return AnyLazy(own > extent ? slice_axis(x, along, 0, extent)
                              : pad_axis(node_of(x), along, 0, extent - own, zero_of(x.dtype())));
}

template <class Transform>
AnyLazy with_axis_last(const AnyLazy& x, std::int64_t axis, const Transform& transform) {
  return axis + 1 == x.ndim() ? transform(x) : moveaxis(transform(moveaxis(x, axis, -1)), -1, axis);
}

/// The least length from there on that is even and has no prime factor above 7.
std::int64_t quick_length(std::int64_t least) {
  std::int64_t best = INT64_MAX;
  for (std::int64_t sevens = 2; sevens < 2 * least + 2; sevens *= 7) {
    for (std::int64_t fives = sevens; fives < 2 * least + 2; fives *= 5) {
      for (std::int64_t threes = fives; threes < 2 * least + 2; threes *= 3) {
        std::int64_t length = threes;
        while (length < least) length *= 2;
        best = std::min(best, length);
      }
    }
  }
  return best;
}

}  // namespace

NodeRef make_transform(const Argument& x, const TransformOptions& options) {
  const bool is_hermitian = options.signal == Signal::Hermitian;
  const bool is_to_real = options.signal != Signal::Any && options.is_inverse != is_hermitian;
  const bool is_from_real = options.signal != Signal::Any && !is_to_real;
  if (is_from_real && is_complex(x.dtype()))
    throw TypeError(fmt::format("{}: it takes real numbers, and these are {}", options.caller, name_of(x.dtype())));
  const auto [axes, lengths] = Domain(x.layout->shape, options, is_to_real);
  const Direction direction = options.is_inverse ? Direction::Backward : Direction::Forward;

  AnyLazy values(to_node(x, is_from_real ? samples_dtype(x.dtype()) : spectrum_dtype(x.dtype())));
  // Axes are cut first and padded last, so that no transform is of rows that are dropped or all zero.
  const auto wanted = [&](std::size_t i) {
    return is_to_real && i + 1 == axes.size() ? lengths[i] / 2 + 1 : lengths[i];
  };
  for (std::size_t i = 0; i < axes.size(); ++i)
    values = with_extent(values, axes[i], std::min(wanted(i), extents_of(values)[axes[i]]));
  if (is_from_real) {
    values = with_axis_last(with_extent(values, axes.back(), lengths.back()), axes.back(), routines::from_real);
    if (is_hermitian) values = conj(values);
  }
  const auto along_last = [direction](const AnyLazy& rows) {
    return routines::along(direction, rows, rows.ndim() - 1);
  };
  for (std::size_t i = axes.size() - (options.signal == Signal::Any ? 0 : 1); i-- > 0;) {
    values = with_extent(values, axes[i], lengths[i]);
    // A group can split only the batch, which is the axes before that of the transform.
    values = device_of(*node_of(values)).is_group()
                 ? with_axis_last(values, axes[i], along_last)
                 : routines::along(direction, values, static_cast<std::size_t>(axes[i]));
  }
  if (is_to_real) {
    const std::int64_t length = lengths.back();
    values = with_axis_last(with_extent(is_hermitian ? conj(values) : values, axes.back(), length / 2 + 1), axes.back(),
                            [length](const AnyLazy& half) { return routines::to_real(half, length); });
  }

  if (options.norm == (options.is_inverse ? Norm::forward : Norm::backward)) return node_of(values);
  double count = 1;
  for (const std::int64_t length : lengths) count *= static_cast<double>(length);
  const double factor = 1 / (options.norm == Norm::ortho ? std::sqrt(count) : count);
  return node_of(routines::scaled(values, in_dtype(factor, real_dtype(values.dtype()), options.caller)));
}

NodeRef make_frequencies(DType dtype, std::int64_t count, double spacing, bool is_half_spectrum) {
  if (count < 1) throw ShapeError(fmt::format("fftfreq: the count must be positive, and is {}", count));
  if (spacing == 0) throw Error("fftfreq: the spacing cannot be 0");
  const Lazy places = arange(is_half_spectrum ? count / 2 + 1 : count);
  const Lazy cycles = is_half_spectrum ? places : Lazy(where(2 * places < count, places, places - count));
  return to_node(cycles * (1 / (static_cast<double>(count) * spacing)), dtype);
}

NodeRef make_shift(const Argument& x, const Axes* axes, bool is_inverse) {
  const Shape& shape = x.layout->shape;
  Axes moved = axes != nullptr ? runtime::resolve_axes("fftshift", *axes, shape, shape.size()) : Axes();
  while (axes == nullptr && moved.size() < shape.size()) moved.push_back(std::ssize(moved));
  AnyLazy values(to_node(x));
  for (const std::int64_t axis : moved) values = roll(values, (is_inverse ? -1 : 1) * (shape[axis] / 2), axis);
  return node_of(values);
}

NodeRef make_fft_convolution(const Argument& a, const Argument& b, ConvolveMode mode, const Axes& axes) {
  constexpr const char* caller = "fftconvolve";
  const DType dtype = filtered_dtype(a.dtype(), b.dtype());
  // Counted from the end, an axis is the same one of both.
  Axes along;
  Shape lengths, starts, extents;
  bool a_covers = true, b_covers = true;
  for (const std::int64_t given : runtime::resolve_axes(caller, axes, a.layout->shape, a.layout->shape.size())) {
    const std::int64_t axis = given - std::ssize(a.layout->shape);
    const std::int64_t own = a.layout->shape[axis],
                       taps = b.layout->shape[runtime::resolve_axis(caller, axis, b.layout->shape)];
    if (own == 0 || taps == 0 || own > INT32_MAX - taps)
      throw ShapeError(fmt::format("{}: shapes {} and {} are empty or too long on axis {}", caller,
                                   to_string(a.layout->shape), to_string(b.layout->shape), axis));
    a_covers &= own >= taps;
    b_covers &= taps >= own;
    along.push_back(axis);
    lengths.push_back(quick_length(own + taps - 1));
    extents.push_back(mode == ConvolveMode::full   ? own + taps - 1
                      : mode == ConvolveMode::same ? own
                                                   : std::abs(own - taps) + 1);
    starts.push_back((own + taps - 1 - extents.back()) / 2);
  }
  if (mode == ConvolveMode::valid && !a_covers && !b_covers)
    throw ShapeError(
        fmt::format("{}: for valid, one of the shapes {} and {} must be as long as the other on every axis", caller,
                    to_string(a.layout->shape), to_string(b.layout->shape)));
  const auto transformed = [&](const Argument& x, bool is_inverse) {
    return AnyLazy(
        make_transform(x, {caller, is_complex(dtype) ? Signal::Any : Signal::Real, is_inverse, 0, lengths, along}));
  };
  AnyLazy values = transformed(transformed(to_node(a, dtype), false) * transformed(to_node(b, dtype), false), true);
  for (std::size_t i = 0; i < along.size(); ++i)
    values = AnyLazy(slice_axis(values, static_cast<std::size_t>(values.ndim() + along[i]), starts[i], extents[i]));
  return node_of(values);
}

}  // namespace weft::detail
