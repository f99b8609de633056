#include <doctest/doctest.h>

#include <malloc.h>
#include <unistd.h>
#include <algorithm>
#include <cstdint>
#include <fstream>
#include <iterator>
#include <string_view>

#include <fmt/format.h>
#include <weft/weft.hpp>

#include "tests/support/checks.hpp"
#include "tests/support/sanitizer.hpp"
#include "tests/support/settings.hpp"
#include "tests/support/soak.hpp"
#include "tests/support/tiling.hpp"

namespace weft::testing {
namespace {

std::int64_t count_mappings() {
  std::ifstream maps("/proc/self/maps");
  return std::count(std::istreambuf_iterator<char>(maps), {}, '\n');
}

std::int64_t resident_bytes() {
  std::int64_t total_pages = 0;
  std::int64_t resident_pages = 0;
  std::ifstream("/proc/self/statm") >> total_pages >> resident_pages;
  return resident_pages * sysconf(_SC_PAGESIZE);
}

/// The most that the process held during some steps.
struct Peak {
  template <class Step>
  Peak(int first, int last, Step step) {
    const int stride = std::max((last - first) / 200, 1);
    for (int number = first; number < last; ++number) {
      step(number);
      if (number % stride != 0) continue;
      const struct mallinfo2 allocated = mallinfo2();
      heap = std::max(heap, static_cast<std::int64_t>(allocated.uordblks + allocated.hblkhd));
      resident = std::max(resident, resident_bytes());
      mappings = std::max(mappings, count_mappings());
    }
  }

  std::int64_t heap = 0, resident = 0, mappings = 0;
};

/// The second half of the steps may hold `heap_allowance` bytes more than the first.
template <class Step>
void check_levels_off(std::string_view what, int count, std::int64_t heap_allowance, Step step) {
  const Peak first(0, count / 2, step);
  const Peak second(count / 2, count, step);
  if (is_soak()) {
    fmt::print("{} {}, by halves: {} then {} kB resident, {} then {} kB of heap, {} then {} mappings\n", count, what,
               first.resident / 1000, second.resident / 1000, first.heap / 1000, second.heap / 1000, first.mappings,
               second.mappings);
  }
  if (WEFT_TEST_HAS_ASAN) return;  // It holds freed memory back, in mappings of its own.
  CHECK(second.heap <= first.heap + heap_allowance);
  CHECK(second.resident <= first.resident + (16 << 20));
  CHECK(second.mappings <= first.mappings + 50 + 4 * num_threads());
}

TEST_CASE("ten thousand scalars take one compilation") {
  const SavedSettings saved;
  set_backend(Backend::jit);
  // Or the second shape would start on a generic plan, and get its own as it grew hot.
  set_specialization(Specialization::always);
  for (const int copies : {1, 67}) {
    const Tensor x = tiled<float>({1, 2}, copies);
    int wrong = 0;
    CHECK(plans_compiled_by([&] {
            for (int k = 2; k <= 10'000; ++k) {
              const Tensor y = x * k;
              if (y(0) != static_cast<float>(k) || y(-1) != static_cast<float>(2 * k)) ++wrong;
            }
          }) == 1);
    CHECK(wrong == 0);
  }
}

TEST_CASE("over fifty thousand sizes, memory and mappings level off") {
  const SavedSettings saved;
  set_backend(Backend::jit);
  int wrong = 0;
  const auto sweep = [&](int first, int last) {
    for (int n = first; n <= last; ++n) wrong += item(sum(ones({n}) + 1)) != 2 * n ? 1 : 0;
  };
  CHECK(plans_compiled_by([&] { sweep(1, 25'000); }) <= 20);
  const std::int64_t mappings = count_mappings();
  const std::int64_t memory = resident_bytes();
  CHECK(plans_compiled_by([&] { sweep(25'001, 50'000); }) <= 2);
  CHECK(wrong == 0);
  if (WEFT_TEST_HAS_ASAN) return;  // It holds freed memory back, in mappings of its own.
  CHECK(count_mappings() <= mappings + 50 + 4 * num_threads());
  CHECK(resident_bytes() <= memory + (32 << 20));
}

TEST_CASE("and over distinct shapes and strides") {
  const SavedSettings saved;
  set_backend(Backend::jit);
  const Tensor block = ones<int>({50, 50, 100});
  int wrong = 0;
  check_levels_off("shapes", is_soak() ? 120'000 : 12'000, 1 << 20, [&](int number) {
    // Scattered, so that both halves meet every sort of shape.
    const int mixed = static_cast<int>(number * std::int64_t{7919} % 125'000);
    const int a = 1 + mixed % 50, b = 1 + mixed / 50 % 50, c = 1 + mixed / 2500;
    wrong += eval(block(slice(a), slice(b), slice(0, 2 * c, 2)) * 2)(-1, -1, -1) != 2 ? 1 : 0;
  });
  CHECK(wrong == 0);
}

TEST_CASE("and over distinct expressions") {
  const SavedSettings saved;
  set_backend(Backend::jit);
  if (!is_soak()) set_code_cache_limit(64 << 10);
  const int count = is_soak() ? 20'000 : 240;
  const Tensor<int> x = {1, 2};
  int wrong = 0;
  const auto step = [&](int number) {
    Lazy<int> formula = x;
    int factor = 1;
    for (int bit = 0; bit < 15; ++bit) {
      const bool adds = (number >> bit & 1) != 0;
      formula = adds ? Lazy<int>(x + formula) : Lazy<int>(x - formula);
      factor = adds ? 1 + factor : 1 - factor;
    }
    wrong += eval(formula)(1) != 2 * factor ? 1 : 0;
  };
  // Up to a limit of their number, families stay after their plans go. Each takes less than 200 bytes.
  CHECK(plans_compiled_by([&] { check_levels_off("expressions", count, (32 << 10) + count / 2 * 200, step); }) ==
        count);
  CHECK(wrong == 0);
}

TEST_CASE("a chain of five thousand operands is split, and overflows no stack") {
  for (const int size : {3, 1003}) {
    Lazy<double> x = zeros({size});
    for (int step = 0; step < 5000; ++step) x = x + ones({size});
    CHECK(holds(x, full({size}, 5000.0)));
  }
}

}  // namespace
}  // namespace weft::testing
