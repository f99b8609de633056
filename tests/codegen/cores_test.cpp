// The benchmarks' workloads, planned for machines that the tests do not have, and for sizes that are not known.

#include <doctest/doctest.h>

#include <algorithm>

#include "codegen/cost/predict_time.hpp"
#include "graph/assumptions.hpp"
#include "graph/generalize.hpp"
#include "tests/support/choices.hpp"
#include "tests/support/sanitizer.hpp"
#include "tests/support/workloads.hpp"

namespace weft::testing {
namespace {

using runtime::Target;

std::vector<Workload> cpu_workloads() {
  std::vector<Workload> all = workloads();
  all.push_back({"blur", {{{1500, 2000, 3}, DType::UInt8}, {{7}}}});
  all.push_back({"convolution", {{{8, 64, 56, 56}}, {{64, 64, 3, 3}}}});
  return all;
}

graph::Graph graph_of(const Workload& workload) {
  bench::Arrays inputs;
  for (const Input& input : workload.inputs) inputs.push_back(empty(Spec(input.dtype, shape_of(input, false))));
  graph::Graph found;
  const ForcedChoices capturing([&](const graph::Graph& graph, const Target&) {
    found = graph;
    return codegen::LoopPlan();
  });
  static_cast<void>(bench::job_of(workload.name, inputs).explain());
  return found;
}

Target with_cores(Target::Isa isa, int cores) { return {.isa = isa, .cores = cores}; }

TEST_CASE("a plan for many cores does little more work than one for two, and has tiles for them") {
  constexpr double least_share = 50'000;  // Nanoseconds, for which it pays to wake a core.
  for (const Workload& workload : cpu_workloads()) {
    const graph::Graph graph = graph_of(workload);
    for (const Target::Isa isa : {Target::Isa::X86V3, Target::Isa::X86V4}) {
      // The work is the time on one core, with every halo, copy and value that is computed twice.
      const Target one = with_cores(isa, 1);
      const double work = predict_time(codegen::lower(graph, with_cores(isa, 2)), one);
      for (const int cores : {4, 8, 16, 64}) {
        if (WEFT_TEST_HAS_ASAN && cores != 64) continue;  // The plans are the same there, and take ten times as long.
        INFO(workload.name, " for ", one.name(), " and ", cores, " cores");
        const codegen::LoopPlan plan = codegen::lower(graph, with_cores(isa, cores));
        CHECK(predict_time(plan, one) <= 1.2 * work);
        for (const codegen::Nest& nest : plan.nests) {
          const codegen::Demand demand = demand_of(plan, nest, one);
          CHECK(demand.tiles >= std::min<double>(cores, std::floor(time_of(demand, one) / least_share / 4)));
        }
      }
    }
  }
}

TEST_CASE("a plan for unknown sizes has no temporaries to speak of where a specialised one has none") {
  const auto temporary_bytes = [](const codegen::LoopPlan& plan, std::vector<std::int64_t> sizes) {
    const runtime::Program program = program_of(plan);
    compute_sizes(program, sizes);
    return most_temporary_bytes(program, sizes);
  };
  for (const Workload& workload : cpu_workloads()) {
    INFO(workload.name);
    const graph::Graph exact = graph_of(workload);
    const graph::Generic ordered = generalize(exact, graph::Assume::Order);
    const graph::Graph generic = with_assumptions(ordered.graph, {&ordered.symbols, 1}, graph::Keep::ShortAxes);
    const Target target = with_cores(Target::Isa::X86V3, 8);
    // A quarter of a float operand, or a few values for each row.
    const double largest = std::max(largest_array(exact, {}), 128.0 * 1024);
    CHECK(temporary_bytes(codegen::lower(generic, target), match(generic, exact).value().symbols) <=
          3 * temporary_bytes(codegen::lower(exact, target), {}) + largest);
  }
}

}  // namespace
}  // namespace weft::testing
