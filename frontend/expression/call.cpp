// From a Call and its operands to nodes. `vectorize` is one such Call.

#include "frontend/expression/call.hpp"

#include <algorithm>
#include <atomic>

#include <fmt/format.h>

#include <weft/error.hpp>
#include <weft/manipulation.hpp>
#include <weft/vectorize.hpp>

#include "core/process/lifetime.hpp"

namespace weft {
namespace detail {
namespace {

Shape joined(Shape first, std::span<const std::int64_t> rest) {
  for (const std::int64_t extent : rest) first.push_back(extent);
  return first;
}

std::vector<AnyLazy> apply_call(const CallDefinition& definition, std::span<const NodeRef> operands, DType requested) {
  kind::Call call{.callee = {&definition},
                  .never_throws = definition.never_throws,
                  .cost = static_cast<std::uint16_t>(definition.cost)};
  const auto row_of = [&](std::size_t i) {
    const Shape& shape = operands[i]->layout->shape;
    const auto rank = static_cast<std::size_t>(definition.takes_runs ? 0 : definition.ranks[i]);
    if (shape.size() < rank) {
      throw ShapeError(fmt::format("{}: input {} has shape {}, and its rank must be at least {}", definition.name, i,
                                   to_string(shape), rank));
    }
    return std::span(shape).last(rank);
  };
  Shape batch;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const Shape& shape = operands[i]->layout->shape;
    batch = runtime::broadcast_shapes(definition.name, batch, std::span(shape).first(shape.size() - row_of(i).size()));
    // The shape rule may do anything with these extents, which `compile` has to know.
    if (is_any_traced()) report_extents(row_of(i).data(), row_of(i).size());
  }
  call.axis = static_cast<std::uint8_t>(batch.size());

  std::vector<NodeRef> inputs;
  std::vector<const Node*> nodes;
  for (std::size_t i = 0; const NodeRef& operand : operands) {
    const Shape shape = joined(batch, row_of(i));
    const bool is_ready = operand->layout->shape == shape || runtime::record_of(*operand).is_function;
    nodes.push_back(inputs.emplace_back(is_ready ? operand : broadcast_node(operand, shape)).get());
    ++i;
  }

  return make_call(call, nodes, requested);
}

void run_function(CallInputs inputs, CallResults results) {
  const void* operands[most_vectorized_operands];
  std::ranges::transform(inputs.subspan(1), operands, &CallArray::data);
  (*static_cast<const ElementFunction* const*>(inputs[0].data))->run(operands, results[0].data, results[0].size);
}

/// Its first input holds the address of the function, so that no plan and no recording depends on which that is.
struct VectorizeCall : Call {
  VectorizeCall()
      : Call({.name = "vectorize",
              .ranks = {0},
              .shapes = [](CallInputs, std::span<CallArray>) {},
              .cpu = run_function,
              .cost = 200,  // A guess, high so that a few hundred slow calls are shared out.
              .takes_runs = true}) {}
};

const Call& vectorize_call() {
  static constinit std::atomic<const Call*> registered = nullptr;
  if (registered.load(std::memory_order_acquire) == nullptr) {
    const auto held = runtime::lock(runtime::Lock::Functions);  // Two threads must not both register it.
    registered = &runtime::immortal<VectorizeCall>();
  }
  return *registered;
}

}  // namespace

bool applies_function(const Node& node) {
  const runtime::NodeRecord& record = runtime::record_of(node);
  return record.kind == runtime::NodeKind::Call && record.input_count > 0 &&
         runtime::record_of(*record.inputs()[0]).is_function;
}

bool holds_captures(const Node& stored) {
  return runtime::record_of(stored).is_function &&
         (*static_cast<const ElementFunction* const*>(stored.data))->has_captures();
}

std::vector<AnyLazy> make_call(kind::Call call, std::span<const Node* const> inputs, DType requested) {
  const CallDefinition& definition = call.callee.definition();
  std::vector<CallArray> rows;
  for (const Node* input : inputs) {
    std::span<const std::int64_t> row = input->layout->shape;
    if (!row.empty()) row = row.subspan(call.axis);
    rows.push_back({input->dtype, nullptr, runtime::row_major_layout(row)->size, row});
  }
  std::vector<CallArray> results(static_cast<std::size_t>(definition.result_count), {requested});
  graph::apply_shape_rule(definition, rows, results);

  const Shape batch = std::span(inputs.back()->layout->shape).first(call.axis);
  const bool has_empty_row = std::ranges::count(rows, 0, &CallArray::size) > 0;
  std::vector<AnyLazy> nodes;
  for (const CallArray& result : results) {
    call.result = static_cast<std::uint8_t>(nodes.size());
    LayoutRef layout = runtime::row_major_layout(joined(batch, result.shape));
    if (has_empty_row && layout->size > 0)
      throw ShapeError(fmt::format("{}: an input is empty, and a result is not", definition.name));
    nodes.emplace_back(runtime::make_lazy(call, result.dtype, std::move(layout), inputs));
  }
  return nodes;
}

NodeRef hold_function(const ElementFunction* function) {
  using Holder = std::pair<const ElementFunction*, std::unique_ptr<const ElementFunction>>;
  std::unique_ptr<const ElementFunction> owned(function);
  auto holder = std::make_unique<Holder>(function, std::move(owned));
  NodeRef node = runtime::foreign_node(DType::UInt64, LayoutRef(&runtime::scalar_layout), &holder->first,
                                       {[](void* held) { delete static_cast<Holder*>(held); }, holder.get()});
  static_cast<void>(holder.release());
  auto& record = const_cast<runtime::NodeRecord&>(runtime::record_of(*node));
  record.is_function = true;
  record.is_literal = true;
  return node;
}

NodeRef apply_function(const NodeRef& held, std::initializer_list<Term> operands, DType result) {
  std::vector<NodeRef> inputs = {held};
  for (const Term& operand : operands) inputs.push_back(operand.node);
  return node_of(apply_call(vectorize_call().definition(), inputs, result)[0]);
}

}  // namespace detail

std::vector<AnyLazy> Call::operator()(const std::vector<AnyLazy>& inputs) const {
  if (inputs.size() != definition_->ranks.size()) {
    throw TypeError(fmt::format("{}: the number of inputs must be {}, not {}", definition_->name,
                                definition_->ranks.size(), inputs.size()));
  }
  std::vector<detail::NodeRef> nodes;
  nodes.reserve(inputs.size());
  for (const AnyLazy& input : inputs) nodes.push_back(node_of(input));
  return detail::apply_call(*definition_, nodes, DType::Bool);
}

}  // namespace weft
