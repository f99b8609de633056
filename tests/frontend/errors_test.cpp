#include <doctest/doctest.h>

#include <atomic>
#include <cstdint>
#include <stdexcept>
#include <thread>
#include <type_traits>
#include <vector>

#include <weft/weft.hpp>

#include "tests/support/checks.hpp"
#include "tests/support/data.hpp"
#include "tests/support/settings.hpp"

namespace weft::testing {
namespace {

static_assert(std::is_base_of_v<std::runtime_error, Error>);
static_assert(std::is_base_of_v<Error, ShapeError> && std::is_base_of_v<Error, IndexError> &&
              std::is_base_of_v<Error, TypeError> && std::is_base_of_v<Error, IoError> &&
              std::is_base_of_v<Error, DeviceError>);

TEST_CASE("shapes are checked where the expression is built, and the message names the op and the shapes") {
  const Tensor a = zeros({4, 3});
  const Tensor b = zeros({5});
  CHECK_ERROR(ShapeError, a + b, "add", "(4, 3)", "(5,)");
  CHECK_ERROR(ShapeError, maximum(exp(a), b), "maximum", "(4, 3)", "(5,)");
  CHECK_ERROR(ShapeError, where(a > 0, 1, b), "where", "(4, 3)", "(5,)");
  CHECK_ERROR(ShapeError, sum(a, 0) < b, "less", "(3,)", "(5,)");
}

TEST_CASE("an error leaves the target as it was") {
  Tensor t = counting<std::int8_t>({2, 3});
  Tensor other = counting({3});
  const Tensor wide = ones<std::int8_t>({4});
  CHECK_ERROR(ShapeError, t = t + wide, "add");
  CHECK_ERROR(ShapeError, t[0] = wide, "(3,)", "(4,)");
  CHECK_ERROR(ShapeError, t[0] = t, "(3,)", "(2, 3)");
  CHECK_ERROR(ShapeError, t += ones<std::int8_t>({2, 2, 3}), "(2, 3)", "(2, 2, 3)");
  CHECK_ERROR(ShapeError, assign(into(other, t[0]), wide, wide), "(3,)", "(4,)");
  CHECK_ERROR(IndexError, t(2, _) = 1, "2");
  CHECK_ERROR(TypeError, t += 200, "200", "int8");
  CHECK_ERROR(TypeError, t.fill(200), "200", "int8");
  CHECK(holds(t, {{0, 1, 2}, {3, 4, 5}}));
  CHECK(holds(other, {0, 1, 2}));
}

TEST_CASE("rank 32 works, and rank 33 is refused") {
  std::vector<int> extents(32, 1);
  extents[0] = extents[15] = extents[31] = 2;
  const Tensor x = counting(extents);
  CHECK(item(sum(x * transpose(x))) == item(sum(eval(transpose(x)) * x)));
  CHECK(item(sum(x - min(x, 15, keepdims))) == 8);
  CHECK_ERROR(ShapeError, x(newaxis), "32");
  CHECK_ERROR(ShapeError, expand_dims(x + 1), "32");
  extents.push_back(1);
  CHECK_ERROR(ShapeError, zeros(extents), "32");
}

TEST_CASE("a size that overflows 63 bits is refused") {
  constexpr std::int64_t large = std::int64_t{1} << 32;
  const Tensor one = ones<float>({1});
  CHECK_ERROR(ShapeError, empty({large, large}), "63");
  CHECK_ERROR(ShapeError, zeros<double>({std::int64_t{1} << 61}), "63");
  CHECK_ERROR(ShapeError, empty({SIZE_MAX}), "63");
  CHECK_ERROR(ShapeError, broadcast_to(one, {large, large}), "63");
  CHECK_ERROR(ShapeError, broadcast_to(one, {large, 1}) + broadcast_to(one, {large}), "63");
  CHECK_ERROR(ShapeError, wrap(one.data(), {large}, {large}), "63");
  CHECK_ERROR(ShapeError, reshape(one, {large, large, -1}));
  CHECK_ERROR(ShapeError, arange(INT64_MIN, INT64_MAX));
}

TEST_CASE("an unsigned number that wrapped around is called so") {
  const Tensor x = ones<float>({3});
  const std::size_t wrapped = std::size_t{2} - 3;
  CHECK_ERROR(IndexError, x(wrapped), "wrapped around");
  CHECK_ERROR(IndexError, x[wrapped], "wrapped around");
  CHECK_ERROR(IndexError, x(2U - 3), "wrapped around");
  CHECK_ERROR(ShapeError, reshape(x, {wrapped}), "wrapped around");
  CHECK_ERROR(ShapeError, sum(x, wrapped), "wrapped around");
  CHECK_ERROR(ShapeError, zeros({wrapped}), "wrapped around");
  CHECK_ERROR(ShapeError, zeros({wrapped, 2}), "wrapped around");
}

TEST_CASE("an expression of over a million nodes is refused, and destroyed without recursion") {
  const Tensor x = ones<float>({2});
  const auto evaluate_chain = [&] {
    Lazy<float> chain = x;
    for (int step = 0; step < 1'100'000; ++step) chain = chain + x;
    return eval(chain);
  };
  CHECK_ERROR(Error, evaluate_chain(), "nodes");
  CHECK(holds(x + x, {2, 2}));
}

TEST_CASE("many threads evaluate at once, on shared operands and expressions") {
  const SavedSettings saved;
  set_num_threads(3);
  const Tensor x = ones<std::int64_t>({200, 300});
  const auto shared = x * 2 - min(x, 1, keepdims);
  std::atomic<int> wrong = 0;
  const auto work = [&](int thread) {
    for (int round = 1; round <= 40; ++round) {
      const int rows = 5 * round;
      const Tensor scaled = shared(slice(0, rows)) * thread;
      if (item(sum(scaled)) != std::int64_t{300} * rows * thread) ++wrong;
    }
  };
  std::vector<std::jthread> threads(8);
  SUBCASE("with plans kept") {}
  SUBCASE("while plans are dropped") { set_code_cache_limit(20'000); }
  for (int thread = 0; thread < 8; ++thread) threads[thread] = std::jthread(work, thread);
  threads.clear();
  CHECK(wrong == 0);
}

}  // namespace
}  // namespace weft::testing
