// When `compile` compiles, what it finds out about shapes, and what it and its Function refuse.

#include <doctest/doctest.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "tests/frontend/io/scratch.hpp"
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

TEST_CASE("open extents that meet must agree, or broadcast") {
  const Function tied = compile(plus, spec<int>({-1, -1}), spec<int>({-1}));
  CHECK(holds(tied(counting({2, 2}), counting({2})).as<int>(), {{0, 2}, {2, 4}}));
  CHECK_ERROR(ShapeError, tied(counting({2, 3}), counting({2})), "input 1", "n1 = 3", "cannot broadcast");
  CHECK(holds(tied(counting({2, 3}), Tensor<int>{10}).as<int>(), {{10, 11, 12}, {13, 14, 15}}));

  const Function outer =
      compile([](const auto& a, const auto& b) { return a(_, newaxis) * b; }, spec<int>({-1}), spec<int>({-1}));
  CHECK(holds(outer(counting({2}), counting({3})).as<int>(), {{0, 0, 0}, {0, 1, 2}}));
}

TEST_CASE("a short input is refused only if the direct call refuses it") {
  const Function third = compile([](const auto& x) { return x(2, ellipsis) + 1; }, spec<int>({-1}));
  CHECK(*third(counting({3})).as<int>().data() == 3);
  CHECK_ERROR(ShapeError, third(counting({2})), "is 2", "at least 3", "out of range");

  const Function head = compile([](const auto& x) { return sum(x(slice(100))); }, spec<int>({-1}));
  CHECK(head(counting({100})).shape() == Shape{});
  CHECK(item(head(counting({100})).as<std::int64_t>()) == 4950);
  CHECK(item(head(counting({5000})).as<std::int64_t>()) == 4950);
  CHECK(item(head(counting({99})).as<std::int64_t>()) == 4851);
  CHECK(item(head(counting({0})).as<std::int64_t>()) == 0);

  const Function largest = compile([](const auto& x) { return max(x); }, spec<int>({-1}));
  CHECK_ERROR(ShapeError, largest(counting({0})), "is 0", "at least 1");

  const Function rows = compile([](const auto& x) { return reshape(x, {-1, 4}) + 1; }, spec<int>({-1}));
  CHECK(rows.output_specs() == std::vector<Spec>{spec<int>({-1, 4})});
  CHECK(holds(rows(counting({8})).as<int>(), {{1, 2, 3, 4}, {5, 6, 7, 8}}));
  CHECK_ERROR(ShapeError, rows(counting({7})), "reshape");
}

TEST_CASE("a shape is traced once, the traces are bounded, and shapes share their plans") {
  static int traces = 0;
  const auto scaled = [](const auto& x) {
    ++traces;
    return x / std::sqrt(x.size());
  };
  const Function function = compile(scaled, spec<double>({-1}));
  CHECK(holds(function(ones({4})).as<double>(), {0.5, 0.5, 0.5, 0.5}));
  int before = traces;
  CHECK(holds(function(full({4}, 6.0)).as<double>(), {3, 3, 3, 3}));
  CHECK(traces == before);
  CHECK(plans_compiled_by([&] {
          for (int size = 5; size < 500; ++size) static_cast<void>(function(ones({size})));
        }) <= 4);
  before = traces;
  static_cast<void>(function(ones({4})));
  CHECK(traces > before);
}

TEST_CASE("a function that reads only known extents is never called again") {
  static int traces = 0;
  const auto scaled = [](const auto& x) {
    ++traces;
    require_shape(x, {-1, 4});
    return x / std::sqrt(x.shape(1));
  };
  const Function function = compile(scaled, spec<double>({-1, 4}));
  const int before = traces;
  for (const int rows : {0, 1, 100}) CHECK(holds(function(ones({rows, 4})).as<double>(), full({rows, 4}, 0.5)));
  CHECK(traces == before);
}

TEST_CASE("a Function outlives the tensors and numbers that its function refers to") {
  const auto make = [] {
    const Tensor<float> w = {{1, 2}, {3, 4}};
    float scale = 2;
    const Function made = compile([&](const auto& x) { return sum(matmul(x, w), 0) * scale; }, spec<float>({-1, 2}));
    scale = 100;
    return made;
  };
  const Function function = make();
  for (const float rows : {1.0F, 3.0F, 100.0F})
    CHECK(holds(function(ones<float>({static_cast<int>(rows), 2})).as<float>(), {8 * rows, 12 * rows}));
  CHECK_ERROR(ShapeError, function(ones<float>({0, 2})), "at least 1", "has been destroyed");
}

