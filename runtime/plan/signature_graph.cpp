// From a call's signature to its graph. Promotion and broadcasting become nodes here.

#include <algorithm>
#include <utility>

#include <weft/detail/promotion.hpp>
#include <weft/error.hpp>

#include "core/process/float_mode.hpp"
#include "graph/loops/scopes.hpp"
#include "graph/reduction_order.hpp"
#include "runtime/plan/signature.hpp"

namespace weft::runtime {
namespace {

using detail::Formula;
using detail::Op;
using graph::Dim;
using graph::Dims;
using graph::NodeId;

Dims dims_of(const Shape& shape) {
  Dims dims;
  dims.reserve(shape.size());
  for (const std::int64_t extent : shape) dims.push_back({extent});
  return dims;
}

/// The stride of an axis of extent 1 means nothing, so it is made the row-major one, which any layout can match.
graph::Memory memory_of(const Layout& layout, graph::Slot address) {
  graph::Memory memory{address, std::vector<graph::Stride>(layout.shape.size())};
  std::int64_t dense = 1;
  for (std::size_t axis = layout.shape.size(); axis-- > 0;) {
    const std::int64_t stride = layout.shape[axis] == 1 ? dense : layout.strides[axis];
    memory.strides[axis].dim = {stride};
    if (__builtin_mul_overflow(stride, layout.shape[axis], &dense)) dense = 0;
  }
  return memory;
}

/// Whether an operand is large, and not just a few values that are broadcast over the result.
bool is_most_of(const Shape& operand, const Shape& result) {
  constexpr std::int64_t least_size = 1024;
  return operand == result && row_major_layout(result)->size >= least_size;
}

}  // namespace

class FlatCall::Reader {
 public:
  explicit Reader(const FlatCall& call) : call_(call) {}

  [[nodiscard]] bool widens_float() const { return widens_float_; }

  graph::Graph read(std::vector<NodeId>& nodes_of_layouts) {
    while (position_ < call_.signature_.size()) {
      const std::uint64_t head = next();
      const auto tag = static_cast<Tag>(head & 0xFF);
      if (tag == Tag::Alias) {
        const auto operand = static_cast<graph::Slot>(next());
        results_.back().aliases.push_back({operand, static_cast<Overlap>(next())});
      } else {
        const auto dtype = static_cast<DType>(head >> 8 & 0xFF);
        entries_.push_back(tag == Tag::Lazy ? read_lazy(static_cast<NodeKind>(head >> 16 & 0xFF), dtype, head >> 32)
                                            : read_entry(tag, dtype));
        if (nodes_of_layouts.size() < layout_count_) nodes_of_layouts.push_back(entries_.back());
      }
    }
    const NodeId built = builder_.size();
    graph::Graph graph = std::move(builder_).finish(std::move(results_), slot_count_, 0);
    if (graph.size() != built) nodes_of_layouts.clear();
    return graph;
  }

 private:
  std::uint64_t next() { return call_.signature_[position_++]; }
  NodeId next_entry() { return entries_[next()]; }
  const Layout& next_layout() {
    ++position_;
    return *call_.layouts_[layout_count_++].layout;
  }
  template <class T>
  T next_words() {
    return read_words<T>(&call_.signature_[std::exchange(position_, position_ + words_in<T>)]);
  }

  NodeId read_entry(Tag tag, DType dtype) {
    switch (tag) {
      case Tag::Stored: {
        const Layout& layout = next_layout();
        return builder_.add({kind::Load{memory_of(layout, slot_count_++)}, dtype, dims_of(layout.shape)});
      }
      case Tag::Scalar: return builder_.add({kind::Scalar{slot_count_++}, dtype});
      case Tag::Formula: return read_formula();
      default: return read_result(dtype);
    }
  }

  NodeId read_formula() {
    const auto formula = next_words<Formula>();
    std::vector<NodeId> stack;
    for (const Formula::Token step : std::span(formula.steps, static_cast<std::size_t>(formula.size))) {
      if (step.op == Formula::Token::node || step.op == Formula::Token::scalar) {
        stack.push_back(next_entry());
        continue;
      }
      const auto first = stack.end() - info_of(step.op).arity;
      const NodeId result = elementwise(step.op, step.dtype, {first, stack.end()});
      stack.erase(first, stack.end());
      stack.push_back(result);
    }
    return stack.back();
  }

