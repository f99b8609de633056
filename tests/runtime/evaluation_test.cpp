#include <doctest/doctest.h>

#include <array>
#include <cstdint>
#include <type_traits>
#include <utility>
#include <vector>

#include <weft/weft.hpp>

#include "tests/support/checks.hpp"
#include "tests/support/data.hpp"

namespace weft::testing {
namespace {

TEST_CASE("an expression describes itself without running") {
  const Tensor a = zeros<float>({4, 1});
  const Tensor b = zeros<double>({3});
  const Stats before = stats();
  const auto e = exp(a) + sum(b, keepdims) * b;
  CHECK(e.shape() == Shape{4, 3});
  CHECK(e.ndim() == 2);
  CHECK(e.size() == 12);
  CHECK(e.dtype() == DType::Float64);
  CHECK(stats().compiled == before.compiled);
  CHECK(stats().interpreted == before.interpreted);
}

TEST_CASE("a tensor is written in place if the shape is the same, and otherwise takes the new shape") {
  const Tensor<float> a = {1, 2};
  Tensor c = a + a;
  const float* const elements = c.data();
  c = a * a;
  CHECK(c.data() == elements);
  CHECK(holds(c, {1, 4}));
  c = c(_, newaxis) + a;
  CHECK(holds(c, {{2, 3}, {5, 6}}));
  c = sum(c, 0);
  CHECK(holds(c, {7, 9}));
}

TEST_CASE("a view never changes shape: the right side broadcasts") {
  Tensor c = zeros<int>({2, 4});
  const Tensor<int> b = {1, 2, 3, 4};
  c(_, slice(1, -1)) += 2 * b(slice(2, _));
  c(_, 0) = 5;
  CHECK(holds(c, {{5, 6, 8, 0}, {5, 6, 8, 0}}));
}

TEST_CASE("an expression reads its operands each time") {
  Tensor<int> a = {5, 7};
  const Tensor<int> b = {1, 2};
  const auto lazy = a - b;
  const Tensor kept = a - b;
  a = b;
  CHECK(holds(lazy, {0, 0}));
  CHECK(holds(kept, {4, 5}));
}

TEST_CASE("views and their expressions see writes, and keep the old storage when the tensor leaves it") {
  Tensor<int> t = {1, 2};
  const View<int> view = t;
  const auto doubled = 2 * view;
  t += 1;
  SUBCASE("a new shape") { t = counting({3}) + 0; }
  SUBCASE("moved into") { t = full({2}, 0); }
  t.fill(-1);
  CHECK(holds(view, {2, 3}));
  CHECK(holds(doubled, {4, 6}));
}

TEST_CASE("a named view rebinds with =, and writes through an index or +=") {
  Tensor<int> a = {1, 2};
  Tensor<int> b = {7, 8};
  View<int> v = a;
  v(ellipsis) = b * 2;
  v += 1;
  const View<int> w = b;
  v = w;
  CHECK(holds(a, {15, 17}));
  CHECK(v.data() == b.data());
  a(ellipsis) = w;
  CHECK(holds(a, {7, 8}));
}

TEST_CASE("a Lazy holds any operand, and assigning to it rebinds") {
  Tensor<float> t = {1, 2};
  Lazy<float> total = 0;
  for (int k = 1; k <= 3; ++k) total = total + k * t;
  Lazy<float> alias = t;
  alias = alias * 0;
  CHECK(holds(t, {1, 2}));
  t(0) = 10;
  CHECK(holds(total, {60, 12}));
  CHECK(holds(Lazy<double>(t > 5), {1, 0}));
}

TEST_CASE("an expression that doubles at each step stays small") {
  const Tensor<std::uint64_t> one = {1};
  const auto twice = [](const auto& x) { return x + x; };
  CHECK(item(twice(twice(twice(twice(twice(twice(twice(twice(one))))))))) == 256);
  Lazy<std::uint64_t> power = one;
  for (int step = 0; step < 63; ++step) power = power + power;
  CHECK(item(power) == std::uint64_t{1} << 63);
}

TEST_CASE("item takes any operand of one element") {
  const Tensor x = counting({2, 2});
  CHECK(item(3) == 3);
  CHECK(item(x(slice(1, _), slice(1, _))) == 3);
  CHECK(item(all(x < 4)));
  CHECK_ERROR(ShapeError, item(x), "item", "(2, 2)");
  CHECK_ERROR(ShapeError, item(x(slice(0, 0))), "item");
}

TEST_CASE("eval gives new tensors") {
  Tensor<float> x = {{1, 5}, {3, 2}};
  static_assert(std::is_same_v<decltype(eval(x > 0)), Tensor<bool>>);
  CHECK_FALSE(shares_memory(eval(x), x));
  CHECK(eval(transpose(x)).is_contiguous());

  const auto [low, high, position] = eval(min(x, 0), max(x, 0), argmax(x));
  CHECK(holds(low, {1, 2}));
  CHECK(holds(high, {3, 5}));
  CHECK(item(position) == 1);

  const auto e = x + 1;
  const auto [first, second] = eval(e, e);
  CHECK(holds(first, second));
  CHECK_FALSE(shares_memory(first, second));
  CHECK(holds(std::get<8>(eval(x, x, x, x, x, x, x, x, e)), first));
}

TEST_CASE("every right side of assign sees the old values") {
  Tensor<int> a = {1, 2};
  Tensor<int> b = {10, 20};
  assign(into(a, b), b, a);
  CHECK(holds(a, {10, 20}));
  CHECK(holds(b, {1, 2}));
  assign(into(a, b), a + b, a - sum(a));
  CHECK(holds(a, {11, 22}));
  CHECK(holds(b, {-20, -10}));
}

TEST_CASE("assign treats each target as = does") {
  Tensor<float> reshaped = {1, 2};
  Tensor matrix = zeros<int>({2, 2});
  Tensor filled = zeros<double>({2});
  assign(into(reshaped, matrix(_, 1), filled), matrix + 1, astype<int>(reshaped), 7);
  CHECK(holds(reshaped, {{1, 1}, {1, 1}}));
  CHECK(holds(matrix, {{0, 1}, {0, 2}}));
  CHECK(holds(filled, {7, 7}));
}

TEST_CASE("where targets overlap, the later one wins") {
  Tensor t = zeros<int>({100});
  assign(into(t(slice(1, _)), t(slice(_, -1))), 1, 2);
  CHECK(item(count_nonzero(t == 2)) == 99);
  CHECK(t(-1) == 1);
}

TEST_CASE("eval and assign take ranges") {
  std::vector<Tensor<float>> parameters = {Tensor<float>{1, 2}, Tensor<float>{{3}, {4}}};
  const std::vector<Lazy<float>> updates = {parameters[0] + sum(parameters[1]), parameters[1] * max(parameters[0])};
  const std::vector<Tensor<float>> values = eval(updates);
  assign(parameters, updates);
  for (const auto& list : {values, parameters}) {
    CHECK(holds(list[0], {8, 9}));
    CHECK(holds(list[1], {{6}, {8}}));
  }
  CHECK_ERROR(Error, assign(into(parameters), std::array{updates[0]}), "assign", "2", "1");
}

TEST_CASE("a range may be empty") {
  std::vector<Tensor<float>> nothing;
  CHECK(eval(nothing).empty());
  CHECK_NOTHROW(assign(nothing, nothing));
}

}  // namespace
}  // namespace weft::testing
