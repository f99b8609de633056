#include "codegen/aot/precompile.hpp"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "codegen/llvm/kernel_table.hpp"
#include "codegen/lower.hpp"
#include "codegen/program.hpp"
#include "runtime/graph/generalize.hpp"
#include "runtime/graph/match.hpp"
#include "runtime/process/bytes.hpp"

namespace weft::codegen {
namespace {

/// Adds an entry for each target, the newest CPU first. `rest` follows the Program in their bytes.
void add_entries(Table& table, std::span<const runtime::Target> targets, const std::string& symbol, std::uint64_t key,
                 const graph::Graph& graph, const std::string& rest) {
  std::vector<runtime::Target> newest_first(targets.begin(), targets.end());
  std::ranges::sort(newest_first, std::greater(), &runtime::Target::isa);
  for (const runtime::Target& target : newest_first) {
    std::string name = fmt::format("{}_{}", symbol, target.name());
    std::ranges::replace(name, '-', '_');
    LoopPlan plan = lower(graph, target);
    std::string bytes = runtime::to_bytes(program_of(plan)) + rest;
    table.entries.push_back({std::move(name), key, target, std::move(plan), std::move(bytes)});
  }
}

Table empty_table(std::string_view name, std::span<const runtime::Target> targets) {
  return {std::string(name), {.isa = targets[0].is_x86() ? runtime::Target::Isa::X86V2 : targets[0].isa}, {}};
}

}  // namespace

std::string precompile(std::span<const graph::Graph> recorded, std::span<const runtime::Target> targets,
                       std::string_view name, Format format, const Progress& progress) {
  using graph::Assume;
  // By how general each is, and then by encoding, so that the order of the recordings does not matter.
  std::map<std::string, int> generality;
  for (const graph::Graph& exact : recorded) generality.emplace(encode(exact), 0);
  for (const Assume assume : {Assume::Nothing, Assume::UnitStrides, Assume::Order, Assume::ShortAxes}) {
    // One that serves at several levels counts as the loosest of them.
    const int level = 1 + static_cast<int>(assume);
    for (const graph::Graph& exact : recorded) generality.emplace(encode(generalize(exact, assume).graph), level);
  }
  std::vector<std::pair<std::string, int>> ordered(generality.begin(), generality.end());
  std::ranges::stable_sort(ordered, {}, &std::pair<std::string, int>::second);

  Table table = empty_table(name, targets);
  for (std::size_t number = 0; const auto& [bytes, level] : ordered) {
    graph::Graph graph;
    runtime::from_bytes(bytes, graph);
    add_entries(table, targets, fmt::format("weft_{}{}", level == 0 ? "kernel" : "generic", number++), family_of(graph),
                graph, bytes);
  }
  return emit_registered(table, format, progress);
}

std::string archive(std::span<const runtime::TracedFunction> functions, std::span<const runtime::Target> targets,
                    std::string_view name) {
  Table table = empty_table(name, targets);
  std::vector<Export> exports;
  for (const runtime::TracedFunction& function : functions) {
    add_entries(table, targets, "weft_function_" + function.name, exports.size(), function.graph,
                runtime::to_bytes(function));
    exports.push_back({function.name, function.interface.inputs.size() + function.interface.outputs.size()});
  }
  return emit_archive(table, exports);
}

}  // namespace weft::codegen
