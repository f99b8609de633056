#pragma once

// The graph: one evaluation in a few primitives, with no addresses or values in it. The interpreter runs it, the
// compiler starts from it, and its encoding is the key of a plan.

#include <cstdint>
#include <span>
#include <string>
#include <tuple>
#include <unordered_map>
#include <vector>

#include <weft/detail/op.hpp>
#include <weft/dtype.hpp>

#include "core/storage/overlap.hpp"
#include "graph/attributes.hpp"
#include "graph/axis_groups.hpp"
#include "graph/math/recipe.hpp"
#include "runtime/calls/routine.hpp"

namespace weft::graph {

using detail::Op;
using runtime::AxisGroup;
using runtime::Edge;
using runtime::Overlap;
using runtime::Reducer;
using runtime::Routine;
using runtime::Update;

/// A position in Graph::nodes.
using NodeId = int;
/// A position among the words that a kernel is called with: addresses, scalars and the starts of slices.
using Slot = int;
inline constexpr int absent = -1;

/// An extent, a stride or a step: a constant, or a symbol whose value comes with the call.
struct Dim {
  static constexpr Dim symbol(int number) { return {number, true}; }

  std::int64_t value = 0;  ///< The symbol's number, if it is one.
  bool is_symbol = false;

  friend bool operator==(const Dim&, const Dim&) = default;

  static auto fields(auto& self) { return std::tie(self.value, self.is_symbol); }
};
using Dims = std::vector<Dim>;

/// The values of extents that are constants.
[[nodiscard]] Shape shape_of(const Dims& dims);

struct Stride {
  Dim dim;
  bool is_dense = false;  ///< In place of `dim`: the next axis's stride times that axis's extent.

  static auto fields(auto& self) { return std::tie(self.dim, self.is_dense); }
};

/// Which of the numbers in complex memory a real node loads or stores. See split_complex.hpp.
enum class Part : std::uint8_t { Whole, Real, Imaginary };

/// The memory of an operand or a target.
struct Memory {
  Slot address = absent;
  std::vector<Stride> strides;  ///< In whole elements.
  Part part = Part::Whole;

  /// How many of the node's numbers a whole element holds, and which of them is the node's.
  [[nodiscard]] std::int64_t parts() const { return part == Part::Whole ? 1 : 2; }
  [[nodiscard]] std::int64_t part_offset() const { return part == Part::Imaginary ? 1 : 0; }
  static auto fields(auto& self) { return std::tie(self.address, self.strides, self.part); }
};

/// How a view reads one axis of its input: at `start + offset + step * index[axis] + index[window]`.
struct AxisRead {
  int axis = absent;
  Dim step{1};
  Slot start = absent;
  std::int64_t offset = 0;
  int window = absent;  ///< These three are as in runtime::AxisMap.
  Edge edge = Edge::None;
  bool is_indexed = false;

  /// Whether it walks all of an axis that has the same extent on both sides.
  [[nodiscard]] bool is_whole() const { return axis != absent && start == absent; }

  /// Whether it reads the only element of an axis of extent 1.
  [[nodiscard]] bool is_dropped() const { return axis == absent && start == absent && !is_indexed; }
  static auto fields(auto& self) {
    return std::tie(self.axis, self.step, self.start, self.offset, self.window, self.edge, self.is_indexed);
  }
};

enum class NodeKind : std::uint8_t {
  Load,
  Scalar,
  Constant,
  Iota,
  Elementwise,
  View,
  Reshape,
  Reduce,
  Gather,   ///< A view of the first input. The others have the node's shape, and give the positions on indexed axes.
  Scatter,  ///< The first input, with the elements of such a view updated from the second. The positions follow.
  Concat,
  Scan,
  Routine,  ///< Its arrays agree in their first `axis` extents, and the rest of each is one row.
};

/// The compiler splits a long reduction in two. See graph/reduction_order.hpp.
enum class ReducePart : std::uint8_t {
  Whole,
  Blocks,   ///< Keeps the axis, with one result for each block.
  Totals,   ///< Joins those results.
  Running,  ///< A scan, as the schedule sees it.
};

/// How the compiler has decided that a GPU computes a dot.
enum class DotMethod : std::uint8_t {
  Chains,       ///< As the CPU does.
  TensorCores,  ///< Its factors may be narrower than its result.
  /// The first factor is a score, whose softmax along the axis takes its place. Two more inputs have one more axis,
  /// along which their dot stands in the score wherever that has a Constant with this method.
  Attention,
};

struct Node {
  NodeKind kind = NodeKind::Constant;
  DType dtype = DType::Bool;
  Dims shape{};
  /// Earlier nodes. Those of an elementwise op have its shape or rank 0, and the dtypes in which it works.
  std::vector<NodeId> inputs{};

