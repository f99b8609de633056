// Each distribution's draws against its probabilities, by Pearson's statistic.

#include <doctest/doctest.h>

#include <cmath>
#include <functional>
#include <map>

#include <boost/math/special_functions/beta.hpp>
#include <boost/math/special_functions/gamma.hpp>

#include "tests/support/checks.hpp"
#include "tests/support/settings.hpp"

namespace weft::testing {
namespace {

constexpr std::int64_t draws = 200'000;

/// Whether draws fall below their own rough quantiles as often as the distribution function says.
template <class T>
bool follows(const Lazy<T>& drawn, const std::function<double(double)>& chance_up_to) {
  const Tensor sorted = sort(drawn);
  double statistic = 0, seen = 0, expected = 0;
  int bins = 0;
  const auto add_bin = [&](double count, double chance) {
    if (count == seen) return;
    statistic += std::pow(count - seen - (chance * draws - expected), 2) / (chance * draws - expected);
    std::tie(seen, expected, bins) = std::tuple(count, chance * draws, bins + 1);
  };
  for (const double share : {0.0005, 0.01, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.99, 0.9995}) {
    const T edge = sorted(static_cast<std::int64_t>(share * draws));
    add_bin(static_cast<double>(std::upper_bound(sorted.begin(), sorted.end(), edge) - sorted.begin()),
            chance_up_to(static_cast<double>(edge)));
  }
  add_bin(draws, 1);
  return statistic < bins + 6 * std::sqrt(2 * bins);
}

TEST_CASE("exponential, gamma and beta") {
  Generator rng(1);
  CHECK(follows(rng.exponential<float>(draws, 3), [](double x) { return -std::expm1(-x / 3); }));
  for (const double k : {0.05, 0.9, 1.0, 7.5, 1e6}) {
    CAPTURE(k);
    CHECK(follows(rng.gamma(draws, k, 2), [=](double x) { return boost::math::gamma_p(k, x / 2); }));
    CHECK(follows(rng.beta(draws, k, 0.7), [=](double x) { return boost::math::ibeta(k, 0.7, x); }));
  }
  CHECK(item(all(rng.gamma(100, 0) == 0)));
  // Both of its gamma draws underflow here.
  CHECK(std::abs(item(mean(rng.beta(draws, 1e-5, 3e-5))) - 0.25) < 0.01);
}

TEST_CASE("poisson and binomial, on either side of their change of method") {
  Generator rng(2);
  for (const double rate : {0.02, 3.0, 9.99, 10.0, 41.5, 1e7}) {
    CAPTURE(rate);
    CHECK(follows(rng.poisson(draws, rate), [=](double k) { return boost::math::gamma_q(k + 1, rate); }));
  }
  for (const auto& [n, p] : std::multimap<int, double>{
           {1, 0.3}, {19, 0.5}, {20, 0.5}, {100, 0.97}, {1000, 0.8}, {1'000'000, 1e-5}, {1'000'000, 0.3}}) {
    CAPTURE(n);
    CHECK(follows(rng.binomial(draws, n, p),
                  [&](double k) { return k >= n ? 1 : boost::math::ibetac(k + 1, n - k, p); }));
  }
  CHECK(holds(rng.poisson(2, 0), {0, 0}));
  CHECK(holds(rng.binomial(3, Tensor<int>{0, 5, 5}, Tensor<double>{0.5, 0, 1}), {0, 0, 5}));
}

TEST_CASE("parameters may be arrays, and new values compile nothing") {
  Generator rng(3);
  const Tensor<double> rates = {1, 100};
  CHECK(is_near(mean(rng.poisson({draws, 2}, rates), 0), rates, 0.02));
  CHECK(matches_interpreter(rng.gamma({50, 2}, rates / 4)));
  const auto draw = [&](double rate) { return eval(rng.poisson(1000, rate)); };
  draw(2);
  CHECK(plans_compiled_by([&] { draw(500); }) == 0);
  CHECK(eval(rng.binomial({0, 3}, 5, 0.5)).shape() == Shape{0, 3});
}

TEST_CASE("a bad parameter is refused") {
  Generator rng;
  CHECK_ERROR(Error, rng.gamma(3, -1), "gamma: k must be", "-1");
  CHECK_ERROR(Error, rng.beta(3, 1, 0), "beta: b must be");
  CHECK_ERROR(Error, rng.binomial(3, 2.5, 0.5), "whole");
  CHECK_ERROR(Error, rng.poisson(3, nan32), "the mean must be");
  CHECK_ERROR(ShapeError, rng.poisson(3, ones({2})), "cannot broadcast");
  CHECK_ERROR(ShapeError, rng.choice(3, 4, without_replacement), "4 from 3");
  CHECK_ERROR(ShapeError, rng.choice(3, 4, {1, 2}), "3 members");
  CHECK(rng == Generator());
  CHECK_ERROR(Error, eval(rng.poisson(2, Tensor<float>{1, nan32})), "outside its distribution's range");
  CHECK_ERROR(Error, eval(rng.choice(2, 1, {1, -1})), "weights");
  CHECK_ERROR(Error, eval(rng.choice(3, 2, {1, 0, 0}, without_replacement)), "weights");
}

TEST_CASE("choice") {
  Generator rng(4);
  CHECK(follows(rng.choice(7, draws), [](double k) { return (k + 1) / 7; }));
  const Tensor counts = bincount(rng.choice(5, draws, {0, 1, 0, 3, 0}), 5);
  CHECK(counts(1) + counts(3) == draws);
  CHECK(std::abs(counts(1) - draws / 4) < 1000);
  CHECK(holds(sort(rng.choice(6, 6, without_replacement)), arange(6)));
  CHECK(holds(sort(rng.choice(4, 2, {0, 1e-9, 5, 0}, without_replacement)), {1, 2}));
  const Tensor few = rng.choice(200'000, 3000, without_replacement);
  CHECK(unique_values(few).size() == few.size());
  CHECK(follows(rng.choice(std::int64_t{1} << 62, draws, without_replacement), [](double k) { return k * 0x1p-62; }));
  int firsts = 0;
  for (int i = 0; i < 400; ++i) firsts += item(rng.choice(2, 1, {3, 1}, without_replacement)) == 0 ? 1 : 0;
  CHECK(std::abs(firsts - 300) < 40);
  const Tensor<float> rows = {{1, 2}, {3, 4}};
  const Tensor chosen = rng.choice(rows, {5, 3});
  CHECK(holds(chosen(ellipsis, 1) - chosen(ellipsis, 0), ones<float>({5, 3})));
}

}  // namespace
}  // namespace weft::testing
