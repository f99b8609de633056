#pragma once

// The graph: one evaluation in a few primitives, with no addresses or values in it. The interpreter runs it, the
// compiler starts from it, and its encoding is the key of a plan.

#include <cstdint>
#include <span>
#include <string>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "graph/kinds.hpp"
#include "graph/math/recipe.hpp"

namespace weft::graph {

struct Node {
  [[nodiscard]] NodeKind kind() const { return static_cast<NodeKind>(attributes.index()); }

  /// Throws InternalError for a node of another kind.
  template <class Kind>
  [[nodiscard]] Kind& as() {
    runtime::check(kind() == Kind::id, "a node is of another kind");
    return *std::get_if<Kind>(&attributes);
  }
  template <class Kind>
  [[nodiscard]] const Kind& as() const {
    return const_cast<Node&>(*this).as<Kind>();
  }

  /// Whether it is that op, that reduction, that Call or that part of a loop.
  [[nodiscard]] bool is(Op op) const;
  [[nodiscard]] bool is(Reducer reducer) const;
  [[nodiscard]] bool is(const CallDefinition& builtin) const;
  [[nodiscard]] bool is(LoopRole role) const;

  // What several kinds have. For the others these are empty, or absent.
  [[nodiscard]] std::span<AxisRead> reads();
  [[nodiscard]] std::span<const AxisRead> reads() const { return const_cast<Node&>(*this).reads(); }
  [[nodiscard]] std::span<Stride> strides();
  [[nodiscard]] std::span<const Stride> strides() const { return const_cast<Node&>(*this).strides(); }
  [[nodiscard]] int axis() const;
  [[nodiscard]] Slot slot() const;  ///< Of a load's address, or a scalar's value.
  /// Bytes for its kind and the attributes that a generic plan keeps: all but slots, strides, reads and groups.
  [[nodiscard]] std::string operation() const;

  kind::Any attributes = kind::Constant();
  DType dtype = DType::Bool;
  Dims shape{};
  std::vector<NodeId> inputs{};  ///< Earlier nodes.

  static auto fields(auto& self) { return std::tie(self.attributes, self.dtype, self.shape, self.inputs); }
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

/// What a generic plan takes for granted, beyond its graph's constants. See assumptions.hpp.
struct Assumptions {
  struct Symbol {
    int base = absent;  ///< If present, the value is that symbol's plus `offset`. A base has no base.
    std::int64_t offset = 0;
    std::int64_t estimate = 0;  ///< The value that the plan is tuned for, or 0. Any other works too.
    std::int64_t highest = 0;   ///< If positive, a bound on the value.

    static auto fields(auto& self) { return std::tie(self.base, self.offset, self.estimate, self.highest); }
  };
  /// The shapes leave a slice no room to start above `highest`.
  struct Start {
    Slot slot;
    std::int64_t highest;

    static auto fields(auto& self) { return std::tie(self.slot, self.highest); }
  };

  std::vector<Symbol> symbols{};  ///< One for each, or none.
  std::vector<Start> starts{};
  /// The starts of the pads that add fewer elements to an axis than it has.
  std::vector<Slot> narrow_pads{};

  static auto fields(auto& self) { return std::tie(self.symbols, self.starts, self.narrow_pads); }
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
  Assumptions assumed{};

  static auto fields(auto& self) {
    return std::tie(self.nodes, self.results, self.slot_count, self.symbol_count, self.assumed);
  }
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

  /// The graph, without the nodes that no result needs. The `followed` ids become their new ones.
  [[nodiscard]] Graph finish(std::vector<Result> results, int slot_count, int symbol_count,
                             std::span<NodeId> followed = {}) &&;

  const Node& operator[](NodeId id) const { return graph_[id]; }
  [[nodiscard]] NodeId size() const { return graph_.size(); }

 private:
  Graph graph_;
  std::unordered_map<std::string, NodeId> ids_;
};

/// The shape whose axes a node's `reads` name.
inline const Dims& domain_of(const Graph& graph, const Node& node) {
  return node.kind() == NodeKind::Scatter ? graph[node.inputs[1]].shape : node.shape;
}

/// The inputs that give the positions of a gather or a scatter.
inline std::span<const NodeId> indices_of(const Node& node) {
  return std::span(node.inputs).subspan(node.kind() == NodeKind::Scatter ? 2 : 1);
}

/// Of one of a Call's inputs, or with `absent` of its result.
[[nodiscard]] CallRole role_in_call(const Graph& graph, const Node& call, int input);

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
