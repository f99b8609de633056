#pragma once

// Assertions about tensors and errors that say what was wrong.

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <initializer_list>
#include <limits>
#include <ostream>
#include <string>
#include <string_view>

#include <fmt/format.h>
#include <weft/weft.hpp>

namespace weft::testing {

inline constexpr float nan32 = std::numeric_limits<float>::quiet_NaN();
inline constexpr float inf32 = std::numeric_limits<float>::infinity();

/// True, or the reason why not, which CHECK prints.
struct Verdict {
  explicit operator bool() const { return fault.empty(); }
  friend std::ostream& operator<<(std::ostream& out, const Verdict& verdict) { return out << verdict.fault; }
  std::string fault;
};

template <class T, class Same>
Verdict compare_elements(const Tensor<T>& actual, const Tensor<T>& expected, Same same) {
  if (actual.shape() != expected.shape()) {
    return {fmt::format("the shape is {}, not {}", to_string(actual.shape()), to_string(expected.shape()))};
  }
  const auto [got, wanted] = std::mismatch(actual.begin(), actual.end(), expected.begin(), same);
  if (got == actual.end()) return {};
  return {fmt::format("element {} of {} is {}, not {}", got - actual.begin(), actual.size(), *got, *wanted)};
}

template <class T>
Verdict compare_exactly(const Tensor<T>& actual, const Tensor<T>& expected) {
  return compare_elements(actual, expected, [](T a, T b) { return a == b || (std::isnan(a) && std::isnan(b)); });
}

/// Whether `x` has this shape and these values. NaN matches NaN.
template <Expression X>
Verdict holds(const X& x, const Tensor<element_t<X>>& expected) {
  return compare_exactly<element_t<X>>(x, expected);
}

/// The same, within a tolerance that is relative for values above 1.
template <Expression X>
Verdict is_near(const X& x, const Tensor<element_t<X>>& expected, double tolerance = 1e-6) {
  return compare_elements<element_t<X>>(
      x, expected, [=](double a, double b) { return std::abs(a - b) <= tolerance * std::max(1.0, std::abs(b)); });
}

/// Whether the compiled code gives the bits of the interpreter, those of a NaN aside.
template <Expression X>
Verdict matches_interpreter(const X& x) {
  using T = element_t<X>;
  const Tensor<T> compiled = x;
  const Backend usual = backend();
  set_backend(Backend::interpreter);
  const Tensor<T> interpreted = x;
  set_backend(usual);
  return compare_elements(compiled, interpreted, [](T a, T b) {
    return (a == b && std::signbit(static_cast<double>(a)) == std::signbit(static_cast<double>(b))) ||
           (a != a && b != b);
  });
}

/// Whether `work` throws `Expected`, with every one of `fragments` in its message.
template <class Expected, class Work>
Verdict fails_with(Work work, std::initializer_list<std::string_view> fragments) {
  try {
    work();
  } catch (const Expected& error) {
    for (const std::string_view fragment : fragments) {
      if (std::string_view(error.what()).find(fragment) != std::string_view::npos) continue;
      return {fmt::format("\"{}\" does not mention \"{}\"", error.what(), fragment)};
    }
    return {};
  } catch (const std::exception& error) {
    return {fmt::format("another type of exception: {}", error.what())};
  }
  return {"nothing was thrown"};
}

/// `CHECK_ERROR(ShapeError, a + b, "add", "(5,)")`.
#define CHECK_ERROR(Expected, expression, ...) \
  CHECK(weft::testing::fails_with<Expected>([&] { static_cast<void>(expression); }, {__VA_ARGS__}))

}  // namespace weft::testing
