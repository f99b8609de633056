#pragma once

// Joining arrays, which is lazy, and splitting them, which gives views of stored data.

#include <concepts>
#include <cstdint>
#include <tuple>
#include <type_traits>
#include <vector>

#include <weft/detail/options.hpp>
#include <weft/detail/promoted.hpp>
#include <weft/eval.hpp>
#include <weft/manipulation.hpp>

namespace weft {

namespace detail {

using Nodes = std::vector<NodeRef>;

NodeRef concat_nodes(Nodes pieces, Bound axis = 0);
NodeRef stack_nodes(Nodes pieces, Integer axis = 0);
NodeRef hstack_nodes(Nodes pieces);
NodeRef vstack_nodes(Nodes pieces);
NodeRef column_stack_nodes(Nodes pieces);

enum class Parts : std::uint8_t { Equal, NearlyEqual };
Nodes split_node(const Argument& x, const CountOrList& sections, std::int64_t axis, Parts parts);
Nodes unstack_node(const Argument& x, std::int64_t axis);

template <ExpressionRange Range>
Nodes nodes_of(const Range& expressions) {
  Nodes nodes;
  for (const auto& expression : expressions) nodes.push_back(to_node(expression));
  return nodes;
}

template <class Result>
std::vector<Result> handles_of(Nodes nodes) {
  std::vector<Result> handles;
  handles.reserve(nodes.size());
  for (NodeRef& node : nodes) handles.emplace_back(std::move(node));
  return handles;
}

/// Braces or a tuple of operands that promote to `Result`. Nothing can be deduced from braces, so each function has an
/// overload for every result, and they convert to the parameter of only one.
template <class Result>
struct Pieces {
  template <Expression X, Expression... Xs>
    requires std::same_as<promoted_t<X, Xs...>, Result>
  Pieces(const X& first, const Xs&... rest) : nodes{to_node(first), to_node(rest)...} {}
  template <Expression X, Expression... Xs>
    requires std::same_as<promoted_t<X, Xs...>, Result>
  Pieces(const std::tuple<X, Xs...>& operands)
      : nodes(std::apply([](const auto&... each) { return Nodes{to_node(each)...}; }, operands)) {}

  Nodes nodes;
};

}  // namespace detail

#define WEFT_JOIN_AS(name, Given)                                                  \
  template <std::same_as<Given> Result = Given, class... Axis>                     \
  Result name(detail::Pieces<std::type_identity_t<Result>> pieces, Axis... axis) { \
    return Result(detail::name##_nodes(std::move(pieces.nodes), axis...));         \
  }

#define WEFT_JOIN(name)                                                                                      \
  template <detail::ExpressionRange Range, class... Axis>                                                    \
  auto name(const Range& pieces, Axis... axis) {                                                             \
    using Result = detail::lazy_t<detail::range_element_t<const Range>>;                                     \
    return Result(detail::name##_nodes(detail::nodes_of(pieces), axis...));                                  \
  }                                                                                                          \
  template <Expression X, class... Rest>                                                                     \
  void name(const X& /*piece*/, const Rest&... /*rest*/) {                                                   \
    static_assert(!Expression<X>, "weft: " #name " takes its operands in braces, as {a, b}, or as a range"); \
  }                                                                                                          \
  WEFT_JOIN_AS(name, Lazy<bool>)                                                                             \
  WEFT_JOIN_AS(name, Lazy<std::int8_t>)                                                                      \
  WEFT_JOIN_AS(name, Lazy<std::int16_t>)                                                                     \
  WEFT_JOIN_AS(name, Lazy<std::int32_t>)                                                                     \
  WEFT_JOIN_AS(name, Lazy<std::int64_t>)                                                                     \
  WEFT_JOIN_AS(name, Lazy<std::uint8_t>)                                                                     \
  WEFT_JOIN_AS(name, Lazy<std::uint16_t>)                                                                    \
  WEFT_JOIN_AS(name, Lazy<std::uint32_t>)                                                                    \
  WEFT_JOIN_AS(name, Lazy<std::uint64_t>)                                                                    \
  WEFT_JOIN_AS(name, Lazy<type_of<DType::Float16>>)                                                          \
  WEFT_JOIN_AS(name, Lazy<type_of<DType::BFloat16>>)                                                         \
  WEFT_JOIN_AS(name, Lazy<float>)                                                                            \
  WEFT_JOIN_AS(name, Lazy<double>)                                                                           \
  WEFT_JOIN_AS(name, Lazy<type_of<DType::Complex64>>)                                                        \
  WEFT_JOIN_AS(name, Lazy<type_of<DType::Complex128>>)                                                       \
  WEFT_JOIN_AS(name, AnyLazy)

// Each takes braces, as in `concat({a, 2 * b}, 1)`, a tuple or a range, and promotes the operands to one dtype.

/// `concat(pieces, axis = 0)` joins along an axis that they have. With the axis `none`, it flattens them first.
WEFT_JOIN(concat)
/// `stack(pieces, axis = 0)` joins operands of one shape along a new axis.
WEFT_JOIN(stack)
/// Joins along axis 1, or vectors end to end.
WEFT_JOIN(hstack)
/// Joins along axis 0, with vectors as rows.
WEFT_JOIN(vstack)
/// Joins along axis 1, with vectors as columns.
WEFT_JOIN(column_stack)

#undef WEFT_JOIN
#undef WEFT_JOIN_AS

/// A vector of that many equal parts or, given a list, of the slices between those positions.
template <Expression X>
auto split(X&& x, const detail::CountOrList& sections, detail::Integer axis = 0) {
  return detail::handles_of<detail::rearranged_t<X>>(detail::split_node(x, sections, axis.value, detail::Parts::Equal));
}

/// As split, but the count need not divide the extent: the first parts are then longer by one.
template <Expression X>
auto array_split(X&& x, const detail::CountOrList& sections, detail::Integer axis = 0) {
  return detail::handles_of<detail::rearranged_t<X>>(
      detail::split_node(x, sections, axis.value, detail::Parts::NearlyEqual));
}

/// A vector of the sub-tensors along an axis.
template <Expression X>
auto unstack(X&& x, detail::Integer axis = 0) {
  return detail::handles_of<detail::rearranged_t<X>>(detail::unstack_node(x, axis.value));
}

}  // namespace weft
