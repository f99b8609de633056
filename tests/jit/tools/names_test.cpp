// The names of kernels, and the symbols of precompiled objects.

#include <doctest/doctest.h>

#include <string>
#include <vector>

#include "codegen/aot/kernel_name.hpp"
#include "tests/runtime/precompiled/kernels.hpp"

namespace weft::testing {
namespace {

using codegen::kernel_name;

graph::Graph exp_of_difference(std::int64_t extent) {
  const std::vector<float> values(static_cast<std::size_t>(2 * extent));
  return record([&] { const Tensor out = exp(wrap(values.data(), {extent}) - wrap(&values[extent], {extent})); }).at(0);
}

TEST_CASE("a name has the file, the line and the expression") {
  const graph::Graph graph = exp_of_difference(100);
  CHECK(kernel_name(graph, {"softmax.cpp", 12}) == "weft_softmax_cpp_12_exp_a_sub_b");
  CHECK(kernel_name(graph, {}, "generic") == "weft_generic_exp_a_sub_b");
}

TEST_CASE("a name is a short identifier whatever the file is called") {
  const graph::Graph graph = exp_of_difference(100);
  CHECK(kernel_name(graph, {"my \"caf\xC3\xA9\"\n<1>@$(x).cpp", 3}) == "weft_my_caf_1_x_cpp_3_exp_a_sub_b");
  CHECK(kernel_name(graph, {"\xE6\x97\xA5", 3}) == "weft_3_exp_a_sub_b");
  CHECK(kernel_name(graph, {std::string(1000, 'x'), 3}).size() < 100);
}

TEST_CASE("precompiled kernels have distinct names and unwind tables") {
  const std::vector<runtime::RecordedExpression> recorded = {{"", exp_of_difference(100), {"a b.cpp", 7}},
                                                             {"", exp_of_difference(200), {"a b.cpp", 7}},
                                                             {"", exp_of_difference(300), {"c.cpp", 9}}};
  const auto compile = [&](codegen::Format format) {
    return codegen::precompile(recorded, runtime::precompiled_targets({"x86-64-v3"}), "kernels.o", format, {});
  };
  const std::string object = compile(codegen::Format::Object);
  CHECK(object == compile(codegen::Format::Object));
  for (const std::string symbol : {"weft_a_b_cpp_7_exp_a_sub_b", "weft_a_b_cpp_7_exp_a_sub_b__2",
                                   "weft_c_cpp_9_exp_a_sub_b", "weft_generic_a_b_cpp_7_exp_a_sub_b"}) {
    CHECK_MESSAGE(occurrences(object, symbol + "_x86_64_v3_0" + '\0') == 1, symbol);
  }
  const std::string listing = compile(codegen::Format::Assembly);
  CHECK(occurrences(listing, ".cfi_startproc") == occurrences(listing, ",@function"));
}

}  // namespace
}  // namespace weft::testing
