#include "core/storage/replacement.hpp"

#include <fmt/format.h>

#include <new>
#include <utility>
#include <weft/detail/resize.hpp>
#include <weft/error.hpp>

namespace weft {
namespace runtime {
namespace {

NodeRecord& writable(const Node& node) { return const_cast<NodeRecord&>(record_of(node)); }

bool has_one_holder(const NodeRecord& record) { return record.count.load(std::memory_order_acquire) == 1; }

/// The only holder needs no atomic update, and most views are the only holders of their nodes.
void add_views(const NodeRecord& record, std::int32_t change) {
  if (has_one_holder(record)) {
    record.views.store(record.views.load(std::memory_order_relaxed) + change, std::memory_order_relaxed);
  } else {
    record.views.fetch_add(change, std::memory_order_relaxed);
  }
}

/// Whether a view that holds the node stands for the storage itself, as a tensor does.
bool is_whole_storage(const NodeRecord& record) { return record.ownership != Ownership::None || record.is_successor; }

bool is_only_name(const NodeRecord& record) {
  return is_whole_storage(record) && record.views.load(std::memory_order_relaxed) == 1;
}

}  // namespace

bool is_viewed(const Node& stored) {
  for (const NodeRecord* record = &record_of(stored);; record = &record_of(*record->inputs()[0])) {
    if (record->views.load(std::memory_order_relaxed) > 0) return true;
    if (record->owner == nullptr || is_whole_storage(*record) || record->input_count == 0) return false;
  }
}

void throw_stale(const Node& stored) {
  if (owner_of(stored)->abandoned == Abandoned::ByGradient) {
    throw Error(fmt::format(
        "the formula reads a grad() of shape {} that backward or zero_grad has since replaced; build the formula "
        "again; for the old values, store the result first",
        to_string(stored.layout->shape)));
  }
  throw Error(fmt::format(
      "the formula reads {} {} of a tensor that has since been replaced, swapped or resized; build the formula again, "
      "or update the tensor in place, with t(ellipsis) = x; for the old values, store the result first, or build it "
      "from a named View",
      name_of(stored.dtype), to_string(stored.layout->shape)));
}

void throw_abandoned(const Node& target) {
  throw Error(fmt::format("assign: the target is a view of shape {} {}", to_string(target.layout->shape),
                          owner_of(target)->abandoned == Abandoned::ByGradient
                              ? "from a grad() that backward or zero_grad has since replaced, so the write would not "
                                "reach the gradient; call grad() again, or write to a copy()"
                              : "whose tensor has since been replaced or resized, so the write would not reach it; "
                                "take the view again, or update the tensor in place, with t(ellipsis) = x; for the old "
                                "values, write to a copy()"));
}

void abandon(const Node& stored, Abandoned how) noexcept {
  retire(stored);
  if (const NodeRecord* const owner = owner_of(stored)) owner->abandoned.store(how, std::memory_order_relaxed);
}

void retire(const Node& stored) noexcept {
  const NodeRecord& record = record_of(stored);
  if (record.owner == nullptr || record.generation == timeless) return;
  // Tensors that have held this storage in turn may be replaced by different threads.
  std::atomic<std::uint64_t>& first = record.owner->first_current;
  for (std::uint64_t old = first.load(std::memory_order_relaxed); old <= record.generation;) {
    if (first.compare_exchange_weak(old, record.generation + 1, std::memory_order_relaxed)) break;
  }
}

void renew(const Node& tensor) noexcept {
  if (detail::is_unshared(tensor)) return;
  retire(tensor);
  ++writable(tensor).generation;
}

NodeRef successor_of(const Node& tensor) {
  const NodeRecord& record = record_of(tensor);
  NodeRef next = record.owner->ownership == Ownership::Allocated && record.ownership != Ownership::None
                     ? prefix_of(*record.owner, LayoutRef::share(tensor.layout))
                     : window_on(tensor, LayoutRef::share(tensor.layout), 0);
  NodeRecord& successor = writable(*next);
  successor.generation = record.generation == timeless ? timeless : record.generation + 1;
  successor.is_literal = record.is_literal;
  successor.is_successor = true;
  successor.reports_reads = reports_reads(tensor);
  return next;
}

}  // namespace runtime

namespace detail {

using runtime::NodeRecord;
using runtime::Ownership;
using runtime::record_of;

NodeRef new_empty_node(DType dtype) {
  NodeRef node = runtime::make_node(runtime::stored_kind, dtype, LayoutRef(&runtime::empty_layout), {});
  runtime::writable(*node).owner = &record_of(*node);
  return node;
}

NodeRef move_storage(NodeRef& tensor) noexcept {
  const NodeRecord& record = record_of(*tensor);
  if (record.ownership == Ownership::Vacated) return empty_node(record.dtype);
  if (record.owner != nullptr && !is_unshared(record)) {
    try {
      NodeRef successor = runtime::successor_of(record);
      const Node* const inputs[] = {&record};
      NodeRef vacated =
          runtime::make_node(runtime::stored_kind, record.dtype, LayoutRef(&runtime::empty_layout), inputs);
      runtime::writable(*vacated).ownership = Ownership::Vacated;
      tensor = std::move(vacated);
      return successor;
    } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): its formulas just follow the storage.
    }
  }
  return std::exchange(tensor, empty_node(record.dtype));
}

