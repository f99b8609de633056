// Loops. A step with a barrier in it is a statement of its own. Otherwise the steps run in blocks, each of which is a
// loop on every process, after one exchange of a halo that is deep enough for all of them.

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include <weft/manipulation.hpp>

#include "frontend/expression/along_axis.hpp"
#include "frontend/expression/products/contract.hpp"
#include "frontend/expression/walk.hpp"
#include "mpi/barriers.hpp"
#include "mpi/evaluate.hpp"
#include "mpi/routes.hpp"
#include "mpi/thresholds.hpp"
#include "mpi/write.hpp"

namespace weft::mpi {
namespace {

using graph::LoopRole;
using runtime::has_role;
using runtime::NodeKind;
using runtime::record_of;

/// A local loop passes through memory once for this many steps, and so should have a multiple of them.
constexpr std::int64_t time_tile_steps = 16;
/// Deeper halos save little more.
constexpr std::int64_t deepest_block = 4 * time_tile_steps;
/// The steps that may run after a condition has ended, in which nothing changes.
constexpr std::int64_t most_idle_steps = 16;

const Node& second_input(const Node& part) { return *record_of(part).inputs()[1]; }

class LoopRun {
 public:
  LoopRun(const Barrier& barrier, std::span<const Node* const> results)
      : barrier_(barrier), job_(barrier.job), body_(barrier.node), operands_(barrier.node), results_(results) {
    for (int k = 0; k < body_.state_count(); ++k) {
      current_.push_back(NodeRef::share(&body_.initial(k)));
      values_.push_back(NodeRef::share(&body_.next(k)));
    }
    for (const Node* result : results) {
      if (!has_role(*result, LoopRole::Stack)) continue;
      stacks_.push_back(result);
      values_.push_back(NodeRef::share(&second_input(*result)));
    }
  }

  loops::Replacements run() {
    store_invariants();
    for (NodeRef& state : current_) {
      if (barrier_.spreads.needs_splitting(*state)) state = evaluated(job_, {state})[0];
    }
    // Each step can change the split of one more state.
    const std::int64_t most_tries = body_.state_count() + 1;
    for (std::int64_t done = 0, depth = 0; done < body_.count() && goes_on();) {
      if (depth == 0 && done < most_tries) depth = prepare_blocks(done);
      const std::int64_t left = body_.count() - done;
      const std::int64_t blocks = depth > 0 ? (left + depth - 1) / depth : left;
      const std::int64_t count =
          depth % time_tile_steps == 0 && depth > 0 ? std::min(depth, left) : (left + blocks - 1) / blocks;
      job_.explain(fmt::format("loop of {} steps, {} at a time, each time as follows", body_.count(), count));
      depth > 0 ? run_block({done, done + count}, blocks % 2 == 1) : run_step(done);
      done = job_.only_explains() ? body_.count() : done + count;
    }
    loops::Replacements values;
    for (std::size_t stack = 0; const Node* result : results_) {
      values[result] = has_role(*result, LoopRole::Stack) ? stacked_[stack++] : current_[number_of(*result)];
    }
    return values;
  }

 private:
  [[nodiscard]] static int number_of(const Node& last) {
    return runtime::attributes_of<kind::Loop>(second_input(last)).number;
  }

  /// What every step would compute again.
  void store_invariants() {
    std::vector<const Node*> nodes;
    Nodes sources;
    for (const Node* node : operands_.invariants) {
      while (record_of(*node).kind == NodeKind::View && node->layout->size > 0) node = record_of(*node).inputs()[0];
      if (runtime::is_stored(*node) || !barrier_.spreads.reads_split(*node) || std::ranges::count(nodes, node) > 0 ||
          bytes_of(*node) > std::max(barrier_.spreads.of(*node).weight, thresholds.small_bytes))
        continue;
      nodes.push_back(node);
      sources.push_back(NodeRef::share(node));
    }
    for (std::size_t i = 0; NodeRef & stored : evaluated(job_, std::move(sources)))
      invariants_[nodes[i++]] = std::move(stored);
  }

  [[nodiscard]] bool goes_on() const {
    if (!body_.has_condition() || job_.only_explains()) return true;
    Axes all;
    while (all.size() < current_[0]->layout->shape.size()) all.push_back(std::ssize(all));
    const NodeRef holds = detail::allocate(DType::Bool, {});
    evaluate(job_, {{detail::add_up(current_[0], all), holds}});
    return detail::elements_in<const bool>(holds)[0];
  }

