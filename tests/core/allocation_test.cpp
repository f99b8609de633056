#include <doctest/doctest.h>

#include <cstdlib>
#include <memory>

#include <weft/weft.hpp>

#include "tests/support/allocation_counter.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/data.hpp"
#include "tests/support/settings.hpp"

namespace weft::testing {
namespace {

/// The allocations of many runs of `work`, once it is warm.
template <class Work>
std::int64_t warm_allocations(Work work) {
  const SavedSettings saved;
  set_backend(Backend::jit);
  set_num_threads(1);
  for (int round = 0; round < 4; ++round) work(round);
  return allocations_made_by([&] {
    for (int round = 0; round < 100; ++round) work(round);
  });
}

TEST_CASE("the counter sees malloc, operator new and aligned operator new") {
  struct alignas(256) Aligned {};
  static void* volatile escaped = nullptr;
  CHECK(allocations_made_by([] {
          escaped = std::malloc(8);
          std::free(escaped);
        }) == 1);
  const auto let_escape = [](const auto& owner) { escaped = owner.get(); };
  CHECK(allocations_made_by([&] { let_escape(std::make_unique<int>()); }) == 1);
  CHECK(allocations_made_by([&] { let_escape(std::make_unique<Aligned>()); }) == 1);
}

TEST_CASE("a warm assignment allocates nothing") {
  for (const int size : {16, 65'536}) {
    CAPTURE(size);
    const Tensor a = noise({size}, 1), b = noise({size}, 2), c = noise({size}, 3);
    Tensor out = empty_like(a);
    CHECK(warm_allocations([&](int) { out = 2 * a + b * c; }) == 0);
    CHECK(out(5) == 2 * a(5) + b(5) * c(5));
    CHECK(warm_allocations([&](int round) { out += round * a; }) == 0);
  }
}

TEST_CASE("nor does one with slices, wherever they start") {
  const Tensor a = noise({200}, 1), b = noise({200}, 2), c = noise({200}, 3);
  Tensor out = zeros_like(a);
  CHECK(warm_allocations([&](int) { out(slice(1, -1)) = 2 * a(slice(2, _)) + b(slice(_, -2)) * c(slice(1, -1)); }) ==
        0);
  CHECK(warm_allocations([&](int start) {
          const Slice window = slice(start, start + 16);
          out(window) = 2 * a(window) + b(window) * c(window);
        }) == 0);
}

TEST_CASE("a new length costs no more with a border on one side than on both") {
  const Tensor a = noise({2000});
  Tensor out = zeros_like(a);
  const auto allocations_with = [&](std::int64_t after) {
    const std::vector<std::pair<std::int64_t, std::int64_t>> widths = {{2, after}};
    std::int64_t length = 100;
    return warm_allocations([&](int) {
      ++length;
      out(slice(length + 2 + after)) = 2 * pad(a(slice(length)), widths);
    });
  };
  const auto on_both = allocations_with(1);
  CHECK(allocations_with(0) <= 2 * on_both + 100);
}

TEST_CASE("a warm assignment that broadcasts, or that has several targets, allocates nothing") {
  const Tensor x = noise({8, 16}), bias = noise({16});
  Tensor p = zeros_like(x), q = zeros_like(x);
  CHECK(warm_allocations([&](int) { p = x + bias; }) == 0);
  CHECK(warm_allocations([&](int) { assign(into(p, q), q + x, p - x); }) == 0);
}

}  // namespace
}  // namespace weft::testing
