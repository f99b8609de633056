#pragma once

// Evaluation of several results in one pass.

#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include <weft/any_tensor.hpp>
#include <weft/tensor.hpp>

namespace weft {

namespace detail {

/// A tensor or view to be written.
struct Target {
  template <class T>
  Target(Tensor<T>& tensor) : owner(&mutable_node_of(tensor)), dtype(dtype_of<T>) {}
  template <class T>
  Target(const View<T>& view) : window(node_of(view)), dtype(dtype_of<T>) {
    static_assert(check_assignable<T, bool>());
  }
  template <std::same_as<AnyTensor> Any>
  Target(const Any& tensor) : window(node_of(tensor)), dtype(tensor.dtype()) {}

  /// A scalar fills a tensor rather than replacing it.
  [[nodiscard]] Assignment from(const Argument& source) const;

  NodeRef window;
  NodeRef* owner = nullptr;
  DType dtype;
};

template <class Range>
concept ExpressionRange = !Expression<Range> && Expression<range_element_t<Range>>;

template <class Range>
std::vector<Argument> arguments_of(const Range& expressions, std::vector<NodeRef>& keep_alive) {
  for (const auto& expression : expressions) keep_alive.push_back(to_node(expression));
  return {keep_alive.begin(), keep_alive.end()};
}

void assign_each(const std::vector<Target>& targets, const std::vector<Argument>& sources, Site site);

template <class... Ts, std::size_t... i>
void assign_each(const Target* targets, std::index_sequence<i...> /*positions*/, const Source<Ts>&... sources) {
  const Site sites[] = {sources.site...};
  const auto run = [&](const auto&... arguments) {
    const Assignment assignments[] = {targets[i].from(arguments)...};
    evaluate(assignments, sizeof...(Ts), sites[0]);
  };
  run(sources.for_target(targets[i].dtype)...);
}

/// Evaluates each node into new storage, in one pass.
std::vector<NodeRef> evaluate_all(const std::vector<NodeRef>& nodes, Site site);
MaskedNodes evaluate_masked(const MaskedNodes& operand, Site site);

/// The only value, evaluated. Throws Error if it is masked.
NodeRef unmasked_item(const MaskedNodes& operand, Site site);
[[noreturn]] void throw_masked_item();
/// Throws TypeError unless a double holds the only element exactly.
double read_real_item(const Argument& source, Site site);

/// What stores an `X`. Where a masked operand's dtype is not known, that is a MaskedLazy of new storage.
template <class X>
using evaluated_t =
    std::conditional_t<MaskedOperand<X>, std::conditional_t<DynamicOperand<X>, lazy_t<X>, Masked<element_t<X>>>,
                       std::conditional_t<DynamicOperand<X>, AnyTensor, Tensor<element_t<X>>>>;

/// Adds the nodes that evaluating `x` computes.
template <class X>
void append_parts(std::vector<NodeRef>& nodes, const X& x) {
  nodes.push_back(to_node(values_of(x)));
  if constexpr (MaskedOperand<X>) nodes.push_back(parts_of(x).mask);
}

/// Takes the results of those nodes.
template <class X>
evaluated_t<X> take_parts(NodeRef*& next) {
  if constexpr (MaskedOperand<X>) {
    return evaluated_t<X>(MaskedNodes{std::move(*next++), std::move(*next++)});
  } else {
    return evaluated_t<X>(std::move(*next++));
  }
}

template <class... Xs>
auto eval_each(Site site, const Xs&... expressions) {
  if constexpr ((MaskedOperand<Xs> || ...)) {
    std::vector<NodeRef> nodes;
    (append_parts(nodes, expressions), ...);
    nodes = evaluate_all(nodes, site);
    NodeRef* next = nodes.data();
    return std::tuple<evaluated_t<Xs>...>{take_parts<Xs>(next)...};
  } else {
    const Argument sources[] = {Argument(expressions)...};
    NodeRef results[sizeof...(Xs)];
    Assignment assignments[sizeof...(Xs)];
    for (std::size_t i = 0; i < sizeof...(Xs); ++i)
      assignments[i] = {&sources[i], sources[i].dtype(), nullptr, &results[i]};
    evaluate(assignments, sizeof...(Xs), site);
    NodeRef* next = results;
    return std::tuple<evaluated_t<Xs>...>{take_parts<Xs>(next)...};
  }
}

/// A parameter of `eval` that was left out.
struct Absent {};

template <class X>
concept ExpressionOrAbsent = Expression<X> || std::is_same_v<X, Absent>;

/// Calls `function` with the arguments that are not absent, by moving one after another behind the rest.
template <std::size_t left, class Function, class First, class... Rest>
auto call_with_present(const Function& function, const First& first, const Rest&... rest) {
  if constexpr (left == 0) {
    return function(first, rest...);
  } else if constexpr (std::is_same_v<First, Absent>) {
    return call_with_present<left - 1>(function, rest...);
  } else {
    return call_with_present<left - 1>(function, rest..., first);
  }
}

}  // namespace detail

/// The values of `x`, in a new Tensor, AnyTensor or Masked.
template <Expression X>
detail::evaluated_t<X> eval(const X& x, detail::Site site = detail::Site::current()) {
  if constexpr (detail::MaskedOperand<X>) {
    return detail::evaluated_t<X>(detail::evaluate_masked(parts_of(x), site));
  } else {
    return detail::evaluated_t<X>(detail::evaluate_as(x.dtype(), x, site));
  }
}

/// The same on a device, for any operand.
template <Expression X>
detail::evaluated_t<X> to_device(const X& x, Device device, detail::Site site = detail::Site::current()) {
  if constexpr (detail::MaskedOperand<X>) {
    auto parts = parts_of(x);
    parts.values = detail::copy_to(device, parts.values, site);
    parts.mask = detail::copy_to(device, parts.mask, site);
    return detail::evaluated_t<X>(std::move(parts));
  } else {
    return detail::evaluated_t<X>(detail::copy_to(device, x, site));
  }
}

/// A tuple of tensors, computed together so that shared work is done once. The parameters are spelled out because
/// nothing can follow a pack to learn the caller's line.
template <Expression A, Expression B, detail::ExpressionOrAbsent C = detail::Absent,
          detail::ExpressionOrAbsent D = detail::Absent, detail::ExpressionOrAbsent E = detail::Absent,
          detail::ExpressionOrAbsent F = detail::Absent, detail::ExpressionOrAbsent G = detail::Absent,
          detail::ExpressionOrAbsent H = detail::Absent>
auto eval(const A& a, const B& b, const C& c = {}, const D& d = {}, const E& e = {}, const F& f = {}, const G& g = {},
          const H& h = {}, detail::Site site = detail::Site::current()) {
  const auto each = [site](const auto&... present) { return detail::eval_each(site, present...); };
  return detail::call_with_present<8>(each, a, b, c, d, e, f, g, h);
}

/// With more than eight results, the caller's line is not known.
template <Expression... Xs>
  requires(sizeof...(Xs) > 8)
auto eval(const Xs&... expressions) {
  return detail::eval_each(detail::Site(), expressions...);
}

/// A vector of tensors, from a range of expressions.
template <detail::ExpressionRange Range>
auto eval(const Range& expressions, detail::Site site = detail::Site::current()) {
  using X = detail::range_element_t<Range>;
  std::vector<detail::NodeRef> nodes;
  for (const auto& expression : expressions) detail::append_parts(nodes, expression);
  nodes = detail::evaluate_all(nodes, site);
  std::vector<detail::evaluated_t<X>> results;
  for (detail::NodeRef* next = nodes.data(); next != nodes.data() + nodes.size();) {
    results.push_back(detail::take_parts<X>(next));
  }
  return results;
}

/// The targets of `assign`, with their element types.
template <class... Ts>
struct Into {
  detail::Target targets[sizeof...(Ts)];
};

/// A list of targets that is known at run time.
template <class T>
struct IntoRange {
  std::vector<detail::Target> targets;
};

/// Names tensors and views as the targets of `assign`.
template <Expression... Targets>
Into<element_t<Targets>...> into(Targets&&... targets) {
  static_assert((std::is_constructible_v<detail::Target, Targets> && ...),
                "weft: into takes views, and tensors that are named and not const");
  return {{detail::Target(std::forward<Targets>(targets))...}};
}

template <detail::ExpressionRange Range>
IntoRange<element_t<detail::range_element_t<Range>>> into(Range&& targets) {
  IntoRange<element_t<detail::range_element_t<Range>>> list;
  for (auto&& target : targets) list.targets.emplace_back(target);
  return list;
}

/// Assigns to each target as `=` does, in one pass. Every right side sees the old values. Where targets overlap, the
/// later one wins.
template <class... Ts>
void assign(const Into<Ts...>& targets, const std::type_identity_t<detail::Source<Ts>>&... sources) {
  detail::assign_each<Ts...>(targets.targets, std::index_sequence_for<Ts...>(), sources...);
}

template <class T, detail::ExpressionRange Range>
void assign(const IntoRange<T>& targets, const Range& sources, detail::Site site = detail::Site::current()) {
  static_assert(detail::check_assignable<T, detail::range_element_t<Range>>());
  std::vector<detail::NodeRef> nodes;
  const std::vector<detail::Argument> arguments = detail::arguments_of(sources, nodes);
  for (std::size_t i = 0; i < arguments.size() && i < targets.targets.size(); ++i) {
    detail::require_assignable(arguments[i].dtype(), targets.targets[i].dtype);
  }
  detail::assign_each(targets.targets, arguments, site);
}

template <detail::ExpressionRange Targets, detail::ExpressionRange Range>
void assign(Targets&& targets, const Range& sources, detail::Site site = detail::Site::current()) {
  assign(into(targets), sources, site);
}

/// The value of an operand of one element. Throws ShapeError for any other size, and Error if it is masked. Where the
/// dtype is known only at run time it is a double, and TypeError is thrown unless that holds the value exactly.
template <Operand X>
auto item(const X& x, [[maybe_unused]] detail::Site site = detail::Site::current()) {
  if constexpr (Scalar<X>) {
    return static_cast<element_t<X>>(x);
  } else if constexpr (detail::MaskedOperand<X>) {
    return item(detail::lazy_of<element_t<X>>(detail::unmasked_item(parts_of(x), site)), site);
  } else if constexpr (detail::DynamicOperand<X>) {
    return detail::read_real_item(x, site);
  } else {
    element_t<X> value{};
    detail::read_item(x, &value, site);
    return value;
  }
}

/// The same as a `T`, to which it converts by the rule of assignment.
template <Element T, Expression X>
T item(const X& x, detail::Site site = detail::Site::current()) {
  return item(std::conditional_t<detail::MaskedOperand<X>, MaskedLazy<T>, Lazy<T>>(x), site);
}

}  // namespace weft
