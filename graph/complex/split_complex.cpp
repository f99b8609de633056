#include "graph/complex/split_complex.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "core/process/check.hpp"
#include "graph/complex/formulas.hpp"

namespace weft::graph {
namespace {

/// What stands for a node in the new graph. A real node has no imaginary part.
struct Parts {
  [[nodiscard]] NodeId operator[](Part part) const {
    return part == Part::Imaginary && imaginary != absent ? imaginary : real;
  }

  NodeId real = absent;
  NodeId imaginary = absent;
};

/// Whether a node only moves or adds elements, so that it can do so for each part alone.
bool splits_by_parts(const Node& node) {
  switch (node.kind()) {
    case NodeKind::Load:
    case NodeKind::View:
    case NodeKind::Reshape:
    case NodeKind::Gather:
    case NodeKind::Scatter:
    case NodeKind::Loop:
    case NodeKind::Concat: return true;
    case NodeKind::Constant: return node.as<kind::Constant>().bits == 0;
    case NodeKind::Reduce: return node.is(Reducer::Sum);
    case NodeKind::Scan: return node.as<kind::Scan>().reducer == Reducer::Sum;
    case NodeKind::Scalar:
    case NodeKind::Iota:
    case NodeKind::Elementwise:
    case NodeKind::Call: break;
  }
  return false;
}

class Splitter {
 public:
  explicit Splitter(const Graph& graph) : graph_(graph) {}

  Graph run() && {
    for (const Node& node : graph_.nodes) parts_.push_back(split(node));
    std::vector<Result> results;
    for (const Result& result : graph_.results) {
      const auto store = [&](Part part) {
        Result& added = results.emplace_back(result);
        added.node = parts_[result.node][part];
        added.memory.part = part;
      };
      if (is_complex_node(result.node)) {
        store(Part::Real);
        store(Part::Imaginary);
      } else {
        store(Part::Whole);
      }
    }
    return std::move(builder_).finish(std::move(results), graph_.slot_count, graph_.symbol_count);
  }

 private:
  [[nodiscard]] bool is_complex_node(NodeId id) const { return is_complex(graph_[id].dtype); }

  Parts split(const Node& node) {
    if (node.is(LoopRole::Body)) return {split_body(node)};
    const bool reads_complex = std::ranges::any_of(node.inputs, [&](NodeId input) { return is_complex_node(input); });
    if (!is_complex(node.dtype) && !reads_complex) return {copy(node, Part::Whole)};
    if (node.kind() == NodeKind::Elementwise) return expand(node);
    runtime::check(is_complex(node.dtype) && splits_by_parts(node), "a complex node cannot be split");
    return {copy(node, Part::Real), copy(node, Part::Imaginary)};
  }

  NodeId copy(Node node, Part part) {
    for (NodeId& input : node.inputs) input = parts_[input][part];
    if (part != Part::Whole) node.dtype = real_dtype(node.dtype);
    if (node.kind() == NodeKind::Load) node.as<kind::Load>().memory.part = part;
    if (node.is(LoopRole::State)) {
      int& number = node.as<kind::Loop>().number;
      number = static_cast<int>(2U * static_cast<unsigned>(number) + (part == Part::Imaginary ? 1 : 0));
    }
    return builder_.add(std::move(node));
  }

  /// A complex state becomes two.
  NodeId split_body(Node body) {
    const std::vector<NodeId> inputs = std::exchange(body.inputs, {parts_[body.inputs[0]].real});
    int& count = body.as<kind::Loop>().number;
    const int before = std::exchange(count, 0);
    for (int k = 0; k < before; ++k) {
      const Parts& state = parts_[inputs[kind::Loop::state_input(k)]];
      const Parts& next = parts_[inputs[kind::Loop::next_input(k)]];
      body.inputs.insert(body.inputs.end(), {state.real, next.real});
      if (state.imaginary != absent) body.inputs.insert(body.inputs.end(), {state.imaginary, next.imaginary});
    }
    count = static_cast<int>(body.inputs.size() / 2);
    return builder_.add(std::move(body));
  }

  Parts expand(const Node& node) {
    math::Builder formula(true);
    std::vector<NodeId> inputs;
    const auto input = [&](NodeId id) {
      if (id == absent) return math::Value{};
      inputs.push_back(id);
      return formula.input(static_cast<int>(inputs.size()) - 1, builder_[id].dtype);
    };
    std::vector<complex_math::Complex> operands;
    for (const NodeId id : node.inputs) operands.push_back({input(parts_[id].real), input(parts_[id].imaginary)});

    const complex_math::Complex value = complex_math::define(signature_of(graph_, node), operands);
    const auto add_part = [&](math::Value part) {
      return stretch(add_steps(formula.finish(part), inputs), node.shape);
    };
    return {add_part(value.real), is_complex(node.dtype) ? add_part(value.imaginary) : absent};
  }

  NodeId add_steps(const math::Recipe& recipe, const std::vector<NodeId>& inputs) {
    std::vector<NodeId> nodes;
    for (const math::RecipeStep& step : recipe.steps) {
      std::vector<NodeId> arguments;
      for (const int argument : step.arguments) {
        if (argument >= 0) arguments.push_back(nodes[argument]);
      }
      switch (step.kind) {
        case math::RecipeStep::Kind::Input: nodes.push_back(inputs[step.bits]); break;
        case math::RecipeStep::Kind::Constant: nodes.push_back(builder_.constant(step.dtype, step.bits)); break;
        default: nodes.push_back(builder_.apply(step.op, step.dtype, std::move(arguments)));
      }
    }
    return nodes[recipe.result];
  }

  /// A part may depend only on operands of rank 0, as the imaginary part of `x + 1i` does.
  NodeId stretch(NodeId id, const Dims& shape) {
    if (builder_[id].shape == shape) return id;
    return builder_.add({.attributes = kind::View(), .dtype = builder_[id].dtype, .shape = shape, .inputs = {id}});
  }

  const Graph& graph_;
  GraphBuilder builder_;
  std::vector<Parts> parts_;  ///< One for each node of `graph_`.
};

}  // namespace

Graph split_complex(Graph graph) {
  if (std::ranges::none_of(graph.nodes, [](const Node& node) { return is_complex(node.dtype); })) return graph;
  return Splitter(graph).run();
}

}  // namespace weft::graph
