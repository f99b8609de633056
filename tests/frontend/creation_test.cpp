#include <doctest/doctest.h>

#include <cstddef>
#include <cstdint>
#include <list>
#include <ranges>
#include <type_traits>
#include <vector>

#include <weft/weft.hpp>

#include "tests/support/checks.hpp"
#include "tests/support/settings.hpp"

namespace weft::testing {
namespace {

TEST_CASE("full fills any length") {
  for (const int length : {0, 1, 31, 33, 1'100'003})
    CHECK(item(count_nonzero(full<std::int16_t>(length, 258) == 258)) == length);
}

TEST_CASE("empty makes a tensor even beside std::empty") {
  using std::empty, weft::empty;
  CHECK(empty<float>({2, 3}).shape() == Shape{2, 3});
}

TEST_CASE("zeros, ones and full") {
  CHECK(holds(zeros<int>({2, 1}), {{0}, {0}}));
  CHECK(holds(ones<float>({3}), {1, 1, 1}));
  CHECK(holds(ones<bool>({2}), {true, true}));
  CHECK(holds(full<std::int8_t>({2}, -7), {-7, -7}));
  CHECK(zeros({1}).dtype() == DType::Float64);
  CHECK(full({1}, 2.0F).dtype() == DType::Float32);
  CHECK_ERROR(TypeError, full<std::uint8_t>({2}, 256), "full", "256", "uint8");
}

TEST_CASE("zeros are zero in memory that was used before") {
  for (const int size : {5, 5'000, 5'000'000}) {
    static_cast<void>(full<int>({size}, -1));
    CHECK_FALSE(item(any(zeros<int>({size}))));
  }
}

TEST_CASE("a shape takes any mix of integer types, and no negative extent") {
  CHECK(empty({std::size_t{2}, 3, std::uint8_t{4}}).shape() == Shape{2, 3, 4});
  CHECK(zeros(std::vector<unsigned>{2, 0}).shape() == Shape{2, 0});
  CHECK(empty(7).shape() == Shape{7});
  CHECK_ERROR(ShapeError, zeros({2, -3}), "-3");
}

TEST_CASE("the _like forms take the shape and dtype of any expression") {
  const Tensor<float> x = {{1, 2, 3}};
  CHECK(holds(zeros_like(x + 1), {{0, 0, 0}}));
  CHECK(holds(ones_like<int>(transpose(x)), {{1}, {1}, {1}}));
  CHECK(holds(full_like(x, 2), {{2, 2, 2}}));
  CHECK(empty_like(x > 0).dtype() == DType::Bool);
}

TEST_CASE("from_values copies any range") {
  CHECK(holds(from_values(std::vector{1, 2, 3, 4}, {2, -1}), {{1, 2}, {3, 4}}));
  CHECK(holds(from_values<double>(std::list{1, 2}), {1, 2}));
  CHECK(holds(from_values(std::views::iota(3, 6)), {3, 4, 5}));
  CHECK(holds(from_values(std::vector{true, false}), {true, false}));
  CHECK_ERROR(ShapeError, from_values({1, 2, 3}, {2, 2}), "from_values", "(2, 2)");
}

TEST_CASE("arange") {
  static_assert(std::is_same_v<decltype(arange(3)), Lazy<std::int64_t>>);
  static_assert(std::is_same_v<decltype(arange(0, 1, 0.5)), Lazy<double>>);
  CHECK(holds(arange(3), {0, 1, 2}));
  CHECK(holds(arange<int>(2, 9, 3), {2, 5, 8}));
  CHECK(holds(arange(5, 0, -2), {5, 3, 1}));
  CHECK(holds(arange<float>(0, 1, 0.25), {0, 0.25, 0.5, 0.75}));
  CHECK(arange(3, 1).shape() == Shape{0});
  CHECK_ERROR(Error, arange(0, 3, 0), "arange");
}

TEST_CASE("arange keeps its first value, however long the step") {
  CHECK(holds(arange<float>(2, 3, 1e300), {2}));
  CHECK(holds(astype<float>(arange<float16>(2, 3, 70'000)), {2}));
  CHECK(holds(arange(2.0, 3.0, double{inf32}), {2}));
  CHECK(holds(arange(0.0, -1e-300, -1e300), {0}));
  CHECK(arange(2.0, 3.0, double{-inf32}).shape() == Shape{0});
}

TEST_CASE("linspace") {
  CHECK(holds(linspace(0, 1, 5), {0, 0.25, 0.5, 0.75, 1}));
  CHECK(holds(linspace<float>(0, 1, 4, Endpoint{false}), {0, 0.25, 0.5, 0.75}));
  CHECK(holds(linspace(3, 7, 1), {3}));
  CHECK(linspace(0.1, 0.7, 50)(-1) == 0.7);
  CHECK(linspace(0, 1, 0).size() == 0);
  CHECK_ERROR(Error, linspace(0, 1, -1), "-1");
}

TEST_CASE("eye") {
  CHECK(holds(eye<int>(2), {{1, 0}, {0, 1}}));
  CHECK(holds(eye<float>(2, 3, 1), {{0, 1, 0}, {0, 0, 1}}));
  CHECK(holds(eye<bool>(2, _, -1), {{false, false}, {true, false}}));
}

TEST_CASE("the sequences store nothing") {
  const SavedSettings saved;
  set_backend(Backend::jit);
  CHECK(arange(std::int64_t{1} << 50)(-1) == (std::int64_t{1} << 50) - 1);
  CHECK(eye(1 << 25)(77, 77) == 1);
  CHECK(explain(sum(arange(1'000'000) * linspace(0, 1, 1'000'000))).temporary_bytes < 100'000);
}

}  // namespace
}  // namespace weft::testing
