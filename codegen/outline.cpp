#include "codegen/outline.hpp"

#include <algorithm>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "codegen/ir/print.hpp"
#include "codegen/program.hpp"

namespace weft::codegen {
namespace {

std::int64_t value_of(const Index& index) { return index.constant().value_or(0); }

std::string tuple_of(const std::vector<Index>& indices) {
  Strides values;
  for (const Index& index : indices) values.push_back(value_of(index));
  return to_string(values);
}

std::string counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string describe_array(const LoopPlan& plan, ArrayId id) {
  const Array& array = plan.arrays[id];
  std::string text = fmt::format("  {}: {} {}", name_of_array(plan, id), name_of(array.dtype), tuple_of(array.extents));
  switch (array.home) {
    case Array::Home::Temporary: return fmt::format("{}, {} bytes: {}\n", text, value_of(array.bytes()), array.reason);
    case Array::Home::Scratch: return text + ", for each thread\n";
    default: return fmt::format("{}, strides {}\n", text, tuple_of(array.strides));
  }
}

/// Whether each nest is a pass of its own, rather than a small step beside the plan's heaviest.
std::vector<bool> find_passes(const LoopPlan& plan) {
  constexpr std::int64_t least_share = 16;
  std::int64_t heaviest = 0;
  for (const Nest& nest : plan.nests) heaviest = std::max(heaviest, value_of(nest.work));
  std::vector<bool> passes;
  for (const Nest& nest : plan.nests) passes.push_back(value_of(nest.work) >= heaviest / least_share);
  return passes;
}

std::int64_t most_temporary_bytes(const LoopPlan& plan) {
  const runtime::Program program = program_of(plan);
  std::vector<std::int64_t> sizes;
  compute_sizes(program, sizes);
  std::int64_t most = 0;
  for (int launch = 0; launch < std::ssize(program.launches); ++launch) {
    std::int64_t live = 0;
    for (const runtime::Temporary& temporary : program.temporaries) {
      if (temporary.first_launch <= launch && launch <= temporary.last_launch) live += sizes[temporary.bytes];
    }
    most = std::max(most, live);
  }
  return most;
}

}  // namespace

runtime::Outline outline_of(const LoopPlan& plan) {
  runtime::Outline outline{.temporary_bytes = most_temporary_bytes(plan), .loops = {}};
  const std::vector<bool> passes = find_passes(plan);
  std::string nests;
  for (std::size_t i = 0; i < plan.nests.size(); ++i) {
    outline.scratch_bytes = std::max(outline.scratch_bytes, value_of(plan.nests[i].scratch_bytes));
    if (passes[i]) {
      nests += fmt::format("kernel {}:\n", ++outline.kernels);
    } else {
      nests += outline.kernels == 0 ? "to prepare kernel 1:\n" : fmt::format("to finish kernel {}:\n", outline.kernels);
    }
    nests += to_string(plan, plan.nests[i]);
  }
  outline.loops = fmt::format("{}, {} of temporaries\n", counted(outline.kernels, "kernel"),
                              counted(outline.temporary_bytes, "byte"));
  for (ArrayId array = 0; array < std::ssize(plan.arrays); ++array) outline.loops += describe_array(plan, array);
  outline.loops += nests;
  return outline;
}

}  // namespace weft::codegen