  Memory memory{};                  ///< Load. A Scalar's value is in the slot `memory.address`.
  std::uint64_t bits = 0;           ///< Constant.
  Op op = Op::Add;                  ///< Elementwise.
  std::vector<AxisRead> reads{};    ///< View, Gather and Scatter: one for each axis of the first input.
  std::vector<AxisGroup> groups{};  ///< Reshape.
  /// Reduce and Scan. A second input holds the other factor of a dot, or what argmin or argmax is to return.
  Reducer reducer = Reducer::Sum;
  int axis = absent;                    ///< Reduce, Concat, Scan and Routine.
  ReducePart part = ReducePart::Whole;  ///< Reduce.
  Update update = Update::Set;          ///< Scatter.
  Routine routine{};                    ///< Routine.
  DotMethod method = DotMethod::Chains;
  /// Of a dot that fills a GPU without being split, and that a library may compute.
  bool is_large = false;

  static auto fields(auto& self) {
    return std::tie(self.kind, self.dtype, self.shape, self.inputs, self.memory, self.bits, self.op, self.reads,
                    self.groups, self.reducer, self.axis, self.part, self.update, self.routine, self.method,
                    self.is_large);
  }
};

/// An operand that shares memory with a target.
struct Alias {
  Slot operand;
  Overlap overlap;

  static auto fields(auto& self) { return std::tie(self.operand, self.overlap); }
};

/// A node that is to be stored. Targets do not overlap each other or themselves.
struct Result {
  NodeId node;
  Memory memory;
  std::vector<Alias> aliases;

  static auto fields(auto& self) { return std::tie(self.node, self.memory, self.aliases); }
};

/// No extent is 0: empty results are left out, and a reduction over an empty axis is a constant.
struct Graph {
  const Node& operator[](NodeId id) const { return nodes[static_cast<std::size_t>(id)]; }
  Node& operator[](NodeId id) { return nodes[static_cast<std::size_t>(id)]; }
  [[nodiscard]] NodeId size() const { return static_cast<NodeId>(nodes.size()); }

  std::vector<Node> nodes;
  std::vector<Result> results;
  int slot_count = 0;
  int symbol_count = 0;

  static auto fields(auto& self) { return std::tie(self.nodes, self.results, self.slot_count, self.symbol_count); }
};

/// Builds a graph in which equal nodes are one node.
class GraphBuilder {
 public:
  NodeId add(Node node);
  /// For a node with an extent that none of its inputs gives it. Another with the same extent may have it only by
  /// chance, and merging the two would tie their extents in every generic plan. The compiler merges them once that is
  /// known.
  NodeId add_apart(Node node);
  NodeId constant(DType dtype, std::uint64_t bits);
  /// An elementwise op. Inputs of rank 0 aside, they have one shape.
  NodeId apply(Op op, DType result, std::vector<NodeId> inputs);
  NodeId cast(NodeId input, DType dtype);

  /// The graph, without the nodes that no result needs.
  [[nodiscard]] Graph finish(std::vector<Result> results, int slot_count, int symbol_count) &&;

  const Node& operator[](NodeId id) const { return graph_[id]; }

 private:
  Graph graph_;
  std::unordered_map<std::string, NodeId> ids_;
};

/// The shape whose axes a node's `reads` name.
inline const Dims& domain_of(const Graph& graph, const Node& node) {
  return node.kind == NodeKind::Scatter ? graph[node.inputs[1]].shape : node.shape;
}

/// The inputs that give the positions of a gather or a scatter.
inline std::span<const NodeId> indices_of(const Node& node) {
  return std::span(node.inputs).subspan(node.kind == NodeKind::Scatter ? 2 : 1);
}

/// How a target lies against the operand in a slot.
[[nodiscard]] Overlap overlap_with(const Result& result, Slot operand);

/// The dtypes of an elementwise node.
[[nodiscard]] math::Signature signature_of(const Graph& graph, const Node& node);

/// Bytes that are equal for two graphs only if the graphs are.
[[nodiscard]] std::string encode(const Graph& graph);

/// One line for each node and result.
[[nodiscard]] std::string to_string(const Graph& graph);

/// Throws InternalError unless the graph keeps the rules above.
void verify(const Graph& graph);

}  // namespace weft::graph
