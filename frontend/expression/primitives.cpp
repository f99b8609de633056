#include "frontend/expression/primitives.hpp"

#include <vector>

#include <fmt/format.h>

#include <weft/error.hpp>
#include <weft/manipulation.hpp>

#include "frontend/expression/compose.hpp"
#include "frontend/expression/creating/sequence.hpp"
#include "graph/kinds.hpp"

namespace weft::detail {
namespace {

using runtime::make_lazy;
using runtime::make_node;
using runtime::NodeKind;

std::vector<const Node*> inputs_of(std::initializer_list<const Node*> first, std::span<const NodeRef> rest) {
  std::vector<const Node*> inputs(first);
  for (const NodeRef& node : rest) inputs.push_back(node.get());
  return inputs;
}

LayoutRef row_major_of(const Node& node) { return LayoutRef::share(runtime::record_of(*node.layout).row_major); }

NodeRef integer_node(std::int64_t value) {
  return to_node(Argument(DType::Int64, capture_scalar(value, DType::Int64, "index")));
}

kind::Call call_of(const CallDefinition& builtin, std::size_t axis) {
  return {
      .callee = {&builtin}, .axis = static_cast<std::uint8_t>(axis), .cost = static_cast<std::uint16_t>(builtin.cost)};
}

NodeRef make_check(const NodeRef& indices, std::int64_t extent, std::int64_t axis) {
  const NodeRef limits[] = {integer_node(extent), integer_node(axis)};
  const Node* const inputs[] = {indices.get(), limits[0].get(), limits[1].get()};
  return make_lazy(call_of(calls::check_index, 0), DType::Int64, LayoutRef(&runtime::scalar_layout), inputs);
}

/// `second` may be null.
NodeRef make_reduce(runtime::Reducer reducer, const NodeRef& x, std::size_t axis, const NodeRef& second) {
  Shape shape;
  for (std::size_t kept = 0; const std::int64_t extent : x->layout->shape) {
    if (kept++ != axis) shape.push_back(extent);
  }
  const Node* const inputs[] = {x.get(), second.get()};
  return make_lazy(kind::Reduce{.reducer = reducer, .axis = static_cast<int>(axis)},
                   finds_position(reducer) ? DType::Int64 : x->dtype, runtime::row_major_layout(shape),
                   {inputs, second.get() != nullptr ? 2U : 1U});
}

}  // namespace

NodeRef unless_refused(calls::Refusal refusal, const NodeRef& is_bad, const NodeRef& value) {
  if (is_bad->layout->size == 0) return value;
  const NodeRef places = reshape_node(make_iota(is_bad->layout->size), is_bad->layout->shape);
  const NodeRef indices = compose(Op::Where, {is_bad, compose(Op::Add, {places, 1}), 0});
  // Reading the check is what keeps it in the graph.
  return compose(Op::Where, {make_check(indices, 1, static_cast<std::int64_t>(refusal)), value, value});
}

NodeRef checked_indices(std::string_view caller, const NodeRef& indices, std::int64_t extent, std::int64_t axis) {
  if (!is_integer(indices->dtype))
    throw TypeError(fmt::format("{}: indices must be integers, and these are {}", caller, name_of(indices->dtype)));
  NodeRef wide = convert(indices, DType::Int64);
  if (indices->layout->size == 0) return wide;
  if (extent == 0) throw IndexError(fmt::format("{}: axis {} is empty, so no index is in range", caller, axis));
  // The check returns the extent. Using that, rather than the scalar, is what keeps it in the graph.
  const NodeRef checked = make_check(indices, extent, axis);
  return compose(Op::Where, {compose(Op::Less, {wide, 0}), compose(Op::Add, {wide, checked}), wide});
}

NodeRef make_gather(const NodeRef& source, const runtime::IndexMap& map, std::span<const NodeRef> indices) {
  return make_node(NodeKind::Gather, source->dtype, runtime::row_major_layout(map.shape),
                   inputs_of({source.get()}, indices), runtime::MapWords(map, source->layout->shape.size()).all());
}

NodeRef make_scatter(runtime::Update update, const NodeRef& base, const runtime::IndexMap& map,
                     std::span<const NodeRef> indices, const NodeRef& values) {
  const NodeRef stretched = broadcast_node(values, map.shape);
  runtime::MapWords words(map, base->layout->shape.size());
  words.push_back(static_cast<std::uint64_t>(update));
  return make_node(NodeKind::Scatter, base->dtype, row_major_of(*base),
                   inputs_of({base.get(), stretched.get()}, indices), words.all());
}

NodeRef make_concat(std::span<const NodeRef> pieces, std::size_t axis) {
  Shape shape = pieces[0]->layout->shape;
  for (const NodeRef& piece : pieces.subspan(1)) {
    if (__builtin_add_overflow(shape[axis], piece->layout->shape[axis], &shape[axis]))
      throw ShapeError(fmt::format("concat: the extent of axis {} overflows the limit of 63 bits", axis));
  }
  return make_lazy(kind::Concat{static_cast<int>(axis)}, pieces[0]->dtype, runtime::row_major_layout(shape),
                   inputs_of({}, pieces));
}

NodeRef make_scan(runtime::Reducer reducer, const NodeRef& x, std::size_t axis) {
  const Node* const inputs[] = {x.get()};
  return make_lazy(kind::Scan{.reducer = reducer, .axis = static_cast<int>(axis)}, x->dtype, row_major_of(*x), inputs);
}

NodeRef reduce_axis(runtime::Reducer reducer, const NodeRef& x, std::int64_t axis, const NodeRef& labels) {
  return make_reduce(reducer, x, static_cast<std::size_t>(axis), labels);
}

NodeRef make_dot(const NodeRef& a, const NodeRef& b, std::size_t axis) {
  return make_reduce(runtime::Reducer::Dot, a, axis, b);
}

NodeRef make_routine(const CallDefinition& routine, std::span<const NodeRef> inputs, DType dtype, std::int64_t length) {
  Shape shape = inputs[0]->layout->shape;
  shape[-1] = length;
  return make_lazy(call_of(routine, shape.size() - 1), dtype, runtime::row_major_layout(shape), inputs_of({}, inputs));
}

}  // namespace weft::detail
