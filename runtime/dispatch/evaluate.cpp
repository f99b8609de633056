// The rules of assignment: shapes, new storage, and targets that overlap each other.

#include "runtime/dispatch/evaluate.hpp"

#include <algorithm>
#include <cstring>
#include <memory_resource>
#include <optional>

#include <fmt/format.h>

#include <weft/error.hpp>
#include <weft/eval.hpp>

#include "runtime/aot/recorder.hpp"
#include "runtime/dispatch/dispatch.hpp"
#include "runtime/interpreter/strided_copy.hpp"
#include "runtime/storage/overlap.hpp"
#include "runtime/tape/tape.hpp"

namespace weft::detail {
namespace {

using runtime::Store;

thread_local Site latest_site;

std::string place_of(Site site) {
  return site.line() == 0 ? "" : fmt::format(" ({}:{})", site.file_name(), site.line());
}

/// The source, if it is stored elements of that dtype.
const Node* as_stored(const Argument& source, DType dtype) {
  const Node* const node = source.formula == nullptr ? source.slots[0].node : nullptr;
  return node != nullptr && runtime::is_stored(*node) && node->dtype == dtype ? node : nullptr;
}

void write(const Node& target, const Argument& source, Site site) {
  // A plain copy needs no kernel. It is recorded all the same, as the same line may meet other strides later.
  if (const Node* const stored = as_stored(source, target.dtype);
      stored != nullptr && stored->layout->is_contiguous && target.layout->is_contiguous &&
      stored->layout->size == target.layout->size && (target.layout->size <= 1 || !runtime::is_recording())) {
    if (target.layout->size > 0)
      std::memmove(data_of(target), data_of(*stored), runtime::bytes_for(target.dtype, *target.layout));
    return;
  }
  const Store only{&source, &target};
  runtime::dispatch({&only, 1}, site);
}

[[gnu::noinline]] void write_on_tape(const Node& target, const Argument& source, Site site) {
  const Store only{&source, &target};
  tape::Evaluation taped({&only, 1}, site);
  write(target, source, site);
  taped.commit();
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
std::vector<Store> final_stores(std::span<const Assignment> assignments, std::span<const NodeRef> fresh) {
  std::vector<Store> stores;
  for (const Assignment& assignment : assignments) {
    const Node* const target = target_in_place(assignment);
    stores.push_back({assignment.source, target != nullptr ? target : fresh[stores.size()].get()});
  }
  return stores;
}

}  // namespace

Site last_site() { return latest_site; }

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
  std::byte buffer[1024];
  std::pmr::monotonic_buffer_resource memory(buffer, sizeof buffer, std::pmr::new_delete_resource());
  std::pmr::vector<NodeRef> fresh(count, &memory);
  std::pmr::vector<const Node*> in_place(&memory);
  std::pmr::vector<Store> stores(&memory);
  in_place.reserve(count);
  stores.reserve(count);

  for (std::size_t i = 0; i < count; ++i) {
    const auto& [source, dtype, window, owner] = assignments[i];
    if (window != nullptr) check_fits(*source->layout, *window->layout, site);
    const Node* const target = target_in_place(assignments[i]);
    if (target == nullptr || needs_ordering(*target, in_place)) {
      fresh[i] = runtime::allocate_node(dtype, target != nullptr ? *target->layout : *source->layout);
    }
    if (target != nullptr) in_place.push_back(target);
    stores.push_back({source, fresh[i].get() != nullptr ? fresh[i].get() : target});
  }
  std::optional<tape::Evaluation> taped;
  if (tape::is_in_use()) taped.emplace(final_stores({assignments, count}, fresh), site);
  runtime::dispatch(stores, site);

  // Sources may refer to a tensor's old node, so the old nodes are released only when this function returns.
  for (std::size_t i = 0; i < count; ++i) {
    if (fresh[i].get() == nullptr) continue;
    if (const Node* const target = target_in_place(assignments[i])) {
      runtime::copy_in_order(*fresh[i], *target);
    } else {
      std::swap(*assignments[i].owner, fresh[i]);
    }
  }
  if (taped) taped->commit();
}

void evaluate_into(const Node& window, const Argument& source, Site site) {
  if (runtime::may_overlap_itself(*window.layout)) {
    const Assignment assignment{&source, window.dtype, &window, nullptr};
    return evaluate(&assignment, 1, site);
  }
  latest_site = site;
  check_fits(*source.layout, *window.layout, site);
  store(window, source, site);
}

void evaluate_into(NodeRef& owner, const Argument& source, Site site) {
  latest_site = site;
  if (has_shape_of(owner, source)) return store(*owner, source, site);
  owner = evaluate_as(owner->dtype, source, site);
}

NodeRef evaluate_as(DType dtype, const Argument& source, Site site) {
  latest_site = site;
  NodeRef result = runtime::allocate_node(dtype, *source.layout);
  store(*result, source, site);
  return result;
}

void read_item(const Argument& source, void* value, Site site) {
  if (source.layout->size != 1) {
    throw ShapeError(fmt::format("item: shape {} has {} elements, not one{}", to_string(source.layout->shape),
                                 source.layout->size, place_of(site)));
  }
  latest_site = site;
  write(runtime::NodeRecord{{runtime::record_of(*source.layout).row_major, value, source.dtype()}}, source, site);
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
