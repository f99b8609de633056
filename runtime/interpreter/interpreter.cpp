#include "runtime/interpreter/interpreter.hpp"

#include <algorithm>
#include <cstring>
#include <new>
#include <numeric>
#include <vector>

#include "runtime/interpreter/reduce.hpp"
#include "runtime/interpreter/strided_copy.hpp"
#include "runtime/math/evaluate.hpp"
#include "runtime/process/settings.hpp"
#include "runtime/storage/layout.hpp"
#include "runtime/storage/memory.hpp"

namespace weft::runtime {
namespace {

using graph::NodeId;
using Kind = graph::NodeKind;

Strides strides_of(const graph::Memory& memory) {
  Strides strides;
  for (const graph::Stride& stride : memory.strides) strides.push_back(stride.dim.value);
  return strides;
}

Strides zero_strides(const Shape& shape) {
  Strides strides;
  while (strides.size() < shape.size()) strides.push_back(0);
  return strides;
}

std::int64_t product(const std::int64_t* first, const std::int64_t* last) {
  return std::accumulate(first, last, std::int64_t{1}, std::multiplies());
}

Block allocate_for(DType dtype, const Shape& shape) {
  std::size_t bytes = 0;
  if (__builtin_mul_overflow(product(shape.begin(), shape.end()), size_of(dtype), &bytes) || bytes > INT64_MAX) {
    throw std::bad_alloc();
  }
  return Block::temporary(bytes);
}

/// A row-major copy of strided elements.
Block gather(DType dtype, const Shape& shape, const void* from, const Strides& strides) {
  Block values = allocate_for(dtype, shape);
  strided_copy(shape, size_of(dtype), static_cast<const std::byte*>(from), strides, values.data(),
               row_major_strides(shape));
  return values;
}

class Interpreter {
 public:
  Interpreter(const graph::Graph& graph, std::span<const std::uint64_t> arguments, bool has_fma)
      : graph_(graph), arguments_(arguments), has_fma_(has_fma), values_(graph.nodes.size()) {}

  void run() {
    std::vector<int> readers(graph_.nodes.size());
    for (const graph::Node& node : graph_.nodes) {
      for (const NodeId input : node.inputs) ++readers[input];
    }
    for (const graph::Result& result : graph_.results) ++readers[result.node];
    for (NodeId id = 0; id < graph_.size(); ++id) {
      values_[id] = compute(graph_[id], shape_of(graph_[id].shape));
      for (const NodeId input : graph_[id].inputs) {
        if (--readers[input] == 0) values_[input] = Block();
      }
    }
    for (const graph::Result& result : graph_.results) {
      const graph::Node& node = graph_[result.node];
      const Shape shape = shape_of(node.shape);
      strided_copy(shape, size_of(node.dtype), values_[result.node].data(), row_major_strides(shape),
                   address_of(result.memory), strides_of(result.memory));
    }
  }

 private:
  [[nodiscard]] std::byte* address_of(const graph::Memory& memory) const {
    return reinterpret_cast<std::byte*>(arguments_[memory.address]);  // NOLINT(performance-no-int-to-ptr)
  }

  [[nodiscard]] Block compute(const graph::Node& node, const Shape& shape) const {
    switch (node.kind) {
      case Kind::Load: return load(node, shape);
      case Kind::Scalar: return gather(node.dtype, shape, &arguments_[node.memory.address], {});
      case Kind::Constant: return gather(node.dtype, shape, &node.bits, {});
      case Kind::Iota: return iota(shape);
      case Kind::Elementwise: return elementwise(node, shape);
      case Kind::View: return view(node, shape);
      case Kind::Reshape: return gather(node.dtype, shape, values_[node.inputs[0]].data(), row_major_strides(shape));
      case Kind::Reduce: break;
    }
    return reduction(node, shape);
  }

  [[nodiscard]] Block load(const graph::Node& node, const Shape& shape) const {
    Block values = gather(node.dtype, shape, address_of(node.memory), strides_of(node.memory));
    if (node.dtype == DType::Bool) {  // Borrowed memory may hold other bytes than 0 and 1.
      for (std::byte& flag : std::span(values.data(), values.size())) flag = std::min(flag, std::byte{1});
    }
    return values;
  }

  static Block iota(const Shape& shape) {
    Block values = allocate_for(DType::Int64, shape);
    auto* const first = reinterpret_cast<std::int64_t*>(values.data());
    std::iota(first, first + shape[0], std::int64_t{0});
    return values;
  }

  [[nodiscard]] Block elementwise(const graph::Node& node, const Shape& shape) const {
    std::vector<Block> stretched;
    std::vector<const void*> operands;
    for (const NodeId input : node.inputs) {
      const std::byte* data = values_[input].data();
      if (graph_[input].shape != node.shape) {
        data = stretched.emplace_back(gather(graph_[input].dtype, shape, data, zero_strides(shape))).data();
      }
      operands.push_back(data);
    }
    Block values = allocate_for(node.dtype, shape);
    math::evaluate(signature_of(graph_, node), has_fma_, operands, values.data(), product(shape.begin(), shape.end()));
    return values;
  }

  [[nodiscard]] Block view(const graph::Node& node, const Shape& shape) const {
    const Strides input_strides = row_major_strides(shape_of(graph_[node.inputs[0]].shape));
    Strides strides = zero_strides(shape);
    std::int64_t offset = 0;
    for (std::size_t axis = 0; axis < node.reads.size(); ++axis) {
      const graph::AxisRead& read = node.reads[axis];
      if (read.axis != graph::absent) strides[read.axis] += read.step.value * input_strides[axis];
      if (read.start != graph::absent)
        offset += static_cast<std::int64_t>(arguments_[read.start]) * input_strides[axis];
      offset += read.offset * input_strides[axis];
    }
    return gather(node.dtype, shape, values_[node.inputs[0]].data() + offset * size_of(node.dtype), strides);
  }

  [[nodiscard]] Block reduction(const graph::Node& node, const Shape& shape) const {
    const graph::Node& input = graph_[node.inputs[0]];
    const std::byte* const labels = node.inputs.size() > 1 ? values_[node.inputs[1]].data() : nullptr;
    Block values = allocate_for(node.dtype, shape);
    reduce(node.reducer,
           {input.dtype, values_[node.inputs[0]].data(), reinterpret_cast<const std::int64_t*>(labels),
            product(shape.begin(), shape.begin() + node.axis), input.shape[node.axis].value,
            product(shape.begin() + node.axis, shape.end())},
           values.data());
    return values;
  }

  const graph::Graph& graph_;
  std::span<const std::uint64_t> arguments_;
  bool has_fma_;
  std::vector<Block> values_;  ///< Row-major, and freed after their last reader.
};

}  // namespace

void interpret(const graph::Graph& graph, std::span<const std::uint64_t> arguments, bool has_fma) {
  ++counters.interpreted;
  Interpreter(graph, arguments, has_fma).run();
}

}  // namespace weft::runtime
