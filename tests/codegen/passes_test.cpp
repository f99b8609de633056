// What WEFT_PRINT_PASSES shows, and forcing the scheduler's choices.

#include <doctest/doctest.h>

#include <algorithm>
#include <string>
#include <string_view>

#include <weft/weft.hpp>

#include "tests/support/checks.hpp"
#include "tests/support/child_process.hpp"
#include "tests/support/choices.hpp"
#include "tests/support/data.hpp"
#include "tests/support/settings.hpp"

namespace weft::testing {
namespace {

CHILD_CASE("sum specialised and generic") {
  const Tensor x = ones<float>({100'000});
  CHECK(item(sum(x * x)) == 100'000);
  set_specialization(Specialization::never);
  CHECK(item(sum(x + x)) == 200'000);
}

TEST_CASE("each pass shows the graph or the loops, or says that it left them") {
  const auto shows = [](std::string_view text) {
    return passes_in_child("sum specialised and generic", "WEFT_PRINT_PASSES=1", text);
  };
  CHECK(shows("weft: after capture:\n%0 float32 [100000] = load"));
  CHECK(shows("weft: after lift_concats: as before\nweft: after split_reductions:\n%0 "));
  CHECK(shows("weft: after schedule:\nnest 1:\n"));
  CHECK(shows("weft: after all passes, the choices:\n%1.inline = yes  # or no\n"));
  CHECK_FALSE(passes_in_child("sum specialised and generic", "", "weft: after"));
}

TEST_CASE("a value can be forced into a kernel of its own") {
  const Tensor x = noise({64, 100});
  const Tensor<float> expected = exp(x) * x;
  CHECK(explain(exp(x) * x).kernels == 1);

  const ForcedChoices forced("%1.inline = no\n%1.join = none");
  CHECK(explain(exp(x) * x).kernels == 2);
  CHECK(explain(exp(x) * x).temporary_bytes == x.nbytes());
  CHECK(holds(exp(x) * x, expected));
}

TEST_CASE("a forced tile sets the size of the scratch") {
  const Tensor x = noise({1000});
  const Tensor<float> expected = exp(x) * x;
  const ForcedChoices forced("%1.inline = no\n%1.join = readers\n%2.tile0 = 48");
  const Explanation why = explain(exp(x) * x);
  CHECK(why.kernels == 1);
  CHECK(why.temporary_bytes == 0);
  CHECK(why.scratch_bytes == 48 * sizeof(float));
  CHECK(why.loops().find("21 tiles") != std::string::npos);
  CHECK(holds(exp(x) * x, expected));
}

TEST_CASE("a target that is its own operand gets a buffer if that is forced, and keeps one that it needs") {
  Tensor x = counting<float>({1000});
  CHECK(explain(into(x), x + 1).temporary_bytes == 0);
  {
    const ForcedChoices forced("result0.buffer = yes");
    CHECK(explain(into(x), x + 1).temporary_bytes == x.nbytes());
    x = x + 1;
  }
  CHECK(holds(x, tabulate<float>({1000}, [](std::int64_t i) { return i + 1; })));
  const ForcedChoices forced("result0.buffer = no");
  CHECK_ERROR(Error, x = flip(x, 0) + 1, "result0.buffer cannot be no: it must be yes");
}

/// Forces each alternative of each choice in turn, after the choices before it. Returns the names of those that had
/// any.
std::string try_every_alternative(const Lazy<float>& expression) {
  const SavedSettings saved;
  set_specialization(Specialization::always);
  const Tensor<float> expected = expression;
  codegen::Choices rules;
  {
    const ForcedChoices none;
    static_cast<void>(explain(expression));
    rules = none.made();
  }
  std::string names;
  for (auto choice = rules.begin(); choice != rules.end(); ++choice) {
    if (!choice->alternatives.empty()) names += choice->name + ' ';
    for (const std::string& value : choice->alternatives) {
      const std::string line = choice->name + " = " + value;
      CAPTURE(line);
      const ForcedChoices forced(to_string(codegen::Choices(rules.begin(), choice)) + line);
      CHECK(holds(expression, expected));
      CHECK(to_string(forced.made()).find(line + "  # or " + choice->value) != std::string::npos);
    }
  }
  return names;
}

TEST_CASE("every alternative that is listed can be forced, and gives the same bits") {
  const Tensor x = noise({37, 21}, 1), y = noise({21, 19}, 2);
  const std::string names = try_every_alternative(transpose(x / sum(x, 0)) + 1) + try_every_alternative(matmul(x, y));
  for (const char* sort : {".inline", ".read_back", ".join", ".tile1", ".loop0", ".lanes", ".width", ".unroll",
                           ".patch_rows", ".patch_vectors", ".copy_vector", ".copy_broadcast"})
    CHECK_MESSAGE(names.find(sort) != std::string::npos, "no alternative for ", std::string(sort));
}

TEST_CASE("a small target can be forced to stream" * doctest::skip(!runtime::native_target().is_x86())) {
  const Tensor x = counting<float>({1003});
  const auto streams = [&] { return explain(x + x).loops().find("stream") != std::string::npos; };
  CHECK_FALSE(streams());
  const ForcedChoices forced("nest1.stream_out0 = yes");
  CHECK(streams());
  CHECK(holds(x + x, tabulate<float>({1003}, [](std::int64_t i) { return 2 * i; })));
}

TEST_CASE("a choice that is not valid is an error that says what is") {
  const Tensor x = noise({100, 40});
  const auto force = [&](std::string_view text) {
    const ForcedChoices forced(text);
    return eval(sum(x, 1));
  };
  // %1 writes the result, and %1/1 sums. One running total would add in another order than the logical lanes do.
  CHECK_ERROR(Error, force("%1/1.lanes = none"), "%1/1.lanes cannot be none", "reduction", "loop0_in_memory");
  CHECK_ERROR(Error, force("%1.width = 3"), "%1.width cannot be 3");
  CHECK_ERROR(Error, force("%1.tile0 = 0"), "cannot be 0", "any count");
  CHECK_ERROR(Error, force("%9.join = none"), "%9.join is not a choice of this plan", "%1.join = ");
  CHECK_ERROR(Error, force("%1.join none"), "cannot read \"%1.join none\"");
  CHECK_ERROR(Error, force("%1.unroll = 1\n%1.unroll = 2"), "%1.unroll is forced twice");
}

}  // namespace
}  // namespace weft::testing
