#pragma once

// Compile errors that say what to do, for calls that must go on failing to match. An overload with a static_assert
// would make a mistake look valid to a concept, and could take a call from one of the user's own functions.

#include <type_traits>

namespace weft {

class ExpressionBase;

/// The types of `sum(x)` and `x[i]`. Nothing can be hooked to `float s = sum(x)` short of a conversion to float, which
/// would make overloads ambiguous, but compilers print these names in the error.
template <class Result>
using use_item_to_get_a_number = Result;
template <class Result>
using use_parentheses_to_get_a_number = Result;

namespace detail {

constexpr bool advice(const char* /*text*/) { return true; }

/// A std::vector, a std::array, a std::span or the like, of numbers.
template <class X>
concept Container = std::is_arithmetic_v<typename X::value_type> && !std::is_base_of_v<ExpressionBase, X> &&
                    requires { typename X::iterator; };

// Parameters of free functions that are mistakes. As those are templates, and take each argument by a conversion, they
// lose to any function of the user's.
struct SomeExpression {
  SomeExpression(const ExpressionBase& operand);
};
struct SomeContainer {
  template <Container X>
  SomeContainer(const X& /*container*/) {}
};

}  // namespace detail
}  // namespace weft

// Ends the declaration of a template whose call is a mistake. Clang prints the reason for a deletion, and GCC prints
// the constraints of the function.
// clang-format off
#if defined(__clang__) && defined(__cpp_deleted_function)
#define WEFT_MISTAKE(text)                                       \
  requires(::weft::detail::advice(text))                         \
  _Pragma("clang diagnostic push")                               \
  _Pragma("clang diagnostic ignored \"-Wc++26-extensions\"")     \
  = delete(text)                                                 \
  _Pragma("clang diagnostic pop")
#else
#define WEFT_MISTAKE(text) requires(::weft::detail::advice(text)) = delete
#endif
// clang-format on

// The same where even a deleted overload could break a valid program. This one never matches, and its text is printed
// among the candidates when no other does.
#define WEFT_HINT(text) requires(!::weft::detail::advice(text))

#define WEFT_CONTAINER_MISTAKE \
  WEFT_MISTAKE("weft: a container is not an operand; borrow it with wrap(v), or copy it with from_values(v)")
