// What passes a limit, or cannot fit in memory, is refused before the work starts, in a process that has 1 GB in all.

#include <doctest/doctest.h>
#include <sys/resource.h>

#include <cstdint>
#include <functional>
#include <memory_resource>
#include <new>
#include <string>
#include <vector>

#include "tests/support/checks.hpp"
#include "tests/support/child_process.hpp"
#include "tests/support/memory_cap.hpp"

namespace weft::testing {
namespace {

constexpr std::size_t cap_bytes = 1'000'000'000;
/// Two of these overflow 63 bits.
constexpr std::int64_t wide = std::int64_t{1} << 32;
/// The floats of such a square do not fit under the cap, or without one in the address space.
constexpr std::int64_t side = std::int64_t{1} << (can_cap_memory ? 15 : 28);
constexpr std::int64_t too_many = side * side;

std::int64_t peak_resident_bytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return std::int64_t{usage.ru_maxrss} << 10;
}

/// Whether `work`, in a child under the cap, throws with `fragment` in the message, having evaluated nothing and
/// touched next to no memory.
template <class Expected>
Verdict is_refused(const std::function<void()>& work, std::string_view fragment) {
  return succeeds_after_fork([&] {
    const MemoryCap cap(cap_bytes);
    const std::int64_t resident = peak_resident_bytes();
    const Stats before = stats();
    Verdict verdict = fails_with<Expected>(work, {fragment});
    if (stats().compiled + stats().interpreted > before.compiled + before.interpreted) verdict = {"it was evaluated"};
    if (peak_resident_bytes() - resident > std::int64_t{64} << 20) verdict = {"it filled memory first"};
    if (!verdict) fmt::print(stderr, "{}\n", verdict.fault);
    return static_cast<bool>(verdict);
  });
}

#define CHECK_REFUSED(Expected, fragment, ...) \
  CHECK_MESSAGE(is_refused<Expected>([&] { static_cast<void>(__VA_ARGS__); }, fragment), #__VA_ARGS__)
#define CHECK_OVERFLOWS(...) CHECK_REFUSED(ShapeError, "63 bits", __VA_ARGS__)
#define CHECK_DOES_NOT_FIT(...) CHECK_REFUSED(std::bad_alloc, "out of memory", __VA_ARGS__)

/// Takes no memory.
View<const float> repeated(const Shape& shape) { return broadcast_to(Tensor<float>{1}, shape); }

TEST_CASE("more than 32 axes") {
  const auto ones_of_rank = [](std::size_t rank) { return std::vector<int>(rank, 1); };
  const Tensor<float> full_rank = zeros<float>(ones_of_rank(32));
  const Tensor<float> half = zeros<float>(ones_of_rank(16));
  const Tensor<int> indices = zeros<int>({1, 1});
  CHECK_REFUSED(ShapeError, "32", zeros(ones_of_rank(33)));
  CHECK_REFUSED(ShapeError, "32", reshape(half, ones_of_rank(33)));
  CHECK_REFUSED(ShapeError, "32", tile(half, ones_of_rank(33)));
  CHECK_REFUSED(ShapeError, "32", expand_dims(full_rank));
  CHECK_REFUSED(ShapeError, "32", stack({full_rank, full_rank}));
  CHECK_REFUSED(ShapeError, "32", eval(full_rank(indices)));
  CHECK_REFUSED(ShapeError, "32", sliding_window(full_rank, ones_of_rank(32)));
  CHECK_REFUSED(ShapeError, "32", meshgrid(std::vector<Tensor<float>>(33, Tensor<float>{1})));
  CHECK_REFUSED(ShapeError, "32", tensordot(full_rank, half, 0));
}

TEST_CASE("more than 31 axes in the result of a contraction") {
  std::vector<int> extents(17, 1);
  extents.front() = extents.back() = 2;
  const Tensor<float> x = zeros<float>(extents);
  CHECK_REFUSED(ShapeError, "32", tensordot(x, x, 1));
}

TEST_CASE("more than 63 bits of elements or bytes") {
  const Tensor<float> pair = {1, 2};
  const auto line = repeated({wide});
  const auto huge = repeated({INT64_MAX / 4});
  CHECK_OVERFLOWS(empty<float>({wide, wide}));
  CHECK_OVERFLOWS(full<float>({INT64_MAX / 2}, 1));
  CHECK_OVERFLOWS(zeros<std::string>({INT64_MAX / 4}));
  CHECK_OVERFLOWS(Tensor<float>().reserve(INT64_MAX / 2));
  CHECK_OVERFLOWS(Tensor<double>(huge));
  CHECK_OVERFLOWS(line(_, newaxis) + line);
  CHECK_OVERFLOWS(repeat(line, wide));
  CHECK_OVERFLOWS(repeat(pair, {INT64_MAX, INT64_MAX}));
  CHECK_OVERFLOWS(repeat(pair, {INT64_MAX / 4, 1L}));
  CHECK_OVERFLOWS(tile(line, wide));
  CHECK_OVERFLOWS(pad(repeated({1, 1}), wide));
  CHECK_OVERFLOWS(pad(repeated({2, 2}), wide, PadMode::wrap));
  CHECK_OVERFLOWS(concat({huge, huge, huge, huge, huge}));
  CHECK_OVERFLOWS(stack({huge, huge, huge, huge, huge}));
  CHECK_OVERFLOWS(sliding_window(repeated({4 * wide}), {wide}));
  CHECK_OVERFLOWS(meshgrid(line, line));
  CHECK_OVERFLOWS(diag(line));
  CHECK_OVERFLOWS(arange(0.0, 1e19));
  CHECK_OVERFLOWS(eval(linspace(0.0, 1.0, INT64_MAX / 2)));
  CHECK_OVERFLOWS(eye(wide));
  CHECK_OVERFLOWS(Generator(1).uniform<float>({wide, wide}));
  CHECK_OVERFLOWS(einsum("i,j->ij", line, line));
  CHECK_OVERFLOWS(matmul(repeated({wide, 2}), repeated({2, wide})));
  CHECK_OVERFLOWS(histogram(pair, INT64_MAX / 2, {0, 1}));
  CHECK_OVERFLOWS(bincount(Tensor<std::int64_t>{INT64_MAX / 2}));
  CHECK_OVERFLOWS(array_split(pair, INT64_MAX / 2));
  CHECK_OVERFLOWS(unstack(huge));
}

TEST_CASE("a result that does not fit in memory") {
  const Tensor<float> pair = {1, 2};
  const auto line = repeated({side});
  const auto square = repeated({side, side});
  CHECK_DOES_NOT_FIT(zeros<float>({too_many}));
  CHECK_DOES_NOT_FIT(full<float>({too_many}, 1));
  CHECK_DOES_NOT_FIT(empty<float>({too_many}).data());
  CHECK_DOES_NOT_FIT(zeros<std::string>({too_many}));
  CHECK_DOES_NOT_FIT(Tensor<float>().reserve(too_many));
  CHECK_DOES_NOT_FIT(empty<float>({0, 1}).extend(too_many));
  CHECK_DOES_NOT_FIT(eval(square));
  CHECK_DOES_NOT_FIT(eval(line(_, newaxis) + line));
  CHECK_DOES_NOT_FIT(eval(sum(line), square * 2));
  CHECK_DOES_NOT_FIT(eval(repeat(line, side)));
  CHECK_DOES_NOT_FIT(repeat(pair, {too_many, 1L}));
  CHECK_DOES_NOT_FIT(eval(tile(line, side)));
  CHECK_DOES_NOT_FIT(eval(pad(pair, too_many)));
  CHECK_DOES_NOT_FIT(eval(arange(too_many)));
  CHECK_DOES_NOT_FIT(eval(eye(side)));
  CHECK_DOES_NOT_FIT(eval(einsum("i,j->ij", line, line)));
  CHECK_DOES_NOT_FIT(eval(matmul(repeated({side, 2}), repeated({2, side}))));
  CHECK_DOES_NOT_FIT(eval(sort(square)));
  CHECK_DOES_NOT_FIT(unique_values(square));
  CHECK_DOES_NOT_FIT(nonzero(square));
  CHECK_DOES_NOT_FIT(histogram(pair, too_many, {0, 1}));
  CHECK_DOES_NOT_FIT(histogram(pair, too_many));
  CHECK_DOES_NOT_FIT(bincount(Tensor<std::int64_t>{too_many}));
  CHECK_DOES_NOT_FIT(bincount(Tensor<std::int64_t>{1}, MinLength{too_many}));
  CHECK_DOES_NOT_FIT(array_split(pair, too_many / 32));
  CHECK_DOES_NOT_FIT(unstack(repeated({too_many / 32})));
  CHECK_DOES_NOT_FIT(default_memory_resource()->allocate(static_cast<std::size_t>(-pair.size())));
}

TEST_CASE("more than a million nodes") {
  CHECK_REFUSED(ShapeError, "million nodes", diff(repeated({wide}), 0, DiffOrder{2'000'000}));
  // This one is shallow, so that it can be built, and only the evaluation finds how large it is.
  CHECK(succeeds_after_fork([] {
    const MemoryCap cap(cap_bytes);
    Tensor<float> target = {1, 2};
    Lazy<float> left = target, right = target;
    for (int step = 0; step < 260'000; ++step) {
      left = left * target + target;
      right = right * target - target;
    }
    const std::int64_t interpreted = stats().interpreted;
    return fails_with<ShapeError>([&] { target = left + right; }, {"million nodes"}) &&
           stats().interpreted == interpreted && target(1) == 2;
  }));
}

TEST_CASE("what is too large to store can still be reduced or sliced under the cap") {
  CHECK(succeeds_after_fork([] {
    const MemoryCap cap(cap_bytes);
    const auto products = arange(side)(_, newaxis) * arange(side);
    return item(sum(products(slice(0, 3), slice(0, 3)))) == 9;
  }));
}

}  // namespace
}  // namespace weft::testing
