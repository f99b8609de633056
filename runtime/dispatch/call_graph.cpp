// From a call's signature to its graph. Promotion and broadcasting become nodes here.

#include <algorithm>
#include <utility>

#include <weft/detail/promotion.hpp>

#include "runtime/dispatch/call.hpp"
#include "runtime/graph/reduction_order.hpp"

namespace weft::runtime {
namespace {

using detail::Formula;
using detail::Op;
using graph::Dim;
using graph::Dims;
using graph::NodeId;
using Kind = graph::NodeKind;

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

class Call::Reader {
 public:
  explicit Reader(const Call& call) : call_(call) {}

  [[nodiscard]] bool widens_float() const { return widens_float_; }

  graph::Graph read() {
    while (position_ < call_.signature_.size()) {
      const std::uint64_t head = next();
      const auto tag = static_cast<Tag>(head & 0xFF);
      if (tag == Tag::Alias) {
        const auto operand = static_cast<graph::Slot>(next());
        results_.back().aliases.push_back({operand, static_cast<Overlap>(next())});
      } else {
        entries_.push_back(read_entry(tag, static_cast<DType>(head >> 8)));
      }
    }
    return std::move(builder_).finish(std::move(results_), slot_count_, 0);
  }

 private:
  std::uint64_t next() { return call_.signature_[position_++]; }
  NodeId next_entry() { return entries_[next()]; }
  const Layout& next_layout() {
    ++position_;
    return *call_.layouts_[layout_count_++];
  }
  template <class T>
  T next_words() {
    return read_words<T>(&call_.signature_[std::exchange(position_, position_ + words_in<T>)]);
  }

  NodeId read_entry(Tag tag, DType dtype) {
    switch (tag) {
      case Tag::Stored: {
        const Layout& layout = next_layout();
        return builder_.add({.kind = Kind::Load,
                             .dtype = dtype,
                             .shape = dims_of(layout.shape),
                             .memory = memory_of(layout, slot_count_++)});
      }
      case Tag::Scalar: return builder_.add({.kind = Kind::Scalar, .dtype = dtype, .memory = {slot_count_++, {}}});
      case Tag::Iota:
        return builder_.add_apart({.kind = Kind::Iota, .dtype = dtype, .shape = dims_of(next_layout().shape)});
      case Tag::Formula: return read_formula();
      case Tag::View: return read_view(dtype);
      case Tag::Reshape: return read_reshape(dtype);
      case Tag::Reduce: return read_reduce(dtype);
      default: return read_result(dtype);
    }
  }

  NodeId read_formula() {
    const auto formula = next_words<Formula>();
    std::vector<NodeId> stack;
    for (const Formula::Step step : std::span(formula.steps, static_cast<std::size_t>(formula.size))) {
      if (step.op == Formula::Step::node || step.op == Formula::Step::scalar) {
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
    if (op == Op::Positive || op == Op::Cast) return builder_.cast(inputs[0], result);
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
    graph::Node view{.kind = Kind::View, .dtype = builder_[input].dtype, .shape = dims_of(shape), .inputs = {input}};
    if (from == view.shape) return input;
    int axis = static_cast<int>(shape.size()) - static_cast<int>(from.size());
    for (const Dim extent : from) {
      view.reads.push_back({.axis = axis >= 0 && shape[axis] == extent.value ? axis : graph::absent});
      ++axis;
    }
    return builder_.add_apart(std::move(view));
  }

  NodeId read_view(DType dtype) {
    graph::Node view{
        .kind = Kind::View, .dtype = dtype, .shape = dims_of(next_layout().shape), .inputs = {next_entry()}};
    for (std::size_t axis = 0; axis < builder_[view.inputs[0]].shape.size(); ++axis) {
      const auto map = next_words<AxisMap>();
      view.reads.push_back(
          {static_cast<int>(map.axis), Dim{map.step}, map.start != AxisMap::absent ? slot_count_++ : graph::absent});
    }
    return builder_.add_apart(std::move(view));
  }

  NodeId read_reshape(DType dtype) {
    const Layout& layout = next_layout();
    graph::Node node{.kind = Kind::Reshape, .dtype = dtype, .shape = dims_of(layout.shape), .inputs = {next_entry()}};
    const Shape from = shape_of(builder_[node.inputs[0]].shape);
    for (AxisGroup done; layout.size > 0 && (done.inputs < from.size() || done.outputs < layout.shape.size());) {
      const AxisGroup group = node.groups.emplace_back(next_axis_group(from, done.inputs, layout.shape, done.outputs));
      done = {done.inputs + group.inputs, done.outputs + group.outputs};
    }
    return builder_.add_apart(std::move(node));
  }

  NodeId read_reduce(DType dtype) {
    graph::Node node{.kind = Kind::Reduce, .dtype = dtype};
    for (std::uint64_t count = next(); count > 0; --count) node.inputs.push_back(next_entry());
    node.reducer = static_cast<Reducer>(next());
    node.axis = static_cast<int>(next());
    node.shape = builder_[node.inputs[0]].shape;
    const bool is_empty = node.shape[node.axis].value == 0;
    node.shape.erase(node.shape.begin() + node.axis);
    if (is_empty)
      return broadcast(builder_.constant(dtype, graph::identity_bits(node.reducer, dtype)), shape_of(node.shape));
    return builder_.add(std::move(node));
  }

  NodeId read_result(DType dtype) {
    const Layout& layout = next_layout();
    const NodeId node = broadcast(builder_.cast(next_entry(), dtype), layout.shape);
    const graph::Slot address = slot_count_++;
    if (layout.size > 0) results_.push_back({node, memory_of(layout, address), {}});
    return node;
  }

  const Call& call_;
  bool widens_float_ = false;
  std::size_t position_ = 0;
  std::size_t layout_count_ = 0;
  graph::Slot slot_count_ = 0;
  graph::GraphBuilder builder_;
  std::vector<NodeId> entries_;
  std::vector<graph::Result> results_;
};

graph::Graph Call::to_graph() const {
  graph::Graph graph = Reader(*this).read();
  verify(graph);
  return graph;
}

bool Call::widens_float() const {
  Reader reader(*this);
  reader.read();
  return reader.widens_float();
}

}  // namespace weft::runtime
