#include "mpi/evaluate.hpp"

#include <algorithm>
#include <utility>

#include <weft/manipulation.hpp>

#include "mpi/barriers.hpp"
#include "mpi/reading.hpp"
#include "mpi/thresholds.hpp"
#include "mpi/write.hpp"
#include "runtime/calls/calls.hpp"

namespace weft::mpi {
namespace {

using runtime::NodeKind;
using runtime::record_of;

/// The same elements, where the source has the target's shape, and a target that is all of its array has that one's.
Task fitted(Task task) {
  auto& [source, target] = task;
  const Shape shape = target->layout->shape;
  const Shape& given = source->layout->shape;
  if (given.size() > shape.size()) source = detail::reshape_node(source, std::span(given).last(shape.size()));
  if (source->layout->shape != shape) source = detail::broadcast_node(source, shape);
  if (!is_on_group(*target) || !target->layout->is_contiguous) return task;
  const Shape& whole = array_of(*target).division.shape;
  if (whole == shape || Box::whole(whole).size() != target->layout->size) return task;
  return {detail::reshape_node(source, whole), viewed_as(target, whole)};
}

/// The node that is to be stored before a barrier, or in its place. Otherwise null.
const Node* stored_first(const Node& barrier, const Spreads& spreads) {
  const runtime::NodeRecord& record = record_of(barrier);
  if (record.kind == NodeKind::Call)
    return spreads.crosses_split(barrier) || is_call_of(barrier, {&calls::check_index}) ? nullptr : &barrier;
  // The sums of rows are few. Stored, they are computed in one pass, with their halos and beside other such sums.
  if (record.kind != NodeKind::Reduce || record.input_count > 1 || runtime::is_stored(*record.inputs()[0]))
    return nullptr;
  const Node* const operand = record.inputs()[0];
  return bytes_of(*operand) <= spreads.of(*operand).weight / 8 ? operand : nullptr;
}

std::vector<const Node*> results_of_loop(const NodeList& expression, const Node& body) {
  std::vector<const Node*> results;
  for (const NodeList::Entry& entry : expression.entries()) {
    if (!entry.inputs.empty() && expression[entry.inputs[0]].node == &body) results.push_back(entry.node);
  }
  return results;
}

NodeRef value_of(const Barrier& barrier) {
  switch (record_of(barrier.node).kind) {
    case NodeKind::Reduce: return reduce_across(barrier);
    case NodeKind::Scan: return scan_across(barrier);
    case NodeKind::Gather: return gather_across(barrier);
    case NodeKind::Scatter: return scatter_across(barrier);
    case NodeKind::Call:
      return is_call_of(barrier.node, {&calls::check_index}) ? check_indices(barrier) : call_across(barrier);
    case NodeKind::Load:
    case NodeKind::Scalar:
    case NodeKind::Constant:
    case NodeKind::Iota:
    case NodeKind::Elementwise:
    case NodeKind::View:
    case NodeKind::Reshape:
    case NodeKind::Concat:
    case NodeKind::Loop: break;
  }
  runtime::fail("a node of this kind is no barrier");
}

void place_targets(const Job& job, const Spreads& spreads, std::span<const Task> tasks) {
  bool is_large = false;
  for (const auto& [source, target] : tasks) {
    if (!is_on_group(*target)) continue;
    Array& array = array_of(*target);
    if (array.is_placed) continue;
    const SplitAxis split = array.split.value_or(is_whole_array(*target) ? spreads.split_for(*source) : SplitAxis());
    array.place(job.division_for(array.division.shape, split), job.rank());
    is_large |= !array.split && bytes_of(*target) / job.size() > least_refused_bytes;
  }
  if (is_large) job.agree();  // So that a lack of memory is raised by this statement everywhere.
}

/// Moves the tasks that need no barrier to a pass that is due anyway, where they fuse with the sums of their own
/// values. Nothing that is left may throw, or read what they write.
void move_early(const Job& job, const NodeList& expression, const Spreads& spreads, std::vector<Task>& tasks,
                std::vector<Task>& pass) {
  const auto is_call = [](const NodeList::Entry& entry) {
    return record_of(*entry.node).kind == NodeKind::Call || record_of(*entry.node).kind == NodeKind::Loop;
  };
  if (tasks.size() == 1 || std::ranges::any_of(expression.entries(), is_call)) return;
  std::vector<Task> early, late;
  for (std::size_t i = 0; i < tasks.size(); ++i)
    (spreads.has_barrier(*expression.roots()[i]) ? late : early).push_back(tasks[i]);
  place_targets(job, spreads, early);
  const NodeList rest(sources_of(late));
  if (std::ranges::any_of(early,
                          [&](const Task& task) { return rest.reads(*task.target) || !division_of(*task.target); }))
    return;
  pass.insert(pass.end(), early.begin(), early.end());
  tasks = std::move(late);
}

void pass_first_barriers(const Job& job, const NodeList& expression, const Spreads& spreads, std::vector<Task>& tasks) {
  loops::Replacements values;
  std::vector<Task> pass;
  bool may_throw = false;
  for (const Node* node : spreads.first_barriers()) {
    const Barrier barrier{job, spreads, *node, tasks};
    const Node* const stored = stored_first(*node, spreads);
    if (record_of(*node).kind == NodeKind::Loop) {
      values.merge(run_loop(barrier, results_of_loop(expression, *node)));
    } else if (stored == nullptr) {
      values[node] = value_of(barrier);
    } else if (!values.contains(stored)) {
      values[stored] = job.new_array(stored->dtype, spreads.division_for(*stored, job.size()));
      pass.push_back({NodeRef::share(stored), values[stored]});
      may_throw |= stored == node;
    }
  }
  for (std::size_t i = 0; NodeRef & source : loops::substituted(expression.roots(), std::move(values))) {
    if (spreads.has_barrier(*tasks[i].source)) tasks[i].source = std::move(source);
    ++i;
  }
  if (!pass.empty()) move_early(job, expression, spreads, tasks, pass);
  write(job, std::move(pass));
  if (may_throw) job.agree();
}

void write_any(const Job& job, const Spreads& spreads, std::vector<Task> tasks) {
  const auto is_sliced = [](const Task& task) { return division_of(*task.target).has_value(); };
  if (std::ranges::all_of(tasks, is_sliced)) return write(job, std::move(tasks));
  for (Task& task : tasks)
    task.source =
        written(job, task.source, job.division_for(task.source->layout->shape, spreads.split_for(*task.source)));
  for (const Task& task : tasks) is_sliced(task) ? write(job, {task}) : write_scattered(job, task);
}

}  // namespace

Nodes Barrier::inputs_from(std::size_t first) const {
  Nodes inputs;
  for (const Node* input : record_of(node).inputs().subspan(first)) inputs.push_back(NodeRef::share(input));
  return inputs;
}

Division Barrier::division_of(std::span<const NodeRef> inputs, const Shape& shape) const {
  Spread heaviest;
  for (const NodeRef& input : inputs) {
    Spread spread = spreads.of(*input);
    const Shape& own = input->layout->shape;
    if (spread.axis == no_axis || own[spread.axis] == 1 ||
        (heaviest.axis != no_axis && spread.weight <= heaviest.weight))
      continue;
    spread.axis += static_cast<int>(shape.size() - own.size());
    heaviest = spread;
  }
  return heaviest.division(shape, job.size());
}

void evaluate(const Job& job, std::vector<Task> tasks) {
  std::erase_if(tasks, [](const Task& task) { return task.target->layout->size == 0; });
  for (Task& task : tasks) task = fitted(std::move(task));
  while (true) {
    const NodeList expression(sources_of(tasks));
    const Spreads spreads(expression);
    if (job.size() > 1 && !spreads.first_barriers().empty()) {
      pass_first_barriers(job, expression, spreads, tasks);
      continue;
    }
    place_targets(job, spreads, tasks);
    return job.size() == 1 ? write_without_others(job, std::move(tasks)) : write_any(job, spreads, std::move(tasks));
  }
}

Nodes evaluated(const Job& job, Nodes sources) {
  std::vector<Task> tasks;
  for (NodeRef& source : sources) {
    if (is_whole_array(*source)) continue;
    tasks.push_back({source, job.new_array(source->dtype, source->layout->shape)});
    source = tasks.back().target;
  }
  evaluate(job, std::move(tasks));
  return sources;
}

}  // namespace weft::mpi
