// The checks of a whole graph. Those of each node are with its kind.

#include <map>

#include <weft/error.hpp>

#include "graph/kinds/rules.hpp"
#include "graph/loops/scopes.hpp"

namespace weft::graph {
namespace {

using kind::is_below;
using kind::require;
using runtime::check;

/// Far more than any evaluation that is compiled has. Tables are sized by the count.
constexpr int most_slots = 1 << 20;

/// Each slot has one meaning. An alias may name an operand that no result needs, and so has no node.
void verify_slots(const Graph& graph) {
  require(graph.slot_count <= most_slots, "there are too many slots");
  std::map<Slot, const Node*> operands;  // Null for a slot that is no operand's address.
  const auto claim = [&](Slot slot, const Node* operand) {
    require(operands.emplace(slot, operand).second, "a slot is used twice");
  };
  for (const Node& node : graph.nodes) {
    if (node.slot() != absent) claim(node.slot(), node.kind() == NodeKind::Load ? &node : nullptr);
    for (const AxisRead& read : node.reads()) {
      if (read.start != absent) claim(read.start, nullptr);
    }
  }
  for (const Result& result : graph.results) claim(result.memory.address, nullptr);
  for (const Result& result : graph.results) {
    for (const Alias& alias : result.aliases) {
      require(alias.operand >= 0 && alias.operand < graph.slot_count, "a slot is out of range");
      const auto found = operands.find(alias.operand);
      if (found == operands.end()) continue;
      require(found->second != nullptr, "a target shares memory with something that is no operand");
      require(alias.overlap != Overlap::Same || found->second->shape == graph[result.node].shape,
              "a target is an operand of another shape");
    }
  }
}

void verify_all_are_needed(const Graph& graph) {
  std::vector<bool> is_needed(graph.nodes.size());
  for (const Result& result : graph.results) is_needed[result.node] = true;
  for (NodeId id = graph.size(); id-- > 0;) {
    require(is_needed[id], "a node is not used");
    for (const NodeId input : graph[id].inputs) is_needed[input] = true;
  }
}

/// `verify` blames weft, and names a line of its source.
void verify_as_input(const Graph& graph) {
  try {
    verify(graph);
  } catch (const InternalError& error) {
    const std::string_view message = error.what();
    const std::size_t start = message.find(": ") + 2;
    throw BadGraph(std::string(message.substr(start, message.rfind(" (") - start)));
  }
}

}  // namespace

void verify(const Graph& graph) {
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Node& node = graph[id];
    for (const NodeId input : node.inputs) check(is_below(input, id), "a node comes before its input");
    for (const Dim extent : node.shape) {
      check(extent.is_symbol || extent.value > 0, "an extent is not positive");
      kind::verify_dim(graph, extent);
    }
    std::visit([&](const auto& kind) { kind.verify(graph, node); }, node.attributes);
  }
  for (const Result& result : graph.results) {
    check(is_below(result.node, graph.size()), "a result is no node");
    kind::Load{result.memory}.verify(graph, graph[result.node]);
  }
}

void verify_exact(const Graph& graph) {
  require(graph.symbol_count == 0, "it has symbols");
  require(!graph.results.empty(), "it stores nothing");
  verify_as_input(graph);
  for (const Node& node : graph.nodes) {
    require(std::cmp_less_equal(node.shape.size(), max_rank), "a node has more than 32 axes");
    kind::checked_product(kind::elements_in(node.shape), size_of(node.dtype));
    std::visit([&](const auto& kind) { kind.verify_exact(graph, node); }, node.attributes);
  }
  for (const Result& result : graph.results) kind::Load{result.memory}.verify_exact(graph, graph[result.node]);
  verify_slots(graph);
  verify_all_are_needed(graph);
  require(is_closed(graph) && has_whole_loops(graph), "the parts of a loop do not belong together");
}

}  // namespace weft::graph
