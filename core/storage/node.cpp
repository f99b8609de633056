#include "core/storage/node.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <new>
#include <utility>

#include <fmt/format.h>

#include <weft/error.hpp>

#include "core/devices/device_memory.hpp"
#include "core/devices/process_group.hpp"
#include "core/process/lifetime.hpp"
#include "core/storage/lineage_hook.hpp"
#include "core/storage/memory.hpp"
#include "core/storage/replacement.hpp"
#include "core/storage/tape_hook.hpp"

namespace weft {

constinit std::atomic<std::int64_t> tape::history_count = 0;
constinit std::atomic<const tape::Hook*> tape::installed_hook = nullptr;
constinit std::atomic<const runtime::LineageHook*> runtime::lineage_hook = nullptr;

namespace runtime {
namespace {

std::size_t record_bytes(std::size_t inputs, std::size_t words) { return sizeof(NodeRecord) + 8 * (inputs + words); }

template <std::size_t... dtype>
constexpr auto make_empty_nodes(std::index_sequence<dtype...> /*dtypes*/) {
  return std::array{NodeRecord{{&empty_layout, nullptr, static_cast<DType>(dtype)}}...};
}

constinit const auto empty_nodes = make_empty_nodes(std::make_index_sequence<std::size(detail::dtype_table)>());

using OwnerWords = std::array<std::uint64_t, 2>;

template <class Words>
Words words_of_owner(const Node& owner) {
  const std::span words = record_of(owner).words();
  return std::bit_cast<Words>(OwnerWords{words[0], words[1]});
}

NodeRef make_stored(Ownership ownership, DType dtype, LayoutRef layout, std::span<const Node* const> inputs,
                    std::span<const std::uint64_t> words, void* data) {
  NodeRef node = make_node(stored_kind, dtype, std::move(layout), inputs, words, data);
  auto& record = const_cast<NodeRecord&>(record_of(*node));
  record.ownership = ownership;
  record.owner = ownership == Ownership::Prefix ? &record_of(*inputs[0]) : &record;
  return node;
}

/// A window with no address yet. It holds the node that it is cut from, since a named view keeps its slices readable.
inline NodeRef cut_from(const NodeRecord& source, LayoutRef layout) {
  constexpr std::uint8_t most_cuts = 4;  // Or `v = v(slice(1, _))` in a loop would keep every earlier view.
  const NodeRecord& parent = source.cuts < most_cuts ? source : record_of(*source.inputs()[0]);
  const Node* const inputs[] = {&parent};
  NodeRef window = make_node(stored_kind, source.dtype, std::move(layout), {inputs, source.owner != nullptr ? 1U : 0U});
  auto& record = const_cast<NodeRecord&>(record_of(*window));
  record.is_detached = source.is_detached;
  record.is_literal = source.is_literal;
  record.reports_reads = source.owner != nullptr && source.owner->is_taped.load(std::memory_order_relaxed);
  record.owner = source.owner;
  record.cuts = source.owner != nullptr ? static_cast<std::uint8_t>(parent.cuts + 1) : 0;
  record.generation = is_outdated(source) && is_viewed(source) ? timeless : source.generation;
  return window;
}

void free_elements(const NodeRecord& record) {
  if (record.is_taped.load(std::memory_order_relaxed)) tape::hook().before_freeing(record);
  if (record.ownership == Ownership::Allocated && record.device.is_group()) {
    group_of(record.device).free(record.device_address, record.abandoned != Abandoned::No);
  } else if (record.ownership == Ownership::Allocated && record.device.is_cuda()) {
    memory_of(record.device).free(record.device_address, allocation_of(record).bytes);
  } else if (record.ownership == Ownership::Allocated && record.data != nullptr) {
    const auto [bytes, resource] = allocation_of(record);
    free_to(resource, record.data, bytes);
  } else if (record.ownership == Ownership::Foreign) {
    const auto [function, context] = words_of_owner<Deleter>(record);
    function(context);
  }
}

/// False if another thread was first.
bool publish(const NodeRecord& record, void* block) {
  void* none = nullptr;
  return std::atomic_ref(const_cast<void*&>(record.data)).compare_exchange_strong(none, block);
}

/// The same for a node that has earlier elements. The lock keeps one thread from freeing them while another copies.
bool copy_and_publish(const NodeRecord& record, void* block) {
  NodeRef earlier;  // Released after the lock, which freeing takes too.
  const auto held = lock(Lock::Pool);
  if (record.data != nullptr) return false;
  earlier =
      NodeRef(std::exchange(const_cast<const Node*&>(record.inputs()[0]), detail::empty_node(record.dtype).leak()));
  std::memcpy(block, earlier->data, std::min(bytes_for(record.dtype, *earlier->layout), allocation_of(record).bytes));
  return publish(record, block);
}

/// Drops one count. If it was the last, frees the node's elements and returns it for destruction.
inline NodeRecord* drop(const Node* node) {
  const NodeRecord& record = record_of(*node);
  if (!record.is_counted) return nullptr;
  // The only holder needs no atomic update, and most nodes have only one.
  if (record.count.load(std::memory_order_acquire) != 1 && record.count.fetch_sub(1, std::memory_order_acq_rel) != 1) {
    return nullptr;
  }
  if (record.owner == &record) free_elements(record);
  return const_cast<NodeRecord*>(&record);
}

/// A chain can be a million nodes long, so dead nodes wait in a list, linked through `data`, rather than on the stack.
[[gnu::noinline]] void destroy(NodeRecord* dead) {
  dead->data = nullptr;
  while (dead != nullptr) {
    NodeRecord* const record = dead;
    dead = static_cast<NodeRecord*>(record->data);
    for (const Node* input : record->inputs()) {
      if (NodeRecord* const orphan = drop(input)) orphan->data = std::exchange(dead, orphan);
    }
    if (NodeRecord* const orphan = record->origin != nullptr ? drop(record->origin) : nullptr)
      orphan->data = std::exchange(dead, orphan);
    detail::release(record->layout);
    free_bytes(record, record_bytes(record->input_count, record->word_count));
  }
}

}  // namespace

void throw_node_limit() {
  throw ShapeError("the expression passes the limit of a million nodes; store a part of it in a Tensor");
}

Device home_of_mixed(Device a, Device b) {
  if (a.is_group() && b.is_cpu()) return a;
  if (a.is_cpu() && b.is_group()) return b;
  throw DeviceError(fmt::format("cannot mix tensors on {} and {} in one evaluation; copy one of them with to(device)",
                                to_string(a), to_string(b)));
}

NodeRef placed(NodeRef stored, Device device, std::uint64_t address) {
  const_cast<NodeRecord&>(record_of(*stored)).place(device, address);
  return stored;
}

NodeRef make_node(NodeKind kind, DType dtype, LayoutRef layout, std::span<const Node* const> inputs,
                  std::span<const std::uint64_t> words, void* data) {
  std::int32_t depth = 0;
  std::optional<Device> home;
  if (kind != stored_kind) {
    for (const Node* input : inputs) {
      depth = std::max(depth, record_of(*input).depth + 1);
      home = common_home(home, home_of(*input));
    }
    if (depth > max_nodes) throw_node_limit();
  }
  auto* const record = new (allocate_bytes(record_bytes(inputs.size(), words.size())))
      NodeRecord{{layout.leak(), data, dtype},
                 kind,
                 true,
                 static_cast<std::uint16_t>(words.size()),
                 static_cast<std::uint32_t>(inputs.size()),
                 depth,
                 Ownership::None,
                 false,
                 false,
                 1,
                 home.value_or(Device::cpu()),
                 home.has_value()};
  for (const Node* input : inputs) detail::retain(input);
  std::ranges::copy(inputs, reinterpret_cast<const Node**>(record + 1));
  std::ranges::copy(words, reinterpret_cast<std::uint64_t*>(record + 1) + inputs.size());
  return NodeRef(record);
}

NodeRef allocated_node(DType dtype, LayoutRef layout, void* data, Allocation allocation, const Node* earlier) {
  return make_stored(Ownership::Allocated, dtype, std::move(layout), {&earlier, earlier != nullptr ? 1U : 0U},
                     std::bit_cast<OwnerWords>(allocation), data);
}

NodeRef foreign_node(DType dtype, LayoutRef layout, void* data, Deleter deleter) {
  return make_stored(Ownership::Foreign, dtype, std::move(layout), {}, std::bit_cast<OwnerWords>(deleter), data);
}

Allocation allocation_of(const Node& allocated) { return words_of_owner<Allocation>(allocated); }

NodeRef prefix_of(const Node& allocated, LayoutRef layout) {
  const Node* const inputs[] = {&allocated};
  return placed(make_stored(Ownership::Prefix, allocated.dtype, std::move(layout), inputs, {}, nullptr),
                record_of(allocated).device, address_of(allocated));
}

NodeRef unallocated_node(DType dtype, const Layout& layout) {
  return make_node(stored_kind, dtype, LayoutRef::share(record_of(layout).row_major), {});
}

NodeRef window_on(const Node& stored, LayoutRef layout, std::int64_t offset) {
  const NodeRecord& record = record_of(stored);
  // An empty window may start outside the storage.
  const std::uint64_t address =
      address_of(stored) + static_cast<std::uint64_t>(layout->size == 0 ? 0 : offset * size_of(stored.dtype));
  return placed(cut_from(record, std::move(layout)), record.device, address);
}

NodeRef alias_of(const Node& stored) {
  const NodeRecord& record = record_of(stored);
  const void* const data = __atomic_load_n(&stored.data, __ATOMIC_ACQUIRE);
  return placed(cut_from(record, LayoutRef::share(stored.layout)), record.device,
                record.device.is_cpu() ? reinterpret_cast<std::uintptr_t>(data) : record.device_address);
}

NodeRef detached_window(const Node& stored) {
  NodeRef window = window_on(stored, LayoutRef::share(stored.layout), 0);
  const_cast<NodeRecord&>(record_of(*window)).is_detached = true;
  return window;
}

}  // namespace runtime

namespace detail {

void* allocate_at_first_use(const Node& node) {
  const runtime::NodeRecord& record = runtime::record_of(node);
  if (!record.device.is_cpu()) {
    throw DeviceError(fmt::format(
        "cannot reach the elements of a tensor on {} from the host; copy it with to(Device::cpu()), or use item",
        to_string(record.device)));
  }
  if (record.owner == nullptr) return nullptr;
  if (record.owner != &record) {  // An alias that was made before the first use.
    void* const data = data_of(*record.inputs()[0]);
    runtime::publish(record, data);
    return data;
  }
  if (record.ownership != runtime::Ownership::Allocated) return nullptr;
  const auto [bytes, resource] = runtime::allocation_of(node);
  void* const block = runtime::allocate_from(resource, bytes);
  if (record.input_count == 0 ? runtime::publish(record, block) : runtime::copy_and_publish(record, block))
    return block;
  runtime::free_to(resource, block, bytes);
  return data_of(node);
}

void retain(const Node* node) noexcept {
  if (node != nullptr && runtime::record_of(*node).is_counted) {
    runtime::record_of(*node).count.fetch_add(1, std::memory_order_relaxed);
  }
}

void release(const Node* node) noexcept {
  if (runtime::NodeRecord* const dead = runtime::drop(node)) runtime::destroy(dead);
}

NodeRef empty_node(DType dtype) noexcept { return NodeRef(&runtime::empty_nodes[static_cast<std::size_t>(dtype)]); }

}  // namespace detail
}  // namespace weft
