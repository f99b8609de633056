// Recordings hold this spelling, so it may grow but never change: parse.cpp must read what any release has written.

#include <string>
#include <vector>

#include <fmt/format.h>

#include "graph/graph.hpp"

namespace weft::graph {
namespace {

template <class T, class Format>
std::string joined(const std::vector<T>& items, Format format) {
  std::string text;
  for (const T& item : items) text += (&item == items.data() ? "" : ",") + format(item);
  return text;
}

std::string text_of(Dim dim) { return fmt::format("{}{}", dim.is_symbol ? "n" : "", dim.value); }

std::string text_of(const Memory& memory) {
  const auto stride = [](const Stride& of) { return of.is_dense ? std::string("dense") : text_of(of.dim); };
  return fmt::format("${} strides [{}]", memory.address, joined(memory.strides, stride));
}

std::string text_of(const AxisRead& read) {
  if (read.is_indexed) return "index";
  std::string text = read.start != absent ? fmt::format("${}", read.start) : fmt::to_string(read.offset);
  if (read.axis != absent) text += fmt::format("+{}*i{}", text_of(read.step), read.axis);
  if (read.window != absent) text += fmt::format("~i{}", read.window);
  return read.edge == Edge::None ? text : fmt::format("{} {}", name_of(read.edge), text);
}

std::string definition_of(const Node& node) {
  const std::string inputs = joined(node.inputs, [](NodeId input) { return fmt::format("%{}", input); });
  const std::string reads = joined(node.reads, [](const AxisRead& read) { return text_of(read); });
  switch (node.kind) {
    case NodeKind::Load: return "load " + text_of(node.memory);
    case NodeKind::Scalar: return fmt::format("scalar ${}", node.memory.address);
    case NodeKind::Constant: return fmt::format("constant {:#x}", node.bits);
    case NodeKind::Iota: return "iota";
    case NodeKind::Elementwise: return fmt::format("{} {}", name_of(node.op), inputs);
    case NodeKind::View: return fmt::format("view {} at [{}]", inputs, reads);
    case NodeKind::Gather: return fmt::format("gather {} at [{}]", inputs, reads);
    case NodeKind::Scatter: return fmt::format("scatter {} {} at [{}]", name_of(node.update), inputs, reads);
    case NodeKind::Concat: return fmt::format("concat {} axis {}", inputs, node.axis);
    case NodeKind::Scan: return fmt::format("scan {} {} axis {}", name_of(node.reducer), inputs, node.axis);
    case NodeKind::Routine: return fmt::format("routine {} {} axis {}", name_of(node.routine), inputs, node.axis);
    case NodeKind::Reshape:
      return fmt::format("reshape {} groups [{}]", inputs, joined(node.groups, [](const AxisGroup& group) {
                           return fmt::format("{}:{}", group.inputs, group.outputs);
                         }));
    case NodeKind::Reduce: break;
  }
  const char* const part = node.part == ReducePart::Blocks   ? " blocks"
                           : node.part == ReducePart::Totals ? " totals"
                                                             : "";
  return fmt::format("reduce {} {} axis {}{}", name_of(node.reducer), inputs, node.axis, part);
}

}  // namespace

std::string to_string(const Graph& graph) {
  std::string text;
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Node& node = graph[id];
    text += fmt::format("%{} {} [{}] = {}\n", id, name_of(node.dtype),
                        joined(node.shape, [](Dim dim) { return text_of(dim); }), definition_of(node));
  }
  for (const Result& result : graph.results) {
    text += fmt::format("store %{} {}", result.node, text_of(result.memory));
    for (const Alias& alias : result.aliases) {
      text += fmt::format(" {} ${}",
                          alias.overlap == Overlap::Same      ? "is"
                          : alias.overlap == Overlap::Aligned ? "meets"
                                                              : "overlaps",
                          alias.operand);
    }
    text += '\n';
  }
  return text;
}

}  // namespace weft::graph
