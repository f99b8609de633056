// Values stay right when fusion silently stops, so these count kernels and temporaries.

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <sstream>

#include <weft/weft.hpp>

#include "tests/support/checks.hpp"
#include "tests/support/data.hpp"
#include "tests/support/settings.hpp"

namespace weft::testing {
namespace {

/// One kernel, and no temporary that comes near the size of `input`.
template <class T>
Verdict is_fused(const Explanation& why, const Tensor<T>& input) {
  if (why.kernels == 1 && why.temporary_bytes <= input.nbytes() / 4) return {};
  std::ostringstream text;
  text << why.kernels << " kernels and " << why.temporary_bytes << " temporary bytes for " << input.shape() << ":\n"
       << why;
  return {text.str()};
}

/// Runs `check` on a small and on a large shape. Explaining reads no element, so the large operands cost nothing.
template <class Check>
void small_and_large(const Shape& small, const Shape& large, Check check) {
  const SavedSettings saved;
  for (const Specialization choice : {Specialization::always, Specialization::never}) {
    const bool is_generic = choice == Specialization::never;
    CAPTURE(is_generic);
    set_specialization(choice);
    check(small);
    check(large);
  }
}

Lazy<float> row_softmax(const Tensor<float>& x) {
  const auto e = exp(x - max(x, -1, keepdims));
  return e / sum(e, -1, keepdims);
}

Lazy<float> layer_norm(const Tensor<float>& x, const Tensor<float>& gain, const Tensor<float>& bias) {
  const auto d = x - mean(x, -1, keepdims);
  return d / sqrt(mean(d * d, -1, keepdims) + 1e-5) * gain + bias;
}

Lazy<std::int64_t> nearest(const Tensor<float>& points, const Tensor<float>& centroids) {
  const auto d = points(_, newaxis, _) - centroids(newaxis, _, _);
  return argmin(sum(d * d, -1), 1);
}

TEST_CASE("triad") {
  small_and_large({16}, {1 << 24}, [](const Shape& shape) {
    const Tensor a = empty<float>(shape), b = empty_like(a), c = empty_like(a);
    CHECK(is_fused(explain(2 * a + b * c), a));
  });
}

TEST_CASE("bias and GELU") {
  small_and_large({4, 10}, {1024, 3072}, [](const Shape& shape) {
    const Tensor input = empty<float>(shape), bias = empty<float>(shape[1]);
    const auto x = input + bias;
    CHECK(is_fused(explain(0.5 * x * (1 + tanh(0.7978845608028654 * (x + 0.044715 * x * x * x)))), input));
  });
}

TEST_CASE("an Adam step, in place") {
  small_and_large({10}, {1 << 22}, [](const Shape& shape) {
    Tensor p = empty<float>(shape), g = empty_like(p), m = empty_like(p), v = empty_like(p);
    const auto next_m = 0.9 * m + 0.1 * g;
    const auto next_v = 0.999 * v + 0.001 * g * g;
    CHECK(is_fused(explain(into(p, m, v), p - 0.001 * next_m / (sqrt(next_v) + 1e-8), next_m, next_v), p));
  });
}

TEST_CASE("adding a transpose") {
  small_and_large({5, 5}, {2048, 2048}, [](const Shape& shape) {
    const Tensor a = empty<float>(shape), b = empty_like(a);
    CHECK(is_fused(explain(a + transpose(b)), a));
  });
}

TEST_CASE("softmax, spelled from primitives or by name") {
  small_and_large({4, 10}, {4096, 1024}, [](const Shape& shape) {
    const Tensor x = empty<float>(shape);
    CHECK(is_fused(explain(row_softmax(x)), x));
    CHECK(is_fused(explain(softmax(x, -1)), x));
  });
}

TEST_CASE("layer norm") {
  small_and_large({4, 10}, {4096, 768}, [](const Shape& shape) {
    const Tensor x = empty<float>(shape), gain = empty<float>(shape[1]), bias = empty_like(gain);
    CHECK(is_fused(explain(layer_norm(x, gain, bias)), x));
  });
}

TEST_CASE("the nearest centroid never stores the pairs") {
  for (const int features : {3, 64}) {
    small_and_large({50, features}, {100'000, features}, [](const Shape& shape) {
      const Tensor points = empty<float>(shape), centroids = empty<float>({64, shape[1]});
      const Explanation why = explain(nearest(points, centroids));
      CHECK(is_fused(why, points));
      CHECK(why.scratch_bytes < 4 << 20);
    });
  }
}

TEST_CASE("the weight of a pair is computed once and kept alone, however many blocks its sum has") {
  for (const std::int64_t count : {2048, 6476}) {
    const Tensor position = empty<float>({count, 3});
    const auto d = position(newaxis, _, _) - position(_, newaxis, _);
    const Explanation plan = explain(sum(d * rsqrt(sum(d * d, -1) + 1)(_, _, newaxis), 1));
    CHECK(plan.temporary_bytes == 0);
    CHECK(plan.loops().find(fmt::format(", {}) for each thread", count)) != std::string::npos);
  }
}

TEST_CASE("a Jacobi sweep") {
  small_and_large({6, 7}, {2048, 2048}, [](const Shape& shape) {
    const Tensor a = empty<double>(shape);
    const Slice inner = slice(1, -1), before = slice(_, -2), after = slice(2, _);
    const auto sweep =
        0.2 * (a(inner, inner) + a(inner, before) + a(inner, after) + a(before, inner) + a(after, inner));
    CHECK(is_fused(explain(sweep), a));
  });
}

TEST_CASE("a product and the sum that consumes it") {
  small_and_large({3}, {1 << 24}, [](const Shape& shape) {
    const Tensor a = empty<float>(shape), b = empty_like(a);
    CHECK(is_fused(explain(sum(a * b)), a));
  });
}

TEST_CASE("two reductions over one domain") {
  small_and_large({9, 4}, {16384, 256}, [](const Shape& shape) {
    const Tensor x = empty<float>(shape);
    CHECK(is_fused(explain(min(x, 0), max(x, 0)), x));
  });
}

TEST_CASE("fused kernels give the values of one step at a time") {
  const Tensor x = noise({700, 300});
  const Tensor e = exp(x - eval(max(x, -1, keepdims)));
  CHECK(holds(row_softmax(x), e / eval(sum(e, -1, keepdims))));

  const Tensor gain = noise({300}, 1), bias = noise({300}, 2);
  const Tensor d = x - eval(mean(x, -1, keepdims));
  CHECK(holds(layer_norm(x, gain, bias), d / eval(sqrt(mean(eval(d * d), -1, keepdims) + 1e-5)) * gain + bias));

  for (const int features : {3, 64}) {
    const Tensor points = noise({900, features}), centroids = noise({19, features}, 1);
    const Tensor pairs = square(points(_, newaxis) - centroids);
    CHECK(holds(nearest(points, centroids), argmin(eval(sum(pairs, -1)), 1)));
  }
}

}  // namespace
}  // namespace weft::testing
