#include "frontend/loops/checkpoints.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

#include <weft/manipulation.hpp>

#include "frontend/expression/along_axis.hpp"
#include "frontend/expression/primitives.hpp"
#include "frontend/expression/walk.hpp"
#include "frontend/loops/substitute.hpp"

namespace weft::loops {
namespace {

using runtime::record_of;

/// With fewer, the runs and their ends would take about as much as all the steps.
constexpr std::int64_t fewest_steps = 9;

/// Another shape in place of the first `replaced` axes.
NodeRef with_first_axes(const NodeRef& array, std::size_t replaced, Shape shape) {
  for (const std::int64_t extent : std::span(array->layout->shape).subspan(replaced)) shape.push_back(extent);
  return detail::reshape_node(array, shape);
}

class Nester {
 public:
  explicit Nester(const Node& body) : body_(body), values_(body_.values()) {
    for (const Node* argument : arguments_under(values_, body_.steps())) {
      if (runtime::has_role(*argument, LoopRole::Input)) inputs_.push_back(argument);
    }
  }

  /// What stands for each of the loop's results.
  Replacements run(const std::vector<const Node*>& results) && {
    for (const Node* result : results) {
      if (runtime::has_role(*result, LoopRole::Stack))
        values_.push_back(NodeRef::share(record_of(*result).inputs()[1]));
    }
    const auto length = static_cast<std::int64_t>(std::ceil(std::sqrt(static_cast<double>(body_.count()))));
    const std::int64_t runs = (body_.count() - 1) / length;
    const std::int64_t rest = body_.count() - runs * length;  // Never 0, so that every count gives the same graph.

    LoopBuilder outer(runs);
    Nodes states, in_runs, in_rest;
    for (int k = 0; k < body_.state_count(); ++k) states.push_back(outer.add_state(NodeRef::share(&body_.initial(k))));
    for (const Node* input : inputs_) {
      const NodeRef array = steps_first(NodeRef::share(record_of(*input).inputs()[1]), step_axis_of(*input));
      in_runs.push_back(
          outer.input(with_first_axes(detail::slice_axis(array, 0, 0, runs * length), 1, {runs, length}), {}));
      in_rest.push_back(detail::slice_axis(array, 0, runs * length, rest));
    }
    const Nodes of_a_run = repeated(length, states, in_runs);
    const NodeRef all_runs = outer.body(of_a_run);
    for (std::size_t k = 0; k < states.size(); ++k) states[k] = last_of(all_runs, k);
    const Nodes of_rest = repeated(rest, states, in_rest);

    Replacements replacements;
    for (std::size_t stack = values_.size(); const Node* result : std::views::reverse(results)) {
      if (runtime::has_role(*result, LoopRole::Last)) {
        replacements[result] = of_rest[runtime::attributes_of<kind::Loop>(*record_of(*result).inputs()[1]).number];
        continue;
      }
      --stack;
      const NodeRef pieces[] = {with_first_axes(stack_of(all_runs, of_a_run[stack]), 2, runs * length), of_rest[stack]};
      replacements[result] = steps_along(detail::make_concat(pieces, 0), step_axis_of(*result));
    }
    return replacements;
  }

 private:
  /// A loop with the same step. Returns its last states, and then the stacks of the other values.
  [[nodiscard]] Nodes repeated(std::int64_t count, const Nodes& initial, const Nodes& arrays) const {
    LoopBuilder loop(count);
    Replacements arguments;
    for (int k = 0; k < body_.state_count(); ++k) arguments[&body_.state(k)] = loop.add_state(initial[k]);
    for (std::size_t i = 0; i < inputs_.size(); ++i) arguments[inputs_[i]] = loop.input(arrays[i], {});
    Nodes values = substituted(values_, std::move(arguments), &body_.steps());
    const NodeRef body = loop.body(values);
    for (std::size_t k = 0; k < values.size(); ++k)
      values[k] = k < initial.size() ? last_of(body, k) : stack_of(body, values[k]);
    return values;
  }

  BodyView body_;
  Nodes values_;
  std::vector<const Node*> inputs_;
};

/// The results of loops under the roots, but not within a loop's step, in order.
std::vector<const Node*> results_outside_steps(const Nodes& roots) {
  std::unordered_map<const Node*, int> known;
  std::unordered_map<const Node*, std::vector<const Node*>> open;  // As graph::open_loops.
  std::vector<const Node*> results;
  for (const NodeRef& root : roots) {
    for (const Node* node : detail::nodes_under(*root, known)) {
      if (runtime::is_stored(*node)) continue;
      std::vector<const Node*> own;
      if (runtime::has_role(*node, LoopRole::Steps)) own.push_back(node);
      for (const Node* input : record_of(*node).inputs().first(is_result(*node) ? 1 : record_of(*node).input_count)) {
        const auto found = open.find(input);
        for (const Node* steps : found != open.end() ? std::span(found->second) : std::span<const Node*>()) {
          if (std::ranges::count(own, steps) == 0) own.push_back(steps);
        }
      }
      if (runtime::has_role(*node, LoopRole::Body)) std::erase(own, &BodyView(*node).steps());
      if (is_result(*node) && own.empty()) results.push_back(node);
      if (!own.empty()) open[node] = std::move(own);
    }
  }
  return results;
}

}  // namespace

Nodes with_checkpoints(Nodes roots, std::int64_t most_bytes) {
  const auto body_of = [](const Node* result) { return record_of(*result).inputs()[0]; };
  const auto is_long = [&](const Node* result) {
    const BodyView body(*body_of(result));
    return !body.has_condition() && body.count() >= fewest_steps &&
           body.state_bytes() * static_cast<double>(body.count()) > static_cast<double>(most_bytes);
  };
  // From the last loop to the first, as replacing one makes anew all that follows it.
  std::vector<const Node*> results = results_outside_steps(roots);
  std::erase_if(results, std::not_fn(is_long));
  std::vector<const Node*> bodies;
  for (const Node* result : results) {
    if (std::ranges::count(bodies, body_of(result)) == 0) bodies.push_back(body_of(result));
  }
  const Nodes originals = roots;
  for (const Node* body : std::views::reverse(bodies)) {
    std::vector<const Node*> own = results;
    std::erase_if(own, [&](const Node* result) { return body_of(result) != body; });
    roots = substituted(roots, Nester(*body).run(own));
  }
  return roots;
}

}  // namespace weft::loops