  NodeId elementwise(Op op, DType result, std::vector<NodeId> inputs) {
    detail::OperandType types[detail::max_arity];
    Shape shape;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      types[i].dtype = builder_[inputs[i]].dtype;
      shape = broadcast_shapes(name_of(op), shape, shape_of(builder_[inputs[i]].shape));
    }
    const detail::Inference inferred = infer(op, types, result);
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const bool is_widened = types[i].dtype == DType::Float32 && inferred.operands[i] == DType::Float64;
      widens_float_ |= is_widened && is_most_of(shape_of(builder_[inputs[i]].shape), shape);
      inputs[i] = builder_.cast(inputs[i], inferred.operands[i]);
      if (!builder_[inputs[i]].shape.empty()) inputs[i] = broadcast(inputs[i], shape);
    }
    if (op == Op::Positive || op == Op::Detach || op == Op::DetachZero || op == Op::FirstOfEquals || op == Op::Cast)
      return builder_.cast(inputs[0], result);
    if (info_of(op).rule == detail::TypeRule::Comparison && inferred.operands[0] != inferred.operands[1]) {
      return compare_across_signs(op, inputs[0], inputs[1]);
    }
    return builder_.apply(op, result, std::move(inputs));
  }

  /// int64 with uint64. A negative value compares with any uint64 as it does with 0.
  NodeId compare_across_signs(Op op, NodeId a, NodeId b) {
    const bool first_is_signed = builder_[a].dtype == DType::Int64;
    const NodeId with_sign = first_is_signed ? a : b;
    const NodeId zero = builder_.constant(DType::Int64, 0);
    const NodeId if_negative =
        builder_.apply(op, DType::Bool, {first_is_signed ? a : zero, first_is_signed ? zero : b});
    const NodeId otherwise =
        builder_.apply(op, DType::Bool, {builder_.cast(a, DType::UInt64), builder_.cast(b, DType::UInt64)});
    const NodeId is_negative = builder_.apply(Op::Less, DType::Bool, {with_sign, zero});
    return builder_.apply(Op::Where, DType::Bool, {is_negative, if_negative, otherwise});
  }

  /// As assignment does, it drops leading axes of extent 1.
  NodeId broadcast(NodeId input, const Shape& shape) {
    const Dims from = builder_[input].shape;
    if (from == dims_of(shape)) return input;
    kind::View view;
    int axis = static_cast<int>(shape.size()) - static_cast<int>(from.size());
    for (const Dim extent : from) {
      view.reads.push_back({.axis = axis >= 0 && shape[axis] == extent.value ? axis : graph::absent});
      ++axis;
    }
    return builder_.add_apart({std::move(view), builder_[input].dtype, dims_of(shape), {input}});
  }

  NodeId read_lazy(NodeKind kind, DType dtype, std::size_t input_count) {
    graph::Node node{.dtype = dtype, .shape = dims_of(next_layout().shape)};
    while (node.inputs.size() < input_count) node.inputs.push_back(next_entry());
    const auto with = [&](kind::Any attributes) {
      node.attributes = std::move(attributes);
      return std::move(node);
    };
    switch (kind) {
      case NodeKind::Constant: return builder_.add(with(next_words<kind::Constant>()));
      case NodeKind::Iota: return builder_.add_apart(with(kind::Iota()));
      case NodeKind::View: return add_view(with(kind::View{next_reads(node)}));
      case NodeKind::Gather: return add_view(with(kind::Gather{next_reads(node)}));
      case NodeKind::Scatter: return add_view(with(kind::Scatter{next_reads(node), static_cast<Update>(next())}));
      case NodeKind::Reshape: return builder_.add_apart(with(groups_of(node)));
      case NodeKind::Reduce: return add_reduce(with(next_words<kind::Reduce>()));
      case NodeKind::Concat: return add_concat(with(next_words<kind::Concat>()));
      case NodeKind::Scan: return builder_.add(with(next_words<kind::Scan>()));
      case NodeKind::Call: return builder_.add_apart(with(next_words<kind::Call>()));
      case NodeKind::Loop: return add_loop(with(next_words<kind::Loop>()));
      case NodeKind::Load:
      case NodeKind::Scalar:
      case NodeKind::Elementwise: break;
    }
    fail("a node has an entry of its own in the signature");
  }

  [[nodiscard]] bool is_empty(NodeId id) const { return std::ranges::count(builder_[id].shape, Dim{0}) > 0; }

  std::vector<graph::AxisRead> next_reads(const graph::Node& node) {
    std::vector<graph::AxisRead> reads(builder_[node.inputs[0]].shape.size());
    for (graph::AxisRead& read : reads) {
      const auto map = next_words<AxisMap>();
      read = {.axis = static_cast<int>(map.axis),
              .step = {map.step},
              .start = map.start != AxisMap::absent ? slot_count_++ : graph::absent,
              .window = map.window,
              .edge = map.edge,
              .is_indexed = map.is_indexed};
    }
    return reads;
  }

  NodeId add_view(graph::Node node) {
    const bool is_scatter = node.kind() == NodeKind::Scatter;
    if (is_scatter && is_empty(node.inputs[1])) return node.inputs[0];
    const Shape domain = shape_of(is_scatter ? builder_[node.inputs[1]].shape : node.shape);
    for (NodeId& input : std::span(node.inputs).subspan(1)) input = broadcast(input, domain);
    return builder_.add_apart(std::move(node));
  }

  [[nodiscard]] kind::Reshape groups_of(const graph::Node& node) const {
    kind::Reshape reshape;
    const Shape from = shape_of(builder_[node.inputs[0]].shape);
    const Shape to = shape_of(node.shape);
    for (AxisGroup done; !is_empty(node.inputs[0]) && (done.inputs < from.size() || done.outputs < to.size());) {
      const AxisGroup group = reshape.groups.emplace_back(next_axis_group(from, done.inputs, to, done.outputs));
      done = {done.inputs + group.inputs, done.outputs + group.outputs};
    }
    return reshape;
  }

  NodeId add_reduce(graph::Node node) {
    if (builder_[node.inputs[0]].shape[node.axis()].value > 0) return builder_.add(std::move(node));
    const std::uint64_t bits =
        is_complex(node.dtype) ? 0 : graph::identity_bits(node.as<kind::Reduce>().reducer, node.dtype);
    return broadcast(builder_.constant(node.dtype, bits), shape_of(node.shape));
  }

  NodeId add_concat(graph::Node node) {
    std::erase_if(node.inputs, [this](NodeId piece) { return is_empty(piece); });
    return node.inputs.size() == 1 ? node.inputs[0] : builder_.add(std::move(node));
  }

  NodeId add_loop(graph::Node node) {
    if (node.is(graph::LoopRole::Steps)) node.as<kind::Loop>().number = loop_count_++;
    return builder_.add(std::move(node));
  }

  NodeId read_result(DType dtype) {
    const Layout& layout = next_layout();
    const NodeId node = broadcast(builder_.cast(next_entry(), dtype), layout.shape);
    const graph::Slot address = slot_count_++;
    if (layout.size > 0) results_.push_back({node, memory_of(layout, address), {}});
    return node;
  }

  const FlatCall& call_;
  bool widens_float_ = false;
  std::size_t position_ = 0;
  std::size_t layout_count_ = 0;
  int loop_count_ = 0;
  graph::Slot slot_count_ = 0;
  graph::GraphBuilder builder_;
  std::vector<NodeId> entries_;
  std::vector<graph::Result> results_;
};

graph::Graph FlatCall::to_graph() const {
  std::vector<NodeId> unused;
  return to_graph(unused);
}

graph::Graph FlatCall::to_graph(std::vector<NodeId>& nodes) const {
  const StandardFloatMode mode;  // Constants are folded as the graph is built.
  graph::Graph graph = Reader(*this).read(nodes);
  verify(graph);
  if (!is_closed(graph)) {
    throw Error(
        "the arguments of the body of scan, iterate, while_loop or vmap have no values, so it must return an "
        "expression of them, and cannot evaluate one: not by storing it in a Tensor, reading an element or using it "
        "as a mask");
  }
  return graph;
}

bool FlatCall::widens_float() const {
  Reader reader(*this);
  std::vector<NodeId> unused;
  reader.read(unused);
  return reader.widens_float();
}

}  // namespace weft::runtime
