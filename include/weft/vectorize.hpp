#pragma once

// Ordinary C++ on each element.

#include <cstddef>
#include <cstdint>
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

 private:
  Function function_;
};

}  // namespace detail

/// What `vectorize` returns.
template <class Function>
class Vectorized {
 public:
  explicit Vectorized(Function function) : function_(std::move(function)) {}

  /// The operands broadcast. The result is lazy, has the function's return type, and holds a copy of the function.
  template <Operand... Xs>
  [[nodiscard]] auto operator()(const Xs&... operands) const {
    static_assert(sizeof...(Xs) >= 1 && sizeof...(Xs) <= detail::most_vectorized_operands,
                  "weft: a vectorized function takes from 1 to 8 operands");
    static_assert((!detail::DynamicOperand<Xs> && ...),
                  "weft: a vectorized function needs the dtypes at compile time; use as<T>() or astype<T>(x)");
    static_assert(std::is_invocable_v<const Function&, const element_t<Xs>&...>,
                  "weft: vectorize cannot call the function with one element of each operand; threads share it, so it "
                  "cannot be mutable");
    using Result = std::remove_cvref_t<std::invoke_result_t<const Function&, const element_t<Xs>&...>>;
    static_assert(Element<Result>, "weft: a vectorized function must return one number, or a bool");
    using Erased = detail::ElementFunctionOf<Function, Result, element_t<Xs>...>;
    const detail::NodeRef held = detail::hold_function(new Erased(function_));
    return Lazy<Result>(detail::apply_function(held, {Lazy<element_t<Xs>>(operands)...}, dtype_of<Result>));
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
