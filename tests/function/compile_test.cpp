// When `compile` compiles, what it finds out about shapes, and what it and its Function refuse.

#include <doctest/doctest.h>

#include <atomic>
#include <cstdint>
#include <stdexcept>
#include <thread>
#include <vector>

#include "tests/support/checks.hpp"
#include "tests/support/data.hpp"
#include "tests/support/settings.hpp"

namespace weft::testing {
namespace {

constexpr auto plus = [](const auto& a, const auto& b) { return a + b; };

TEST_CASE("it compiles at once and never later, however hot or short of memory") {
  const SavedSettings saved;
  set_backend(Backend::jit);
  const Stats before = stats();
  const Function function = compile([](const auto& x) { return x * x - 3; }, spec<int>({-1}));
  CHECK(stats().compiled == before.compiled + 1);
  set_specialization(Specialization::always);
  set_code_cache_limit(0);
  const Function evicting = compile([](const auto& x) { return x * x + x; }, spec<int>({-1}));
  const Tensor x = counting({3});
  for (int call = 0; call < 5000; ++call) static_cast<void>(function(x));
  CHECK(holds(function(x).as<int>(), {-3, -2, 1}));
  CHECK(stats().compiled == before.compiled + 2);
  CHECK(stats().interpreted == before.interpreted);
}

TEST_CASE("the interpreter runs a function without compiling") {
  const SavedSettings saved;
  set_backend(Backend::interpreter);
  const Stats before = stats();
  const Function function = compile([](const auto& x) { return x - mean(x); }, spec<float>({-1}));
  CHECK(holds(function(counting<float>({3})).as<float>(), {-1, 0, 1}));
  CHECK(stats().compiled == before.compiled);
  CHECK(stats().interpreted > before.interpreted);
}

TEST_CASE("a function knows its specs, and takes AnyTensors and expressions") {
  const Function function =
      compile([](const auto& x, const auto& y) { return x > y; }, spec<float>({-1, 4}), spec<int>({4}));
  CHECK(function.input_specs() == std::vector<Spec>{spec<float>({-1, 4}), spec<int>({4})});
  CHECK(function.output_specs() == std::vector<Spec>{spec<bool>({-1, 4})});
  const AnyTensor x = counting<float>({1, 4});
  CHECK(holds(function(x, 3 - counting({4})).as<bool>(), reshape(Tensor<bool>{false, false, true, true}, {1, 4})));
}

TEST_CASE("arguments that do not fit are refused") {
  const Function function = compile(plus, spec<float>({-1, 4}), spec<float>({4}));
  const Tensor x = noise({2, 4}), row = noise({4});
  CHECK_ERROR(ShapeError, function(noise({2, 5}), row), "input 0", "(2, 5)", "(n0, 4)");
  CHECK_ERROR(ShapeError, function(row, row), "input 0", "(4,)");
  CHECK_ERROR(ShapeError, function(x, noise({1})), "input 1", "(1,)", "(4,)");
  CHECK_ERROR(TypeError, function(x, noise<double>({4})), "input 1", "float64", "float32");
  CHECK_ERROR(TypeError, function(x), "takes 2", "got 1");
  CHECK_ERROR(TypeError, function(x, row, row), "takes 2", "got 3");
  CHECK_ERROR(TypeError, function(x, row).as<int>(), "float32", "int32");
}

TEST_CASE("open extents that meet are tied, and do not broadcast") {
  const Function tied = compile(plus, spec<int>({-1, -1}), spec<int>({-1}));
  CHECK(holds(tied(counting({2, 2}), counting({2})).as<int>(), {{0, 2}, {2, 4}}));
  CHECK_ERROR(ShapeError, tied(counting({2, 3}), counting({2})), "input 1", "n1 = 3");
  CHECK_ERROR(ShapeError, tied(counting({2, 3}), counting({1})), "input 1", "n1 = 3");

  const Function outer =
      compile([](const auto& a, const auto& b) { return a(_, newaxis) * b; }, spec<int>({-1}), spec<int>({-1}));
  CHECK(holds(outer(counting({2}), counting({3})).as<int>(), {{0, 0, 0}, {0, 1, 2}}));
}

TEST_CASE("an extent below the least at which the formula holds is refused") {
  const Function third = compile([](const auto& x) { return x(2, ellipsis) + 1; }, spec<int>({-1}));
  CHECK(*third(counting({3})).as<int>().data() == 3);
  CHECK_ERROR(ShapeError, third(counting({2})), "is 2", "at least 3");

  const Function head = compile([](const auto& x) { return sum(x(slice(100))); }, spec<int>({-1}));
  CHECK(head(counting({100})).shape() == Shape{});
  CHECK(*head(counting({100})).as<std::int64_t>().data() == 4950);
  CHECK(*head(counting({5000})).as<std::int64_t>().data() == 4950);
  CHECK_ERROR(ShapeError, head(counting({99})), "is 99", "at least 100");

  const Function largest = compile([](const auto& x) { return max(x); }, spec<int>({-1}));
  CHECK_ERROR(ShapeError, largest(counting({0})), "is 0", "at least 1");
}

TEST_CASE("what is not one formula for all extents is refused") {
  const auto open = spec<float>({-1});
  CHECK_ERROR(ShapeError, compile([](const auto& x) { return x(slice(_, _, 2)) + 1; }, open), "not one formula",
              "float32 (-1,)");
  CHECK_ERROR(ShapeError, compile([](const auto& x) { return x / std::sqrt(x.size()); }, open), "not one formula");
  CHECK_ERROR(ShapeError, compile([](const auto& x) { return x * (x.size() % 2); }, open), "not one formula");
  CHECK_ERROR(ShapeError, compile([](const auto& x) { return reshape(x, {-1, 4}); }, open), "each -1 as 5", "reshape");
  // With the extent given, each of them is fine.
  const Function even = compile([](const auto& x) { return x(slice(_, _, 2)) + 1; }, spec<int>({5}));
  CHECK(holds(even(counting({5})).as<int>(), {1, 3, 5}));
}

TEST_CASE("the function's own errors come through") {
  CHECK_ERROR(ShapeError, compile(plus, spec<float>({3}), spec<float>({4})), "add", "(3,)", "(4,)");
  CHECK_ERROR(ShapeError, compile(plus, spec<float>({-1, 3}), spec<float>({4})), "add", "(4,)");
  const auto throwing = [](const auto& x) { return x.ndim() == 1 ? throw std::out_of_range("mine") : x; };
  CHECK_ERROR(std::out_of_range, compile(throwing, spec<float>({-1})), "mine");
  // A parameter has no elements.
  CHECK_ERROR(Error, compile([](const auto& x) { return Tensor<float>(x + 1) * 2; }, spec<float>({3})), "compile");
}

TEST_CASE("many threads may call copies of one function") {
  const Function function = compile([](const auto& x) { return sum(x * 2); }, spec<std::int64_t>({-1}));
  std::atomic<int> wrong = 0;
  const auto call_often = [&](const Function& copy, std::int64_t first) {
    for (std::int64_t size = first; size < first + 100; ++size) {
      if (copy(counting<std::int64_t>({size})).as<std::int64_t>().data()[0] != size * (size - 1)) ++wrong;
    }
  };
  CHECK(plans_compiled_by([&] {
          std::vector<std::jthread> threads;
          for (const std::int64_t first : {1, 1, 50, 1000, 3000, 20'000})
            threads.emplace_back(call_often, function, first);
        }) == 0);
  CHECK(wrong == 0);
}

}  // namespace
}  // namespace weft::testing
