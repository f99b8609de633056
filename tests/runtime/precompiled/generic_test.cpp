// The kernels for extents that were not recorded are vectorised and threaded.

#include <doctest/doctest.h>

#include <algorithm>
#include <map>
#include <sstream>
#include <string>

#include "runtime/aot/precompiled.hpp"
#include "tests/runtime/precompiled/kernels.hpp"
#include "tests/support/data.hpp"

namespace weft::testing {
namespace {

Graphs row_products(const View<const float>& x) {
  return record([&] { const Tensor out = sum(x * x, 1); });
}

Graphs squares(const View<const float>& x) {
  return record([&] { const Tensor out = x * x; });
}

/// The assembly of each function whose name starts with `prefix`.
std::map<std::string, std::string> functions_in(const std::string& listing, std::string_view prefix) {
  std::map<std::string, std::string> functions;
  std::istringstream lines(listing);
  std::string* body = nullptr;
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with(".Lfunc_end")) body = nullptr;
    if (line.starts_with(prefix)) body = &functions[line.substr(0, line.find(':'))];
    if (body != nullptr) *body += line + "\n";
  }
  return functions;
}

/// On each level, every generic kernel multiplies vectors, and some or all use the widest registers.
void check_vectorised(const Graphs& graphs, std::size_t fewest_whole) {
  const std::pair<std::string, std::string> registers[] = {
      {"x86-64-v2", "%xmm"}, {"x86-64-v3", "%ymm"}, {"x86-64-v4", "%zmm"}, {"aarch64", ".4s"}};
  for (const auto& level : registers) {
    INFO(level.first);
    const auto functions = functions_in(
        precompile(graphs, runtime::precompiled_targets({level.first}), codegen::Format::Assembly), "weft_generic");
    REQUIRE(functions.size() == 3);  // For the recorded order of the axes, for padded rows, and for any strides.
    std::size_t in_whole_width = 0;
    for (const auto& [name, body] : functions) {
      CHECK(occurrences(body, level.first == "aarch64" ? "fmul" : "mulps") > 0);
      in_whole_width += occurrences(body, level.second) > 0 ? 1 : 0;
    }
    CHECK(in_whole_width >= fewest_whole);
  }
}

TEST_CASE("generic kernels use the whole width of each level's vectors") {
  // Between a gather and a scatter, LLVM may do one multiply in halves rather than join them.
  check_vectorised(squares(noise({9, 10})), 2);
}

TEST_CASE("so do those with inline math") {
  const Tensor x = noise({9, 10});
  check_vectorised(record([&] { const Tensor out = x * tanh(x); }), 3);
}

TEST_CASE("a kernel that was recorded on a tiny input has tiles for many threads on a large one") {
  const Tensor tiny = noise({9, 10}), large = noise({1000, 2000});
  for (const auto graphs_on : {squares, row_products}) {
    const Kernels kernels(graphs_on(tiny));
    for (const View<const float>& x : {large.view(), transpose(large), large(_, slice(_, _, 2))}) {
      const runtime::BoundPlan bound = runtime::find_precompiled(graphs_on(x).at(0), runtime::current_settings());
      REQUIRE(bound.plan != nullptr);
      CHECK(bound.is_generic);
      CHECK(bound.sizes[bound.plan->program.launches.at(0).tiles] >= 8);
    }
  }
}

}  // namespace
}  // namespace weft::testing
