#include "runtime/interpreter/interpreter.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <numeric>
#include <utility>
#include <vector>

#include "core/process/settings.hpp"
#include "core/storage/strided_copy.hpp"
#include "graph/complex/split_complex.hpp"
#include "graph/loops/prune.hpp"
#include "graph/math/evaluate.hpp"
#include "graph/narrow.hpp"
#include "graph/reduction_order.hpp"
#include "runtime/calls/bound_call.hpp"
#include "runtime/interpreter/rearrange.hpp"
#include "runtime/interpreter/reduce.hpp"
#include "runtime/interpreter/repeat_step.hpp"
#include "runtime/interpreter/slabs.hpp"

namespace weft::runtime {
namespace {

using graph::NodeId;
using Kind = graph::NodeKind;

Strides strides_of(const graph::Memory& memory) {
  Strides strides;
  for (const graph::Stride& stride : memory.strides) strides.push_back(stride.dim.value * memory.parts());
  return strides;
}

class Interpreter {
 public:
  Interpreter(const graph::OutlinedGraph& outlined, std::span<const std::uint64_t> arguments, bool has_fma)
      : graph_(outlined.graph),
        steps_(outlined.steps),
        arguments_(arguments),
        has_fma_(has_fma),
        plans_(plan_slabs(graph_)),
        values_(graph_.nodes.size()) {}

  void run() {
    std::vector<NodeId> by_last_use(graph_.nodes.size());
    std::iota(by_last_use.begin(), by_last_use.end(), 0);
    std::ranges::sort(by_last_use, {}, [this](NodeId id) { return plans_[id].last_use; });
    auto next_to_free = by_last_use.begin();
    for (NodeId id = 0; id < graph_.size(); ++id) {
      if (graph_[id].is(graph::LoopRole::Outlined)) outputs_[id] = repeat(graph_[id]);
      if (!plans_[id].is_deferred) values_[id] = std::make_unique<Array>(compute_whole(id));
      for (; plans_[*next_to_free].last_use <= id; ++next_to_free) values_[*next_to_free].reset();
    }
    for (const graph::Result& result : graph_.results) {
      const Array& values = *values_[result.node];
      strided_copy(values.shape, size_of(values.dtype), values.data, values.strides,
                   address_of(result.memory, values.dtype), strides_of(result.memory));
    }
  }

 private:
  /// The boxes of deferred nodes that have been computed for one slab.
  using Slab = std::map<NodeId, std::vector<std::pair<Box, Array>>>;

  [[nodiscard]] Array compute_whole(NodeId id) const {
    if (plans_[id].reads_deferred) return compute_in_slabs(id, Box::around(graph_[id]));
    std::vector<Array> inputs;
    for (const NodeId input : graph_[id].inputs) inputs.push_back(*values_[input]);
    return compute(graph_[id], inputs);
  }

  [[nodiscard]] bool needs_slabs(NodeId id, const Box& box) const {
    const std::int64_t size = std::accumulate(box.shape.begin(), box.shape.end(), std::int64_t{1}, std::multiplies());
    return size > 1 && size > slab_size / plans_[id].weight;
  }

  /// Cuts the box along its first long axis, and those pieces along the next if they are still too large.
  [[nodiscard]] Array compute_in_slabs(NodeId id, const Box& box) const {
    if (Slab slab; !needs_slabs(id, box)) return compute_box(id, box, slab);
    Array result = Array::allocate(graph_[id].dtype, box.shape);
    std::size_t axis = 0;
    while (box.shape[axis] == 1) ++axis;
    const std::int64_t step = std::max<std::int64_t>(slab_size / plans_[id].weight / result.strides[axis], 1);
    for (std::int64_t done = 0; done < box.shape[axis]; done += step) {
      Box piece = box;
      piece.start[axis] += done;
      piece.shape[axis] = std::min(step, box.shape[axis] - done);
      const Array values = compute_in_slabs(id, piece);
      strided_copy(piece.shape, size_of(values.dtype), values.data, values.strides,
                   result.element(done * result.strides[axis]), result.strides);
    }
    return result;
  }