TEST_CASE("a function that refers to a dead tensor is not called again") {
  const auto count_rows = [](const Tensor<float>& w) {
    return compile([&w](const auto& x) { return x * w * x.shape(0); }, spec<float>({-1, 2}));
  };
  auto w = std::make_unique<Tensor<float>>(Tensor<float>{1, 2});
  const Function function = count_rows(*w);
  CHECK(holds(function(ones<float>({2, 2})).as<float>(), {{2, 4}, {2, 4}}));
  w.reset();
  for (const int rows : {2, 3})
    CHECK_ERROR(Error, function(ones<float>({rows, 2})), "has been destroyed", "capture it by value");
}

TEST_CASE("a function owns what it captures by value") {
  const auto make = [] {
    return compile([w = Tensor<float>{1, 2}, scale = 3.0F](const auto& x) { return x * w * scale * x.shape(0); },
                   spec<float>({-1, 2}));
  };
  CHECK(holds(make()(ones<float>({2, 2})).as<float>(), {{6, 12}, {6, 12}}));
}

struct Model {
  Lazy<float> operator()(const Lazy<float>& x) const { return x * w * x.shape(0); }
  Tensor<float> w = {1, 2};
};

TEST_CASE("a named model is not copied, so its Function sees the writes to its weights") {
  auto model = std::make_unique<Model>();
  const Function function = compile(*model, spec<float>({-1, 2}));
  model->w *= 10;
  CHECK(holds(function(ones<float>({2, 2})).as<float>(), {{20, 40}, {20, 40}}));
  model.reset();
  CHECK_ERROR(Error, function(ones<float>({3, 2})), "has been destroyed");
}

Lazy<int> times_size(const Lazy<int>& x) { return x * x.size(); }

TEST_CASE("a plain function can be compiled") {
  CHECK(holds(compile(times_size, spec<int>({-1}))(counting({3})).as<int>(), {0, 3, 6}));
  CHECK(holds(compile(&times_size, spec<int>({-1}))(counting({2})).as<int>(), {0, 2}));
}

TEST_CASE("a reference whose end cannot be seen needs `lasting`, and a number behind it must not change") {
  int scale = 2;
  const auto scaled = [&scale](const auto& x) { return x * scale * x.shape(0); };
  CHECK_ERROR(Error, compile(scaled, spec<int>({-1})), "reads an extent of -1", "compile(lasting(function)");
  const Function function = compile(lasting(scaled), spec<int>({-1}));
  CHECK(holds(function(counting({2})).as<int>(), {0, 4}));
  scale = 3;
  CHECK(holds(function(counting({2})).as<int>(), {0, 4}));
  CHECK_ERROR(Error, function(counting({3})), "has changed since compile", "input of shape {}");

  const auto total = [&scale](const auto& x) { return sum(x * scale); };
  CHECK_ERROR(ShapeError, compile(total, spec<int>({-1}))(counting({0})), "at least 1", "compile(lasting(function)");
  CHECK(item(compile(lasting(total), spec<int>({-1}))(counting({0})).as<std::int64_t>()) == 0);
}

TEST_CASE("a captured tensor that is replaced is read anew, or the call is refused") {
  const Scratch scratch;
  save(scratch / "w.npy", Tensor<float>{3, 4});
  Tensor<float> w = {1, 2};
  float scale = 1;
  const Function direct = compile([&](auto v) { return v * w; }, spec<float>({-1, 2}));
  const Function sliced = compile([&](auto v) { return v * w(slice(v.shape(1))); }, spec<float>({-1, -1}));
  const Function computed = compile([&](auto v) { return v * eval(w + 0); }, spec<float>({-1, 2}));
  const Function unseen = compile([&](auto v) { return v * w * scale; }, spec<float>({-1, 2}));
  const Function vouched = compile(lasting([&](auto v) { return v * w * scale; }), spec<float>({-1, 2}));
  const Tensor x = ones<float>({1, 2});
  for (const Function& function : {direct, sliced, computed, vouched}) CHECK(holds(function(x).as<float>()[0], {1, 2}));
  w = load<float>(scratch / "w.npy");
  for (const Function& function : {direct, sliced, computed, vouched}) CHECK(holds(function(x).as<float>()[0], {3, 4}));
  CHECK_ERROR(Error, unseen(x), "was replaced", "compile(lasting(function)");
  w = Tensor<float>{5, 6};
  for (const Function& function : {direct, sliced, computed, vouched}) CHECK(holds(function(x).as<float>()[0], {5, 6}));
}

using Floats = Tensor<float>;

