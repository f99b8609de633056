// Calls that another library adds, and `vectorize`.

#include <doctest/doctest.h>

#include <atomic>
#include <complex>
#include <memory>
#include <mutex>
#include <set>
#include <stdexcept>
#include <thread>

#include <weft/call.hpp>

#include "tests/runtime/precompiled/kernels.hpp"
#include "tests/support/checks.hpp"

namespace weft::testing {
namespace {

using Floats = Tensor<float>;

std::atomic<int> rows_run = 0;

/// Of a row and a scale: the row reversed and scaled, the count of its positive elements, and its first and last.
const CallDefinition survey_definition{
    .name = "test.survey",
    .ranks = {1, 0},
    .result_count = 3,
    .shapes =
        [](CallInputs inputs, std::span<CallArray> results) {
          if (inputs[0].dtype != DType::Float32) throw TypeError("survey takes float32");
          results[0] = inputs[0];
          results[1] = {.dtype = DType::Int32};
          results[2] = {.dtype = DType::Float32, .shape = {2}};
        },
    .cpu =
        [](CallInputs inputs, CallResults results) {
          ++rows_run;
          const std::span row = inputs[0].as<const float>();
          const float scale = inputs[1].as<float>()[0];
          if (std::isnan(scale)) throw std::domain_error("the scale is NaN");
          std::transform(row.rbegin(), row.rend(), results[0].as<float>().begin(), [=](float v) { return v * scale; });
          results[1].as<std::int32_t>()[0] =
              static_cast<int>(std::ranges::count_if(row, [](float v) { return v > 0; }));
          results[2].as<float>()[0] = row.front();
          results[2].as<float>()[1] = row.back();
        },
    .gradient = [](const CallGradient& wanted) -> AnyLazy {
      if (wanted.result != 0) return wanted.cotangent;  // Of the wrong shape, for a test.
      if (wanted.input == 0) return flip(wanted.cotangent, -1) * wanted.inputs[1](ellipsis, newaxis);
      return sum(wanted.cotangent * flip(wanted.inputs[0], -1), -1);
    }};
const Call survey(survey_definition);

void on_each_backend(const auto& test) {
  const SavedSettings saved;
  set_specialization(Specialization::always);
  test();
  set_specialization(Specialization::never);
  test();
  set_backend(Backend::interpreter);
  test();
}

TEST_CASE("a Call takes any strides, broadcasts its batch, and gives any of its results") {
  on_each_backend([] {
    const Floats x = {{1, -2, 3}, {-4, -5, 6}};
    const std::vector found = survey({x, Floats{10, 100}});
    CHECK(holds(found[0].as<float>(), {{30, -20, 10}, {600, -500, -400}}));
    CHECK(holds(found[1].as<int>() + 1, {3, 2}));
    CHECK(holds(found[2].as<float>() * found[1].as<int>()(_, newaxis), {{2, 6}, {-4, 6}}));
    CHECK(holds(survey({transpose(x) + 1, 1.0F})[0].as<float>(), {{-3, 2}, {-4, -1}, {7, 4}}));
    CHECK(holds(survey({x[0], Floats{1, 2}})[0].as<float>(), {{3, -2, 1}, {6, -4, 2}}));
    CHECK(holds(survey({x[0], 2.0F})[0].as<float>(), {6, -4, 2}));
    CHECK(holds(survey({found[0], 1.0F})[2].as<float>() + found[2].as<float>(), {{31, 13}, {596, -394}}));
    CHECK(eval(survey({zeros<float>({0, 3}), 1.0F})[2]).shape() == Shape{0, 2});
    Floats y = x;
    y = survey({y, 1.0F})[0].as<float>();
    CHECK(holds(y, {{3, -2, 1}, {6, -5, -4}}));
  });
}

TEST_CASE("results that are evaluated together share one run of the body") {
  const std::vector found = survey({ones<float>({5, 4}), 2.0F});
  rows_run = 0;
  const auto [ends, rest] = eval(found[2].as<float>(), sum(found[0].as<float>(), 1) + found[1].as<int>());
  CHECK(rows_run == 5);
  CHECK(holds(rest, {12, 12, 12, 12, 12}));
  CHECK(holds(ends, ones<float>({5, 2})));
}

TEST_CASE("a Call's gradient is its own rule, to second order and on the tape") {
  Floats x = {{1, 2}, {3, 4}};
  const Floats scale = 2.0F * ones<float>({});
  const auto loss = [&] { return sum(square(survey({x, scale})[0].as<float>()) * Floats{1, 10}); };
  CHECK(holds(grad(loss(), x), {{80, 16}, {240, 32}}));
  CHECK(item(grad(loss(), scale)) == 480);
  CHECK(holds(grad(sum(grad(loss(), x)), x), {{80, 8}, {80, 8}}));
  CHECK_ERROR(ShapeError, grad(sum(survey({Floats(concat({x, x}, 1)), scale})[2].as<float>()), scale), "test.survey",
              "shape");
  x.set_requires_grad(true);
  backward(eval(loss()));
  CHECK(holds(x.grad(), {{80, 16}, {240, 32}}));
}

TEST_CASE("mistakes with a Call are named") {
  const Floats x = {1, 2};
  CHECK_ERROR(TypeError, survey({x}), "test.survey", "must be 2");
  CHECK_ERROR(TypeError, survey({astype<double>(x), 1.0F}), "float32");
  CHECK_ERROR(ShapeError, survey({1.0F, 1.0F}), "test.survey", "input 0");
  CHECK_ERROR(ShapeError, survey({ones<float>({2, 2}), ones<float>({3})}), "test.survey", "broadcast");
  CHECK_ERROR(ShapeError, survey({zeros<float>({2, 0}), 1.0F}), "test.survey", "empty");
  CHECK_ERROR(TypeError, eval(survey({x, 1.0})[0]), "float64", "float32");
  CHECK_ERROR(Error, Call(survey_definition), "test.survey", "taken");
  CallDefinition other = survey_definition;
  for (const char* name : {"sort", "two words", "a\nb", ""}) {
    other.name = name;
    CHECK_ERROR(Error, Call(other), "name");
  }
  other.name = "test.other";
  const AnyLazy orphan = Call(other)({x, 1.0F})[0];
  CHECK_ERROR(Error, eval(orphan), "test.other", "registered");
  const Call again(other);
  CHECK(holds(orphan.as<float>(), {2, 1}));
}

TEST_CASE("an exception from a body reaches the caller, and no target is written") {
  on_each_backend([] {
    set_num_threads(3);
    Floats scales = ones<float>({3000}), out = zeros<float>({3000, 40}), beside = out;
    scales(2999) = nan32;
    const Lazy reversed = survey({ones<float>({3000, 40}), scales})[0].as<float>();
    CHECK_ERROR(std::domain_error, out = reversed, "NaN");
    CHECK_ERROR(std::domain_error, assign(into(beside, out), beside + 1, reversed), "NaN");
    const auto strict = vectorize([](float v) { return std::isnan(v) ? throw std::range_error("bad") : v; });
    CHECK_ERROR(std::range_error, out(_, 0) = strict(scales), "bad");
    CHECK(item(count_nonzero(out) + count_nonzero(beside)) == 0);
  });
}

TEST_CASE("a Call and a vectorized function are recorded, and precompiled for other sizes") {
  const auto formula = [](const Floats& x, float shift) {
    const std::vector found = survey({x, 2.0F});
    const auto shifted = vectorize([shift](float v, int count) { return v + shift * static_cast<float>(count); });
    return Floats(shifted(found[0].as<float>(), found[1].as<int>()(_, newaxis)));
  };
  const Kernels kernels(record([&] { formula(ones<float>({6, 7}), 1); }));
  Floats result;
  const Stats counts = counted([&] { result = formula({{1, 2}, {3, -4}, {0, 0}}, 100); });
  CHECK(holds(result, {{204, 202}, {92, 106}, {0, 0}}));
  CHECK(counts.precompiled == 1);
  CHECK(counts.compiled + counts.interpreted == 0);
}

TEST_CASE("compile follows a shape rule that is no polynomial") {
  static const Call halve(
      {.name = "test.halve",
       .ranks = {1},
       .shapes =
           [](CallInputs inputs, std::span<CallArray> results) {
             results[0] = {.dtype = DType::Float32, .shape = {inputs[0].size == 13 ? 1 : 2}};
           },
       .cpu = [](CallInputs, CallResults results) { std::ranges::fill(results[0].as<float>(), 1); }});
  const Function f = compile([](const auto& x) { return sum(halve({x})[0]); }, spec<float>({-1}));
  for (const int size : {4, 13, 20}) CHECK(item(f(ones<float>({size})).as<float>()) == (size == 13 ? 1 : 2));
}

float twice(float v) { return 2 * v; }

TEST_CASE("vectorize takes any operands, and gives the function's type") {
  on_each_backend([] {
    const Floats x = {{1, 2, 3}, {4, 5, 6}};
    CHECK(holds(vectorize(twice)(transpose(x)(slice(_, _, -2), _)) + 1, {{7, 13}, {3, 9}}));
    const auto above = vectorize([](double a, std::int64_t b, int c) { return a * c > static_cast<double>(b); });
    static_assert(std::is_same_v<decltype(above(x, arange(3), 1)), Lazy<bool>>);
    CHECK(holds(above(x - 2, arange(3), 2), {{false, false, false}, {true, true, true}}));
    CHECK(item(vectorize([](auto v) { return v + v; })(21)) == 42);
    CHECK(eval(vectorize(twice)(zeros<float>({2, 0}))).shape() == Shape{2, 0});
    const Lazy z = vectorize([](float v) { return std::complex<double>(v, -1); })(x);
    const Lazy squares = vectorize([](std::complex<double> v, float by) { return v * v + double{by}; })(z, 1.0F);
    CHECK(holds(real(squares), square(astype<double>(x))));
    CHECK(holds(imag(squares), -2 * astype<double>(x)));
  });
}

TEST_CASE("vectorized functions share a plan, and each lives as long as its expressions") {
  const Floats x = {1, 2};
  const auto adding = [](float amount) {
    return vectorize([held = std::make_shared<float>(amount)](float v) { return v + *held; });
  };
  const Lazy first = adding(10)(x), second = adding(20)(x);
  CHECK(holds(first, {11, 12}));
  CHECK(counted([&] { CHECK(holds(second, {21, 22})); }).compiled == 0);
  CHECK(holds(second - first, {10, 10}));
  const Function f = compile([&](const auto& a) { return adding(5)(a); }, spec<float>({-1}));
  CHECK(holds(f(x).as<float>(), {6, 7}));
  CHECK(holds(f(Floats{1, 2, 3}).as<float>(), {6, 7, 8}));
  Library library;
  library.add("shifted", f);
  const Scratch scratch;
  CHECK_THROWS_AS(library.write(scratch / "kernels"), Error);

  auto token = std::make_shared<int>();
  static_cast<void>(eval(vectorize([token](float v) { return v; })(x)));
  CHECK(token.use_count() == 1);
}

TEST_CASE("vectorize has no gradient, and may stand beside one") {
  Floats w = {1, 2};
  CHECK_ERROR(Error, grad(sum(vectorize(twice)(w) + w), w), "vectorize", "no gradient");
  w.set_requires_grad(true);
  const Floats y = w * vectorize([held = std::make_shared<float>(3)](float v) { return v * *held; })(Floats{1, 10});
  backward(sum(y));
  CHECK(holds(w.grad(), {3, 30}));
  const Floats through = vectorize(twice)(w) + w;
  CHECK_ERROR(Error, backward(sum(through)), "vectorize");
}

TEST_CASE("the tape keeps what a vectorized function gave, and does not call it later") {
  Floats w = {1, 1}, total = {0, 0};
  w.set_requires_grad(true);
  float time = 0;
  const auto scaled = vectorize([&](float v) { return time * v; });
  for (const float now : {1.0F, 2.0F, 3.0F}) {
    time = now;
    total += w * (scaled(Floats{1, 2}) + detach(scaled(w)));
  }
  time = 100;
  backward(sum(total));
  CHECK(holds(w.grad(), {12, 18}));
}

TEST_CASE("a write on the tape and its gradient see the same results of a vectorized function") {
  Floats w = {1, 1}, kept, other = {0, 0};
  w.set_requires_grad(true);
  std::atomic<int> calls = 0;
  const auto draw = vectorize([&](float) { return static_cast<float>(++calls); });
  kept = w * draw(Floats{0, 0});
  CHECK(calls == 2);
  backward(sum(kept));
  CHECK(holds(w.grad(), {kept(0), kept(1)}));

  const Floats first = w.grad();
  assign(into(kept, other), w * draw(draw(Floats{0, 0})), w + 1);
  CHECK(calls == 6);
  backward(sum(kept));
  CHECK(holds(w.grad(), {first(0) + kept(0), first(1) + kept(1)}));
}

TEST_CASE("a compiled function that reads its extents follows what its vectorized function captures") {
  float factor = 2;
  const auto direct = [&](const auto& x) {
    return vectorize([by = factor](float v) { return v * by; })(x) + x.shape(0);
  };
  const Function f = compile(lasting(direct), spec<float>({-1}));
  CHECK(holds(f(Floats{1, 2}).as<float>(), {4, 6}));
  factor = 3;
  CHECK(holds(f(Floats{1}).as<float>(), {4}));
  CHECK(holds(f(Floats{1, 2}).as<float>(), {5, 8}));
}

TEST_CASE("operands convert to a vectorized function's parameters as in an assignment") {
  const auto plus = vectorize([](double a, std::uint8_t b) noexcept { return a + b; });
  CHECK(holds(plus(AnyTensor(Floats{1, 2}), 3), {4, 5}));
  CHECK(holds(vectorize(twice)(AnyLazy(arange(2))), {0, 2}));
  CHECK_ERROR(TypeError, plus(1, 300), "300");
  CHECK_ERROR(TypeError, plus(1, AnyTensor(Floats{1.5})), "float32", "uint8");
}

TEST_CASE("a vectorized function runs on several threads, and may evaluate") {
  const SavedSettings saved;
  set_num_threads(2);
  std::mutex mutex;
  std::set<std::thread::id> threads;
  const auto count_threads = [&] {
    const std::lock_guard held(mutex);
    threads.insert(std::this_thread::get_id());
    return threads.size();
  };
  const auto met = vectorize([&](std::int64_t i) {
    while (i == 0 && count_threads() < 2) std::this_thread::yield();
    return i % 1000 == 0 ? std::min<std::int64_t>(count_threads(), 0) + i : i;
  });
  CHECK(holds(met(arange(100'000)), arange(100'000)));

  const Floats table = {1, 2, 3};
  const auto total = vectorize([&](std::int64_t i) { return i % 5000 == 1 ? item(sum(sort(-table) * 2)) : 0.0F; });
  CHECK(item(sum(total(arange(20'000)))) == -48);
}

}  // namespace
}  // namespace weft::testing
