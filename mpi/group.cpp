#include "mpi/group.hpp"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <utility>

#include <fmt/format.h>

#include <weft/creation.hpp>
#include <weft/error.hpp>

#include "core/files/file.hpp"
#include "core/process/lifetime.hpp"
#include "frontend/expression/walk.hpp"
#include "frontend/tensor/stored.hpp"
#include "mpi/evaluate.hpp"
#include "mpi/files.hpp"
#include "mpi/post.hpp"
#include "mpi/spread.hpp"
#include "mpi/thresholds.hpp"
#include "mpi/write.hpp"
#include "runtime/calls/bound_call.hpp"
#include "runtime/profile/format.hpp"
#include "runtime/profile/session.hpp"

namespace weft::mpi {
namespace {

constinit std::atomic<int> running_statements = 0;

struct RunningStatement {
  RunningStatement() { ++running_statements; }
  RunningStatement(const RunningStatement&) = delete;
  RunningStatement& operator=(const RunningStatement&) = delete;
  ~RunningStatement() { --running_statements; }
};

std::vector<Task> tasks_of(std::span<const runtime::Store> stores) {
  std::vector<Task> tasks;
  for (const auto& [source, target] : stores) {
    // `item` writes to a node that is not counted, and so cannot be shared or cut.
    tasks.push_back({to_node(*source),
                     runtime::record_of(*target).is_counted ? NodeRef::share(target) : runtime::alias_of(*target)});
  }
  return tasks;
}

std::uint64_t hash_of_text(std::string_view text) { return std::hash<std::string_view>()(text); }

}  // namespace

std::unique_lock<std::recursive_mutex> lock_mpi() {
  return std::unique_lock(runtime::immortal<std::recursive_mutex>());
}

bool is_in_statement() { return running_statements > 0; }

Group::Group(MPI_Comm communicator)
    : communicator_(communicator),
      routes_(communicator_.rank(), communicator_.size()),
      device_(runtime::add_group(*this)),
      process_id_(getpid()) {}

Job Group::job_at(detail::Site site, const runtime::GroupOutline* outline) {
  return {device_, communicator_, routes_, site, outline};
}

void Group::run(detail::Site site, const std::function<std::string()>& what,
                const std::function<void(const Job&)>& work) {
  if (runtime::is_in_a_call)
    throw DeviceError("the body of a Call, or a vectorized function, cannot evaluate on a group");
  if (runtime::is_forked() && getpid() != process_id_)
    throw DeviceError("a forked process is not in its parent's group");
  const auto held = lock_mpi();
  const RunningStatement running;
  const std::function<std::string()> describe = [&] {
    return site.line() == 0
               ? what()
               : fmt::format("{} ({})", what(), profile::format_place(site.file_name(), static_cast<int>(site.line())));
  };
  communicator_.collectively(site, describe, [&] { work(job_at(site)); });
}

std::uint64_t Group::allocate(DType dtype, const Shape& shape, std::optional<SplitAxis> split) {
  Array& array = add_array(dtype, shape);
  array.split = split;
  return array.address;
}

void Group::fill(const Node& tensor, const Node* element) {
  const auto what = [&] { return "a new tensor of " + text_of(tensor.dtype, tensor.layout->shape); };
  run({}, what, [&](const Job& job) {
    Array& array = array_of(tensor);
    if (!array.split && bytes_of(tensor) <= thresholds.small_bytes) array.split = replicated;
    place_by_default(job, array);
    communicator_.note(runtime::mix(hash_of(tensor.dtype, tensor.layout->shape), array.division.axis));
    if (element != nullptr) communicator_.note(hash_of_text(runtime::bytes_of(*element)));
    if (std::optional<Part>& own = array.own) {
      own->node = {};
      own->node = element != nullptr ? detail::allocate_full(array.dtype, own->box.shape, data_of(*element))
                                     : detail::allocate_zeros(array.dtype, own->box.shape);
    }
    job.agree();
  });
}

void Group::run_tasks(std::vector<Task> tasks, HostRole role, detail::Site site) {
  const Task first = tasks[0];
  const auto what = [&] {
    return "a statement that gives " + text_of(first.target->dtype, first.target->layout->shape);
  };
  run(site, what, [&](const Job& job) {
    communicator_.note(inspect(job, tasks, role));
    mpi::evaluate(job, std::move(tasks));
    if (role == HostRole::Copied) job.agree();
  });
}

void Group::evaluate(std::span<const runtime::Store> stores, detail::Site site) {
  run_tasks(tasks_of(stores), HostRole::Shared, site);
}

void Group::copy(const Node& source, const Node& target, detail::Site site) {
  const bool is_within = is_on_group(source) && is_on_group(target);
  if (!is_within && is_on_group(target) && !array_of(target).split) array_of(target).split = SplitAxis();
  run_tasks({{NodeRef::share(&source), NodeRef::share(&target)}}, is_within ? HostRole::Shared : HostRole::Copied,
            site);
}

void Group::explain(std::span<const runtime::Store> stores, const runtime::GroupOutline& outline) {
  const auto held = lock_mpi();
  const Job job = job_at({}, &outline);
  std::vector<Task> tasks = tasks_of(stores);
  for (auto& [source, target] : tasks) {
    const bool is_unallocated =
        !is_on_group(*target) && runtime::owner_of(*target) == nullptr && target->data == nullptr;
    if (is_unallocated) target = job.new_array(target->dtype, target->layout->shape);
  }
  static_cast<void>(inspect(job, tasks, HostRole::Shared));
  job.explain(fmt::format("on process {} of {}", job.rank(), job.size()));
  mpi::evaluate(job, std::move(tasks));
}

bool Group::have_same_bits(const Node& a, const Node& b) {
  bool is_same = true;
  if (a.layout->size == 0) return is_same;
  const auto what = [&] { return "a read of " + text_of(a.dtype, a.layout->shape) + " on the tape"; };
  run({}, what, [&](const Job& job) {
    communicator_.note(hash_of(a.dtype, a.layout->shape));
    const NodeRef first = evaluated(job, {NodeRef::share(&a)})[0];
    Array& array = array_of(*first);
    for (Array* each : {&array, &array_of(b)}) place_by_default(job, *each);
    const bool is_alike = is_whole_array(b) && array_of(b).division == array.division;
    const NodeRef second = is_alike ? NodeRef::share(&b) : written(job, NodeRef::share(&b), array.division);
    const bool differs =
        array.own && runtime::bytes_of(*own_elements(first)) != runtime::bytes_of(*own_elements(second));
    is_same = std::ranges::max(communicator_.swap_counts(std::vector<std::int64_t>(job.size(), differs ? 1 : 0))) == 0;
  });
  return is_same;
}

SplitAxis Group::split_of(const Node& source) {
  const auto held = lock_mpi();
  if (is_whole_array(source) && array_of(source).split) return *array_of(source).split;
  // Within a step or a compiled function, the arguments have no split yet.
  std::unordered_map<const Node*, int> known;
  std::vector<const Node*> arguments = detail::nodes_under(source, known);
  std::erase_if(arguments, [](const Node* node) {
    return !is_parameter(runtime::record_of(*node)) && !runtime::has_role(*node, graph::LoopRole::State) &&
           !runtime::has_role(*node, graph::LoopRole::Input);
  });
  const NodeList expression({NodeRef::share(&source)}, arguments);
  for (Array* array : expression.arrays()) place_by_default(job_at({}), *array);
  const Spreads spreads(expression);
  const bool keeps_axis = runtime::is_stored(source) && spreads.of(source).axis != no_axis;
  return keeps_axis ? SplitAxis{spreads.of(source).axis} : spreads.split_for(source);
}

void Group::require_small(const Node& source) {
  if (communicator_.size() == 1 || bytes_of(source) <= most_host_bytes || split_of(source).is_replicated()) return;
  throw DeviceError(
      fmt::format("this would gather {} on every process; if that is meant, copy it with to(Device::cpu()). A .npy "
                  "file is saved in "
                  "parallel, with no copy",
                  text_of(source.dtype, source.layout->shape)));
}

void Group::save(std::string_view path, const NodeRef& array, detail::Site site) {
  const auto what = [&] {
    return fmt::format("saving {} to '{}'", text_of(array->dtype, array->layout->shape), io::printable(path));
  };
  run(site, what, [&](const Job& job) {
    const Task task{array, job.new_array(array->dtype, array->layout->shape)};
    communicator_.note(runtime::mix(inspect(job, {&task, 1}, HostRole::Shared), hash_of_text(path)));
    save_in_parts(job, path, array);
  });
}

NodeRef Group::load(std::string_view path, const DType* dtype, detail::Site site) {
  NodeRef loaded;
  run(
      site, [&] { return fmt::format("loading '{}'", io::printable(path)); },
      [&](const Job& job) {
        communicator_.note(hash_of_text(path));
        loaded = load_in_parts(job, path, dtype);
      });
  return loaded;
}

Division Group::division_of_stored(const Node& stored) {
  const auto held = lock_mpi();
  place_by_default(job_at({}), array_of(stored));
  std::optional<Division> division = is_whole_array(stored) ? array_of(stored).division : division_of(stored);
  if (!division)
    throw DeviceError(
        "mpi::local: the elements of this view that a process holds are no slice of it; take that of its tensor");
  return std::move(*division);
}

void Group::write_trace(profile::Snapshot& own, std::string_view path) {
  run(
      {}, [] { return std::string("saving a trace"); },
      [&](const Job& job) {
        communicator_.note(hash_of_text("trace"));
        // Clocks differ between hosts, so the traces are lined up at their ends, where all have just met.
        const std::int64_t asked = profile::now();
        job.agree();
        const std::int64_t length = own.nanoseconds + profile::now() - asked;
        const std::int64_t longest = std::ranges::max(communicator_.swap_counts(std::vector(job.size(), length)));
        for (profile::Span& span : own.spans) span.start += longest - length;
        const std::string events =
            (job.rank() > 0 ? "," : "") + trace_events(own, job.rank(), fmt::format("process {}", job.rank()));
        const NodeRef text = detail::allocate(DType::UInt8, std::ssize(events));
        std::memcpy(data_of(*text), events.data(), events.size());
        const NodeRef all = Post(job, std::vector<int>(events.size(), 0)).deliver(text);
        if (job.rank() == 0) io::write_file(path, {profile::to_trace(runtime::bytes_of(*all))});
        job.agree();
      });
}

}  // namespace weft::mpi
