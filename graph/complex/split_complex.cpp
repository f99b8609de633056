#include "graph/complex/split_complex.hpp"

#include <algorithm>
#include <optional>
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
  NodeId pairs = absent;  ///< Of a Call's result: both parts, along one more axis.
};

/// Row-major complex numbers as real ones with one more axis. Nothing for other strides.
std::optional<Memory> as_pairs(const Memory& memory, const Dims& shape) {
  Memory pairs{memory.address, memory.strides};
  std::int64_t dense = 1;  // 0 once an extent is not known.
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    const Stride& stride = memory.strides[axis];
    if (!stride.is_dense && (dense == 0 || stride.dim != Dim{dense})) return std::nullopt;
    pairs.strides[axis] = dense != 0 ? Stride{{2 * dense}} : stride;
    dense *= shape[axis].is_symbol ? 0 : shape[axis].value;
  }
  pairs.strides.push_back({{1}});
  return pairs;
}

Dims with_last_axis(Dims shape, std::int64_t extent) {
  shape.push_back({extent});
  return shape;
}

/// The reads of a view that keeps the first axes as they are.
kind::View keeping_axes(std::size_t count) {
  kind::View view;
  while (view.reads.size() < count) view.reads.push_back({.axis = static_cast<int>(view.reads.size())});
  return view;
}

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
      const NodeId pairs = parts_[result.node].pairs;
      const std::optional<Memory> memory =
          pairs != absent && result.aliases.empty() ? as_pairs(result.memory, graph_[result.node].shape) : std::nullopt;
      if (memory) {
        results.push_back({pairs, *memory, {}});
      } else if (is_complex_node(result.node)) {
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
    if (node.kind() == NodeKind::Call) return split_call(node);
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

  Parts split_call(Node node) {
    auto& call = node.as<kind::Call>();
    for (unsigned bit = 1; NodeId & input : node.inputs) {
      if (is_complex_node(input)) call.complex_inputs |= bit;
      input = is_complex_node(input) ? pairs_of(input) : parts_[input].real;
      bit <<= 1;
    }
    call.is_complex = is_complex(node.dtype);
    if (!call.is_complex) return {builder_.add(std::move(node))};
    const Dims shape = std::exchange(node.shape, with_last_axis(node.shape, 2));
    node.dtype = real_dtype(node.dtype);
    const NodeId pairs = builder_.add(node);
    const auto part = [&](std::int64_t offset) {
      kind::View view = keeping_axes(shape.size());
      view.reads.push_back({.offset = offset});
      return builder_.add({std::move(view), node.dtype, shape, {pairs}});
    };
    return {part(0), part(1), pairs};
  }

  /// A Call reads stored numbers, and another Call's, where they lie.
  NodeId pairs_of(NodeId id) {
    const Node& node = graph_[id];
    const DType dtype = real_dtype(node.dtype);
    const Dims shape = with_last_axis(node.shape, 2);
    if (parts_[id].pairs != absent) return parts_[id].pairs;
    // A step of a loop is handed its operands in the form that they had before.
    if (node.kind() == NodeKind::Load && !has_loops_) {
      if (const auto memory = as_pairs(node.as<kind::Load>().memory, node.shape))
        return builder_.add({kind::Load{*memory}, dtype, shape});
    }
    const auto column = [&](NodeId part) {
      return builder_.add({keeping_axes(node.shape.size()), dtype, with_last_axis(node.shape, 1), {part}});
    };
    return builder_.add({kind::Concat{static_cast<int>(node.shape.size())},
                         dtype,
                         shape,
                         {column(parts_[id].real), column(parts_[id].imaginary)}});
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
  bool has_loops_ = std::ranges::count(graph_.nodes, NodeKind::Loop, &Node::kind) > 0;
  GraphBuilder builder_;
  std::vector<Parts> parts_;  ///< One for each node of `graph_`.
};

}  // namespace

Graph split_complex(Graph graph) {
  if (std::ranges::none_of(graph.nodes, [](const Node& node) { return is_complex(node.dtype); })) return graph;
  return Splitter(graph).run();
}

}  // namespace weft::graph
