#include "mpi/job.hpp"

#include <algorithm>
#include <numeric>
#include <set>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <weft/creation.hpp>

#include "core/storage/overlap.hpp"
#include "core/storage/placement.hpp"
#include "runtime/dispatch/dispatch.hpp"

namespace weft::mpi {
namespace {

/// Whether rows can be copied as they are, which needs no kernel.
bool is_plain_copy(const Task& task) {
  const auto has_dense_rows = [](const Node& node) {
    return node.layout->size == 1 || node.layout->shape.back() == 1 || node.layout->strides.back() == 1;
  };
  const auto& [source, target] = task;
  return runtime::is_stored(*source) && source->dtype == target->dtype &&
         source->layout->shape == target->layout->shape && has_dense_rows(*source) && has_dense_rows(*target) &&
         !runtime::AddressRange(*source).meets(runtime::AddressRange(*target));
}

std::int64_t total_bytes(std::span<const Message> messages) {
  return std::transform_reduce(messages.begin(), messages.end(), std::int64_t{0}, std::plus(),
                               [](const Message& message) { return bytes_of(*message.elements); });
}

std::string summary_of(std::span<const Message> messages, std::string_view preposition) {
  constexpr std::size_t most_named = 4;
  std::set<int> peers;
  for (const Message& message : messages) peers.insert(message.peer);
  if (peers.empty()) return "nothing";
  return fmt::format("{} bytes in {} message{} {} {}", total_bytes(messages), messages.size(),
                     messages.size() > 1 ? "s" : "", preposition,
                     peers.size() > most_named ? fmt::format("{} processes", peers.size())
                                               : fmt::format("process {}", fmt::join(peers, ", ")));
}

}  // namespace

Division Job::division_for(const Shape& shape, SplitAxis split) const {
  return split.is_replicated() || shape.empty() ? Division::everywhere(shape)
                                                : Division::even(shape, split.axis, size());
}

NodeRef Job::new_array(DType dtype, const Shape& shape) const {
  return runtime::allocate_on_group(device_, dtype, shape, std::nullopt);
}

NodeRef Job::new_array(DType dtype, Division division) const {
  NodeRef node = new_array(dtype, division.shape);
  array_of(*node).place(std::move(division), rank());
  return node;
}

void Job::run(std::span<const Task> tasks) const {
  if (tasks.empty()) return;
  if (tasks.size() == 1 && is_plain_copy(tasks[0])) {
    if (!only_explains()) copy_elements(*tasks[0].source, *tasks[0].target);
    return;
  }
  std::vector<detail::Argument> sources;
  std::vector<runtime::Store> stores;
  sources.reserve(tasks.size());
  for (const auto& [source, target] : tasks) stores.push_back({&sources.emplace_back(source), target.get()});
  only_explains() ? outline_->add_local_work(stores) : runtime::dispatch(stores, site_);
}

void Job::run(const NodeRef& source, const NodeRef& target) const {
  const Task task{source, target};
  run({&task, 1});
}

NodeRef Job::computed(const NodeRef& source) const {
  if (runtime::is_stored(*source) && source->layout->is_contiguous) return source;
  NodeRef result = runtime::allocate_node(source->dtype, *source->layout);
  if (result->layout->size > 0) run(source, result);
  return result;
}

void Job::exchange(std::string_view what, std::vector<Message> sends, const std::vector<Message>& receives,
                   const std::function<void()>& meanwhile) const {
  if (only_explains()) {
    explain(fmt::format("exchange of {}: sends {}; receives {}", what, summary_of(sends, "to"),
                        summary_of(receives, "from")),
            std::ssize(sends), total_bytes(sends));
    if (meanwhile) meanwhile();
    return;
  }
  communicator_.timer().start();
  for (Message& message : sends) {
    if (!message.elements->layout->is_contiguous) message.elements = packed(*message.elements);
  }
  communicator_.exchange(sends, receives, meanwhile);
}

void Job::gather_in_place(const Node& whole, std::span<const Range> rows) const {
  if (!only_explains()) return communicator_.gather_in_place(whole, rows);
  const std::int64_t own = bytes_of(whole) / whole.layout->shape[0] * rows[rank()].size();
  explain(fmt::format("exchange of all of {}: sends {} bytes to all; receives {} bytes",
                      text_of(whole.dtype, whole.layout->shape), own, bytes_of(whole) - own),
          own > 0 ? 1 : 0, own);
}

void Job::relay(std::string_view what, const Relay& leg) const {
  if (!only_explains()) return communicator_.relay(leg);
  const std::int64_t bytes = std::reduce(leg.sizes.begin(), leg.sizes.end()) * size_of(leg.dtype);
  const auto side = [&](int peer, std::string_view preposition) {
    return peer == nobody ? "nothing" : fmt::format("{} bytes {} process {}", bytes, preposition, peer);
  };
  explain(fmt::format("relay of {}, in {} chunk{}: sends {}; receives {}", what, leg.sizes.size(),
                      leg.sizes.size() > 1 ? "s" : "", side(leg.to, "to"), side(leg.from, "from")),
          leg.to != nobody ? std::ssize(leg.sizes) : 0, leg.to != nobody ? bytes : 0);
  const NodeRef carried = detail::allocate_zeros(leg.dtype, leg.sizes[0]);
  leg.prepare(0, carried);
  leg.finish(0, detail::allocate_zeros(leg.dtype, leg.sizes[0]), carried);
}

void Job::agree() const {
  if (!only_explains() && size() > 1) communicator_.agree();
}

void Job::explain(const std::string& line, std::int64_t messages, std::int64_t bytes) const {
  if (only_explains()) outline_->add_exchange(line + "\n", messages, bytes);
}

Nodes sources_of(std::span<const Task> tasks) {
  Nodes sources;
  for (const Task& task : tasks) sources.push_back(task.source);
  return sources;
}

NodeRef packed(const Node& elements) {
  NodeRef copy = runtime::allocate_node(elements.dtype, *elements.layout);
  copy_elements(elements, *copy);
  return copy;
}

NodeRef viewed_as(const NodeRef& vector, const Shape& shape) {
  return runtime::window_on(*vector, runtime::row_major_layout(shape), 0);
}

std::string text_of(DType dtype, const Shape& shape) { return fmt::format("{} {}", name_of(dtype), to_string(shape)); }

}  // namespace weft::mpi
