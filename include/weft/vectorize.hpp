#pragma once

// Ordinary C++ on each element.

#include <cstddef>
#include <cstdint>
#include <tuple>
#include <type_traits>
#include <utility>

#include <weft/any_lazy.hpp>
#include <weft/detail/compose.hpp>

namespace weft {

namespace detail {

/// A user's function, without its type.
class ElementFunction {
 public:
  virtual ~ElementFunction() = default;
  virtual void run(const void* const* inputs, void* results, std::int64_t count) const = 0;
  [[nodiscard]] virtual bool has_captures() const = 0;
};

inline constexpr std::size_t most_vectorized_operands = 8;

/// Takes over the function, which then lives as long as any expression that calls it.
NodeRef hold_function(const ElementFunction* function);
NodeRef apply_function(const NodeRef& held, std::initializer_list<Term> operands, DType result);

template <class Function, class Result, class... Ts>
class ElementFunctionOf final : public ElementFunction {
 public:
  explicit ElementFunctionOf(const Function& function) : function_(function) {}

  void run(const void* const* inputs, void* results, std::int64_t count) const override {
    [&]<std::size_t... number>(std::index_sequence<number...>) {
      for (std::int64_t i = 0; i < count; ++i)
        static_cast<Result*>(results)[i] = function_(static_cast<const Ts*>(inputs[number])[i]...);
    }(std::index_sequence_for<Ts...>());
  }
  [[nodiscard]] bool has_captures() const override { return !std::is_empty_v<Function>; }

 private:
  Function function_;
};

// The types of a function's parameters. A generic or overloaded one has none.
std::tuple<> parameters_of(...);
template <class Result, class... Ts>
std::tuple<std::remove_cvref_t<Ts>...> parameters_of(Result (*const*)(Ts...));
template <class Result, class... Ts>
std::tuple<std::remove_cvref_t<Ts>...> parameters_of(Result (*const*)(Ts...) noexcept);
template <class Result, class Class, class... Ts>
std::tuple<std::remove_cvref_t<Ts>...> parameters_of_member(Result (Class::*)(Ts...) const);
template <class Function>
auto parameters_of(const Function*) -> decltype(parameters_of_member(&Function::operator()));

/// An operand converts to its parameter as in an assignment. The loop does that, unless the operand is a scalar or its
/// dtype is known only at run time.
template <class Function, std::size_t number, class X>
auto as_parameter(const X& operand) {
  using Parameters = decltype(parameters_of(static_cast<const Function*>(nullptr)));
  using Declared = std::tuple_element_t<(number < std::tuple_size_v<Parameters> ? number + 1 : 0),
                                        decltype(std::tuple_cat(std::tuple<Dynamic>(), std::declval<Parameters>()))>;
  if constexpr (Element<Declared> && (Scalar<X> || DynamicOperand<X>)) {
    return Lazy<Declared>(operand);
  } else {
    static_assert(!DynamicOperand<X>, "weft: give the vectorized function's parameter a type, or use as<T>()");
    if constexpr (Element<Declared>) static_assert(check_assignable<Declared, X>());
    return Lazy<element_t<X>>(operand);
  }
}

template <class Function, class... Ts>
auto map_elements(const Function& function, const Lazy<Ts>&... operands) {
  static_assert(std::is_invocable_v<const Function&, const Ts&...>,
                "weft: vectorize cannot call the function with one element of each operand; it must take as many "
                "parameters, by value or const reference, and must not be mutable");
  using Result = std::remove_cvref_t<std::invoke_result_t<const Function&, const Ts&...>>;
  static_assert(Element<Result>, "weft: a vectorized function must return one element of one of weft's dtypes");
  const NodeRef held = hold_function(new ElementFunctionOf<Function, Result, Ts...>(function));
  return Lazy<Result>(apply_function(held, {operands...}, dtype_of<Result>));
}

}  // namespace detail

/// What `vectorize` returns.
template <class Function>
class Vectorized {
  static_assert(std::is_copy_constructible_v<Function>,
                "weft: each expression copies a vectorized function; capture a shared_ptr or a reference");

 public:
  explicit Vectorized(Function function) : function_(std::move(function)) {}

  /// The operands broadcast. The result is lazy, has the function's return type, and holds a copy of the function.
  template <Operand... Xs>
  [[nodiscard]] auto operator()(const Xs&... operands) const {
    static_assert(sizeof...(Xs) >= 1 && sizeof...(Xs) <= detail::most_vectorized_operands,
                  "weft: a vectorized function takes from 1 to 8 operands");
    return [&]<std::size_t... number>(std::index_sequence<number...>) {
      return detail::map_elements(function_, detail::as_parameter<Function, number>(operands)...);
    }(std::index_sequence_for<Xs...>());
  }

 private:
  Function function_;
};

/// Applies a C++ function to each element, as in `vectorize([](double v) { return std::tgamma(v); })(x)`. Threads call
/// it at once, in any order, each time that the result is evaluated. What it throws reaches the caller.
template <class Function>
[[nodiscard]] Vectorized<Function> vectorize(Function function) {
  return Vectorized<Function>(std::move(function));
}

}  // namespace weft
