#include <doctest/doctest.h>

#include <source_location>
#include <string_view>
#include <vector>

#include <weft/weft.hpp>

#include "runtime/dispatch/evaluate.hpp"
#include "tests/support/checks.hpp"

namespace weft::testing {
namespace {

Verdict last_ran_at(std::source_location here = std::source_location::current()) {
  const std::source_location site = detail::last_site();
  if (site.line() == here.line() && std::string_view(site.file_name()) == here.file_name()) return {};
  return {fmt::format("the last evaluation was at {}:{}", site.file_name(), site.line())};
}

#define CHECK_KNOWS_ITS_LINE(...) \
  static_cast<void>(__VA_ARGS__); \
  CHECK(last_ran_at())

TEST_CASE("each form of evaluation knows its caller's line, cold and warm") {
  const Tensor<float> a = {1, 2};
  Tensor<float> b = {3, 4};
  Tensor<float> c = {5, 6};
  const View<float> view = c;
  std::vector<Tensor<float>> list = {a, b};
  const std::vector<Lazy<float>> updates = {a + 1, b + 1};
  for (int run = 0; run < 2; ++run) {
    CHECK_KNOWS_ITS_LINE(b = a + 1);
    CHECK_KNOWS_ITS_LINE(b = view);
    CHECK_KNOWS_ITS_LINE(b += a);
    CHECK_KNOWS_ITS_LINE(b(slice(1, _)) = 2);
    CHECK_KNOWS_ITS_LINE(b(slice(1, _)) *= 2);
    CHECK_KNOWS_ITS_LINE(view -= a);
    CHECK_KNOWS_ITS_LINE(b.fill(1));
    CHECK_KNOWS_ITS_LINE(Tensor<float>(a + 1));
    CHECK_KNOWS_ITS_LINE(eval(a + 1));
    CHECK_KNOWS_ITS_LINE(eval(a + 1, sum(a)));
    CHECK_KNOWS_ITS_LINE(eval(updates));
    CHECK_KNOWS_ITS_LINE(assign(into(b, c), c + 1, b + 1));
    CHECK_KNOWS_ITS_LINE(assign(list, updates));
    CHECK_KNOWS_ITS_LINE(item(sum(a)));
    CHECK_KNOWS_ITS_LINE(array_equal(a, b));
    CHECK_KNOWS_ITS_LINE(allclose(a, b));
  }
}

}  // namespace
}  // namespace weft::testing