/// `read` gives [1, 2] from `state`, and after `change` it gives [10, 20].
template <class State, class Read, class Change>
void check_follows(State state, Read read, Change change) {
  const auto scaled = [&state, read](const Lazy<float>& x) { return x * read(state); };
  const Function plain = compile(scaled, spec<float>({2}));
  const Function vouched = compile(lasting(scaled), spec<float>({2}));
  const Function traced =
      compile(lasting([&](const Lazy<float>& x) { return scaled(x)(slice(x.size())); }), spec<float>({-1}));
  const Floats x = {1, 1};
  for (const Function& f : {plain, vouched, traced}) CHECK(holds(f(x).as<float>(), {1, 2}));
  change(state);
  for (const Function& f : {vouched, traced}) CHECK(holds(f(x).as<float>(), {10, 20}));
  if constexpr (Expression<State>) {
    CHECK(holds(plain(x).as<float>(), {10, 20}));
  } else {
    CHECK_ERROR(Error, plain(x), "replaced or destroyed", "compile(lasting(function)");
  }
}

TEST_CASE("a tensor that another has taken the place of is not read") {
  using Map = std::map<std::string, AnyTensor>;
  const auto load_others = [](Map& map) { map = Map{{"w", Floats{10, 20}}}; };
  check_follows(Map{{"w", Floats{1, 2}}}, [](const Map& map) { return map.at("w"); }, load_others);
  check_follows(Map{{"w", Floats{1, 2}}}, [](const Map& map) { return map.at("w").as<float>(); }, load_others);
  using List = std::vector<Floats>;
  const auto first = [](const List& list) { return list[0].view(); };
  check_follows(List(1, Floats{1, 2}), first, [](List& list) { list = List(1, Floats{10, 20}); });
  check_follows(List(1, Floats{1, 2}), first,
                [](List& list) { std::ranges::swap_ranges(list, List(1, Floats{10, 20})); });
  check_follows(
      std::make_unique<Masked<float>>(Floats{1, 2}), [](const auto& held) { return filled(*held, 0); },
      [](auto& held) { held = std::make_unique<Masked<float>>(Floats{10, 20}); });

  struct Layers {
    Lazy<float> operator()(const Lazy<float>& x) const { return x * weights[0]; }
    List weights;
  } model{List(1, Floats{1, 2})};
  const Function plain = compile(model, spec<float>({2})), vouched = compile(lasting(model), spec<float>({2}));
  model = Layers{List(1, Floats{10, 20})};
  CHECK(holds(vouched(ones<float>({2})).as<float>(), {10, 20}));
  CHECK_ERROR(Error, plain(ones<float>({2})), "compile(lasting(function)");

  std::optional<Floats> w = Floats{1, 2};
  const Function emplaced = compile(lasting([&](const auto& x) { return x * *w; }), spec<float>({2}));
  w.emplace(Floats{10, 20});
  CHECK_ERROR(Error, emplaced(ones<float>({2})), "has been destroyed");
}

TEST_CASE("a captured name that is rebound is followed") {
  Floats w = {{1, 2}, {10, 20}};
  const auto copy = [](auto name) { return name; };
  const auto scale = [](auto& name) { name = name * 10; };
  check_follows(AnyTensor(w[0]), copy, scale);
  check_follows(Lazy<float>(w[0]), copy, scale);
  check_follows(AnyLazy(w[0]), copy, scale);
  check_follows(w[0], copy, [&](View<float>& view) { view = w[1]; });
  check_follows(MaskedLazy<float>(w[0]), [](const auto& name) { return filled(name, 0); }, scale);
}

TEST_CASE("a captured expression that is assigned to is followed") {
  const Floats w = {1, 2};
  check_follows(w * 1.f, [](const auto& name) { return name; }, [&](auto& name) { name = w * 10.f; });
  check_follows(w * 1.f, [](const auto& name) { return flip(flip(name)); }, [&](auto& name) { name = w * 10.f; });
}

