#include "mpi/evaluate.hpp"

#include <algorithm>
#include <utility>

#include <weft/manipulation.hpp>

#include "mpi/barriers.hpp"
#include "mpi/reading.hpp"
#include "mpi/stores.hpp"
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

/// Whether the target's holders can compute the source, and none would repeat much of another's work.
bool lies_in_place(const Spreads& spreads, const Task& task) {
  const std::optional<Division> division = division_of(*task.target);
  const int axis = spreads.of(*task.source).axis;
  return division && (axis == no_axis || axis == division->axis || !spreads.is_costly(*task.source));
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
  for (std::size_t i = 0; const NodeRef& root : expression.roots()) {
    const Task& task = tasks[i++];
    spreads.has_barrier(*root) ? late.push_back(task) : early.push_back({root, task.target});
  }
  place_targets(job, spreads, early);
  const NodeList rest(sources_of(late));
  if (std::ranges::any_of(early,
                          [&](const Task& task) { return rest.reads(*task.target) || !lies_in_place(spreads, task); }))
    return;
  pass.insert(pass.end(), early.begin(), early.end());
  tasks = std::move(late);
}

/// Computes the first barriers, or what is to be stored before them, and takes those values for the nodes.
void advance(const Job& job, const NodeList& expression, const Spreads& spreads, std::vector<Task>& tasks) {
  loops::Replacements values;
  std::vector<Task> pass;
  const auto store = [&](const Node* node) {
    if (values.contains(node)) return;
    values[node] = job.new_array(node->dtype, spreads.division_for(*node, job.size()));
    pass.push_back({NodeRef::share(node), values[node]});
  };
  const std::vector<const Node*> shared = shared_work(expression, spreads);
  std::ranges::for_each(shared, store);
  std::ranges::for_each(spreads.read_across(), store);
  bool may_throw = false;
  for (const Node* node : spreads.first_barriers()) {
    const Barrier barrier{job, spreads, *node, tasks};
    if (const Node* const stored = stored_for(*node, spreads)) {
      store(stored);
      may_throw |= stored == node;
    } else if (shared.empty() && record_of(*node).kind == NodeKind::Loop) {
      values.merge(run_loop(barrier, results_of_loop(expression, *node)));
    } else if (shared.empty()) {
      values[node] = value_of(barrier);
    }
  }
  Nodes sources = loops::substituted(expression.roots(), std::move(values));
  for (std::size_t i = 0; i < tasks.size(); ++i) tasks[i].source = std::move(sources[i]);
  if (!pass.empty()) move_early(job, expression, spreads, tasks, pass);
  write(job, std::move(pass));
  if (may_throw) job.agree();
}

void write_any(const Job& job, const Spreads& spreads, std::vector<Task> tasks) {
  if (std::ranges::all_of(tasks, [&](const Task& task) { return lies_in_place(spreads, task); }))
    return write(job, std::move(tasks));
  std::vector<Task> apart;
  for (Task& task : tasks) {
    apart.push_back({task.source, job.new_array(task.source->dtype, spreads.division_for(*task.source, job.size()))});
    task.source = apart.back().target;
  }
  write(job, std::move(apart));
  for (const Task& task : tasks) division_of(*task.target) ? write(job, {task}) : write_scattered(job, task);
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
    if (job.size() > 1 && !spreads.is_ready_to_write()) {
      advance(job, expression, spreads, tasks);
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
