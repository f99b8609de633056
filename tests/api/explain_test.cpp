#include <doctest/doctest.h>

#include <sstream>
#include <string>

#include <weft/weft.hpp>

#include "tests/support/checks.hpp"
#include "tests/support/data.hpp"

namespace weft::testing {
namespace {

bool mentions(const std::string& text, const char* word) { return text.find(word) != std::string::npos; }

std::string printed(const Explanation& explanation) {
  std::ostringstream out;
  out << explanation;
  return out.str();
}

TEST_CASE("explain runs nothing") {
  Tensor<float> a = {1, 2};
  Tensor<float> reshaped;
  const Stats before = stats();
  CHECK(explain(into(a, reshaped), a + 1, a * 2).kernels == 1);
  CHECK(holds(a, {1, 2}));
  CHECK(reshaped.shape() == Shape{0});
  CHECK(stats().interpreted == before.interpreted);

  const auto too_large_to_run = broadcast_to(a, {1 << 20, 1 << 20, 2}) + 1;
  CHECK(explain(too_large_to_run).kernels == 1);
}

TEST_CASE("an explanation prints its loops, its IR and its assembly") {
  const Tensor x = noise({1234});
  const Explanation why = explain(sqrt(x) + 1);
  CHECK(mentions(why.loops(), "1234"));
  CHECK(mentions(why.loops(), "sqrt"));
  CHECK(mentions(printed(why), why.loops().c_str()));
  CHECK(mentions(why.llvm_ir(), "define"));
  CHECK(mentions(why.llvm_ir(), " x float>"));
  CHECK(mentions(why.assembly(), "sqrt"));
}

TEST_CASE("an explanation gives the reason for a temporary") {
  Tensor a = noise({100, 100});
  CHECK(mentions(printed(explain(into(a), transpose(a))), "overlap"));
}

TEST_CASE("an explanation is a value that outlives its operands") {
  Explanation copy = explain(noise({3}) + 1);
  {
    const Explanation original = explain(sum(noise({777})));
    copy = original;
  }
  CHECK(mentions(copy.loops(), "777"));
  CHECK_FALSE(copy.assembly().empty());
}

TEST_CASE("explain checks shapes as assign does") {
  Tensor a = noise({2, 3});
  CHECK_ERROR(ShapeError, explain(into(a[0]), a + 1), "(3,)", "(2, 3)");
}

}  // namespace
}  // namespace weft::testing
