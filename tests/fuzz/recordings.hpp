#pragma once

// Recordings. Hardly any change to an expression gets past its checksum, so there are two targets: one for the file
// around the expressions, and one for the text of an expression alone.

#include <algorithm>
#include <numeric>
#include <optional>
#include <string>
#include <tuple>

#include <weft/call.hpp>
#include <weft/error.hpp>

#include "codegen/aot/variants.hpp"
#include "codegen/describe/program.hpp"
#include "codegen/lower.hpp"
#include "graph/generalize.hpp"
#include "graph/summary.hpp"
#include "runtime/aot/recording.hpp"
#include "runtime/aot/recording_text.hpp"
#include "tests/fuzz/target.hpp"

namespace weft::testing::fuzz {

inline constexpr std::string_view recording_name = "input.weft";

inline std::vector<runtime::RecordingEntry> sample_entries() {
  std::vector<runtime::RecordingEntry> entries;
  for (const char* name : {"version1.weft", "version1_gradient.weft", "version1_structures.weft"}) {
    const std::string text = contents_of(fs::path(WEFT_SOURCE_DIR) / "tests/runtime/recording/data" / name);
    std::ranges::copy(runtime::split_recording(text, name), std::back_inserter(entries));
  }
  return entries;
}

/// A file is refused with an IoError, or its entries are written and read back unchanged.
inline void check_recording(const std::string& input) {
  std::vector<runtime::RecordingEntry> entries;
  try {
    entries = runtime::split_recording(input, recording_name);
  } catch (const IoError& error) {
    return check_message(error, recording_name);
  }
  for (std::size_t size = 3; size < std::min<std::size_t>(input.size(), 64); ++size) {
    runtime::check_opening(std::string_view(input).substr(0, size), recording_name);
  }
  const auto facts = [](const runtime::RecordingEntry& entry) { return std::tie(entry.id, entry.body, entry.place); };
  const auto again = runtime::split_recording(runtime::join_recording(entries), recording_name);
  require(std::ranges::equal(entries, again, {}, facts, facts), "the entries are written and read back unchanged");
}

inline Texts recording_seeds() {
  auto entries = sample_entries();
  std::ranges::sort(entries, {}, [](const runtime::RecordingEntry& entry) { return entry.body.size(); });
  entries[0].place = {"a \"b\"\xE9.cpp", 12};
  return {runtime::join_recording({}), runtime::join_recording({entries[0], entries[1]}),
          "\xEF\xBB\xBF" + runtime::join_recording({entries[2]})};
}

inline Texts recording_words() { return {"<<<<<<<", "=======", "at", "end", "expression", "\r", "\\x"}; }

inline std::optional<graph::Graph> try_parsing(const std::string& body) try {
  runtime::RecordingEntry entry{"0", body, std::vector<std::size_t>(std::max<long>(std::ranges::count(body, '\n'), 1))};
  return runtime::graph_of(entry, recording_name);
} catch (const IoError& error) {
  check_message(error, recording_name);
  return std::nullopt;
}

/// An expression is refused with an IoError, or it is printed and read back unchanged, and passes through all that
/// weft-aot does before LLVM.
inline void check_graph(const std::string& input) {
  const std::optional<graph::Graph> exact = try_parsing(input);
  if (!exact) return;
  const std::optional<graph::Graph> again = try_parsing(runtime::entry_of(*exact).body);
  require(again && encode(*again) == encode(*exact), "the expression is printed and read back unchanged");
  require(!summary_of(*exact, 32).empty() && !shapes_of(*exact).empty(), "the expression can be described");

  // The input picks one of the plans, as all of them would make each run several times slower.
  const runtime::RecordedExpression recorded{"", *exact};
  const std::vector<codegen::Variant> variants = codegen::variants_of({&recorded, 1});
  const graph::Graph& chosen =
      variants[std::accumulate(input.begin(), input.end(), std::size_t{0}) % variants.size()].graph;
  const runtime::Program program = program_of(codegen::lower(chosen, {.isa = runtime::Target::Isa::X86V3}));
  require(program.temporaries.empty() || !program.launches.empty(), "a plan with temporaries computes them");
}

inline Texts graph_seeds() {
  Texts bodies;
  for (const runtime::RecordingEntry& entry : sample_entries()) bodies.push_back(entry.body);
  // The smaller an expression is, the more of its changes are valid.
  for (const char* node :
       {"float32 [4,6] = add %0,%0", "float32 [4,6] = scan sum %0 axis 1", "float32 [4,6] = routine sort %0 axis 1",
        "float32 [4,6] = concat %0 axis 0", "float32 [4,6] = view %0 at [wrap $2+1*i0,0+1*i1]",
        "float32 [6,4] = reshape %0 groups [2:2]"}) {
    bodies.push_back(fmt::format(
        "slots 3\n%0 float32 [4,6] = load $0 strides [6,1]\n%1 {}\nstore %1 $1 strides [6,1] is $0\n", node));
  }
  bodies.emplace_back("slots 1\n%0 float32 [] = constant 0x1\nstore %0 $0 strides []\n");
  bodies.emplace_back(
      "slots 2\n%0 float32 [5] = load $0 strides [1]\n%1 float32 [] = reduce sum %0 axis 0\nstore %1 $1 strides []\n");
  bodies.emplace_back(
      "slots 2\n%0 float32 [5] = load $0 strides [1]\n%1 int64 [] = reduce argmax %0 axis 0\nstore %1 $1 strides []\n");
  return bodies;
}

inline Texts graph_words() {
  Texts words = {"is", "meets", "overlaps", "set", "iota", "prod", "min", "max", "argmin", "argmax", "dot"};
  for (const auto& dtype : detail::dtype_table) words.emplace_back(dtype.name);
  for (const auto& op : detail::op_table) words.emplace_back(op.name);
  for (const CallDefinition* call : graph::builtin_calls()) words.emplace_back(call->name);
  return words;
}

}  // namespace weft::testing::fuzz
