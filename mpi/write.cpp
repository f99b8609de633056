#include "mpi/write.hpp"

#include <algorithm>
#include <utility>

#include "core/storage/overlap.hpp"
#include "frontend/expression/along_axis.hpp"
#include "frontend/expression/walk.hpp"
#include "frontend/loops/substitute.hpp"
#include "mpi/operands.hpp"
#include "mpi/thresholds.hpp"

namespace weft::mpi {
namespace {

/// A box of a target, in this process's memory.
NodeRef own_part(const NodeRef& target, const Box& box) {
  if (!is_on_group(*target)) return sliced(target, box);
  const Window window(*target);
  return window.within(*window.array().own, box);
}

std::vector<Division> divisions_of(std::span<const Task> tasks) {
  std::vector<Division> divisions;
  for (const Task& task : tasks) divisions.push_back(division_of(*task.target).value());
  return divisions;
}

/// Some tasks, in one exchange.
class Pass {
 public:
  Pass(const Job& job, std::vector<Task> tasks)
      : job_(job),
        tasks_(std::move(tasks)),
        divisions_(divisions_of(tasks_)),
        operands_(job, sources_of(tasks_), divisions_) {}

  [[nodiscard]] const std::vector<Task>& tasks() const { return tasks_; }
  [[nodiscard]] const std::vector<Division>& divisions() const { return divisions_; }
  [[nodiscard]] std::int64_t received_bytes() const { return operands_.routes().most_received_bytes; }

  /// The bytes that a process holds of the largest array that is read, or target that is split.
  [[nodiscard]] std::int64_t share() const {
    std::int64_t largest = operands_.largest_share();
    for (const Task& task : tasks_) largest = std::max(largest, bytes_of(*task.target) / job_.size());
    return largest;
  }

  [[nodiscard]] bool reads_a_target() const {
    return std::ranges::any_of(tasks_, [this](const Task& task) { return operands_.expression().reads(*task.target); });
  }

  void require_no_gathering(std::int64_t share) const { operands_.require_no_gathering(share); }

  /// The interiors are computed while the halos travel, and the borders after that.
  void run() {
    Boxes interiors, borders;
    std::vector<const Array*> written_early;
    for (std::size_t i = 0; i < tasks_.size(); ++i) {
      const std::optional<Box> own = divisions_[i].of(job_.rank());
      const Range interior = operands_.routes().interiors[i];
      if (own && interior.is_empty()) add(borders, i, *own);
      if (interior.is_empty()) continue;
      const int axis = divisions_[i].axis;
      add(interiors, i, own->with(axis, interior));
      add(borders, i, own->with(axis, {(*own)[axis].first, interior.first}));
      add(borders, i, own->with(axis, {interior.end, (*own)[axis].end}));
      written_early.push_back(&array_of(*tasks_[i].target));
    }
    if (written_early.empty()) {
      const std::vector<Task> all = local_tasks(borders, false);
      operands_.fetch();
      return job_.run(all);
    }
    const std::vector<Task> early = local_tasks(interiors, true);
    operands_.keep_apart_from(std::move(written_early));
    const std::vector<Task> late = local_tasks(borders, false);
    operands_.fetch([&] { job_.run(early); });
    job_.run(late);
  }

 private:
  struct Boxes {
    std::vector<Wanted> wanted;
    std::vector<std::size_t> tasks;
  };

  void add(Boxes& boxes, std::size_t task, const Box& box) const {
    if (box.is_empty()) return;
    boxes.wanted.push_back({operands_.expression().id_of(*tasks_[task].source), box});
    boxes.tasks.push_back(task);
  }

  /// A loop has more than its interior at hand. Writing all of that spares a copy, and the borders then mend the ends.
  std::vector<Task> local_tasks(const Boxes& boxes, bool may_spill) {
    std::vector<Task> local;
    for (std::size_t i = 0; const Part& part : operands_.parts(boxes.wanted)) {
      const std::size_t task = boxes.tasks[i];
      const Box& box =
          may_spill && divisions_[task].of(job_.rank())->contains(part.box) ? part.box : boxes.wanted[i].box;
      local.push_back({part[box], own_part(tasks_[task].target, box)});
      ++i;
    }
    return local;
  }

