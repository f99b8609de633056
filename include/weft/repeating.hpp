#pragma once

// Arrays in which elements repeat.

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <tuple>
#include <utility>

#include <weft/joining.hpp>

namespace weft {

/// Whether the first two operands of `meshgrid` vary along axes 1 and 0, as x and y do in a picture, or along 0 and 1.
enum class Indexing : std::uint8_t { xy, ij };

namespace detail {

NodeRef tile_node(const Argument& x, const Shape& repetitions);
NodeRef repeat_node(const Argument& x, const CountOrList& counts, Bound axis);
Nodes broadcast_nodes(Nodes arrays);
Nodes grid_nodes(Nodes vectors, Indexing indexing);
Shape common_shape(std::initializer_list<const Shape*> shapes);

template <class X>
using repeated_t = typename Rearranged<X>::ReadOnly;

template <class... Xs, std::size_t... i>
std::tuple<repeated_t<Xs>...> repeated_tuple([[maybe_unused]] Nodes nodes, std::index_sequence<i...> /*positions*/) {
  return {repeated_t<Xs>(std::move(nodes[i]))...};
}

/// The grid of the arguments at these positions.
template <class... Arguments, std::size_t... i>
auto grid_of(const std::tuple<const Arguments&...>& arguments, std::index_sequence<i...> positions, Indexing indexing) {
  return repeated_tuple<std::tuple_element_t<i, std::tuple<Arguments...>>...>(
      grid_nodes({to_node(std::get<i>(arguments))...}, indexing), positions);
}

}  // namespace detail

/// Copies of `x` side by side, so many along each axis. The shorter of the two shapes gains leading ones.
template <Expression X>
auto tile(const X& x, const Shape& repetitions) {
  return detail::rearrange<detail::lazy_t<X>>(x, detail::tile_node, repetitions);
}

/// Repeats each element along an axis, or along the flattened array. There is one count for all, or a list or an array
/// with one for each. That is read at once, since the shape depends on it.
template <Expression X>
auto repeat(const X& x, const detail::CountOrList& counts, detail::Bound axis = none) {
  return detail::rearrange<detail::lazy_t<X>>(x, detail::repeat_node, counts, axis);
}

/// The shape to which these broadcast. Throws ShapeError if there is none.
template <std::convertible_to<Shape>... More>
Shape broadcast_shapes(const Shape& a, const Shape& b = {}, const Shape& c = {}, const More&... more) {
  Shape shape = detail::common_shape({&a, &b, &c});
  if constexpr (sizeof...(More) > 0) {
    return weft::broadcast_shapes(shape, more...);
  } else {
    return shape;
  }
}

/// A tuple of the operands, each broadcast to their common shape.
template <Expression... Xs>
auto broadcast_arrays(const Xs&... arrays) {
  return detail::repeated_tuple<Xs...>(detail::broadcast_nodes({detail::to_node(arrays)...}),
                                       std::index_sequence_for<Xs...>());
}

template <detail::ExpressionRange Range>
auto broadcast_arrays(const Range& arrays) {
  using Result = detail::repeated_t<detail::range_element_t<const Range>>;
  return detail::handles_of<Result>(detail::broadcast_nodes(detail::nodes_of(arrays)));
}

/// A tuple of the vectors, each broadcast along the axes of the others. An `Indexing` may follow them.
template <Expression X, class... Rest>
  requires((Expression<Rest> || std::same_as<Rest, Indexing>) && ...)
auto meshgrid(const X& first, const Rest&... rest) {
  constexpr std::size_t count = (1 + ... + std::size_t{Expression<Rest>});
  static_assert(count >= sizeof...(Rest), "weft: meshgrid takes one Indexing, after the vectors");
  const std::tuple<const X&, const Rest&...> arguments(first, rest...);
  Indexing indexing = Indexing::xy;
  if constexpr (count == sizeof...(Rest)) indexing = std::get<count>(arguments);
  return detail::grid_of(arguments, std::make_index_sequence<count>(), indexing);
}

template <detail::ExpressionRange Range>
auto meshgrid(const Range& vectors, Indexing indexing = Indexing::xy) {
  using Result = detail::repeated_t<detail::range_element_t<const Range>>;
  return detail::handles_of<Result>(detail::grid_nodes(detail::nodes_of(vectors), indexing));
}

}  // namespace weft