TEST_CASE("a container or a pointer that is swapped is followed") {
  using List = std::vector<Floats>;
  List others(3, Floats{10, 20});
  check_follows(
      List(3, Floats{1, 2}), [](const List& list) { return list[2].view(); },
      [&](List& list) { std::swap(list, others); });
  auto other = std::make_unique<Floats>(Floats{10, 20});
  check_follows(
      std::make_unique<Floats>(Floats{1, 2}), [](const auto& held) { return held->view(); },
      [&](auto& held) { held.swap(other); });
  const Floats front = {1, 2}, back = {10, 20};
  check_follows(
      &front, [](const Floats* current) { return current->view(); }, [&](const Floats*& current) { current = &back; });

  struct Named {
    std::string name;
    List weights;
  } trained{"trained", List(1, back)};
  check_follows(
      Named{"new", List(1, front)}, [](const Named& named) { return named.weights[0].view(); },
      [&](Named& named) { std::swap(named, trained); });
  List roomy(1, front);
  roomy.reserve(2);
  check_follows(
      std::move(roomy), [](const List& list) { return list.back().view(); }, [&](List& list) { list.push_back(back); });
  std::map<std::string, Floats> loaded = {{"w", front}}, averaged = {{"w", back}};
  const Function by_name = compile(lasting([&](const Lazy<float>& x) { return x * loaded.at("w"); }), spec<float>({2}));
  std::swap(loaded, averaged);
  CHECK(holds(by_name(ones<float>({2})).as<float>(), {10, 20}));

  struct Layers {
    Lazy<float> operator()(const Lazy<float>& x) const { return x * scale * weights[0]; }
    double scale;
    List weights;
  } model{1, List(1, front)}, best{1, List(1, back)};
  const Function f = compile(lasting(model), spec<float>({2}));
  std::swap(model, best);
  CHECK(holds(f(ones<float>({2})).as<float>(), {10, 20}));
}

TEST_CASE("what a function computes at once follows the tensors that it read") {
  using Read = Lazy<float> (*)(const Floats&);
  const Read reads[] = {
      [](const Floats& w) -> Lazy<float> { return eval(w * 1); },
      [](const Floats& w) -> Lazy<float> { return w.copy(); },
      [](const Floats& w) -> Lazy<float> { return std::get<0>(eval(w * 2, w + 1)) - w; },
      [](const Floats& w) -> Lazy<float> { return w * 0 + item(min(w)) * Floats{1, 2}; },
      [](const Floats& w) -> Lazy<float> { return w(0) * Floats{1, 2}; },
      [](const Floats& w) -> Lazy<float> { return unique_values(w); },
  };
  for (const Read read : reads) {
    Floats w = {1, 2};
    const Function f = compile(lasting([&](const auto& x) { return x * read(w); }), spec<float>({2}));
    for (const float factor : {1.F, 10.F, 100.F}) {
      CHECK(holds(f(ones<float>({2})).as<float>(), {factor, 2 * factor}));
      w *= 10;
    }
  }
  Tensor<bool> mask = {true, false};
  const Function picked = compile([&](const auto& a) { return sum(a(mask)) + 0 * sum(mask); }, spec<double>({2}));
  mask = !mask;
  CHECK(item(picked(Tensor<double>{1, 2})) == 2);
}

TEST_CASE("a gradient is refused where its input shares elements with another operand") {
  const Floats w = {1, 2}, x = {3, 4};
  const Function by_capture = compile([&](const auto& a) { return grad(sum(a * w), w); }, spec<float>({2}));
  const Function by_input = compile([&](const auto& a) { return grad(sum(a + w), a); }, spec<float>({2}));
  const Function of_two =
      compile([](const auto& a, const auto& b) { return grad(sum(a * b), a); }, spec<float>({2}), spec<float>({2}));
  CHECK_ERROR(Error, by_capture(w), "input 0 shares elements", "copy()");
  CHECK_ERROR(Error, by_capture(flip(w) * 2), "shares elements");
  CHECK_ERROR(Error, by_input(w), "shares elements");
  CHECK_ERROR(Error, of_two(x, x), "input 1 shares elements");
  CHECK(holds(by_capture(w.copy()).as<float>(), w));
  CHECK(holds(by_input(x).as<float>(), {1, 1}));
  CHECK(holds(of_two(x, detach(x)).as<float>(), x));
}

TEST_CASE("a function with side effects is refused") {
  Generator generator;
  const auto noisy = [&](const auto& x) { return x + generator.uniform(x.shape()); };
  CHECK_ERROR(ShapeError, compile(noisy, spec<double>({-1})), "side effects", "Generator");
  CHECK_ERROR(ShapeError, compile(noisy, spec<double>({3})), "side effects", "Generator");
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

TEST_CASE("many threads may trace one function") {
  const Function function = compile([](const auto& x) { return sum(x(slice(_, _, 2))); }, spec<std::int64_t>({-1}));
  std::atomic<int> wrong = 0;
  const auto call_often = [&](std::int64_t first) {
    for (std::int64_t half = first; half < first + 150; ++half) {
      if (item(function(counting<std::int64_t>({2 * half})).as<std::int64_t>()) != half * (half - 1)) ++wrong;
    }
  };
  {
    std::vector<std::jthread> threads;
    for (const std::int64_t first : {0, 0, 50, 100}) threads.emplace_back(call_often, first);
  }
  CHECK(wrong == 0);
}

}  // namespace
}  // namespace weft::testing
