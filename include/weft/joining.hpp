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
#include <weft/masked_lazy.hpp>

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

/// `function(x, arguments...)`, which gives a list of parts, with a mask cut alike.
template <class Result, class X, class Function, class... Arguments>
std::vector<Result> cut(const X& x, Function function, const Arguments&... arguments) {
  if constexpr (MaskedOperand<X>) {
    const MaskedNodes& whole = parts_of(x);
    const Nodes values = function(whole.values, arguments...);
    const Nodes masks = function(whole.mask, arguments...);
    std::vector<Result> parts;
    for (std::size_t i = 0; i < values.size(); ++i) parts.emplace_back(MaskedNodes{values[i], masks[i], whole.is_hard});
    return parts;
  } else {
    return handles_of<Result>(function(x, arguments...));
  }
}

template <class... Xs>
struct Joined {
  using Values = promoted_t<Xs...>;
  using type = std::conditional_t<(MaskedOperand<Xs> || ...), MaskedLazy<element_t<Values>>, Values>;
};
template <class... Xs>
using joined_t = typename Joined<Xs...>::type;

/// Operands that are joined into a `Result`. Nothing can be deduced from braces, so each function has an overload for
/// every result, and braces convert to the parameter of only one.
template <class Result>
class Pieces {
 public:
  template <Expression X, Expression... Xs>
    requires std::same_as<joined_t<X, Xs...>, Result>
  Pieces(const X& first, const Xs&... rest) {
    add(first);
    (add(rest), ...);
  }
  template <Expression X, Expression... Xs>
    requires std::same_as<joined_t<X, Xs...>, Result>
  Pieces(const std::tuple<X, Xs...>& operands) {
    std::apply([this](const auto&... each) { (this->add(each), ...); }, operands);
  }
  template <ExpressionRange Range>
  explicit Pieces(const Range& operands) {
    for (const auto& operand : operands) add(operand);
  }

  template <class Function>
  Result join(Function function) const {
    if constexpr (MaskedOperand<Result>) {
      return Result(MaskedNodes{function(values_), function(masks_)});
    } else {
      return Result(function(values_));
    }
  }

 private:
  template <class X>
  void add(const X& operand) {
    values_.push_back(to_node(values_of(operand)));
    if constexpr (MaskedOperand<Result>) masks_.push_back(node_of(mask_of(operand)));
  }

  Nodes values_, masks_;
};

}  // namespace detail

#define WEFT_JOIN_AS(name, ...)                                                                           \
  template <std::same_as<__VA_ARGS__> Result = __VA_ARGS__, class... Axis>                                \
  Result name(const detail::Pieces<std::type_identity_t<Result>>& pieces, Axis... axis) {                 \
    return pieces.join([&](const detail::Nodes& nodes) { return detail::name##_nodes(nodes, axis...); }); \
  }

#define WEFT_JOIN_EACH_DTYPE(name, Wrapper)         \
  WEFT_JOIN_AS(name, Wrapper<bool>)                 \
  WEFT_JOIN_AS(name, Wrapper<std::int8_t>)          \
  WEFT_JOIN_AS(name, Wrapper<std::int16_t>)         \
  WEFT_JOIN_AS(name, Wrapper<std::int32_t>)         \
  WEFT_JOIN_AS(name, Wrapper<std::int64_t>)         \
  WEFT_JOIN_AS(name, Wrapper<std::uint8_t>)         \
  WEFT_JOIN_AS(name, Wrapper<std::uint16_t>)        \
  WEFT_JOIN_AS(name, Wrapper<std::uint32_t>)        \
  WEFT_JOIN_AS(name, Wrapper<std::uint64_t>)        \
  WEFT_JOIN_AS(name, Wrapper<float16>)              \
  WEFT_JOIN_AS(name, Wrapper<bfloat16>)             \
  WEFT_JOIN_AS(name, Wrapper<float>)                \
  WEFT_JOIN_AS(name, Wrapper<double>)               \
  WEFT_JOIN_AS(name, Wrapper<std::complex<float>>)  \
  WEFT_JOIN_AS(name, Wrapper<std::complex<double>>) \
  WEFT_JOIN_AS(name, Wrapper<detail::Dynamic>)

#define WEFT_JOIN(name)                                                                                      \
  template <detail::ExpressionRange Range, class... Axis>                                                    \
  auto name(const Range& pieces, Axis... axis) {                                                             \
    using Result = detail::joined_t<detail::range_element_t<const Range>>;                                   \
    return detail::Pieces<Result>(pieces).join(                                                              \
        [&](const detail::Nodes& nodes) { return detail::name##_nodes(nodes, axis...); });                   \
  }                                                                                                          \
  template <Expression X, class... Rest>                                                                     \
  void name(const X& /*piece*/, const Rest&... /*rest*/) {                                                   \
    static_assert(!Expression<X>, "weft: " #name " takes its operands in braces, as {a, b}, or as a range"); \
  }                                                                                                          \
  WEFT_JOIN_EACH_DTYPE(name, detail::lazy_of)                                                                \
  WEFT_JOIN_EACH_DTYPE(name, MaskedLazy)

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
#undef WEFT_JOIN_EACH_DTYPE
#undef WEFT_JOIN_AS

/// A vector of that many equal parts or, given a list, of the slices between those positions.
template <Expression X>
auto split(X&& x, const detail::CountOrList& sections, detail::Integer axis = 0) {
  return detail::cut<detail::rearranged_t<X>>(x, detail::split_node, sections, axis.value, detail::Parts::Equal);
}

/// As split, but the count need not divide the extent: the first parts are then longer by one.
template <Expression X>
auto array_split(X&& x, const detail::CountOrList& sections, detail::Integer axis = 0) {
  return detail::cut<detail::rearranged_t<X>>(x, detail::split_node, sections, axis.value, detail::Parts::NearlyEqual);
}

/// A vector of the sub-tensors along an axis.
template <Expression X>
auto unstack(X&& x, detail::Integer axis = 0) {
  return detail::cut<detail::rearranged_t<X>>(x, detail::unstack_node, axis.value);
}

}  // namespace weft
