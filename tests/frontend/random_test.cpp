// Every draw here is seeded, so no check can fail by chance on one run and pass on the next. Bounds on statistics are
// about five standard errors.

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <map>
#include <vector>

#include "tests/support/checks.hpp"
#include "tests/support/data.hpp"
#include "tests/support/settings.hpp"

namespace weft::testing {
namespace {

constexpr int count = 200'000;
const double error = 5 / std::sqrt(count);

std::uint64_t splitmix64(std::uint64_t& state) {
  std::uint64_t word = state += 0x9E3779B97F4A7C15;
  word = (word ^ (word >> 30)) * 0xBF58476D1CE4E5B9;
  word = (word ^ (word >> 27)) * 0x94D049BB133111EB;
  return word ^ (word >> 31);
}

template <class T, class Function>
double average(const Tensor<T>& x, Function function) {
  double total = 0;
  for (const T element : x) total += static_cast<double>(function(element));
  return total / static_cast<double>(x.size());
}

TEST_CASE("the words are those of SplitMix64") {
  std::uint64_t seed = 1234567;
  std::uint64_t state = splitmix64(seed);
  // Its known answers for that seed.
  CHECK(state == 6457827717110365317U);
  CHECK(splitmix64(seed) == 3203168211198807973U);
  CHECK(splitmix64(seed) == 9817491932198370423U);

  const auto words = Generator(1234567).integers<std::uint64_t>({37}, 0, UINT64_MAX, Endpoint{true});
  CHECK(holds(words, tabulate<std::uint64_t>({37}, [&](std::int64_t /*position*/) { return splitmix64(state); })));
}

TEST_CASE_TEMPLATE("uniform fills its range, and never reaches the upper bound", T, float16, bfloat16, float, double) {
  Generator rng(1);
  const Tensor<T> x = rng.uniform<T>({count}, -1, 3);
  CHECK(average(x, [](double value) { return value >= -1 && value < 3; }) == 1);
  CHECK(std::abs(average(x, [](double value) { return value - 1; })) < 1.2 * error);
  CHECK(std::abs(average(x, [](double value) { return value < 0; }) - 0.25) < 0.5 * error);
  // Here half of all values round up to the bound.
  const double next = 1 + static_cast<double>(std::numeric_limits<T>::epsilon());
  CHECK(average<T>(rng.uniform<T>({count}, 1, next), [](double value) { return value == 1; }) == 1);
  CHECK(average<T>(rng.uniform<T>({count}, 2, 2), [](double value) { return value == 2; }) == 1);
}

TEST_CASE_TEMPLATE("normal has the right moments and tails", T, float16, float, double) {
  const Tensor<double> x = (astype<double>(Generator(2).normal<T>({count}, 3, 2)) - 3) / 2;
  CHECK(std::abs(average(x, [](double value) { return value; })) < error);
  CHECK(std::abs(average(x, [](double value) { return value * value; }) - 1) < 1.5 * error);
  CHECK(std::abs(average(x, [](double value) { return std::pow(value, 4); }) - 3) < 10 * error);
  for (const double bound : {-3.5, -2.0, -0.5, 1.0, 3.0}) {
    const double share = std::erfc(-bound / std::sqrt(2)) / 2;
    CHECK(std::abs(average(x, [=](double value) { return value < bound; }) - share) <
          error * std::sqrt(share * (1 - share)));
  }
}

TEST_CASE("integers are even over any range") {
  Generator rng(3);
  const Tensor<std::int8_t> dice = rng.integers<std::int8_t>({count}, -3, 3);
  CHECK(average(dice, [](int value) { return value >= -3 && value < 3; }) == 1);
  for (int face = -3; face < 3; ++face) {
    CHECK(std::abs(average(dice, [=](int value) { return value == face; }) - 1.0 / 6) < 0.4 * error);
  }
  const Tensor<std::uint8_t> pixels = rng.integers<std::uint8_t>({count}, 0, 256);
  CHECK(std::ranges::min(pixels) == 0);
  CHECK(std::ranges::max(pixels) == 255);
  CHECK(std::abs(average<bool>(rng.integers<bool>({count}, 0, 2), [](bool flag) { return flag; }) - 0.5) < error / 2);

  // Taken from one word, a third of such a range would be twice as likely as the rest.
  for (const std::uint64_t third : {std::uint64_t{1} << 30, std::uint64_t{1} << 40, std::uint64_t{1} << 62}) {
    const Tensor<std::uint64_t> x = rng.integers<std::uint64_t>({count}, 0, 3 * third);
    CHECK(std::ranges::max(x) < 3 * third);
    CHECK(std::abs(average(x, [=](auto value) { return value < third; }) - 1.0 / 3) < error / 2);
    CHECK(std::abs(average(x, [](auto value) { return value % 3 == 0; }) - 1.0 / 3) < error / 2);
  }
  const Tensor<std::int64_t> wide = rng.integers({count}, INT64_MIN, INT64_MAX);
  CHECK(std::abs(average(wide, [](auto value) { return value < 0; }) - 0.5) < error / 2);
}

TEST_CASE("every permutation is as likely as any other") {
  Generator rng(4);
  Tensor order = rng.permutation(1000);
  CHECK_FALSE(std::ranges::is_sorted(order));
  std::ranges::sort(order);
  CHECK(holds(order, counting<std::int64_t>({1000})));

  std::map<std::vector<std::int64_t>, int> seen;
  for (int draw = 0; draw < 3000; ++draw) {
    const Tensor three = rng.permutation(3);
    ++seen[{three.begin(), three.end()}];
  }
  CHECK(seen.size() == 6);
  for (const auto& entry : seen) CHECK(std::abs(entry.second - 500) < 100);
  CHECK(eval(rng.permutation(0)).size() == 0);
}

TEST_CASE("permuting an operand moves whole sub-tensors") {
  const Tensor x = counting<std::int64_t>({7, 7});
  const Tensor order = Generator(5).permutation(7);
  CHECK(holds(Generator(5).permutation(x), 7 * expand_dims(order, 1) + x[0]));
  CHECK(holds(Generator(5).permutation(x, -1), x(_, slice(0, 1)) + order));
}

TEST_CASE("categorical sees only the differences of its logits") {
  for (const float huge : {-1e30F, 1e30F})
    CHECK(std::abs(item(sum(Generator(1).categorical(full({1000, 2}, huge)))) - 500) < 60);
}

TEST_CASE("draws from broadcast logits follow each row, in whichever axes it repeats") {
  constexpr double never = -std::numeric_limits<double>::infinity();
  const Tensor<double> rows = {{never, 0, never, 0}, {never, never, 5, never}, {1, NAN, 3, NAN}, {0, 1, -never, 2}};
  Generator searched(3), plain(3);
  const Tensor draws = searched.categorical(broadcast_to(rows(_, newaxis), {50, 4, 40, 4}));
  REQUIRE(draws.shape() == Shape{50, 4, 40});
  CHECK(item(all(draws(_, 0) == 1 || draws(_, 0) == 3)));
  CHECK(std::abs(item(mean(draws(_, 0))) - 2) < 0.1);
  CHECK(item(all(draws(_, slice(1, _)) == Tensor<int>{{2}, {1}, {2}})));
  const Tensor copied = plain.categorical(Tensor(broadcast_to(rows(_, newaxis), {50, 4, 40, 4})));
  CHECK(holds(copied(_, slice(1, _)), draws(_, slice(1, _))));
  CHECK(searched == plain);
  CHECK(explain(searched.categorical(broadcast_to(2 * ones({3000}), {3000, 3000}))).loops().find("search") !=
        std::string::npos);
}

TEST_CASE("categorical follows the softmax of its logits") {
  const Tensor<float> weights = {0.1F, 0, 0.6F, 0.3F};
  const Tensor picks = Generator(6).categorical(broadcast_to(log(weights) + 100, {count, 4}));
  REQUIRE(picks.shape() == Shape{count});
  for (int category = 0; category < 4; ++category) {
    const double share = average(picks, [=](auto pick) { return pick == category; });
    CHECK(std::abs(share - weights(category)) <= error * std::sqrt(weights(category)));
  }
}

TEST_CASE("a draw is fixed by the seed and by the draws before it") {
  Generator rng(7);
  const auto first = rng.uniform({count});
  Generator copy = rng;
  const auto second = rng.uniform({count});
  CHECK(copy != rng);
  CHECK(holds(copy.uniform({count}), second));
  CHECK(holds(first, Generator(7).uniform({count})));
  CHECK(holds(reshape(first, {400, -1}), Generator(7).uniform({400, count / 400})));
  CHECK(item(Generator(7).uniform({})) == first(0));

  const auto covariance = [](const Lazy<double>& a, const Lazy<double>& b) {
    return item(mean((a - 0.5) * (b - 0.5)));
  };
  CHECK(std::abs(covariance(first, second)) < error / 12);
  CHECK(std::abs(covariance(first, Generator(8).uniform({count}))) < error / 12);
  CHECK(std::abs(covariance(first(slice(1, _)), first(slice(_, -1)))) < error / 12);
}

TEST_CASE("draws have the same bits in the interpreter") {
  const SavedSettings saved;
  Generator rng(9);
  const Lazy<double> mixture = rng.normal<float>({33, 35}) + rng.normal({35}) + rng.uniform<float>({33, 1}) +
                               rng.integers({33, 35}, -5, 1'000'000'000'000) + rng.permutation(35);
  const Tensor compiled = mixture;
  set_backend(Backend::interpreter);
  CHECK(holds(mixture, compiled));
}

TEST_CASE("a draw fuses, and the next one compiles nothing") {
  Generator rng(10);
  const Tensor x = noise({300, 400});
  const auto dropout = [&](double high) { return where(rng.uniform<float>(x.shape(), 0, high) < 0.5, x, 0); };
  const Explanation why = explain(dropout(1));
  CHECK(why.kernels == 1);
  CHECK(why.temporary_bytes == 0);
  Tensor y = dropout(1);
  CHECK(plans_compiled_by([&] {
          y = dropout(2);
          rng = Generator(0);
          y = dropout(1);
        }) == 0);
}

TEST_CASE("a bad draw is refused, and leaves the generator as it was") {
  Generator rng(11);
  CHECK_ERROR(ShapeError, rng.uniform({2, -1}), "uniform", "(2, -1)");
  CHECK_ERROR(Error, rng.uniform({2}, 1, 0), "uniform", "[1, 0)");
  CHECK_ERROR(Error, rng.uniform<float16>({2}, 0, 1e5), "uniform", "float16");
  CHECK_ERROR(Error, rng.normal({2}, 0, -1), "normal", "-1");
  CHECK_ERROR(Error, rng.integers({2}, 5, 5), "integers", "[5, 5)", "empty");
  CHECK_ERROR(TypeError, rng.integers<std::uint8_t>({2}, 0, 257), "integers", "257", "uint8");
  CHECK_ERROR(TypeError, rng.integers<std::uint64_t>({2}, -1, 1), "integers", "-1", "uint64");
  CHECK_ERROR(ShapeError, rng.permutation(-1), "permutation", "-1");
  CHECK_ERROR(ShapeError, rng.permutation(zeros({2}), 1), "permutation", "(2,)");
  CHECK_ERROR(ShapeError, rng.categorical(zeros({3, 0})), "categorical", "(3, 0)");
  CHECK(rng == Generator(11));
}

}  // namespace
}  // namespace weft::testing
