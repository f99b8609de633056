#pragma once

// What random programs ought to contain, taken from the library's own tables, and what one does contain.

#include <algorithm>
#include <cstdlib>
#include <set>
#include <string>
#include <string_view>

#include <fmt/format.h>

#include "core/storage/overlap.hpp"
#include "graph/graph.hpp"
#include "runtime/calls/calls.hpp"
#include "tests/support/random/steps.hpp"

namespace weft::testing {

using Features = std::set<std::string>;

inline std::string feature(std::string_view group, auto member) {
  if constexpr (requires { name_of(member); }) {
    return fmt::format("{} {}", group, name_of(member));
  } else {
    return fmt::format("{} {}", group, static_cast<int>(member));
  }
}

inline Features wanted_features() {
  Features wanted = {"scan sum", "scan prod", "overlap between targets", "overlap between dtypes",
                     "routine test.reversed_and_first"};
  const auto add_up_to = [&]<class Enum>(std::string_view group, Enum last) {
    for (int member = 0; member <= static_cast<int>(last); ++member) wanted.insert(feature(group, Enum(member)));
  };
  for (const detail::OpInfo& info : detail::op_table) {
    if (info.reach != detail::Reach::Recipe) wanted.insert(feature("op", info.op));
  }
  for (const CallDefinition* call : graph::builtin_calls()) {
    // No graph has this one. The compiler calls it for a large concat.
    if (call != &calls::concat) wanted.insert(fmt::format("routine {}", call->name));
  }
  for (const char* group : {"operand", "target", "product"}) {
    add_up_to(group, static_cast<DType>(std::size(detail::dtype_table) - 1));
  }
  add_up_to("node kind", graph::NodeKind::Loop);
  add_up_to("loop", graph::LoopRole::Stack);
  add_up_to("reduce", graph::Reducer::Dot);
  add_up_to("scatter", graph::Update::Add);
  add_up_to("edge", graph::Edge::Wrap);
  add_up_to("overlap", graph::Overlap::Partial);
  for (const char* role : {"operand", "target"}) {
    for (const char* layout : {"contiguous", "empty", "of rank 0", "reversed", "permuted", "with gaps", "repeating"}) {
      wanted.insert(fmt::format("{} {}", role, layout));
    }
  }
  return wanted;
}

inline void add_features(Features& found, std::string_view role, const Window& window) {
  const auto add_if = [&](bool holds, std::string_view what) {
    if (holds) found.insert(fmt::format("{} {}", role, what));
  };
  const detail::NodeRef node = window.node();
  const Strides& strides = window.strides;
  add_if(true, name_of(window.dtype));
  add_if(node->layout->is_contiguous, "contiguous");
  add_if(node->layout->size == 0, "empty");
  add_if(strides.empty(), "of rank 0");
  add_if(std::ranges::any_of(strides, [](std::int64_t stride) { return stride < 0; }), "reversed");
  add_if(!std::ranges::is_sorted(strides, {}, [](std::int64_t stride) { return -std::abs(stride); }), "permuted");
  add_if(window.range().second - window.range().first > node->layout->size, "with gaps");
  add_if(window.range().second - window.range().first < node->layout->size, "repeating");
}

inline void add_features(Features& found, const graph::Node& node) {
  using graph::NodeKind;
  found.insert(feature("node kind", node.kind()));
  if (node.kind() == NodeKind::Elementwise) found.insert(feature("op", node.as<kind::Elementwise>().op));
  if (node.kind() == NodeKind::Reduce) found.insert(feature("reduce", node.as<kind::Reduce>().reducer));
  if (node.kind() == NodeKind::Scan) found.insert(feature("scan", node.as<kind::Scan>().reducer));
  if (node.kind() == NodeKind::Scatter) found.insert(feature("scatter", node.as<kind::Scatter>().update));
  if (node.kind() == NodeKind::Call) found.insert(fmt::format("routine {}", node.as<kind::Call>().callee.name()));
  if (node.kind() == NodeKind::Loop) found.insert(feature("loop", node.as<kind::Loop>().role));
  for (const graph::AxisRead& read : node.reads()) found.insert(feature("edge", read.edge));
}

inline void add_overlaps(Features& found, const Program& program, const Window& target) {
  for (const std::size_t id : program.needed_lines()) {
    const std::optional<Window>& operand = program.lines[id].window;
    if (!operand || operand->buffer != target.buffer) continue;
    found.insert(feature("overlap", runtime::overlap_of(*target.node(), *operand->node())));
    if (operand->dtype != target.dtype) found.insert("overlap between dtypes");
  }
  const auto shares = [&](const Program::Result& other) {
    return other.target && other.target->buffer == target.buffer;
  };
  if (std::ranges::count_if(program.results, shares) > 1) found.insert("overlap between targets");
}

/// Only what a result needs counts.
inline Features features_of(const Program& program) {
  Features found;
  for (const graph::Node& node : program.graph().nodes) add_features(found, node);
  for (const std::size_t id : program.needed_lines()) {
    const Program::Line& line = program.lines[id];
    if (line.window) add_features(found, "operand", *line.window);
    // Some ops, such as `positive`, leave no node in the graph.
    found.insert("op " + line.code.substr(0, line.code.find_first_of("<(")));
    if (line.code.starts_with("norm(")) found.insert(feature("op", Op::DetachZero));  // Its root is taken through one.
    if (line.code.starts_with("max_pool(")) found.insert(feature("op", Op::FirstOfEquals));
    if (line.code.starts_with("matmul(")) found.insert(feature("product", line.node->dtype));
  }
  for (const Program::Result& result : program.results) {
    if (!result.target) continue;
    add_features(found, "target", *result.target);
    add_overlaps(found, program, *result.target);
  }
  return found;
}

}  // namespace weft::testing
