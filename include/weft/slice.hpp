#pragma once

#include <cstdint>

#include <weft/operand.hpp>
#include <weft/shape.hpp>

namespace weft {

/// The type of `_`.
struct None {};
/// A whole axis, or a slice bound that is left out.
inline constexpr None _{};
/// Another name for `_`, for programs in which that one is taken.
inline constexpr None none{};

struct NewAxis {};
/// An index that adds an axis of extent 1.
inline constexpr NewAxis newaxis{};

struct Ellipsis {};
/// An index that stands for as many whole axes as are left over.
inline constexpr Ellipsis ellipsis{};

namespace detail {

/// An integer, an integer tensor of one element, which is read at once, or `_`.
struct Bound {
  constexpr Bound(None /*left_out*/ = {}) {}
  template <Integral I>
  constexpr Bound(I integer) : value(Offset(integer).value), given(true) {}
  template <Expression X>
    requires Integral<element_t<X>>
  Bound(const X& tensor) : Bound(item(tensor)) {}
  std::int64_t value = 0;
  bool given = false;
};

}  // namespace detail

/// Python's `start:stop:step`. Bounds clamp, and negative ones count from the end.
struct Slice {
  detail::Bound start, stop, step;
};

constexpr Slice slice(detail::Bound start, detail::Bound stop, detail::Bound step = {}) { return {start, stop, step}; }
/// Python's `:stop`.
constexpr Slice slice(detail::Bound stop) { return {{}, stop, {}}; }

namespace detail {

/// One entry of `a(...)`.
struct Subscript {
  enum class Type : std::uint8_t { Position, Range, NewAxis, Ellipsis };

  template <Integral I>
  constexpr Subscript(I position) : type(Type::Position), range{Integer(position).value, {}, {}} {}
  constexpr Subscript(Slice slice) : type(Type::Range), range(slice) {}
  constexpr Subscript(None /*whole*/) : type(Type::Range) {}
  constexpr Subscript(NewAxis /*tag*/) : type(Type::NewAxis) {}
  constexpr Subscript(Ellipsis /*tag*/) : type(Type::Ellipsis) {}

  Type type;
  Slice range;  ///< A position is its start.
};

/// Indices that select a window rather than one element.
template <class... Indices>
concept WindowIndices = (std::convertible_to<Indices, Subscript> && ...) && !(Integral<Indices> && ...);

template <class... Indices>
concept FloatIndices = (std::floating_point<Indices> || ...);

class Mesh;

/// An array of integers, a mask, or a mesh.
template <class Index>
concept ArrayIndex = Expression<Index> || std::same_as<Index, Mesh> || std::integral<range_element_t<const Index>>;

/// Indices that pick elements. weft/indexing.hpp has the `pick` that takes them.
template <class... Indices>
concept PickingIndices =
    ((std::convertible_to<Indices, Subscript> || ArrayIndex<Indices>) && ...) && (ArrayIndex<Indices> || ...);

}  // namespace detail
}  // namespace weft
