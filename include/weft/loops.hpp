#pragma once

// Loops that compile. A body gets the parts of the state, and then those of the input, as Lazy arguments, and returns
// the new state. It is called to build a formula, not for each step. A state or an input is an operand or a std::tuple
// of operands, and the result is a tuple where the state is one.

#include <cstddef>
#include <cstdint>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include <weft/any_lazy.hpp>

namespace weft {

namespace detail {

struct LoopPart {
  NodeRef node;
  bool is_scalar = false;  ///< It was a C++ number.
};
using LoopParts = std::vector<LoopPart>;

template <class X>
inline constexpr bool is_tuple = false;
template <class... Xs>
inline constexpr bool is_tuple<std::tuple<Xs...>> = true;
template <class A, class B>
inline constexpr bool is_tuple<std::pair<A, B>> = true;

/// What the parts of an `X` are to a body, and what a loop gives for them.
template <class X>
struct LoopTypes {
  static_assert(Operand<X>,
                "weft: the state of a loop, its input and what its body returns are each an operand, or a std::tuple "
                "of operands");
  using Arguments = std::tuple<lazy_of<element_t<X>>>;
  static auto from(const NodeRef* nodes) { return lazy_of<element_t<X>>(nodes[0]); }
};

template <template <class...> class Tuple, class... Xs>
  requires is_tuple<Tuple<Xs...>>
struct LoopTypes<Tuple<Xs...>> {
  static_assert(sizeof...(Xs) > 0 && (Operand<Xs> && ...), "weft: a loop takes a tuple of one or more operands");
  using Arguments = std::tuple<lazy_of<element_t<Xs>>...>;
  static Arguments from(const NodeRef* nodes) {
    return [nodes]<std::size_t... number>(std::index_sequence<number...>) {
      return Arguments(lazy_of<element_t<Xs>>(nodes[number])...);
    }(std::index_sequence_for<Xs...>());
  }
};

/// `std::tuple{h, c}` copies tensors. This lets a gradient by `h` find the copy.
LoopPart from_tuple(LoopPart part);

template <class X>
LoopParts loop_parts(const X& x) {
  if constexpr (is_tuple<X>) {
    return std::apply([](const auto&... parts) { return LoopParts{from_tuple(loop_parts(parts)[0])...}; }, x);
  } else if constexpr (Scalar<X>) {
    return {{node_of(Lazy<element_t<X>>(x)), true}};
  } else {
    return {{to_node(x)}};
  }
}

template <class... Xs>
using loop_arguments_t = decltype(std::tuple_cat(std::declval<typename LoopTypes<Xs>::Arguments>()...));

/// A user's function, without its type. It borrows.
class LoopBody {
 public:
  template <class Function, class... Arguments>
  LoopBody(Function& function, std::type_identity<std::tuple<Arguments...>> /*arguments*/)
      : function_(&function), call_([](const void* erased, const NodeRef* nodes) {
          static_assert(std::is_invocable_v<Function&, Arguments...>,
                        "weft: the body of a loop takes each part of the state, and then each part of the input, as "
                        "a separate argument of type auto or Lazy");
          static_assert(!std::is_void_v<std::invoke_result_t<Function&, Arguments...>>,
                        "weft: the body of a loop must return the new state");
          auto& known = *const_cast<Function*>(static_cast<const Function*>(erased));
          const auto result = std::apply(known, LoopTypes<std::tuple<Arguments...>>::from(nodes));
          static_cast<void>(sizeof(LoopTypes<std::remove_const_t<decltype(result)>>));
          return loop_parts(result);
        }) {}

  LoopParts operator()(const std::vector<NodeRef>& arguments) const { return call_(function_, arguments.data()); }

 private:
  const void* function_;
  LoopParts (*call_)(const void*, const NodeRef*);
};

template <class... Xs>
inline constexpr std::type_identity<loop_arguments_t<Xs...>> taking{};

std::vector<NodeRef> scan_nodes(LoopBody body, LoopParts state, const LoopParts& inputs, std::int64_t axis);
std::vector<NodeRef> iterate_nodes(LoopBody body, LoopParts state, std::int64_t count);
std::vector<NodeRef> while_nodes(LoopBody condition, LoopBody body, LoopParts state, std::int64_t limit);
std::vector<NodeRef> vmap_nodes(LoopBody function, const LoopParts& inputs);

}  // namespace detail

/// The state after each step, stacked on `axis`. Step `i` gets position `i` of that axis of each input. What nothing
/// reads is never stored, so `scan(...)[-1]` keeps only the last state.
template <class Body, class State, class Inputs>
[[nodiscard]] auto scan(Body body, const State& initial, const Inputs& inputs, detail::Integer axis = 0) {
  return detail::LoopTypes<State>::from(detail::scan_nodes({body, detail::taking<State, Inputs>},
                                                           detail::loop_parts(initial), detail::loop_parts(inputs),
                                                           axis.value)
                                            .data());
}

/// The state after `count` steps.
template <class Body, class State>
[[nodiscard]] auto iterate(Body body, const State& initial, detail::Integer count) {
  return detail::LoopTypes<State>::from(
      detail::iterate_nodes({body, detail::taking<State>}, detail::loop_parts(initial), count.value).data());
}

/// `while (any(condition(s))) s = where(condition(s), body(s), s)`, so each element stops by itself. If one has not
/// after `limit` steps, the evaluation throws Error, and writes nothing.
template <class Condition, class Body, class State>
[[nodiscard]] auto while_loop(Condition condition, Body body, const State& initial, detail::Integer limit = 1'000'000) {
  return detail::LoopTypes<State>::from(detail::while_nodes({condition, detail::taking<State>},
                                                            {body, detail::taking<State>}, detail::loop_parts(initial),
                                                            limit.value)
                                            .data());
}

/// `vmap(f)(xs, ws)` is `f(xs[i], ws[i])` for each `i`, stacked. `f` captures what is the same for all.
template <class Function>
[[nodiscard]] auto vmap(Function function) {
  return [function = std::move(function)]<Expression... Xs>(const Xs&... inputs) {
    static_assert(sizeof...(Xs) > 0, "weft: vmap needs an operand to map over");
    const auto nodes = detail::vmap_nodes({function, detail::taking<Xs...>}, {detail::loop_parts(inputs)[0]...});
    using Result = std::invoke_result_t<const Function&, detail::lazy_of<element_t<Xs>>...>;
    return detail::LoopTypes<std::remove_cvref_t<Result>>::from(nodes.data());
  };
}

}  // namespace weft
