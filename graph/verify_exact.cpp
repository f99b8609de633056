#include <algorithm>
#include <cstdlib>
#include <limits>
#include <map>
#include <utility>

#include <weft/error.hpp>

#include "graph/parse.hpp"

namespace weft::graph {
namespace {

constexpr std::int64_t most_bytes = std::numeric_limits<std::int64_t>::max();
/// Far more than any evaluation that is compiled has. Tables are sized by the count.
constexpr int most_slots = 1 << 20;

void require(bool holds, const char* otherwise) {
  if (!holds) throw BadGraph(otherwise);
}

std::int64_t product(std::int64_t a, std::int64_t b) {
  std::int64_t result = 0;
  require(!__builtin_mul_overflow(a, b, &result) && result >= -most_bytes, "a size or an offset overflows");
  return result;
}

std::int64_t elements_in(const Dims& shape, std::size_t first, std::size_t count) {
  std::int64_t size = 1;
  for (std::size_t axis = first; axis < first + count; ++axis) size = product(size, shape[axis].value);
  return size;
}

/// The distance from the first of `extent` positions to the last.
std::int64_t reach_of(Dim extent, Dim step) { return std::abs(product(extent.value - 1, step.value)); }

void verify_memory(const Memory& memory, const Node& node) {
  std::int64_t room = most_bytes / size_of(node.dtype) - 1;
  for (std::size_t axis = 0; axis < node.shape.size(); ++axis) {
    require(!memory.strides[axis].is_dense, "a stride is not a number");
    require(memory.strides[axis].dim.value >= -most_bytes, "a size or an offset overflows");
    room -= reach_of(node.shape[axis], memory.strides[axis].dim);
    require(room >= 0, "a size or an offset overflows");
  }
}

void verify_reads(const Graph& graph, const Node& node) {
  const Dims& domain = domain_of(graph, node);
  for (std::size_t axis = 0; axis < node.reads.size(); ++axis) {
    const AxisRead& read = node.reads[axis];
    const std::int64_t extent = graph[node.inputs[0]].shape[axis].value;
    require(read.offset == 0, "a view has a fixed offset");
    require(!read.is_dropped() || extent == 1, "a view drops an axis whose extent is not 1");
    require(read.edge != Edge::Reflect || extent > 1, "a view reflects a single element");
    require(read.step.value != 0 && read.step.value >= -most_bytes, "a view's step is out of range");
    const std::int64_t reach = read.axis != absent ? reach_of(domain[read.axis], read.step) : 0;
    const std::int64_t slide = read.window != absent ? domain[read.window].value - 1 : 0;
    require(read.edge != Edge::None || reach < extent - slide, "a view is out of bounds");
  }
}

void verify_concat(const Graph& graph, const Node& node) {
  std::int64_t left = node.shape[node.axis].value;
  for (const NodeId input : node.inputs) {
    left -= graph[input].shape[node.axis].value;
    require(left >= 0, "a concat is shorter than its pieces");
  }
  require(left == 0, "a concat is longer than its pieces");
}

void verify_routine(const Graph& graph, const Node& node) {
  const auto rows_of = [&](const Node& array) {
    const auto axis = static_cast<std::size_t>(node.axis);
    return runtime::Rows{array.dtype, nullptr, elements_in(array.shape, axis, array.shape.size() - axis)};
  };
  std::vector<runtime::Rows> inputs;
  for (const NodeId input : node.inputs) inputs.push_back(rows_of(graph[input]));
  require(info_of(node.routine).accepts(inputs, rows_of(node)), "a routine cannot take its arrays");
}

void verify_reshape(const Node& node, const Node& input) {
  AxisGroup done;
  for (const AxisGroup& group : node.groups) {
    require(group.inputs + group.outputs > 0, "a reshape has an empty group");
    require(elements_in(input.shape, done.inputs, group.inputs) == elements_in(node.shape, done.outputs, group.outputs),
            "a reshape changes the number of elements");
    done = {done.inputs + group.inputs, done.outputs + group.outputs};
  }
}

void verify_constant(const Node& node) {
  // The only complex constant is zero.
  const int width = is_complex(node.dtype) ? 0 : node.dtype == DType::Bool ? 1 : 8 * size_of(node.dtype);
  require(width == 64 || node.bits >> width == 0, "a constant does not fit its dtype");
}

void verify_elementwise(const Graph& graph, const Node& node) {
  require(info_of(node.op).reach != detail::Reach::Recipe && node.op != Op::Detach && node.op != Op::DetachZero,
          "an op is one of the compiler's own");
  require(std::ranges::any_of(node.inputs, [&](NodeId input) { return graph[input].shape == node.shape; }),
          "an op has another shape than its inputs");
}

void verify_reduce(const Graph& graph, const Node& node) {
  require(node.part == ReducePart::Whole, "a reduction is split");
  require(!finds_position(node.reducer) || graph[node.inputs.back()].dtype == DType::Int64 || node.inputs.size() == 1,
          "a position is not an int64");
  const DType dtype = graph[node.inputs[0]].dtype;
  require(!is_half(dtype) && (!is_complex(dtype) || node.reducer == Reducer::Sum), "a reduction has the wrong dtype");
}

void verify_node(const Graph& graph, const Node& node) {
  require(std::cmp_less_equal(node.shape.size(), max_rank), "a node has more than 32 axes");
  product(elements_in(node.shape, 0, node.shape.size()), size_of(node.dtype));
  switch (node.kind) {
    case NodeKind::Load: return verify_memory(node.memory, node);
    case NodeKind::Scalar: return require(!is_complex(node.dtype), "a scalar is complex");
    case NodeKind::Iota: return;
    case NodeKind::Constant: return verify_constant(node);
    case NodeKind::Elementwise: return verify_elementwise(graph, node);
    case NodeKind::View:
    case NodeKind::Gather:
    case NodeKind::Scatter: return verify_reads(graph, node);
    case NodeKind::Concat: return verify_concat(graph, node);
    case NodeKind::Scan:
      return require(!is_complex(node.dtype) || node.reducer == Reducer::Sum, "a scan has the wrong dtype");
    case NodeKind::Routine: return verify_routine(graph, node);
    case NodeKind::Reshape: return verify_reshape(node, graph[node.inputs[0]]);
    case NodeKind::Reduce: return verify_reduce(graph, node);
  }
}

/// Each slot has one meaning. An alias may name an operand that no result needs, and so has no node.
void verify_slots(const Graph& graph) {
  require(graph.slot_count <= most_slots, "there are too many slots");
  std::map<Slot, const Node*> operands;  // Null for a slot that is no operand's address.
  const auto claim = [&](Slot slot, const Node* operand) {
    require(operands.emplace(slot, operand).second, "a slot is used twice");
  };
  for (const Node& node : graph.nodes) {
    if (node.memory.address != absent) claim(node.memory.address, node.kind == NodeKind::Load ? &node : nullptr);
    for (const AxisRead& read : node.reads) {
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

void verify_exact(const Graph& graph) {
  require(graph.symbol_count == 0, "it has symbols");
  require(!graph.results.empty(), "it stores nothing");
  verify_as_input(graph);
  for (const Node& node : graph.nodes) verify_node(graph, node);
  for (const Result& result : graph.results) verify_memory(result.memory, graph[result.node]);
  verify_slots(graph);
  verify_all_are_needed(graph);
}

}  // namespace weft::graph
