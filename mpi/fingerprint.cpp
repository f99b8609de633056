#include "mpi/fingerprint.hpp"

#include <algorithm>
#include <functional>
#include <string_view>
#include <unordered_map>

#include <fmt/format.h>

#include <weft/error.hpp>

#include "core/storage/replacement.hpp"
#include "frontend/expression/walk.hpp"
#include "frontend/tensor/stored.hpp"
#include "graph/kinds.hpp"
#include "mpi/thresholds.hpp"
#include "runtime/dispatch/loop_results.hpp"

namespace weft::mpi {
namespace {

using runtime::mix;
using runtime::NodeKind;
using runtime::NodeRecord;
using runtime::record_of;

/// Its distinct elements, if it repeats them along some axes.
NodeRef without_repeats(const Node& stored) {
  Box box = Box::whole(stored.layout->shape);
  for (std::size_t axis = 0; axis < box.rank(); ++axis) {
    if (stored.layout->strides[axis] == 0) box.set(axis, {0, 1});
  }
  return sliced(NodeRef::share(&stored), box);
}

class Inspection {
 public:
  Inspection(const Job& job, std::span<const Task> tasks, HostRole role) : job_(job), tasks_(tasks), role_(role) {}

  std::uint64_t run() {
    std::vector<const Node*> loop_parts;
    std::unordered_map<const Node*, int> numbers;
    for (int count = 0; const auto& [source, target] : tasks_) {
      for (const Node* node : detail::nodes_under(*source, numbers)) {
        numbers[node] = count++;
        const NodeRecord& record = record_of(*node);
        add(hash_of(node->dtype, node->layout->shape));
        if (runtime::is_stored(*node)) {
          add_operand(record);
          continue;
        }
        for (const Node* input : record.inputs()) add(numbers[input]);
        add_attributes(record);
        if (record.kind == NodeKind::Loop) loop_parts.push_back(node);
      }
      add(numbers[source.get()]);
      add(hash_of(target->dtype, target->layout->shape));
      add_place(*target);
    }
    if (!loop_parts.empty() && !job_.only_explains()) check_loops(loop_parts);
    return hash_;
  }

 private:
  void add(auto fact) { hash_ = mix(hash_, static_cast<std::uint64_t>(fact)); }

  void add_place(const Node& stored) {
    if (stored.layout->size == 0) return;
    if (is_on_group(stored)) {
      const Array& array = array_of(stored);
      add(runtime::address_of(stored) - array.address);
      add(hash_of(array.dtype, array.division.shape));
      // Not whether it is placed, which mpi::local may have done on just one process.
      if (array.split || array.is_placed) add(array.split ? array.split->axis : array.division.axis);
      for (const std::int64_t stride : stored.layout->strides) add(stride);
    } else if (role_ == HostRole::Shared && !record_of(stored).is_literal && !is_small(stored)) {
      throw DeviceError(
          fmt::format("cannot mix {} on cpu with tensors on a group, which take only up to {} bytes from the host; "
                      "copy it with to(device)",
                      text_of(stored.dtype, stored.layout->shape), most_host_bytes));
    }
  }

  static bool is_small(const Node& stored) { return bytes_of(*without_repeats(stored)) <= most_host_bytes; }

  /// Whether the processes are to compare their values of an operand on the host.
  [[nodiscard]] bool must_agree(const Node& stored) const {
    if (job_.size() == 1) return false;
    if (role_ == HostRole::Copied) return true;
    // A tensor of which a statement picks some elements to write may be uninitialised elsewhere.
    return is_small(stored) && std::ranges::none_of(tasks_, [&](const Task& task) {
             const NodeRecord& source = record_of(*task.source);
             return source.kind == NodeKind::Scatter && source.inputs()[0] == &stored && task.target.get() == &stored;
           });
  }

  void add_operand(const NodeRecord& stored) {
    runtime::require_current(stored);
    if (is_on_group(stored) && stored.layout->size > 0) place_by_default(job_, array_of(stored));
    add_place(stored);
    if (is_on_group(stored) || stored.layout->size == 0 || stored.is_function || !must_agree(stored)) return;
    const NodeRef values = without_repeats(stored);
    add(std::hash<std::string_view>()(runtime::bytes_of(values->layout->is_contiguous ? *values : *packed(*values))));
  }

  /// Without addresses and serial numbers, which are each process's own.
  void add_attributes(const NodeRecord& lazy) {
    const std::span words = lazy.words();
    add(lazy.kind);
    if (lazy.kind == NodeKind::Call && !is_parameter(lazy)) {
      const auto call = runtime::attributes_of<kind::Call>(lazy);
      add(std::hash<std::string_view>()(call.callee.name()));
      return add(call.axis << 8 | call.result);
    }
    constexpr std::size_t first_scalar = runtime::words_in<detail::Formula>;
    for (std::size_t i = 0; i < words.size();) {
      add(words[i]);
      i += lazy.kind == NodeKind::Elementwise && i >= first_scalar ? runtime::words_in<detail::ScalarValue> : 1;
    }
  }

  void check_loops(std::span<const Node* const> parts) const {
    std::vector<detail::Argument> sources;
    std::vector<runtime::Store> stores;
    sources.reserve(tasks_.size());
    for (const auto& [source, target] : tasks_) stores.push_back({&sources.emplace_back(source), target.get()});
    runtime::check_loop_results(parts, stores);
  }

  const Job& job_;
  std::span<const Task> tasks_;
  HostRole role_;
  std::uint64_t hash_ = 0;
};

}  // namespace

std::uint64_t inspect(const Job& job, std::span<const Task> tasks, HostRole role) {
  return Inspection(job, tasks, role).run();
}

std::uint64_t hash_of(DType dtype, const Shape& shape) {
  std::uint64_t hash = mix(shape.size() + 1, static_cast<std::uint64_t>(dtype) << 8);
  for (const std::int64_t extent : shape) hash = mix(hash, static_cast<std::uint64_t>(extent));
  return hash;
}

void place_by_default(const Job& job, Array& array) {
  if (!array.is_placed)
    array.place(job.division_for(array.division.shape, array.split.value_or(SplitAxis())), job.rank());
}

}  // namespace weft::mpi