  /// Those steps' slices of an Input's array, or of a Stack's.
  [[nodiscard]] NodeRef slices(const NodeRef& array, const Node& part, Range steps) const {
    const loops::StepAxis along = loops::step_axis_of(part);
    return detail::slice_axis(array, along.axis, along.is_flipped ? body_.count() - steps.end : steps.first,
                              steps.size());
  }

  [[nodiscard]] NodeRef slice(const NodeRef& array, const Node& part, std::int64_t step) const {
    const Axes axis = loops::step_axis_of(part).axis;
    return detail::squeeze_axes(slices(array, part, {step, step + 1}), &axis);
  }

  /// The next states, and then the values that are stacked.
  [[nodiscard]] Nodes values_from(const Nodes& states, const auto& input_for) const {
    loops::Replacements replacements = invariants_;
    for (int k = 0; k < body_.state_count(); ++k) replacements[&body_.state(k)] = states[k];
    for (const Node* input : operands_.inputs)
      replacements[input] = input_for(*input, NodeRef::share(&second_input(*input)));
    return loops::substituted(values_, std::move(replacements), &body_.steps());
  }

  [[nodiscard]] Nodes after_step(std::int64_t step) const {
    return values_from(current_, [&](const Node& input, const NodeRef& array) { return slice(array, input, step); });
  }

  [[nodiscard]] Nodes after_block(Range steps) const {
    loops::LoopBuilder loop(steps.size());
    Nodes states;
    for (const NodeRef& state : current_) states.push_back(loop.add_state(state));
    Nodes values = values_from(states, [&](const Node& input, const NodeRef& array) {
      return loop.input(slices(array, input, steps), loops::step_axis_of(input));
    });
    const NodeRef body = loop.body(values);
    for (std::size_t k = 0; k < values.size(); ++k)
      values[k] = k < states.size()
                      ? loops::last_of(body, k)
                      : loops::stack_of(body, values[k], loops::step_axis_of(*stacks_[k - states.size()]));
    return values;
  }

  void place_stacks(const Spreads& spreads, std::span<const NodeRef> values) {
    for (const Node* stack : std::span(stacks_).subspan(stacked_.size())) {
      SplitAxis split = spreads.split_for(*values[current_.size() + stacked_.size()]);
      if (!split.is_replicated()) {
        split.axis += std::cmp_less(split.axis, loops::step_axis_of(*stack).axis) ? 0 : 1;
      } else if (bytes_of(*stack) > thresholds.small_bytes) {
        split = {};
      }
      stacked_.push_back(job_.new_array(stack->dtype, job_.division_for(stack->layout->shape, split)));
    }
  }

  /// Returns how many steps a block should have, or 0 if the next step must run by itself.
  std::int64_t prepare_blocks(std::int64_t step) {
    Nodes roots = after_step(step);
    roots.insert(roots.end(), current_.begin(), current_.end());
    const NodeList expression(roots);
    const Spreads spreads(expression);
    place_stacks(spreads, roots);
    if (!spreads.is_ready_to_write()) return 0;
    std::vector<Division> divisions;
    for (std::size_t k = 0; k < current_.size(); ++k) {
      const Spread &before = spreads.of(*current_[k]), &after = spreads.of(*roots[k]);
      if (after.axis != no_axis && after.axis != before.axis) return 0;
      divisions.push_back(job_.division_for(current_[k]->layout->shape, before.axis != no_axis
                                                                            ? SplitAxis{before.axis}
                                                                            : spreads.split_for(*current_[k])));
    }
    const std::int64_t depth = std::min({depth_for(divisions, 0), depth_for(divisions, job_.size() / 2),
                                         depth_for_inputs(), body_.has_condition() ? most_idle_steps : INT64_MAX});
    if (depth < 2) return 0;
    for (std::size_t k = 0; k < current_.size(); ++k)
      homes_.push_back(home_for(static_cast<int>(k), std::move(divisions[k])));
    return depth;
  }

  /// From how a process's footprint grows with each step. Its borders are about three times that, for every step.
  [[nodiscard]] std::int64_t depth_for(std::span<const Division> divisions, int process) const {
    constexpr std::int64_t parts_for_borders = 16;    // Of its own work, that they may add.
    constexpr std::int64_t cheap_elements = 1 << 14;  // A step takes less time for these than a message does.
    std::int64_t own = 0, before = 0, growth = 0;
    for (const Division& division : divisions) own += division.of(process) ? division.of(process)->size() : 0;
    for (std::int64_t count = 1; own > 0 && count <= std::min<std::int64_t>(body_.count(), 2); ++count) {
      const NodeList expression(after_block({0, count}));
      const std::int64_t held = Footprints(expression, wanted_by(process, expression, divisions)).count_carried();
      growth = std::max(growth, held - std::max(std::exchange(before, held), own));
    }
    if (growth <= 0) return body_.count();
    const std::int64_t depth = std::max(own / parts_for_borders / 3, std::min(own, cheap_elements)) / growth;
    return depth < time_tile_steps ? depth : std::min(depth - depth % time_tile_steps, deepest_block);
  }

