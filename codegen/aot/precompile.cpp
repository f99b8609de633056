#include "codegen/aot/precompile.hpp"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include <weft/error.hpp>

#include "codegen/aot/kernel_name.hpp"
#include "codegen/describe/program.hpp"
#include "codegen/llvm/kernel_table.hpp"
#include "codegen/lower.hpp"
#include "core/process/bytes.hpp"
#include "graph/generalize.hpp"
#include "graph/match.hpp"

namespace weft::codegen {
namespace {

/// Tells apart plans that would have one name, such as those for two shapes on one line.
class UniqueNames {
 public:
  std::string operator()(const std::string& name) {
    const int count = ++counts_[name];
    // No kernel_name has two underscores in a row.
    return count == 1 ? name : fmt::format("{}__{}", name, count);
  }

 private:
  std::map<std::string, int> counts_;
};

struct Variant {
  int generality;  ///< 0 for a recorded graph.
  runtime::Place place;
};

/// Adds an entry for each target, the newest CPU first. `rest` follows the Program in their bytes.
void add_entries(Table& table, std::span<const runtime::Target> targets, const std::string& symbol, std::uint64_t key,
                 const graph::Graph& graph, const std::string& rest) {
  std::vector<runtime::Target> newest_first(targets.begin(), targets.end());
  std::ranges::sort(newest_first, std::greater(), &runtime::Target::isa);
  for (const runtime::Target& target : newest_first) {
    std::string name = fmt::format("{}_{}", symbol, target.name());
    std::ranges::replace(name, '-', '_');
    LoopPlan plan = lower(graph, target);
    runtime::Program program = program_of(plan);
    if (target.is_gpu() && !table.baseline.is_gpu()) program.gpu_code = emit_for_gpu(plan, name, target);
    std::string bytes = runtime::to_bytes(program) + rest;
    table.entries.push_back({std::move(name), key, target, std::move(plan), std::move(bytes)});
  }
}

Table empty_table(std::string_view name, std::span<const runtime::Target> targets) {
  const runtime::Target cpu = targets[0].is_gpu() ? runtime::native_target() : targets[0];
  return {std::string(name), {.isa = cpu.is_x86() ? runtime::Target::Isa::X86V2 : cpu.isa}, {}};
}

}  // namespace

std::string precompile(std::span<const runtime::RecordedExpression> recorded, std::span<const runtime::Target> targets,
                       std::string_view name, Format format, const Progress& progress) {
  using graph::Assume;
  // By how general each is, and then by encoding, so that the order of the recordings does not matter.
  std::map<std::string, Variant> variants;
  for (const auto& exact : recorded) variants.emplace(encode(exact.graph), Variant{0, exact.place});
  for (const Assume assume : {Assume::Nothing, Assume::UnitStrides, Assume::Order, Assume::ShortAxes}) {
    // One that serves at several levels counts as the loosest of them.
    const int level = 1 + static_cast<int>(assume);
    for (const auto& exact : recorded) {
      variants.emplace(encode(generalize(exact.graph, assume).graph), Variant{level, exact.place});
    }
  }
  // A scatter into its own base copies nothing, so a call with another target needs a plan of its own.
  for (const auto& exact : recorded) {
    if (std::ranges::count(exact.graph.nodes, graph::NodeKind::Scatter, &graph::Node::kind) == 0) continue;
    graph::Graph apart = generalize(exact.graph, Assume::Nothing).graph;
    for (graph::Result& result : apart.results) result.aliases.clear();
    variants.emplace(encode(apart), Variant{1 + static_cast<int>(Assume::Nothing), exact.place});
  }
  std::vector<std::pair<std::string, Variant>> ordered(variants.begin(), variants.end());
  std::ranges::stable_sort(ordered, {}, [](const auto& entry) { return entry.second.generality; });

  Table table = empty_table(name, targets);
  if (format != Format::Object && targets.back().is_gpu()) {
    if (targets.size() > 1) throw Error("a listing for a GPU takes one target");
    table.baseline = targets[0];
  }
  UniqueNames unique;
  for (std::size_t done = 0; const auto& [bytes, variant] : ordered) {
    graph::Graph graph;
    runtime::from_bytes(bytes, graph);
    const std::string symbol = unique(kernel_name(graph, variant.place, variant.generality == 0 ? "" : "generic"));
    add_entries(table, targets, symbol, family_of(graph), graph, bytes);
    // A GPU's code is compiled as it is added, and a CPU's all at once.
    if (progress && targets[0].is_gpu()) progress(++done, ordered.size());
  }
  return table.baseline.is_gpu() ? emit_ptx(table, format)
                                 : emit_registered(table, format, targets[0].is_gpu() ? Progress() : progress);
}

std::string archive(std::span<const runtime::TracedFunction> functions, std::span<const runtime::Target> targets,
                    std::string_view name) {
  if (targets.back().is_gpu())
    throw DeviceError("a library of C functions takes host memory, so it cannot be for a GPU");
  Table table = empty_table(name, targets);
  std::vector<Export> exports;
  UniqueNames unique;
  for (const runtime::TracedFunction& function : functions) {
    const std::string symbol = unique(kernel_name(function.graph, {}, "function " + function.name));
    add_entries(table, targets, symbol, exports.size(), function.graph, runtime::to_bytes(function));
    exports.push_back({function.name, function.interface.inputs.size() + function.interface.outputs.size()});
  }
  return emit_archive(table, exports);
}

}  // namespace weft::codegen
