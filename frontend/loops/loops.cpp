// scan, iterate, while_loop and vmap.

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include <weft/error.hpp>
#include <weft/loops.hpp>

#include "frontend/expression/along_axis.hpp"
#include "frontend/expression/compose.hpp"
#include "frontend/expression/creating/random.hpp"
#include "frontend/expression/primitives.hpp"
#include "frontend/expression/products/contract.hpp"
#include "frontend/loops/batch.hpp"
#include "frontend/loops/trace.hpp"

namespace weft::loops {
namespace {

using detail::compose;
using detail::LoopParts;
using detail::Op;

/// So that the work of a loop can be counted. No loop gets this far.
constexpr std::int64_t most_steps = std::int64_t{1} << 40;

bool is_empty(const NodeRef& node) { return node->layout->size == 0; }

Nodes without_empty(Nodes nodes) {
  std::erase_if(nodes, is_empty);
  return nodes;
}

/// The extent that all inputs have on their axes.
std::int64_t common_length(std::string_view caller, const std::vector<std::pair<NodeRef, StepAxis>>& inputs) {
  const auto length_of = [](const auto& input) { return input.first->layout->shape[input.second.axis]; };
  for (const auto& input : inputs) {
    if (length_of(input) == length_of(inputs[0])) continue;
    throw ShapeError(fmt::format("{}: inputs of shapes {} and {} differ in their lengths, {} and {}", caller,
                                 to_string(inputs[0].first->layout->shape), to_string(input.first->layout->shape),
                                 length_of(inputs[0]), length_of(input)));
  }
  return length_of(inputs[0]);
}

std::vector<std::pair<NodeRef, StepAxis>> along_axis(std::string_view caller, const LoopParts& inputs,
                                                     std::int64_t axis) {
  std::vector<std::pair<NodeRef, StepAxis>> arrays;
  for (const detail::LoopPart& input : inputs)
    arrays.emplace_back(input.node, StepAxis{runtime::resolve_axis(caller, axis, input.node->layout->shape)});
  return arrays;
}

Shape with_axis(Shape shape, std::size_t axis, std::int64_t extent) {
  shape.push_back(extent);
  std::rotate(shape.begin() + axis, shape.end() - 1, shape.end());
  return shape;
}

/// The last value of each part of the state. `first` is the number of the loop's state for the first of them.
Nodes last_states(const NodeRef& body, Nodes initial, std::size_t first) {
  for (NodeRef& part : initial) {
    if (!is_empty(part)) part = last_of(body, first++);
  }
  return initial;
}

/// A loop whose first state is the condition of the others. Where that is false, they stay as they are.
NodeRef body_with_condition(const TracedStep& step, std::int64_t limit) {
  const Nodes initial = without_empty(step.initial);
  const Nodes states = without_empty(step.states);
  const auto with_states = [&](std::span<const NodeRef> roots, const Nodes& values) {
    Replacements replacements;
    for (std::size_t k = 0; k < states.size(); ++k) replacements[states[k].get()] = values[k];
    return substituted(roots, std::move(replacements), step.loop.steps().get());
  };
  LoopBuilder loop(limit);
  const NodeRef goes_on = loop.add_state(with_states({&step.condition, 1}, initial)[0]);
  Nodes current;
  for (const NodeRef& part : initial) current.push_back(loop.add_state(part));
  Nodes nexts = with_states(without_empty(step.nexts), current);
  for (std::size_t k = 0; k < nexts.size(); ++k) nexts[k] = compose(Op::Where, {goes_on, nexts[k], current[k]});
  nexts.insert(nexts.begin(), with_states({&step.condition, 1}, nexts)[0]);
  return loop.body(nexts, true);
}

/// True, unless the evaluation throws because the condition still holds somewhere.
NodeRef has_ended(const NodeRef& condition, std::int64_t limit) {
  Axes all;
  while (all.size() < condition->layout->shape.size()) all.push_back(std::ssize(all));
  const NodeRef steps = compose(Op::Multiply, {detail::convert(detail::add_up(condition, all), DType::Int64), limit});
  return compose(
      Op::Equal,
      {detail::checked_indices("while_loop", steps, limit, static_cast<std::int64_t>(calls::Refusal::steps)), 0});
}

}  // namespace
}  // namespace weft::loops

