#pragma once

// Evaluation of several results in one pass.

#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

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

template <class... Ts>
void assign_each(const Target* targets, const Source<Ts>&... sources) {
  const Site sites[] = {sources.site...};
  const Argument* const arguments[] = {&sources...};
  Assignment assignments[sizeof...(Ts)];
  for (std::size_t i = 0; i < sizeof...(Ts); ++i) assignments[i] = targets[i].from(*arguments[i]);
  evaluate(assignments, sizeof...(Ts), sites[0]);
}

template <class... Xs>
auto eval_each(Site site, const Xs&... expressions) {
  const Argument sources[] = {Argument(expressions)...};
  NodeRef results[sizeof...(Xs)];
  Assignment assignments[sizeof...(Xs)];
  for (std::size_t i = 0; i < sizeof...(Xs); ++i)
    assignments[i] = {&sources[i], sources[i].dtype(), nullptr, &results[i]};
  evaluate(assignments, sizeof...(Xs), site);
  return [&]<std::size_t... i>(std::index_sequence<i...>) {
    return std::tuple<Tensor<element_t<Xs>>...>(Tensor<element_t<Xs>>(std::move(results[i]))...);
  }(std::index_sequence_for<Xs...>());
}

/// A parameter of `eval` that was left out.
struct Absent {};

template <class X>
concept ExpressionOrAbsent = Expression<X> || std::is_same_v<X, Absent>;

/// Evaluates the arguments before the first absent one, by moving one after another behind the rest.
template <std::size_t left, class First, class... Rest>
auto eval_present(Site site, const First& first, const Rest&... rest) {
  if constexpr (left == 0) {
    return eval_each(site, first, rest...);
  } else if constexpr (std::is_same_v<First, Absent>) {
    return eval_present<left - 1>(site, rest...);
  } else {
    return eval_present<left - 1>(site, rest..., first);
  }
}

}  // namespace detail

/// The values of `x`, in a new tensor.
template <Expression X>
Tensor<element_t<X>> eval(const X& x, detail::Site site = detail::Site::current()) {
  return Tensor<element_t<X>>(x, site);
}

/// A tuple of tensors, computed together so that shared work is done once. The parameters are spelled out because
/// nothing can follow a pack to learn the caller's line.
template <Expression A, Expression B, detail::ExpressionOrAbsent C = detail::Absent,
          detail::ExpressionOrAbsent D = detail::Absent, detail::ExpressionOrAbsent E = detail::Absent,
          detail::ExpressionOrAbsent F = detail::Absent, detail::ExpressionOrAbsent G = detail::Absent,
          detail::ExpressionOrAbsent H = detail::Absent>
auto eval(const A& a, const B& b, const C& c = {}, const D& d = {}, const E& e = {}, const F& f = {}, const G& g = {},
          const H& h = {}, detail::Site site = detail::Site::current()) {
  return detail::eval_present<8>(site, a, b, c, d, e, f, g, h);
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
  std::vector<detail::NodeRef> nodes;
  const std::vector<detail::Argument> sources = detail::arguments_of(expressions, nodes);
  std::vector<Tensor<element_t<detail::range_element_t<Range>>>> results(sources.size());
  detail::assign_each({results.begin(), results.end()}, sources, site);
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
  detail::assign_each<Ts...>(targets.targets, sources...);
}

template <class T, detail::ExpressionRange Range>
void assign(const IntoRange<T>& targets, const Range& sources, detail::Site site = detail::Site::current()) {
  static_assert(detail::check_assignable<T, detail::range_element_t<Range>>());
  std::vector<detail::NodeRef> nodes;
  detail::assign_each(targets.targets, detail::arguments_of(sources, nodes), site);
}

template <detail::ExpressionRange Targets, detail::ExpressionRange Range>
void assign(Targets&& targets, const Range& sources, detail::Site site = detail::Site::current()) {
  assign(into(targets), sources, site);
}

/// The value of an operand of one element. Throws ShapeError for any other size.
template <Operand X>
element_t<X> item(const X& x, [[maybe_unused]] detail::Site site = detail::Site::current()) {
  element_t<X> value{};
  if constexpr (Scalar<X>) {
    value = static_cast<element_t<X>>(x);
  } else {
    detail::read_item(x, &value, site);
  }
  return value;
}

}  // namespace weft