void replace_storage(NodeRef& tensor, NodeRef storage) noexcept {
  const NodeRecord& held = record_of(*tensor);
  const bool is_vacated = held.ownership == Ownership::Vacated;
  const NodeRecord& old = is_vacated ? record_of(*held.inputs()[0]) : held;
  const bool is_same_storage = old.owner != nullptr && old.owner == record_of(*storage).owner;
  // `t = step(std::move(t))` may give the storage back.
  if (!is_vacated && !is_same_storage) {
    runtime::abandon(old, runtime::Abandoned::ByTensor);
  } else if (!is_vacated || !is_same_storage) {
    runtime::retire(old);
  }
  if (!is_vacated && is_same_storage && record_of(*storage).generation <= old.generation)
    runtime::writable(*storage).generation = old.generation + 1;
  tensor = std::move(storage);
}

NodeRef view_of(const Node& tensor) {
  return record_of(tensor).owner != nullptr ? runtime::alias_of(tensor) : NodeRef::share(&tensor);
}

NodeRef held_by_view(NodeRef node) noexcept {
  if (record_of(*node).owner != nullptr) runtime::add_views(record_of(*node), 1);
  return node;
}

NodeRef freed_from_view(NodeRef node) noexcept {
  // A view that has outlived its tensor has made the storage its own, and its formulas may outlive it in turn.
  if (record_of(*node).owner != nullptr && !runtime::is_outdated(*node)) runtime::add_views(record_of(*node), -1);
  return node;
}

void release_view(const Node* node) noexcept { freed_from_view(NodeRef(node)); }

NodeRef move_view(const NodeRef& view) noexcept {
  if (runtime::is_only_name(record_of(*view)) && !is_unshared(*view) && !runtime::is_outdated(*view)) {
    try {
      return held_by_view(runtime::successor_of(*view));
    } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): a copy serves as well.
    }
  }
  return held_by_view(view);
}

void replace_view(NodeRef& view, NodeRef held) noexcept {
  const bool replaces = runtime::is_only_name(record_of(*view)) && record_of(*view).owner != record_of(*held).owner;
  const NodeRef old = freed_from_view(std::exchange(view, std::move(held)));
  if (replaces) runtime::retire(*old);
}

void require_no_write_meant(const Node& view) {
  const NodeRecord& record = record_of(view);
  if (view.layout->size == 0 || (runtime::is_only_name(record) && record.owner->ownership == Ownership::Allocated))
    return;
  throw Error(
      fmt::format("assign: v = tensor would leave the elements of this named view of shape {} unwritten; write "
                  "v(ellipsis) = tensor, "
                  "or to point the view at the tensor, v = tensor.view()",
                  to_string(view.layout->shape)));
}

}  // namespace detail
}  // namespace weft