namespace weft::detail {

using loops::Nodes;

Nodes scan_nodes(LoopBody body, LoopParts state, const LoopParts& inputs, std::int64_t axis) {
  auto arrays = loops::along_axis("scan", inputs, axis);
  const std::int64_t length = loops::common_length("scan", arrays);
  const loops::TracedStep step = loops::trace_step({"scan", std::move(state), length, body, {}, std::move(arrays)});
  const Nodes nexts = with_work_hoisted(loops::without_empty(length > 0 ? step.nexts : Nodes()), step.loop);
  const NodeRef loop = nexts.empty() ? NodeRef() : step.loop.body(nexts);
  Nodes stacks;
  for (auto next = nexts.begin(); const NodeRef& part : step.nexts) {
    // A part with fewer axes than the inputs is stacked on the nearest that it has.
    const std::int64_t rank = std::ssize(part->layout->shape);
    const auto own = static_cast<std::size_t>(std::clamp<std::int64_t>(axis < 0 ? axis + rank + 1 : axis, 0, rank));
    stacks.push_back(length == 0 || loops::is_empty(part)
                         ? loops::nothing_of(part->dtype, loops::with_axis(part->layout->shape, own, length))
                         : loops::stack_of(loop, *next++, {own}));
  }
  return stacks;
}

Nodes iterate_nodes(LoopBody body, LoopParts state, std::int64_t count) {
  if (count < 0 || count > loops::most_steps)
    throw ShapeError(fmt::format("iterate: the count must be from 0 to 2^40, and is {}", count));
  const loops::TracedStep step = loops::trace_step({"iterate", std::move(state), count, body});
  return count == 0 ? step.initial
                    : loops::last_states(step.loop.body(loops::without_empty(step.nexts)), step.initial, 0);
}

Nodes while_nodes(LoopBody condition, LoopBody body, LoopParts state, std::int64_t limit) {
  if (limit < 1) throw ShapeError(fmt::format("while_loop: the limit on steps must be positive, and is {}", limit));
  limit = std::min(limit, loops::most_steps);
  const loops::TracedStep step = loops::trace_step({"while_loop", std::move(state), limit, body, condition});
  if (loops::is_empty(step.condition)) return step.initial;
  const NodeRef loop = loops::body_with_condition(step, limit);
  // Reading the check is what keeps it in the graph.
  const NodeRef is_checked = loops::has_ended(loops::last_of(loop, 0), limit);
  Nodes results = loops::last_states(loop, step.initial, 1);
  for (NodeRef& result : results) result = compose(Op::Where, {is_checked, result, result});
  return results;
}

Nodes vmap_nodes(LoopBody function, const LoopParts& inputs) {
  const auto arrays = loops::along_axis("vmap", inputs, 0);
  const std::int64_t count = loops::common_length("vmap", arrays);
  const loops::LoopBuilder loop(std::max<std::int64_t>(count, 1));
  Nodes arguments;
  loops::Replacements stacked;
  for (const auto& [array, along] : arrays) stacked[arguments.emplace_back(loop.input(array, along)).get()] = array;
  const DrawsRefused guard("vmap");
  Nodes results;
  for (LoopPart& part : function(arguments)) results.push_back(std::move(part.node));
  if (count > 0) return loops::for_all_steps(results, *loop.steps(), std::move(stacked));
  for (NodeRef& result : results)
    result = loops::nothing_of(result->dtype, loops::with_axis(result->layout->shape, 0, 0));
  return results;
}

}  // namespace weft::detail
