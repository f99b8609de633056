#include "runtime/storage/node.hpp"

#include <algorithm>
#include <array>
#include <new>
#include <utility>

#include <fmt/format.h>

#include <weft/error.hpp>

#include "runtime/storage/memory.hpp"

namespace weft {
namespace runtime {
namespace {

std::size_t record_bytes(std::size_t inputs, std::size_t words) { return sizeof(NodeRecord) + 8 * (inputs + words); }

template <std::size_t... dtype>
constexpr auto make_empty_nodes(std::index_sequence<dtype...> /*dtypes*/) {
  return std::array{NodeRecord{{&empty_layout, nullptr, static_cast<DType>(dtype)}}...};
}

constinit const auto empty_nodes = make_empty_nodes(std::make_index_sequence<std::size(detail::dtype_table)>());

/// Drops one count. If it was the last, frees the node's elements and returns it for destruction.
inline NodeRecord* drop(const Node* node) {
  const NodeRecord& record = record_of(*node);
  if (!record.is_counted) return nullptr;
  // The only holder needs no atomic update, and most nodes have only one.
  if (record.count.load(std::memory_order_acquire) != 1 && record.count.fetch_sub(1, std::memory_order_acq_rel) != 1) {
    return nullptr;
  }
  if (record.kind == NodeKind::Stored && record.word_count == 1) free_bytes(record.data, record.words()[0]);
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
    detail::release(record->layout);
    free_bytes(record, record_bytes(record->input_count, record->word_count));
  }
}

}  // namespace

void throw_node_limit() {
  throw ShapeError("the expression passes the limit of a million nodes; store a part of it in a Tensor");
}

NodeRef make_node(NodeKind kind, DType dtype, LayoutRef layout, std::span<const Node* const> inputs,
                  std::span<const std::uint64_t> words, void* data) {
  std::int32_t depth = 0;
  if (kind != NodeKind::Stored) {
    for (const Node* input : inputs) depth = std::max(depth, record_of(*input).depth + 1);
    if (depth > max_nodes) throw_node_limit();
  }
  auto* const record = new (allocate_bytes(record_bytes(inputs.size(), words.size())))
      NodeRecord{{layout.leak(), data, dtype},
                 kind,
                 true,
                 static_cast<std::uint16_t>(words.size()),
                 static_cast<std::uint32_t>(inputs.size()),
                 depth,
                 1};
  for (const Node* input : inputs) detail::retain(input);
  std::ranges::copy(inputs, reinterpret_cast<const Node**>(record + 1));
  std::ranges::copy(words, reinterpret_cast<std::uint64_t*>(record + 1) + inputs.size());
  return NodeRef(record);
}

NodeRef unallocated_node(DType dtype, const Layout& layout) {
  return make_node(NodeKind::Stored, dtype, LayoutRef::share(record_of(layout).row_major), {});
}

NodeRef window_on(const Node& stored, LayoutRef layout, std::int64_t offset) {
  const NodeRecord& record = record_of(stored);
  // An empty window may start outside the storage.
  void* const data = static_cast<std::byte*>(stored.data) + (layout->size == 0 ? 0 : offset * size_of(stored.dtype));
  const Node* const self = &stored;
  return make_node(NodeKind::Stored, stored.dtype, std::move(layout),
                   record.word_count == 1 ? std::span(&self, 1) : record.inputs(), {}, data);
}

}  // namespace runtime

namespace detail {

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
