#include <doctest/doctest.h>

#include <unistd.h>
#include <algorithm>
#include <cstdint>
#include <fstream>
#include <iterator>

#include <weft/weft.hpp>

#include "tests/support/checks.hpp"
#include "tests/support/sanitizer.hpp"
#include "tests/support/settings.hpp"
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

TEST_CASE("ten thousand scalars take one compilation") {
  const SavedSettings saved;
  set_backend(Backend::jit);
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

TEST_CASE("a chain of five thousand operands is split, and overflows no stack") {
  for (const int size : {3, 1003}) {
    Lazy<double> x = zeros({size});
    for (int step = 0; step < 5000; ++step) x = x + ones({size});
    CHECK(holds(x, full({size}, 5000.0)));
  }
}

}  // namespace
}  // namespace weft::testing
