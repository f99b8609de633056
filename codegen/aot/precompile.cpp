#include "codegen/aot/precompile.hpp"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include <weft/error.hpp>

#include "codegen/aot/kernel_name.hpp"
#include "codegen/aot/variants.hpp"
#include "codegen/describe/program.hpp"
#include "codegen/llvm/kernel_table.hpp"
#include "codegen/lower.hpp"
#include "core/process/bytes.hpp"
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
  const std::vector<Variant> ordered = variants_of(recorded);
  Table table = empty_table(name, targets);
  if (format != Format::Object && targets.back().is_gpu()) {
    if (targets.size() > 1) throw Error("a listing for a GPU takes one target");
    table.baseline = targets[0];
  }
  UniqueNames unique;
  for (std::size_t done = 0; const auto& [generality, place, graph] : ordered) {
    const std::string symbol = unique(kernel_name(graph, place, generality == 0 ? "" : "generic"));
    add_entries(table, targets, symbol, family_of(graph), graph, encode(graph));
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