  [[nodiscard]] Array compute_box(NodeId id, const Box& box, Slab& slab) const {
    const BoxedNode part = boxed(graph_, id, box, arguments_);
    std::vector<Array> inputs;
    for (std::size_t i = 0; i < part.inputs.size(); ++i)
      inputs.push_back(find_box(part.node.inputs[i], part.inputs[i], slab));
    return compute(part.node, inputs);
  }

  [[nodiscard]] Array find_box(NodeId id, const Box& box, Slab& slab) const {
    if (!plans_[id].is_deferred) {
      Array window = *values_[id];
      window.data = window.element(window.offset_of(box.start));
      window.shape = box.shape;
      return window;
    }
    auto& computed = slab[id];
    for (const auto& [known, values] : computed) {
      if (known == box) return values;
    }
    const bool is_split = graph_[id].kind() == Kind::Reduce && needs_slabs(id, box);
    return computed.emplace_back(box, is_split ? compute_in_slabs(id, box) : compute_box(id, box, slab)).second;
  }

  [[nodiscard]] std::byte* address_of(const graph::Memory& memory, DType dtype) const {
    return std::bit_cast<std::byte*>(arguments_[memory.address]) + memory.part_offset() * size_of(dtype);
  }

  [[nodiscard]] Array compute(const graph::Node& node, std::span<const Array> inputs) const {
    switch (node.kind()) {
      case Kind::Load: return load(node);
      case Kind::Scalar: return Array::copy_of(node.dtype, {}, &arguments_[node.slot()], {});
      case Kind::Constant: return Array::copy_of(node.dtype, {}, &node.as<kind::Constant>().bits, {});
      case Kind::Iota: return iota(shape_of(node.shape));
      case Kind::Elementwise: return apply(signature_of(graph_, node), shape_of(node.shape), inputs);
      case Kind::View:
      case Kind::Gather: return gather(node, inputs, arguments_);
      case Kind::Scatter: return scatter(node, inputs, arguments_, has_fma_);
      case Kind::Concat: return concat(node, inputs);
      case Kind::Reshape: return reshape(inputs[0].dense(), shape_of(node.shape));
      case Kind::Scan: return running(node, inputs[0]);
      case Kind::Call: return call(node, inputs);
      case Kind::Loop:
        if (node.is(graph::LoopRole::Outlined)) return {};
        return outputs_.at(node.inputs[0])[static_cast<std::size_t>(node.as<kind::Loop>().number)];
      case Kind::Reduce: break;
    }
    return reduce(node, inputs, has_fma_);
  }

  [[nodiscard]] Array load(const graph::Node& node) const {
    // A copy, since a target may overlap it. Along an axis that repeats one element, that element is enough.
    const Strides strides = strides_of(node.as<kind::Load>().memory);
    Shape distinct = shape_of(node.shape);
    for (std::size_t axis = 0; axis < strides.size(); ++axis) distinct[axis] = strides[axis] == 0 ? 1 : distinct[axis];
    Array values = Array::copy_of(node.dtype, distinct, address_of(node.as<kind::Load>().memory, node.dtype), strides);
    if (node.dtype == DType::Bool) {  // Borrowed memory may hold other bytes than 0 and 1.
      for (std::byte& flag : std::span(values.data, values.memory->size())) flag = std::min(flag, std::byte{1});
    }
    values.shape = shape_of(node.shape);
    for (std::size_t axis = 0; axis < strides.size(); ++axis) values.strides[axis] *= strides[axis] == 0 ? 0 : 1;
    return values;
  }

  static Array iota(const Shape& shape) {
    Array values = Array::allocate(DType::Int64, shape);
    auto* const first = reinterpret_cast<std::int64_t*>(values.data);
    std::iota(first, first + shape[0], std::int64_t{0});
    return values;
  }

  static Array reshape(Array dense, const Shape& shape) {
    dense.shape = shape;
    dense.strides = row_major_strides(shape);
    return dense;
  }