  /// A block fetches all its slices of an array that is split along the steps.
  [[nodiscard]] std::int64_t depth_for_inputs() const {
    std::int64_t depth = body_.count();
    for (const Node* input : operands_.inputs) {
      if (std::cmp_equal(barrier_.spreads.of(second_input(*input)).axis, loops::step_axis_of(*input).axis))
        depth = std::min(depth, thresholds.small_bytes / bytes_of(*input));
    }
    return depth;
  }

  /// Whether a step reads the tensor, other than as a state.
  [[nodiscard]] bool is_read_by_steps(const Node& tensor) const {
    Nodes read;
    for (const Node* invariant : operands_.invariants) read.push_back(NodeRef::share(invariant));
    for (const Node* input : operands_.inputs) read.push_back(NodeRef::share(&second_input(*input)));
    return NodeList(std::move(read)).reads(tensor);
  }

  /// Where a state stays between blocks: in its target, if the statement does nothing but store this loop's states.
  [[nodiscard]] NodeRef home_for(int state, Division division) const {
    const auto is_state = [&](const Task& task) {
      return has_role(*task.source, LoopRole::Last) && std::ranges::count(results_, task.source.get()) > 0;
    };
    for (const auto& [source, target] :
         std::ranges::all_of(barrier_.statement, is_state) ? barrier_.statement : std::span<const Task>()) {
      if (number_of(*source) != state || target->dtype != source->dtype || !is_whole_array(*target)) continue;
      Array& array = array_of(*target);
      if (!array.is_placed && !array.split) array.place(division, job_.rank());
      if (array.is_placed && array.division == division && !is_read_by_steps(*target)) return target;
    }
    return job_.new_array(current_[state]->dtype, std::move(division));
  }

  /// A loop that overwrites its initial states must copy them, so blocks take turns between two sets of tensors.
  void run_block(Range steps, bool goes_home) {
    while (!goes_home && spares_.size() < homes_.size()) {
      const Array& home = array_of(*homes_[spares_.size()]);
      spares_.push_back(job_.new_array(home.dtype, home.division));
    }
    const Nodes& targets = goes_home ? homes_ : spares_;
    const Nodes values = after_block(steps);
    std::vector<Task> tasks;
    for (std::size_t k = 0; k < targets.size(); ++k) tasks.push_back({values[k], targets[k]});
    for (std::size_t i = 0; i < stacks_.size(); ++i)
      tasks.push_back({values[homes_.size() + i], slices(stacked_[i], *stacks_[i], steps)});
    write(job_, std::move(tasks));
    current_ = targets;
  }

  void run_step(std::int64_t step) {
    Nodes values = evaluated(job_, after_step(step));
    std::vector<Task> tasks;
    for (std::size_t i = 0; i < stacks_.size(); ++i)
      tasks.push_back({values[current_.size() + i], slice(stacked_[i], *stacks_[i], step)});
    write(job_, std::move(tasks));
    values.resize(current_.size());
    current_ = std::move(values);
  }

  const Barrier& barrier_;
  const Job& job_;
  loops::BodyView body_;
  LoopOperands operands_;
  std::span<const Node* const> results_;
  std::vector<const Node*> stacks_;
  Nodes values_;
  loops::Replacements invariants_;
  Nodes current_, homes_, spares_, stacked_;
};

}  // namespace

loops::Replacements run_loop(const Barrier& body, std::span<const Node* const> results) {
  const auto is_large = [&](const Node* result) {
    return has_role(*result, LoopRole::Last) &&
           body.spreads.needs_splitting(*record_of(second_input(*result)).inputs()[1]);
  };
  if (body.spreads.reads_split(body.node) || std::ranges::any_of(results, is_large))
    return LoopRun(body, results).run();
  loops::Replacements values;
  std::vector<Task> tasks;
  for (const Node* result : results) {
    values[result] = body.job.new_array(result->dtype, Division::everywhere(result->layout->shape));
    tasks.push_back({NodeRef::share(result), values[result]});
  }
  write_without_others(body.job, std::move(tasks));
  body.job.agree();  // A Call in it may have thrown on just one.
  return values;
}

}  // namespace weft::mpi
