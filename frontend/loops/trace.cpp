#include "frontend/loops/trace.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include <weft/error.hpp>
#include <weft/manipulation.hpp>

#include "frontend/expression/along_axis.hpp"
#include "frontend/expression/compose.hpp"
#include "frontend/expression/creating/random.hpp"

namespace weft::loops {
namespace {

const Shape& shape_of(const NodeRef& node) { return node->layout->shape; }

NodeRef stretched(const NodeRef& node, const Shape& shape) {
  return shape_of(node) == shape ? node : detail::broadcast_node(node, shape);
}

class Tracer {
 public:
  explicit Tracer(LoopSource source) : source_(std::move(source)) {}

  TracedStep run() && {
    const detail::DrawsRefused guard(source_.caller);
    // Each round gives a number more axes, or else stretches one that it has.
    for (std::size_t rounds = 0; rounds <= 2 * source_.state.size() + 1; ++rounds) {
      if (std::optional<TracedStep> step = rounds == 0 ? trace_or_stretch() : trace()) return std::move(*step);
    }
    throw ShapeError(fmt::format("{}: the body makes a number in the state larger at each step; start from a tensor",
                                 source_.caller));
  }

 private:
  /// A body that slices or multiplies its state cannot take a number. It then gets the shape of the largest argument.
  std::optional<TracedStep> trace_or_stretch() {
    const auto stretch = [this] {
      bool has_grown = false;
      for (detail::LoopPart& part : source_.state) has_grown |= grow(part, largest_);
      return has_grown;
    };
    try {
      return trace();
    } catch (const ShapeError&) {
      if (has_returned_ || !stretch()) throw;
    } catch (const IndexError&) {
      if (!stretch()) throw;
    }
    return std::nullopt;
  }

  static bool grow(detail::LoopPart& part, const Shape& shape) {
    if (!part.is_scalar || runtime::broadcasts_to(shape, shape_of(part.node))) return false;
    part.node =
        detail::broadcast_node(part.node, runtime::broadcast_shapes("a loop's state", shape_of(part.node), shape));
    return true;
  }

  /// Nothing if a number has had to grow.
  std::optional<TracedStep> trace() {
    TracedStep step{LoopBuilder(std::max<std::int64_t>(source_.count, 1))};
    for (const detail::LoopPart& part : source_.state) {
      step.initial.push_back(part.node);
      step.states.push_back(part.node->layout->size > 0 ? step.loop.add_state(part.node)
                                                        : nothing_of(part.node->dtype, shape_of(part.node)));
    }
    Nodes arguments = step.states;
    for (const auto& [array, along] : source_.inputs) {
      const NodeRef& slice = arguments.emplace_back(step.loop.input(array, along));
      if (slice->layout->size == 0) arguments.back() = nothing_of(array->dtype, shape_of(slice));
    }
    largest_ = shape_of(std::ranges::max(arguments, {}, [](const NodeRef& of) { return shape_of(of).size(); }));
    if (source_.condition) step.condition = checked_condition((*source_.condition)(arguments));
    const detail::LoopParts nexts = source_.body(arguments);
    has_returned_ = true;
    if (nexts.size() != step.states.size()) {
      throw TypeError(fmt::format("{}: the body returns {} parts for a state of {}", source_.caller, nexts.size(),
                                  step.states.size()));
    }
    bool has_grown = false;
    for (std::size_t k = 0; k < nexts.size(); ++k) {
      has_grown |= grow(source_.state[k], shape_of(nexts[k].node));
      if (source_.condition) has_grown |= grow(source_.state[k], shape_of(step.condition));
    }
    if (has_grown) return std::nullopt;
    for (std::size_t k = 0; k < nexts.size(); ++k) step.nexts.push_back(checked_next(k, nexts[k], step.condition));
    return step;
  }

  /// One of a single element has rank 0.
  [[nodiscard]] NodeRef checked_condition(const detail::LoopParts& returned) const {
    const NodeRef& condition = returned[0].node;
    if (returned.size() != 1 || condition->dtype != DType::Bool) {
      throw TypeError(fmt::format("{}: the condition must return one operand of bools, and returns {}", source_.caller,
                                  returned.size() != 1 ? "a tuple" : name_of(condition->dtype)));
    }
    const auto takes_it = [&](const detail::LoopPart& part) {
      return runtime::broadcasts_to(shape_of(condition), shape_of(part.node)) || part.is_scalar;
    };
    const bool is_single = condition->layout->size == 1 && !std::ranges::all_of(source_.state, takes_it);
    return is_single ? detail::reshape_node(condition, {}) : condition;
  }

  [[nodiscard]] NodeRef checked_next(std::size_t k, const detail::LoopPart& next, const NodeRef& condition) const {
    const detail::LoopPart& part = source_.state[k];
    const std::string name = source_.state.size() == 1 ? "the state" : fmt::format("part {} of the state", k);
    const DType dtype = part.node->dtype;
    const Shape& shape = shape_of(part.node);
    if (next.node->dtype != dtype && !(next.is_scalar && can_assign(next.node->dtype, dtype))) {
      throw TypeError(
          fmt::format("{0}: the body changes the dtype of {1} from {2} to {3}; start from a number or a tensor of the "
                      "dtype that it should keep, or convert with astype",
                      source_.caller, name, name_of(dtype), name_of(next.node->dtype)));
    }
    if (shape_of(next.node) != shape && !next.is_scalar && !part.is_scalar) {
      throw ShapeError(fmt::format("{}: the body changes the shape of {} from {} to {}{}", source_.caller, name,
                                   to_string(shape), to_string(shape_of(next.node)),
                                   shape.empty() ? "; start from broadcast_to(state, shape)" : ""));
    }
    if (source_.condition && !runtime::broadcasts_to(shape_of(condition), shape)) {
      throw ShapeError(
          fmt::format("{}: the condition has shape {}, which would change the shape of {} from {}; reduce it with any "
                      "or all, or give it axes that broadcast",
                      source_.caller, to_string(shape_of(condition)), name, to_string(shape)));
    }
    return stretched(detail::convert(next.node, dtype), shape);
  }

  LoopSource source_;
  Shape largest_;
  bool has_returned_ = false;
};

}  // namespace

NodeRef nothing_of(DType dtype, const Shape& shape) { return detail::broadcast_zero(dtype, shape); }

TracedStep trace_step(LoopSource source) { return Tracer(std::move(source)).run(); }

}  // namespace weft::loops