  const Job& job_;
  std::vector<Task> tasks_;
  std::vector<Division> divisions_;
  Operands operands_;
};

Task part_of(const Task& task, const Box& box) { return {sliced(task.source, box), sliced(task.target, box)}; }

/// Halves the target until a process receives no more than `budget` at once, as a product does with the columns of its
/// second factor. The pass has one task, which does not read its target.
void run_in_panels(const Job& job, Pass& pass, std::int64_t budget, std::int64_t share) {
  const Task& task = pass.tasks()[0];
  const Box whole = Box::whole(task.target->layout->shape);
  std::int64_t least = pass.received_bytes() / 4 * 3;
  int best = no_axis;
  const auto half = [&](int axis, bool is_second) {
    const std::int64_t middle = (whole.shape[axis] + 1) / 2;
    return part_of(task, whole.with(axis, is_second ? Range{middle, whole.shape[axis]} : Range{0, middle}));
  };
  for (int axis = 0; axis < std::ssize(whole.shape) && pass.received_bytes() > budget; ++axis) {
    if (axis == pass.divisions()[0].axis || whole.shape[axis] == 1) continue;
    const std::int64_t bytes =
        std::max(Pass(job, {half(axis, false)}).received_bytes(), Pass(job, {half(axis, true)}).received_bytes());
    if (bytes >= least) continue;
    least = bytes;
    best = axis;
  }
  if (best == no_axis) {
    pass.require_no_gathering(share);
    return pass.run();
  }
  for (const bool is_second : {false, true}) {
    Pass panel(job, {half(best, is_second)});
    run_in_panels(job, panel, budget, share);
  }
}

bool changes_nothing(const Task& task) {
  return task.target->layout->size == 0 ||
         (runtime::is_stored(*task.source) && task.source->dtype == task.target->dtype &&
          runtime::overlap_of(*task.source, *task.target) == runtime::Overlap::Same);
}

}  // namespace

std::optional<Division> division_of(const Node& target) {
  return is_on_group(target) ? Window(target).division() : Division::everywhere(target.layout->shape);
}

void write(const Job& job, std::vector<Task> tasks) {
  std::erase_if(tasks, changes_nothing);
  if (tasks.empty()) return;
  Pass pass(job, std::move(tasks));
  const std::int64_t budget = std::max(4 * thresholds.small_bytes, pass.share() / 2);
  const bool has_loop =
      std::ranges::any_of(pass.tasks(), [](const Task& task) { return loops::is_result(*task.source); });
  if (pass.received_bytes() <= budget) return pass.run();
  if (has_loop) {  // Each panel would run it again.
    pass.require_no_gathering(pass.share());
    return pass.run();
  }
  if (pass.tasks().size() == 1 && !pass.reads_a_target()) {
    const Node& target = *pass.tasks()[0].target;
    return run_in_panels(job, pass, budget,
                         pass.divisions()[0].axis == no_axis ? std::max(bytes_of(target), pass.share()) : pass.share());
  }
  std::vector<Task> copies;
  for (std::size_t i = 0; const auto& [source, target] : pass.tasks())
    copies.push_back({written(job, source, pass.divisions()[i++]), target});
  Pass(job, std::move(copies)).run();
}

NodeRef written(const Job& job, const NodeRef& source, Division division) {
  NodeRef target = job.new_array(source->dtype, std::move(division));
  write(job, {{source, target}});
  return target;
}

NodeRef replicated_copy(const Job& job, const NodeRef& source) {
  if (is_whole_array(*source) && array_of(*source).division.is_everywhere()) return source;
  return written(job, source, Division::everywhere(source->layout->shape));
}

NodeRef split_along(const Job& job, const NodeRef& source, int axis) {
  if (is_whole_array(*source) && array_of(*source).division.axis == axis) return source;
  return written(job, source, Division::even(source->layout->shape, axis, job.size()));
}

void write_without_others(const Job& job, std::vector<Task> tasks) {
  std::erase_if(tasks, changes_nothing);
  const auto on_host = [](const NodeRef& stored) {
    const Shape& shape = stored->layout->shape;
    return stored->layout->size == 0 ? detail::broadcast_zero(stored->dtype, shape)
                                     : own_part(stored, Box::whole(shape));
  };
  loops::Replacements replacements;
  std::unordered_map<const Node*, int> known;
  for (const Task& task : tasks) {
    for (const Node* node : detail::nodes_under(*task.source, known)) {
      if (runtime::is_stored(*node) && is_on_group(*node)) replacements[node] = on_host(NodeRef::share(node));
    }
  }
  const Nodes sources = loops::substituted(sources_of(tasks), std::move(replacements));
  for (std::size_t i = 0; i < tasks.size(); ++i) tasks[i] = {sources[i], on_host(tasks[i].target)};
  job.run(tasks);
}

}  // namespace weft::mpi
