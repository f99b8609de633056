#pragma once

// Gradients of expressions. They are expressions too, so they fuse with the forward pass, and can be differentiated
// again. weft/tape.hpp follows values across assignments.

#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include <weft/detail/option_bases.hpp>
#include <weft/eval.hpp>
#include <weft/manipulation.hpp>

namespace weft {

/// The type of `allow_unused`.
struct AllowUnused : detail::Flag {
  using Flag::Flag;
};

/// After the inputs of a gradient, gives zeros for one that is not used, in place of an error.
inline constexpr AllowUnused allow_unused{true};

namespace detail {

/// One node for each input, of its shape and dtype. Without a cotangent, the result must have one element.
std::vector<NodeRef> gradients(const char* caller, const NodeRef& result, const NodeRef& cotangent,
                               const std::vector<NodeRef>& inputs, AllowUnused allows);
/// The loss and then its gradients, evaluated together.
std::vector<NodeRef> value_and_gradients(const NodeRef& loss, const std::vector<NodeRef>& inputs, AllowUnused allows,
                                         Site site);
NodeRef detached(const Argument& x);

/// `grad` must know what the statements before it computed. Only a program that uses this variable keeps that log.
bool start_lineage();
template <class = void>
inline const bool is_lineage_kept = start_lineage();

/// What a loss or another result adds up to: a masked element counts as zero.
template <class X>
NodeRef result_node(const X& x) {
  if constexpr (MaskedOperand<X>) {
    return compose(Op::Where, {parts_of(x).mask, false, parts_of(x).values});
  } else {
    return to_node(x);
  }
}

template <class X>
NodeRef cotangent_node(const X& x) {
  if constexpr (Scalar<X>) {
    return to_node(Argument(Number(x).dtype, x, "vjp"));
  } else {
    return result_node(x);
  }
}

template <class... Xs>
std::vector<NodeRef> input_nodes(const Xs&... inputs) {
  static_cast<void>(&is_lineage_kept<std::void_t<Xs...>>);
  return {to_node(values_of(inputs))...};
}

template <ExpressionRange Range>
std::vector<NodeRef> input_nodes(const Range& inputs) {
  static_cast<void>(&is_lineage_kept<std::void_t<Range>>);
  std::vector<NodeRef> nodes;
  for (const auto& input : inputs) nodes.push_back(to_node(values_of(input)));
  return nodes;
}

template <class... Results, std::size_t... i>
std::tuple<Results...> tuple_of(std::vector<NodeRef> nodes, std::index_sequence<i...> /*positions*/) {
  return {Results(std::move(nodes[i]))...};
}

/// What `grad` returns for its inputs: one expression, a tuple of them, or a vector for a range.
template <class... Xs>
auto lazy_gradients(std::vector<NodeRef> nodes) {
  using First = std::tuple_element_t<0, std::tuple<Xs...>>;
  if constexpr (ExpressionRange<First>) {
    return std::vector<lazy_of<element_t<range_element_t<First>>>>(nodes.begin(), nodes.end());
  } else if constexpr (sizeof...(Xs) == 1) {
    return lazy_of<element_t<First>>(std::move(nodes[0]));
  } else {
    return tuple_of<lazy_of<element_t<Xs>>...>(std::move(nodes), std::index_sequence_for<Xs...>());
  }
}

template <class X>
concept InputOrOption = ExpressionOrAbsent<X> || std::is_same_v<X, AllowUnused>;

/// One or more operands, or one range of them, and perhaps `allow_unused`.
template <class First, class... Rest>
inline constexpr bool are_inputs = (Expression<First> && (InputOrOption<Rest> && ...)) ||
                                   (ExpressionRange<First> && (std::is_same_v<Rest, AllowUnused> && ...));

/// Calls `function` with the option, and then with the arguments that are inputs.
template <class Function, class... Xs>
auto call_with_inputs(const Function& function, const Xs&... arguments) {
  static constexpr Absent absent;
  AllowUnused allows(false);
  const auto as_input = [&]<class X>(const X& argument) -> const auto& {
    if constexpr (std::is_same_v<X, AllowUnused>) {
      allows = argument;
      return absent;
    } else {
      return argument;
    }
  };
  const auto with_option = [&](const auto&... inputs) { return function(allows, inputs...); };
  return call_with_present<sizeof...(Xs)>(with_option, as_input(arguments)...);
}

template <class... Xs>
auto vjp_each(const char* caller, const NodeRef& result, const NodeRef& cotangent, const Xs&... arguments) {
  const auto each = [&]<class... Inputs>(AllowUnused allows, const Inputs&... inputs) {
    return lazy_gradients<Inputs...>(gradients(caller, result, cotangent, input_nodes(inputs...), allows));
  };
  return call_with_inputs(each, arguments...);
}

template <class X>
using unmasked_tensor_t = evaluated_t<lazy_of<element_t<X>>>;

template <class Loss, class... Xs>
auto value_and_grad_each(Site site, const Loss& loss, const Xs&... arguments) {
  const auto each = [&]<class... Inputs>(AllowUnused allows, const Inputs&... inputs) {
    return tuple_of<unmasked_tensor_t<Loss>, unmasked_tensor_t<Inputs>...>(
        value_and_gradients(result_node(loss), input_nodes(inputs...), allows, site),
        std::index_sequence_for<Loss, Inputs...>());
  };
  return call_with_inputs(each, arguments...);
}

}  // namespace detail

/// The gradient of a loss of one element with respect to each input, in the input's shape and dtype. One input gives a
/// Lazy, several a tuple, and a range a vector. An input that the loss does not use throws Error, unless
/// `allow_unused` follows the inputs.
///
/// A tensor or a view stands for its elements, through whichever view the loss reads them. An expression stands for
/// each place where it occurs in the loss. Throws ShapeError if the loss has another size, and TypeError if it or an
/// input is no real float.
template <Expression Loss, class First, class... Rest>
  requires detail::are_inputs<First, Rest...>
auto grad(const Loss& loss, const First& first, const Rest&... rest) {
  return detail::vjp_each("grad", detail::result_node(loss), {}, first, rest...);
}

/// The same for `sum(result * cotangent)`, with the cotangent held constant. It broadcasts to the result's shape.
template <Expression Result, Operand Cotangent, class First, class... Rest>
  requires detail::are_inputs<First, Rest...>
auto vjp(const Result& result, const Cotangent& cotangent, const First& first, const Rest&... rest) {
  return detail::vjp_each("vjp", detail::result_node(result), detail::cotangent_node(cotangent), first, rest...);
}

/// A tuple of tensors: the loss and then each gradient, computed now and together. As in `eval`, the parameters are
/// spelled out to learn the caller's line.
template <Expression Loss, Expression A, detail::InputOrOption B = detail::Absent,
          detail::InputOrOption C = detail::Absent, detail::InputOrOption D = detail::Absent,
          detail::InputOrOption E = detail::Absent, detail::InputOrOption F = detail::Absent,
          detail::InputOrOption G = detail::Absent>
auto value_and_grad(const Loss& loss, const A& a, const B& b = {}, const C& c = {}, const D& d = {}, const E& e = {},
                    const F& f = {}, const G& g = {}, detail::Site site = detail::Site::current()) {
  return detail::value_and_grad_each(site, loss, a, b, c, d, e, f, g);
}

template <Expression Loss, detail::InputOrOption... Xs>
  requires(sizeof...(Xs) > 7)
auto value_and_grad(const Loss& loss, const Xs&... inputs) {
  return detail::value_and_grad_each(detail::Site(), loss, inputs...);
}

/// For a range of inputs, a pair of the loss and a vector of the gradients.
template <Expression Loss, detail::ExpressionRange Range>
auto value_and_grad(const Loss& loss, const Range& inputs, AllowUnused allows = AllowUnused(false),
                    detail::Site site = detail::Site::current()) {
  const std::vector<detail::NodeRef> nodes =
      detail::value_and_gradients(detail::result_node(loss), detail::input_nodes(inputs), allows, site);
  using Gradients = std::vector<detail::unmasked_tensor_t<detail::range_element_t<Range>>>;
  return std::pair(detail::unmasked_tensor_t<Loss>(nodes[0]), Gradients(nodes.begin() + 1, nodes.end()));
}

/// The same values, as a constant: no gradient passes through, and the tape does not follow them. On a tensor or a view
/// it is a view of the same elements.
template <Expression X>
auto detach(X&& x) {
  return detail::rearrange<detail::rearranged_t<X>>(x, detail::detached);
}

}  // namespace weft
