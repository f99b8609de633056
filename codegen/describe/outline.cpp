#include "codegen/describe/outline.hpp"

#include <algorithm>
#include <set>
#include <string>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "codegen/describe/program.hpp"
#include "codegen/ir/print.hpp"
#include "codegen/ir/print_index.hpp"

namespace weft::codegen {
namespace {

std::string counted(std::int64_t count, std::string_view noun, std::string_view plural = "s") {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : plural);
}

std::string text_of(const Index& size) {
  return to_string(size, [](Variable) { return VariableName(); });
}

std::string tuple_of(const std::vector<Index>& sizes) {
  std::vector<std::string> texts(sizes.size());
  std::ranges::transform(sizes, texts.begin(), text_of);
  return fmt::format("({}{})", fmt::join(texts, ", "), sizes.size() == 1 ? "," : "");
}

std::string describe_array(const LoopPlan& plan, ArrayId id) {
  const Array& array = plan.arrays[id];
  const std::string text =
      fmt::format("  {}: {} {}", name_of_array(plan, id), name_of(array.dtype), tuple_of(array.extents));
  switch (array.home) {
    case Array::Home::Temporary: return fmt::format("{}, {} bytes: {}\n", text, text_of(array.bytes()), array.reason);
    case Array::Home::Scratch:
      return fmt::format("{} {}: {}\n", text, plan.is_for_gpu ? "in shared memory" : "for each thread", array.reason);
    default: return fmt::format("{}, strides {}\n", text, tuple_of(array.strides));
  }
}

std::string heading_of(const LoopPlan& plan, const Nest& nest, bool is_before_pass, int threads) {
  const std::string role = fmt::format("{}kernel {}",
                                       nest.is_pass     ? ""
                                       : is_before_pass ? "to prepare "
                                                        : "to finish ",
                                       nest.kernel + 1);
  const std::optional<std::int64_t> tiles = iterations_of(nest.tiles).constant();
  const std::optional<std::int64_t> work = nest.work.constant();
  if (nest.repetition != nullptr)
    return fmt::format("{}, a loop of {}:\n", role, counted(std::ssize(nest.repetition->step.nests), "launch", "es"));
  if (plan.is_for_gpu) {
    return fmt::format("{}, {} of {} threads{}:\n", role, tiles ? counted(*tiles, "block") : "in blocks", nest.threads,
                       nest.product.matrices.empty() ? "" : ", or cuBLASLt where it is installed");
  }
  if (!tiles || !work) return fmt::format("{}, in tiles on up to {}:\n", role, counted(threads, "thread"));
  return fmt::format("{}, {} on {}:\n", role, counted(*tiles, "tile"),
                     counted(runtime::threads_for(*tiles, *work, threads), "thread"));
}

}  // namespace

runtime::Outline outline_of(const LoopPlan& plan, int threads, int kernel) {
  runtime::Outline outline{.kernels = plan.nests.empty() ? 0 : plan.nests.back().kernel + 1, .loops = {}};
  if (plan.symbol_count == 0) {
    const runtime::Program program = program_of(plan);
    std::vector<std::int64_t> sizes;
    compute_sizes(program, sizes);
    outline.temporary_bytes = most_temporary_bytes(program, sizes);
    for (const runtime::Launch& launch : program.launches)
      outline.scratch_bytes = std::max(outline.scratch_bytes, sizes[launch.scratch_bytes]);
  }

  std::string nests;
  std::set<std::pair<Array::Home, ArrayId>> arrays;
  bool is_before_pass = true;
  for (const Nest& nest : plan.nests) {
    is_before_pass = is_before_pass && !nest.is_pass;
    if (kernel != absent && nest.kernel != kernel) continue;
    for (const ArrayId array : arrays_of(nest)) arrays.emplace(plan.arrays[array].home, array);
    nests += heading_of(plan, nest, is_before_pass, threads) + to_string(plan, nest);
    if (&nest != &plan.nests.back()) nests += fmt::format("  # Not fused with what follows: {}.\n", nest.boundary);
  }
  if (kernel == absent)
    outline.loops = fmt::format("{}, {} of temporaries\n", counted(outline.kernels, "kernel"),
                                counted(outline.temporary_bytes, "byte"));
  for (const auto& [home, array] : arrays) outline.loops += describe_array(plan, array);
  outline.loops += nests;
  return outline;
}

}  // namespace weft::codegen
