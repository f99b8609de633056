#pragma once

// What the tests of loops share: the same steps as separate statements.

#include <cstdint>
#include <vector>

#include <weft/weft.hpp>

#include "tests/support/checks.hpp"
#include "tests/support/data.hpp"
#include "tests/support/settings.hpp"

namespace weft::testing {

template <class T, class Body>
Tensor<T> stepped(Body body, Tensor<T> state, std::int64_t count) {
  while (count-- > 0) state = Tensor<T>(body(Lazy<T>(state)));
  return state;
}

template <class T, class Body, class X>
Tensor<T> scanned(Body body, Tensor<T> state, const Tensor<X>& xs, std::int64_t axis = 0) {
  std::vector<Tensor<T>> states;
  for (std::int64_t step = 0; step < xs.shape(axis); ++step)
    states.push_back(state = Tensor<T>(body(Lazy<T>(state), Lazy<X>(moveaxis(xs, axis, 0)[step]))));
  return stack(states, axis);
}

/// Whether both the compiled code and the interpreter give these values.
template <Expression X>
Verdict gives(const X& x, const Tensor<element_t<X>>& expected) {
  const Verdict compiled = holds(x, expected);
  return compiled ? matches_interpreter(x) : compiled;
}

inline bool mentions(const Explanation& explanation, std::string_view words) {
  return explanation.loops().find(words) != std::string::npos;
}

}  // namespace weft::testing
