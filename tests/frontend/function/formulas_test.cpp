// A compiled function gives the bits of its lambda, at every extent that fits.

#include <doctest/doctest.h>

#include <cmath>
#include <cstdint>
#include <tuple>

#include "tests/support/checks.hpp"
#include "tests/support/data.hpp"
#include "tests/support/settings.hpp"

namespace weft::testing {
namespace {

template <class Formula, class... Inputs>
void check_call(const Function& function, const Formula& formula, const Inputs&... inputs) {
  AnyTensor actual;
  CHECK(plans_compiled_by([&] { actual = function(inputs...); }) == 0);
  const SavedSettings saved;
  set_backend(Backend::interpreter);
  const Tensor expected = formula(inputs...);
  CHECK(holds(actual.as<element_t<decltype(expected)>>(), expected));
}

/// For a formula of one matrix whose extents are both open, from `least` up.
template <class Formula>
void check_on_matrices(const Formula& formula, std::int64_t least = 1) {
  const Function function = compile(formula, spec<float>({-1, -1}));
  for (const std::int64_t rows : {least, least + 1, std::int64_t{5}, std::int64_t{37}}) {
    for (const std::int64_t columns : {least, least + 2, std::int64_t{16}, std::int64_t{2100}}) {
      CAPTURE(rows);
      CAPTURE(columns);
      check_call(function, formula, noise({rows, columns}));
    }
  }
}

/// For a function of one matrix that may need a trace and a plan for each shape.
template <class Formula>
void check_on_any_rows(const Formula& formula, const Spec& open = spec<float>({-1, -1})) {
  const Function function = compile(formula, spec<float>(open.shape()));
  for (const std::int64_t rows : {7, 100, 0, 1, 2, 101, 7}) {
    CAPTURE(rows);
    const Tensor x = noise({rows, 16});
    const AnyTensor actual = function(x);
    const SavedSettings saved;
    set_backend(Backend::interpreter);
    const Tensor expected = formula(x);
    CHECK(holds(actual.as<element_t<decltype(expected)>>(), expected));
  }
}

constexpr auto rms_norm = [](const auto& x, const auto& gain) { return x * rsqrt(mean(x * x, -1, keepdims)) * gain; };

TEST_CASE("any batch, of none and of one too") {
  const Function function = compile(rms_norm, spec<float>({-1, 96}), spec<float>({96}));
  for (const std::int64_t batch : {0, 1, 2, 5, 64, 3001}) {
    CAPTURE(batch);
    check_call(function, rms_norm, noise({batch, 96}), noise({96}, 1));
  }
}

TEST_CASE("views with any strides") {
  const Function function = compile(rms_norm, spec<float>({-1, -1}), spec<float>({-1}));
  const Tensor x = noise({12, 12}), gain = noise({24}, 1);
  check_call(function, rms_norm, transpose(x), gain(slice(_, _, 2)));
  check_call(function, rms_norm, flip(x), gain(slice(12, _)));
  check_call(function, rms_norm, x(slice(1, 4), slice(2, 9)), x(slice(7), 3));
  check_call(function, rms_norm, broadcast_to(gain, {3, 24}), gain);
}

TEST_CASE("counts follow the extents") {
  check_on_matrices([](const auto& x) { return mean(x); });
  check_on_matrices([](const auto& x) { return x - mean(x, 0); });
  check_on_matrices([](const auto& x) { return var(x, 1); });
  check_on_matrices([](const auto& x) { return stddev(x, 0, Correction{1}); }, 2);
  check_on_matrices([](const auto& x) { return x * x.shape(0) + (x.shape(0) * x.shape(1) - 3); });
}

TEST_CASE("slices and flips follow the extents") {
  check_on_matrices([](const auto& x) { return x(slice(1, _)) - x(slice(_, -1)); }, 2);
  check_on_matrices([](const auto& x) { return x(-1, _) + x(0, _); });
  check_on_matrices([](const auto& x) { return x(_, slice(-2, _)) * 2; }, 2);
  check_on_matrices([](const auto& x) { return flip(x) - x; });
  check_on_matrices([](const auto& x) { return flip(exp(x), 1) + arange<float>(x.shape(1)); });
}

TEST_CASE("reshapes and transposes follow the extents") {
  check_on_matrices([](const auto& x) { return reshape(x, {-1}) + 1; });
  check_on_matrices([](const auto& x) { return sum(x(_, newaxis, _) * x(newaxis, _, _), -1); });
  check_on_matrices([](const auto& x) { return argmax(x); });
  check_on_matrices([](const auto& x) { return softmax(x, 1); });
}

TEST_CASE("a reshape that changes nothing in a square does not tie the extents") {
  check_on_matrices([](const auto& x) { return reshape(x + 1, {x.shape(1), x.shape(0)}); });
  check_on_matrices([](const auto& x) { return reshape(transpose(x), {x.shape(0), x.shape(1)}) - x; });
}

TEST_CASE("a function may branch on an extent") {
  const Function f = compile([](auto x) { return x * (x.shape(0) == 100 ? 2.F : 1.F); }, spec<float>({-1}));
  for (const int size : {99, 100, 101})
    CHECK(holds(f(ones<float>({size})).as<float>(), full({size}, size == 100 ? 2.F : 1.F)));
  // Each way to learn an extent.
  check_on_any_rows([](const auto& x) { return x * (x.shape()[0] == 100 ? 2 : 1); });
  check_on_any_rows([](const auto& x) { return x * (x.size() == 1600 ? 2 : 1); });
  check_on_any_rows([](const auto& x) { return x * ((x + 1).shape(0) == 100 ? 2 : 1); });
  check_on_any_rows([](const auto& x) { return x * ((x + 1).shape()[0] == 100 ? 2 : 1); });
  check_on_any_rows([](const auto& x) { return x * ((x + 1).size() == 1600 ? 2 : 1); });
  check_on_any_rows([](const auto& x) { return x * (spec_of(x).shape()[0] == 100 ? 2 : 1); });
  check_on_any_rows([](const auto& x) { return x * (masked(x, x > 0).size() == 1600 ? 2 : 1); });
  check_on_any_rows([](const auto& x) { return x.shape(0) == 100 ? Lazy(sum(x, 0)) : Lazy(x - 1); });
}

TEST_CASE("sizes and scalars may be any function of the extents") {
  check_on_any_rows([](const auto& x) { return x(slice(_, _, 2)) + 1; });
  check_on_any_rows([](const auto& x) { return x(slice(_, _, 64)) + 1; });
  check_on_any_rows([](const auto& x) { return x + zeros_like(x); });
  check_on_any_rows([](const auto& x) { return where(x > 0, x, ones_like(x)); });
  check_on_any_rows([](const auto& x) { return x / std::sqrt(x.shape(1)); });
  check_on_any_rows([](const auto& x) { return x * (x.shape(0) % 2); });
  check_on_any_rows([](const auto& x) { return diagonal(x) + 1; });
  check_on_any_rows([](const auto& x) { return sum(x(slice(3, 50)), 0); });
  check_on_any_rows([](const auto& x) { return diff(x, 0); });
}

TEST_CASE("captured tensors may be multiplied and sliced by open extents") {
  const Tensor w = noise({16, 8}, 1), positions = noise({128, 16}, 2);
  const auto project = [&](const auto& x) { return matmul(x, w); };
  check_on_any_rows(project, spec<float>({-1, 16}));
  const Function function = compile(project, spec<float>({-1, 16}));
  CHECK(function.output_specs() == std::vector<Spec>{spec<float>({-1, 8})});
  for (const std::int64_t batch : {1, 2, 300}) check_call(function, project, noise({batch, 16}));

  check_on_any_rows([&](const auto& x) { return x + positions(slice(x.shape(0))); }, spec<float>({-1, 16}));
  check_on_any_rows([&](const auto& x) { return reshape(matmul(x, w), {x.shape(0), 2, 4}); }, spec<float>({-1, 16}));
  check_on_any_rows([&](const auto& x) { return matmul(x, w) + 1; });
}

TEST_CASE("a function may return its input, as a copy") {
  const Tensor x = noise({4});
  const Function identity = compile([](const auto& input) { return input; }, spec<float>({-1}));
  const View copy = identity(x).as<float>();
  CHECK(holds(copy, x));
  CHECK(copy.data() != x.data());
}

TEST_CASE("mixed dtypes, rank 0 and an unused input") {
  const auto formula = [](const auto& mask, const auto& x, const auto& scale, const auto& /*unused*/) {
    return where(mask, x * scale, -1);
  };
  const Function function = compile(formula, spec<bool>({-1}), spec<int>({-1}), spec<double>({}), spec<float>({-1}));
  check_call(function, formula, Tensor<bool>{true, false, true}, counting({3}), noise<double>({}), noise({8}));
}

TEST_CASE("one tensor for two inputs") {
  const auto formula = [](const auto& a, const auto& b) { return a - transpose(b); };
  const Tensor x = noise({6, 6});
  check_call(compile(formula, spec<float>({-1, -1}), spec<float>({-1, -1})), formula, x, x);
}

TEST_CASE("captured tensors outlive their variables") {
  const auto make_layer = [] {
    return [weights = noise({8, 5}, 1), bias = noise({10}, 2)](const auto& x) {
      return sum(x(_, _, newaxis) * weights, 1) + bias(slice(_, _, -2));
    };
  };
  const Function function = compile(make_layer(), spec<float>({-1, 8}));
  for (const std::int64_t batch : {1, 30}) check_call(function, make_layer(), noise({batch, 8}));
}

TEST_CASE("several results") {
  const Function function =
      compile([](const auto& x) { return std::tuple(max(x, 1), argmax(x, 1), x + 1, x + 1); }, spec<int>({-1, 3}));
  const std::vector<AnyTensor> results = function.results(Tensor<int>{{1, 9, 2}, {7, 0, 3}});
  REQUIRE(results.size() == 4);
  CHECK(holds(results[0].as<int>(), {9, 7}));
  CHECK(holds(results[1].as<std::int64_t>(), {1, 0}));
  for (const int i : {2, 3}) CHECK(holds(results[i].as<int>(), {{2, 10, 3}, {8, 1, 4}}));
  CHECK_ERROR(TypeError, function(counting({2, 3})), "4 results", "results(");
}

TEST_CASE("sequences that are as long as each other only by chance do not tie two extents") {
  const auto add_eye = [](const auto& x) { return x + eye<float>(x.shape(0), x.shape(1)); };
  const Function f = compile(add_eye, spec<float>({-1, -1}));
  CHECK(array_equal(f(zeros<float>({2, 3})).as<float>(), Tensor<float>{{1, 0, 0}, {0, 1, 0}}));
}

}  // namespace
}  // namespace weft::testing
