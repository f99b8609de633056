#include <tuple>
#include <utility>

#include "tests/frontend/loops/support.hpp"

namespace weft::testing {
namespace {

const Slice inner = slice(1, -1), before = slice(_, -2), after = slice(2, _);

auto around(const Lazy<float>& u) { return u(before, inner) + u(after, inner) + u(inner, before) + u(inner, after); }

Lazy<float> with_fixed_borders(const Lazy<float>& u) { return at(u, inner, inner).set(0.25F * around(u)); }

/// Whether it is tiled in time on that many axes, and gives the bits of separate statements.
template <class Body>
Verdict is_tiled_exactly(Body body, const Shape& shape, std::int64_t count, std::string_view axes) {
  const Tensor<float> u = noise(shape);
  const Lazy<float> last = iterate(body, u, count);
  if (!mentions(explain(last), fmt::format("in windows on {}", axes))) return {explain(last).loops()};
  const Tensor<float> expected = stepped(body, u, count);
  const SavedSettings saved;
  for (const int threads : {1, 2, 5}) {
    set_num_threads(threads);
    if (Verdict verdict = holds(last, expected); !verdict) return verdict;
  }
  return {};
}

TEST_CASE("iterate gives the state after a number of steps") {
  const auto fibonacci = [](auto a, auto b) { return std::tuple{b, a + b}; };
  CHECK(item(std::get<0>(iterate(fibonacci, std::tuple{0, 1}, 20))) == 6765);
  CHECK(item(std::get<1>(iterate(fibonacci, std::tuple{0, 1}, 0))) == 1);
  CHECK_ERROR(ShapeError, iterate(fibonacci, std::tuple{0, 1}, -1), "iterate", "count", "-1");
}

TEST_CASE("an elementwise body is one kernel, with a clock beside its other states") {
  const Tensor<double> x0 = noise<double>({1000});
  const auto forced = [](auto x, auto v, auto t) {
    return std::tuple{x + 0.01 * v, v + 0.01 * (sin(t) - x), t + 0.01};
  };
  const auto [x, v, t] = iterate(forced, std::tuple{x0, 0.0, 0.0}, 50);
  Tensor<double> xs = x0, vs = zeros({1000}), ts = zeros({});
  for (int step = 0; step < 50; ++step)
    std::tie(xs, vs, ts) =
        std::apply([](auto... parts) { return eval(parts...); }, forced(Lazy(xs), Lazy(vs), Lazy(ts)));
  CHECK(gives(x, xs));
  CHECK(gives(v, vs));
  CHECK(gives(t, ts));
  CHECK(explain(x + v).kernels == 1);
  CHECK(explain(x + v).temporary_bytes == 0);
}

TEST_CASE("stencils are tiled in time, with any border") {
  CHECK(is_tiled_exactly(with_fixed_borders, {301, 2500}, 37, "2 axes"));
  CHECK(is_tiled_exactly(with_fixed_borders, {90, 70}, 41, "1 axis"));
  const auto rolled = [](auto u) { return 0.25F * (roll(u, 1, 0) + roll(u, -2, 0) + roll(u, 3, 1) + roll(u, -1, 1)); };
  CHECK(is_tiled_exactly(rolled, {150, 9001}, 35, "2 axes"));
  for (const PadMode mode : {PadMode::constant, PadMode::edge, PadMode::reflect, PadMode::wrap})
    CHECK(is_tiled_exactly([=](auto u) { return 0.25F * around(pad(u, 1, mode)); }, {333, 1500}, 9, "2 axes"));
  const auto line = [](auto u) { return concat({u(slice(1)), 0.5F * (u(before) + u(after)), u(slice(-1, _))}); };
  CHECK(is_tiled_exactly(line, {700'001}, 70, "1 axis"));
  const auto solid = [](auto u) {
    return at(u, inner, inner, inner)
        .add(0.1F * (u(before, inner, inner) + u(inner, after, inner) - 2 * u(inner, inner, before)));
  };
  CHECK(is_tiled_exactly(solid, {50, 130, 140}, 11, "2 axes"));
}

TEST_CASE("a step that reads far away, or has several stages, stays right") {
  const auto distant = [](auto u) { return 0.5F * (u + roll(u, 140, 0)); };
  CHECK(is_tiled_exactly(distant, {301, 1100}, 7, "2 axes"));
  const auto midpoint = [](auto u) {
    const auto slope = [](const Lazy<float>& v) { return tanh(around(pad(v, 1, PadMode::wrap)) - 4 * v); };
    return u + 0.1F * slope(u + 0.05F * slope(u));
  };
  const Tensor<float> u = noise({400, 1300});
  CHECK(holds(iterate(midpoint, u, 6), stepped(midpoint, u, 6)));
  const auto normalised = [](auto v) { return with_fixed_borders(v) / max(abs(v)); };
  CHECK(holds(iterate(normalised, u, 3), stepped(normalised, u, 3)));
}

TEST_CASE("several fields of different sizes, with a source, are tiled together") {
  const auto step = [](auto e, auto h, auto source) {
    const Lazy<float> driven = at(e, 0).set(source);
    const Lazy<float> next = at(driven, inner).add(0.5F * (h(slice(1, _)) - h(slice(_, -1))));
    return std::tuple{next, h + 0.5F * (next(slice(1, _)) - next(slice(_, -1)))};
  };
  Tensor<float> e = noise({501, 700}), h = noise({500, 700}, 1);
  const Tensor<float> sources = noise({23}, 2);
  const auto [es, hs] = scan(step, std::tuple{e, h}, sources);
  CHECK(mentions(explain(es[-1], hs[-1]), "in windows"));
  const auto [last_e, last_h] = eval(es[-1], hs[-1]);
  for (int t = 0; t < 23; ++t) {
    const auto [next_e, next_h] = step(Lazy(e), Lazy(h), Lazy(sources[t]));
    std::tie(e, h) = eval(next_e, next_h);
  }
  CHECK(holds(last_e, e));
  CHECK(holds(last_h, h));
}

TEST_CASE("memory does not grow with the count, and another count compiles nothing") {
  Tensor<float> u = noise({64, 64});
  CHECK(explain(iterate(with_fixed_borders, u, 1'000'000)).temporary_bytes == u.nbytes());
  const Tensor<float> expected = stepped(with_fixed_borders, u, 5 + 1 + 2 + 30);
  const auto advance = [&](int count) { u = iterate(with_fixed_borders, u, count); };
  advance(5);
  CHECK(plans_compiled_by([&] {
          for (const int count : {1, 2, 30}) advance(count);
        }) == 0);
  CHECK(holds(u, expected));
}

TEST_CASE("a few elements of a state are written in place") {
  const Tensor<std::int64_t> places = tabulate<std::int64_t>({300}, [](std::int64_t i) { return i * i % 1000; });
  const Tensor<int> empty_bins = zeros<int>({1000});
  const auto count = [](auto bins, auto place) { return at(bins, place).add(1); };
  const Lazy<int> bins = scan(count, empty_bins, places)[-1];
  CHECK(mentions(explain(bins), "in place"));
  CHECK(gives(bins, at(empty_bins, places).add(1)));
  CHECK(item(sum(empty_bins)) == 0);

  const auto swap = [](auto a, auto i) { return at(at(a, i).set(a(i + 1)), i + 1).set(a(i)); };
  CHECK(gives(scan(swap, counting({6}), arange<std::int64_t>(5))[-1], {1, 2, 3, 4, 5, 0}));
}

TEST_CASE("a chain of small writes copies nothing, whichever version of the state each reads") {
  const Tensor<float> x = noise({5000});
  const auto reads_new = [](auto v) {
    const Lazy<float> w = at(v, 3).set(v[7] + v[9]);
    return at(at(w, slice(8, 11)).add(w(slice(2, 5))), 7).set(sum(w(slice(20))));
  };
  const auto reads_old = [](auto v) { return at(at(v, 3).set(v[7] + 1), 7).set(v[3]); };
  const auto reads_both = [](auto v) {
    const Lazy<float> w = at(v, 3).set(v[7] + 1);
    return at(w, 7).set(w[3] * v[3]);
  };
  CHECK(gives(iterate(reads_new, x, 5), stepped(reads_new, x, 5)));
  CHECK(gives(iterate(reads_old, x, 5), stepped(reads_old, x, 5)));
  CHECK(gives(iterate(reads_both, x, 5), stepped(reads_both, x, 5)));
  CHECK(explain(iterate(reads_old, x, 5)).temporary_bytes < 1000);
  const auto in_turn = [](auto v) {
    const Lazy<float> w = at(v, 3).set(v[7]);
    return at(w, 9).add(w[3]);
  };
  CHECK(gives(iterate(in_turn, x, 5), stepped(in_turn, x, 5)));
  CHECK(explain(iterate(in_turn, x, 5)).temporary_bytes < 1000);
}

TEST_CASE("borders and sources are written after a stencil, with no other array") {
  const Tensor<float> u = noise({150, 300}), patch = noise({4, 9}, 1);
  const auto held = [](auto v) { return at(at(at(with_fixed_borders(v), 0, _).set(1), _, -1).set(0), 70, 99).add(2); };
  const auto mirrored = [&](auto v) {
    Lazy<float> w = at(with_fixed_borders(v), slice(9, 13), slice(50, 59)).add(patch);
    w = at(w, 0, _).set(w(1, _));
    w = at(w, _, -1).set(w(_, -2));
    return Lazy<float>(at(w, _, 0).set(3));
  };
  CHECK(gives(iterate(held, u, 7), stepped(held, u, 7)));
  CHECK(mentions(explain(iterate(held, u, 7)), "in windows"));
  CHECK(gives(iterate(mirrored, u, 7), stepped(mirrored, u, 7)));
  CHECK(explain(iterate(mirrored, u, 7)).temporary_bytes < u.nbytes() * 11 / 10);
}

TEST_CASE("periodic fields that read each other's new values are tiled along their rows") {
  const auto fluxes = [](auto u) {
    const Lazy<float> f = roll(u, -1, 1) - u, g = roll(u, -1, 0) - u;
    return u + 0.2F * (f - roll(f, 1, 1) + g - roll(g, 1, 0));
  };
  CHECK(is_tiled_exactly(fluxes, {300, 2500}, 9, "1 axis"));
  CHECK(explain(iterate(fluxes, zeros<float>({300, 2500}), 9)).scratch_bytes < 50'000);
}

TEST_CASE("results that replace the initial state must do so together") {
  const auto turn = [](auto x, auto u) { return std::tuple{x + u, u - x}; };
  Tensor<double> x = {1}, u = {2};
  const auto [a, b] = iterate(turn, std::tie(x, u), 1);
  for (int round = 0; round < 2; ++round) assign(into(x, u), a, b);
  CHECK(holds(concat({x, u}), {4, -2}));
  CHECK_ERROR(Error, std::tie(x, u) = iterate(turn, std::tie(x, u), 1), "assign them together");

  const auto [c, d] = iterate(turn, std::tie(x, u), 1);
  x = 0.5 * c;
  CHECK_ERROR(Error, u = d, "assign them together");
  const auto [e, f] = iterate(turn, std::tie(x, u), 1);
  const auto loss = sum(e * e + f);
  const double before = item(loss);
  x -= 0.01 * grad(loss, x);
  CHECK(item(loss) < before);

  x = Tensor<double>{1};
  const auto [grown, count] =
      while_loop([](auto v, auto) { return v < 9; }, [](auto v, auto n) { return std::tuple{2 * v, n + 1}; },
                 std::tuple{x.view(), 0});
  x = grown;
  CHECK(holds(x, {16}));
  CHECK_ERROR(Error, item(sum(count)), "assign them together");
}

TEST_CASE("loops nest") {
  const Tensor<float> u = noise({40, 50});
  const auto sweep = [](auto v) {
    const auto relaxed = iterate(with_fixed_borders, v, 3);
    return scan([](auto h, auto x) { return 0.5F * (h + x); }, 0.0F, relaxed + v, 1);
  };
  CHECK(gives(iterate(sweep, u, 4), stepped(sweep, u, 4)));
  const auto with_capture = [](auto v) { return iterate([&](auto w) { return 0.5F * w + v; }, 0.0F, 5); };
  CHECK(gives(iterate(with_capture, u, 4), stepped(with_capture, u, 4)));
}

TEST_CASE("a number in the state takes the shape that the body needs") {
  const Tensor<float> u = noise({8, 9});
  int calls = 0;
  const auto [a, b] =
      iterate([&](auto a, auto b) { return ++calls, std::tuple{a + 1, b + a}; }, std::tuple{u, 0.0F}, 1);
  CHECK(holds(b, u));
  CHECK(calls == 2);
  const auto [c, d] =
      iterate([](auto c, auto d) { return std::tuple{c, with_fixed_borders(d) + c}; }, std::tuple{u, 0.0F}, 1);
  CHECK(holds(d, u));
  CHECK_ERROR(ShapeError, iterate([](auto s) { return s(newaxis); }, 0.0, 2), "iterate", "larger at each step");
}

TEST_CASE("the profiler shows a loop as one row, with the work of all its steps") {
  const Tensor<float> u = noise({100, 100});
  const Profiler profiler;
  const Tensor<float> last = iterate(with_fixed_borders, u, 50);
  const Report report = profiler.report();
  REQUIRE(report.rows.size() == 1);
  CHECK(report.rows[0].expression.starts_with("iterate("));
  CHECK(report.rows[0].flops >= 50 * 4 * 98 * 98);
}

TEST_CASE("the profiler counts the kernels around a loop, and not those of its step") {
  const Tensor<float> a = noise({40, 20'000}), b = noise({20'000, 40}, 1);
  const Profiler profiler;
  const Tensor<float> after_a_product = iterate(with_fixed_borders, matmul(a, b), 3);
  const Report report = profiler.report();
  REQUIRE(report.rows.size() >= 2);
  CHECK(std::cmp_equal(report.rows[0].kernel_count, report.rows.size()));
  CHECK(holds(after_a_product, stepped(with_fixed_borders, eval(matmul(a, b)), 3)));
}

}  // namespace
}  // namespace weft::testing
