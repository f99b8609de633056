// The rules of assignment: shapes, new storage, and targets that overlap each other.

#include "runtime/dispatch/evaluate.hpp"

#include <algorithm>
#include <cstring>
#include <memory_resource>
#include <optional>
#include <utility>

#include <fmt/format.h>

#include <weft/error.hpp>
#include <weft/eval.hpp>

#include "core/devices/device_memory.hpp"
#include "core/devices/process_group.hpp"
#include "core/storage/lineage_hook.hpp"
#include "core/storage/overlap.hpp"
#include "core/storage/replacement.hpp"
#include "core/storage/tape_hook.hpp"
#include "core/storage/watch.hpp"
#include "runtime/aot/recorder.hpp"
#include "runtime/dispatch/dispatch.hpp"
#include "runtime/dispatch/transfer.hpp"

namespace weft::detail {
namespace {

using runtime::Store;

thread_local Site latest_site;

std::string place_of(Site site) {
  return site.line() == 0 ? "" : fmt::format(" ({}:{})", site.file_name(), site.line());
}

/// The source, if it is a plain copy, which needs no kernel. In a recording it has one all the same, as the same line
/// may meet other strides later.
const Node* as_plain_copy(const Argument& source, const Node& target) {
  const Node* const node = source.formula == nullptr ? source.slots[0].node : nullptr;
  const bool is_plain = node != nullptr && runtime::is_stored(*node) && node->dtype == target.dtype &&
                        node->layout->is_contiguous && target.layout->is_contiguous &&
                        node->layout->size == target.layout->size &&
                        (target.layout->size <= 1 || !runtime::is_recording());
  return is_plain ? node : nullptr;
}

/// For `a[i][j] = 1`, which needs no kernel either. Returns whether the source was such a number.
bool writes_one_number(const Node& target, const Argument& source) {
  if (source.formula == nullptr || source.formula->size != 1 || source.formula->steps[0].op != Formula::Token::scalar ||
      source.dtype() != target.dtype || runtime::is_recording())
    return false;
  std::memcpy(data_of(target), &source.slots[0].scalar.bits, static_cast<std::size_t>(size_of(target.dtype)));
  return true;
}

/// Where new storage for the source goes, in place of `replaced` if there is one.
Device device_for(const Argument& source, const Node* replaced = nullptr) {
  if (!runtime::has_other_devices()) return Device::cpu();
  const std::optional<Device> old = replaced != nullptr ? runtime::home_of(*replaced) : std::nullopt;
  return runtime::common_home(old, runtime::home_of(source)).value_or(Device::cpu());
}

[[gnu::always_inline]] inline void write_values(const Store& only, Site site) {
  const Argument& source = *only.source;
  const Node& target = *only.target;
  const Device device = device_for(source, &target);
  if (device.is_group()) return runtime::group_of(device).evaluate({&only, 1}, site);
  const bool is_on_host = device.is_cpu();
  if (const Node* const stored = as_plain_copy(source, target)) {
    runtime::require_current(*stored);
    if (target.layout->size == 0) return;
    const std::size_t bytes = runtime::bytes_for(target.dtype, *target.layout);
    if (is_on_host) return void(std::memmove(data_of(target), data_of(*stored), bytes));
    if (runtime::address_of(target) == runtime::address_of(*stored)) return;
    if (!runtime::AddressRange(target).meets(runtime::AddressRange(*stored)))
      return runtime::copy_bytes(*stored, target, bytes);
  }
  if (target.layout->shape.empty() && is_on_host && writes_one_number(target, source)) return;
  runtime::dispatch({&only, 1}, site);
}

void write(const Node& target, const Argument& source, Site site) {
  runtime::note_reads(source);
  const Store only{&source, &target};
  runtime::with_lineage({&only, 1}, [&] { write_values(only, site); });
}

[[gnu::noinline]] void write_on_tape(const Node& target, const Argument& source, Site site) {
  const Store only{&source, &target};
  const auto taped = tape::hook().before_writing({&only, 1}, site);
  write(target, taped != nullptr ? taped->instead_of(source) : source, site);
  commit(taped);
}

[[gnu::noinline]] void overwrite_on_tape(NodeRef& tensor, const Argument& source, Site site) {
  const auto cut = tape::hook().before_overwriting(tensor, source);
  write_on_tape(*tensor, source, site);
  commit(cut);
}

void store(const Node& target, const Argument& source, Site site) {
  if (tape::is_in_use()) [[unlikely]] {
    return write_on_tape(target, source, site);
  }
  write(target, source, site);
}

/// Null if the target is a tensor that takes new storage.
const Node* target_in_place(const Assignment& assignment) {
  if (assignment.window != nullptr) return assignment.window;
  return has_shape_of(*assignment.owner, *assignment.source) ? assignment.owner->get() : nullptr;
}

/// Whether the order of the writes to a target matters, given the earlier targets that are written directly or not.
bool needs_ordering(const Node& target, std::span<const Node* const> earlier) {
  const runtime::AddressRange range(target);
  return runtime::may_overlap_itself(*target.layout) || std::ranges::any_of(earlier, [&](const Node* other) {
           return range.meets(runtime::AddressRange(*other)) &&
                  runtime::overlap_of(target, *other) != runtime::Overlap::None;
         });
}

/// Where each source's values will be in the end.
std::pmr::vector<Store> final_stores(std::span<const Assignment> assignments, const std::pmr::vector<NodeRef>& fresh) {
  std::pmr::vector<Store> stores(fresh.get_allocator());
  stores.reserve(assignments.size());
  for (const Assignment& assignment : assignments) {
    const Node* const target = target_in_place(assignment);
    stores.push_back({assignment.source, target != nullptr ? target : fresh[stores.size()].get()});
  }
  return stores;
}

}  // namespace

Site last_site() { return latest_site; }

Device device_for(std::span<const Assignment> assignments) {
  std::optional<Device> home;
  for (const auto& [source, dtype, window, owner] : assignments) {
    const Node* const old = window != nullptr ? window : owner->get();
    if (old != nullptr) home = runtime::common_home(home, runtime::home_of(*old));
    home = runtime::common_home(home, runtime::home_of(*source));
  }
  return home.value_or(Device::cpu());
}

void check_fits(const Layout& source, const Layout& target, Site site) {
  if (runtime::same_shape(source, target)) return;
  const auto* const first = std::ranges::find_if(source.shape, [](std::int64_t extent) { return extent != 1; });
  if (!runtime::broadcasts_to(std::span(first, source.shape.end()), target.shape)) {
    throw ShapeError(fmt::format("assign: cannot broadcast {} into a target of shape {}{}", to_string(source.shape),
                                 to_string(target.shape), place_of(site)));
  }
}

void evaluate(const Assignment* assignments, std::size_t count, Site site) {
  latest_site = site;
  if (count == 0) return;
  std::byte buffer[1536];
  std::pmr::monotonic_buffer_resource memory(buffer, sizeof buffer, std::pmr::new_delete_resource());
  std::pmr::vector<NodeRef> fresh(count, &memory);
  std::pmr::vector<const Node*> in_place(&memory);
  std::pmr::vector<Store> stores(&memory);
  in_place.reserve(count);
  stores.reserve(count);
  const Device device = runtime::has_other_devices() ? device_for(std::span(assignments, count)) : Device::cpu();

  for (std::size_t i = 0; i < count; ++i) {
    const auto& [source, dtype, window, owner] = assignments[i];
    runtime::note_reads(*source);
    if (window != nullptr) check_fits(*source->layout, *window->layout, site);
    if (window != nullptr) runtime::require_reachable(*window);
    const Node* const target = target_in_place(assignments[i]);
    if (target != nullptr && !device.is_cpu()) runtime::require_distinct_elements(*target->layout);
    if (target == nullptr || needs_ordering(*target, in_place)) {
      fresh[i] = runtime::allocate_on(device, dtype, target != nullptr ? *target->layout : *source->layout);
    }
    if (target != nullptr) in_place.push_back(target);
    stores.push_back({source, fresh[i].get() != nullptr ? fresh[i].get() : target});
  }
  const bool is_followed = runtime::keeps_lineage() || tape::is_in_use();
  const std::pmr::vector<Store> in_the_end = final_stores({assignments, is_followed ? count : 0}, fresh);
  std::unique_ptr<tape::Change> taped;
  std::vector<std::unique_ptr<tape::Change>> cuts;
  if (is_followed && tape::is_in_use()) {
    for (const auto& [source, dtype, window, owner] : std::span(assignments, count)) {
      if (owner != nullptr && has_shape_of(*owner, *source))
        cuts.push_back(tape::hook().before_overwriting(*owner, *source));
    }
    taped = tape::hook().before_writing(in_the_end, site);
    for (Store& store : stores) store.source = taped != nullptr ? &taped->instead_of(*store.source) : store.source;
  }
  runtime::with_lineage(in_the_end, [&] {
    if (device.is_group()) return runtime::group_of(device).evaluate(stores, site);
    runtime::dispatch(stores, site);
  });

  // Sources may refer to a tensor's old node, so the old nodes are released only when this function returns.
  for (std::size_t i = 0; i < count; ++i) {
    if (fresh[i].get() == nullptr) continue;
    if (const Node* const target = target_in_place(assignments[i])) {
      runtime::copy_in_order(*fresh[i], *target, site);
    } else if (NodeRef& owner = *assignments[i].owner; owner.get() == nullptr) {
      owner = std::move(fresh[i]);
    } else {
      replace_storage(owner, std::exchange(fresh[i], owner));
    }
  }
  commit(taped);
  for (const auto& cut : cuts) commit(cut);
}

void evaluate_into(const Node& window, const Argument& source, Site site) {
  if (runtime::may_overlap_itself(*window.layout)) {
    const Assignment assignment{&source, window.dtype, &window, nullptr};
    return evaluate(&assignment, 1, site);
  }
  latest_site = site;
  check_fits(*source.layout, *window.layout, site);
  runtime::require_reachable(window);
  store(window, source, site);
}

void evaluate_into(NodeRef& owner, const Argument& source, Site site) {
  latest_site = site;
  if (has_shape_of(owner, source)) {
    if (tape::is_in_use()) [[unlikely]] {
      return overwrite_on_tape(owner, source, site);
    }
    return write(*owner, source, site);
  }
  NodeRef result = runtime::allocate_on(device_for(source, owner.get()), owner->dtype, *source.layout);
  store(*result, source, site);
  replace_storage(owner, std::move(result));
}

NodeRef evaluate_as(DType dtype, const Argument& source, Site site) {
  latest_site = site;
  NodeRef result = runtime::allocate_on(device_for(source), dtype, *source.layout);
  store(*result, source, site);
  return result;
}

void read_item(const Argument& source, void* value, Site site) {
  if (source.layout->size != 1) {
    throw ShapeError(fmt::format("item: shape {} has {} elements, not one{}", to_string(source.layout->shape),
                                 source.layout->size, place_of(site)));
  }
  latest_site = site;
  const runtime::NodeRecord element{{runtime::record_of(*source.layout).row_major, value, source.dtype()}};
  const Device device = device_for(source);
  if (device.is_cuda()) {
    const NodeRef computed = runtime::allocate_on(device, element.dtype, *element.layout);
    write(*computed, source, site);
    runtime::copy_bytes(*computed, element, runtime::bytes_for(element.dtype, *element.layout));
  } else {
    write(element, source, site);
  }
  if (tape::is_in_use()) tape::hook().after_item(source, value);
}

Assignment Target::from(const Argument& source) const {
  if (owner == nullptr) return {&source, dtype, window.get(), nullptr};
  return source.is_scalar() ? Assignment{&source, dtype, owner->get(), nullptr}
                            : Assignment{&source, dtype, nullptr, owner};
}

void assign_each(const std::vector<Target>& targets, const std::vector<Argument>& sources, Site site) {
  if (targets.size() != sources.size()) {
    throw ShapeError(
        fmt::format("assign: {} targets, but {} sources{}", targets.size(), sources.size(), place_of(site)));
  }
  std::vector<Assignment> assignments;
  assignments.reserve(targets.size());
  for (std::size_t i = 0; i < targets.size(); ++i) assignments.push_back(targets[i].from(sources[i]));
  evaluate(assignments.data(), assignments.size(), site);
}

}  // namespace weft::detail
