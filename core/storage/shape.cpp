// The rules for shapes and axes, and their messages.

#include <algorithm>
#include <ostream>
#include <span>

#include <fmt/format.h>

#include <weft/creation.hpp>
#include <weft/error.hpp>
#include <weft/manipulation.hpp>

#include "core/process/joined.hpp"
#include "core/storage/layout.hpp"

namespace weft {

std::ostream& operator<<(std::ostream& out, DType dtype) { return out << name_of(dtype); }

namespace runtime {

std::string_view hint_if_wrapped(std::span<const std::int64_t> numbers) {
  // detail::Integer turns a wrapped 64-bit number into the highest int64, and leaves a 32-bit one as it is.
  const auto is_wrapped = [](std::int64_t n) {
    return n == INT64_MAX || (n <= UINT32_MAX && n > UINT32_MAX - UINT16_MAX);
  };
  if (std::ranges::none_of(numbers, is_wrapped)) return {};
  return "; it looks like a negative number that wrapped around in an unsigned type, as v.size() - 3 may; convert to a "
         "signed type first, as with std::ssize(v)";
}

Axes resolve_axes(std::string_view caller, const Axes& axes, const Shape& shape, std::size_t rank) {
  const auto count = static_cast<std::int64_t>(rank);
  Axes resolved;
  for (const std::int64_t axis : axes) {
    if (axis < -count || axis >= count) {
      throw ShapeError(fmt::format("{}: axis {} is out of range for shape {}{}", caller, axis, to_string(shape),
                                   hint_if_wrapped({&axis, 1})));
    }
    const std::int64_t position = axis < 0 ? axis + count : axis;
    if (std::ranges::count(resolved, position) > 0) {
      throw ShapeError(fmt::format("{}: axes {} name axis {} of shape {} twice", caller, to_string(axes), position,
                                   to_string(shape)));
    }
    resolved.push_back(position);
  }
  return resolved;
}

std::size_t resolve_axis(std::string_view caller, std::int64_t axis, const Shape& shape) {
  const auto rank = static_cast<std::int64_t>(shape.size());
  if (axis >= -rank && axis < rank) return static_cast<std::size_t>(axis < 0 ? axis + rank : axis);
  return static_cast<std::size_t>(resolve_axes(caller, axis, shape, shape.size()).front());  // Throws.
}

bool fits_pattern(const Shape& shape, const Shape& pattern) {
  return std::ranges::equal(shape, pattern,
                            [](std::int64_t have, std::int64_t want) { return want == -1 || have == want; });
}

bool broadcasts_to(const Shape& from, const Shape& to) {
  return from.size() <= to.size() &&
         std::equal(from.begin(), from.end(), to.end() - from.size(),
                    [](std::int64_t have, std::int64_t want) { return have == want || have == 1; });
}

Shape broadcast_shapes(std::string_view caller, const Shape& a, const Shape& b) {
  Shape result = a.size() >= b.size() ? a : b;
  for (std::size_t back = 1; back <= std::min(a.size(), b.size()); ++back) {
    const std::int64_t left = a[a.size() - back];
    const std::int64_t right = b[b.size() - back];
    if (left != right && left != 1 && right != 1) {
      throw ShapeError(fmt::format("{}: cannot broadcast {} with {}: sizes {} and {} must be equal, or one of them 1",
                                   caller, to_string(a), to_string(b), left, right));
    }
    result[result.size() - back] = left == 1 ? right : left;
  }
  return result;
}

}  // namespace runtime

namespace detail {

void throw_negated_unsigned(std::uint64_t value) {
  throw IndexError(fmt::format(
      "the unsigned {} looks like a negative number that wrapped around, as -v.size() does; convert it to a signed "
      "type first, as with -std::ssize(v), and write _ for an open end",
      value));
}

void throw_rank_limit() { throw ShapeError(fmt::format("too many axes: the rank limit is {}", max_rank)); }

void throw_no_such_entry(const std::int64_t* values, std::size_t count, std::int64_t position) {
  throw IndexError(fmt::format("index {} is out of range for the {} entries of {}{}", position, count,
                               format_tuple(values, count), runtime::hint_if_wrapped({&position, 1})));
}

std::string format_tuple(const std::int64_t* values, std::size_t count) {
  return fmt::format("({}{})", runtime::joined(std::span(values, count), ", "), count == 1 ? "," : "");
}

std::ostream& print_tuple(std::ostream& out, const std::int64_t* values, std::size_t count) {
  return out << format_tuple(values, count);
}

std::int64_t extent_of(const Layout& layout, std::int64_t axis) {
  const std::int64_t& extent = layout.shape[runtime::resolve_axis("shape", axis, layout.shape)];
  if (is_any_traced()) report_extents(&extent, 1);
  return extent;
}

Shape resolve_shape(const char* caller, const Shape& shape, std::int64_t size) {
  if (std::ranges::count(shape, -1) > 1) {
    throw ShapeError(fmt::format("{}: shape {} has more than one extent of -1", caller, to_string(shape)));
  }
  Shape resolved = shape;
  std::int64_t* const unknown = std::ranges::find(resolved, -1);
  std::int64_t known = 1;
  bool fits = true;
  for (const std::int64_t& extent : resolved) {
    if (&extent != unknown) fits = fits && extent >= 0 && !__builtin_mul_overflow(known, extent, &known);
  }
  fits = fits && (unknown == resolved.end() ? known == size : known != 0 && size % known == 0);
  if (!fits)
    throw ShapeError(fmt::format("{}: {} elements do not fit shape {}{}", caller, size, to_string(shape),
                                 runtime::hint_if_wrapped(shape)));
  if (unknown != resolved.end()) *unknown = size / known;
  return resolved;
}

void check_shape(const Shape& actual, const Shape& expected) {
  if (!runtime::fits_pattern(actual, expected)) {
    throw ShapeError(fmt::format("require_shape: expected {}, got {}", to_string(expected), to_string(actual)));
  }
}

void throw_ragged(const Shape& expected, std::size_t axis) {
  throw ShapeError(fmt::format("Tensor: the braces are ragged: the first entries give shape {}, but axis {} differs",
                               to_string(expected), axis));
}

}  // namespace detail
}  // namespace weft