  [[nodiscard]] Array apply(math::Signature signature, const Shape& shape, std::span<const Array> inputs) const {
    std::vector<Array> dense;
    std::vector<const void*> operands;
    for (const Array& input : inputs) {
      dense.push_back(input.shape == shape ? input.dense()
                                           : Array::copy_of(input.dtype, shape, input.data, zero_strides(shape)));
      operands.push_back(dense.back().data);
    }
    Array values = Array::allocate(signature.result, shape);
    math::evaluate(signature, has_fma_, operands, values.data, values.size());
    return values;
  }

  [[nodiscard]] Array converted_copy(const Array& array, DType dtype) const {
    return array.dtype == dtype ? array.copy() : apply({graph::Op::Cast, array.dtype, dtype}, array.shape, {&array, 1});
  }

  [[nodiscard]] Array running(const graph::Node& node, const Array& input) const {
    const Array values = converted_copy(input, graph::running_dtype(node.as<kind::Scan>().reducer, node.dtype));
    scan(node.as<kind::Scan>().reducer, static_cast<std::size_t>(node.axis()), values);
    return converted_copy(values, node.dtype);
  }

  /// Each result of a Call runs its body again.
  [[nodiscard]] Array call(const graph::Node& node, std::span<const Array> inputs) const {
    const auto axis = static_cast<std::size_t>(node.axis());
    std::vector<Array> arrays;
    for (const Array& input : inputs) arrays.push_back(input.dense());
    arrays.push_back(Array::allocate(node.dtype, shape_of(node.shape)));
    BoundCall bound;
    bound.start(node.as<kind::Call>().callee);
    for (int i = 0; const Array& array : arrays) {
      bound.add({array.dtype, array.data, 0, std::span(array.shape).subspan(array.shape.empty() ? 0 : axis)},
                role_in_call(graph_, node, i < std::ssize(inputs) ? i : graph::absent));
      ++i;
    }
    const std::int64_t count = arrays.back().size(0, axis);
    std::vector<Block> unread;
    bound.finish(count, [&](std::size_t bytes) { return unread.emplace_back(bytes).data(); });
    bound.run(0, count);
    return arrays.back();
  }

  [[nodiscard]] std::vector<Array> repeat(const graph::Node& loop) const {
    const graph::LoopStep& step = steps_[static_cast<std::size_t>(loop.as<kind::Loop>().number)];
    std::vector<Array> inputs;
    for (const NodeId input : loop.inputs) inputs.push_back(*values_[input]);
    const graph::OutlinedGraph inner = outline_loops(step.graph);
    return repeat_step(step, loop.shape[0].value, std::move(inputs), arguments_,
                       [&](std::span<const std::uint64_t> words) { Interpreter(inner, words, has_fma_).run(); });
  }

  const graph::Graph& graph_;
  const std::vector<graph::LoopStep>& steps_;
  std::span<const std::uint64_t> arguments_;
  bool has_fma_;
  std::vector<SlabPlan> plans_;
  std::vector<std::unique_ptr<Array>> values_;    ///< Freed after their last use.
  std::map<NodeId, std::vector<Array>> outputs_;  ///< Of each loop.
};

}  // namespace

void interpret(const graph::Graph& graph, std::span<const std::uint64_t> arguments, bool has_fma) {
  ++counters.interpreted;
  graph::Graph real = split_complex(graph);
  if (has_loops(real)) real = prune_loops(std::move(real));
  // A small graph runs as it was written, so that the random programs check the compiler's narrowing against it.
  if (std::ranges::any_of(real.nodes, is_large) && !has_loops(real))
    real = narrow(std::move(real), graph::Narrowing::OfAnyNode);
  graph::OutlinedGraph outlined{std::move(real)};
  if (has_loops(outlined.graph)) outlined = outline_loops(outlined.graph);
  Interpreter(outlined, arguments, has_fma).run();
}

}  // namespace weft::runtime
