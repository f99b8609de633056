#pragma once

// The nodes that tensors, views and Lazy values point to. They are immutable and shared, so they form a DAG.

#include <atomic>
#include <bit>
#include <cstdint>
#include <optional>
#include <span>

#include <weft/detail/argument.hpp>
#include <weft/detail/node.hpp>
#include <weft/memory.hpp>

#include "core/storage/layout.hpp"

namespace weft::runtime {

using detail::data_of;
using detail::Node;
using detail::NodeRef;

inline constexpr std::int64_t max_nodes = 1'000'000;
/// Throws the ShapeError of an expression with more nodes than that.
[[noreturn]] void throw_node_limit();

/// graph/kinds.hpp lists them. The first is that of stored nodes.
enum class NodeKind : std::uint8_t;
inline constexpr NodeKind stored_kind{};

/// How a stored node keeps its elements alive.
enum class Ownership : std::uint8_t {
  None,       ///< Its input, if it has one, is the node that it was cut from, and leads to their owner.
  Allocated,  ///< The words are an Allocation. Until its first use, it may have an input to copy its first elements
              ///< from.
  Foreign,    ///< The words are a Deleter.
  Prefix,     ///< Its input is Allocated, and starts with these elements. It may grow into the rest.
  Vacated,    ///< A tensor that was moved from. It has no elements, and its input is the node that it had.
};

/// Why storage lives on only for its views and formulas.
enum class Abandoned : std::uint8_t { No, ByTensor, ByGradient };

/// The generation of a stored node that no replacement outdates. See replacement.hpp.
inline constexpr std::uint64_t timeless = UINT64_MAX;

/// Every Node is one of these. Its inputs and words follow it in memory.
struct NodeRecord : Node {
  NodeKind kind = stored_kind;
  bool is_counted = false;
  std::uint16_t word_count = 0;
  std::uint32_t input_count = 0;
  std::int32_t depth = 0;  ///< The longest path to a leaf, which bounds the number of nodes from below.
  Ownership ownership = Ownership::None;
  bool is_detached = false;                    ///< A stored node that gradients take for a constant.
  mutable std::atomic<bool> is_taped = false;  ///< An owner of whose elements the tape has a history.
  mutable std::atomic<std::int64_t> count = 0;
  /// Of its elements or its operands. Elements off the host have no `data`, so that it cannot reach them by mistake.
  Device device{};
  bool has_operands : 1 = false;  ///< Of a lazy node.
  bool is_literal : 1 = false;    ///< Stored on the host, and copied to a GPU by each call that needs it there.
  bool is_function : 1 = false;   ///< Its element is the address of a function of `vectorize`, which it owns.
  bool is_successor : 1 = false;  ///< It took the place of a tensor's node, over the same elements.
  std::uint8_t cuts = 0;          ///< How many windows lie between this one and a tensor's node, itself included.
  mutable std::atomic<Abandoned> abandoned = Abandoned::No;  ///< Of an owner.
  mutable std::atomic<std::int32_t> views = 0;               ///< The Views and AnyTensors that hold it.
  mutable std::atomic<std::uint64_t> serial = 0;             ///< Of an owner. See provenance.hpp.
  std::uint64_t device_address = 0;
  const NodeRecord* owner = nullptr;  ///< The node that frees its elements. Null if they are borrowed, or it is lazy.
  std::uint64_t generation = 0;
  /// Of an owner: earlier generations are outdated. Of a loop's body: see runtime/dispatch/loop_results.hpp.
  mutable std::atomic<std::uint64_t> first_current = 0;
  mutable std::atomic<std::uint64_t> first_taped = 0;  ///< Of an owner: earlier ones were cut off from the tape.
  /// Of a gradient: what it was taken of, which it keeps and does not read. See also frontend/loops/copies.cpp.
  const Node* origin = nullptr;

  void place(Device home, std::uint64_t address) {
    device = home;
    data = home.is_cpu() ? std::bit_cast<void*>(address) : nullptr;
    device_address = address;
  }
  [[nodiscard]] std::span<const Node* const> inputs() const {
    return {reinterpret_cast<const Node* const*>(this + 1), input_count};
  }
  [[nodiscard]] std::span<const std::uint64_t> words() const {
    return {reinterpret_cast<const std::uint64_t*>(this + 1) + input_count, word_count};
  }
};

static_assert(sizeof(NodeRecord) + 16 <= 128, "an owner, with its two words, should fit two cache lines");

inline const NodeRecord& record_of(const Node& node) { return static_cast<const NodeRecord&>(node); }
inline bool is_stored(const Node& node) { return record_of(node).kind == stored_kind; }

/// Any thread that reads an element may clear it.
inline bool reports_reads(const Node& stored) { return __atomic_load_n(&stored.reports_reads, __ATOMIC_RELAXED); }
inline void set_reports_reads(const Node& stored, bool reports) {
  __atomic_store_n(&const_cast<Node&>(stored).reports_reads, reports, __ATOMIC_RELAXED);
}

/// The first element of a stored node on any device, as a kernel takes it.
inline std::uint64_t address_of(const Node& stored) {
  const NodeRecord& record = record_of(stored);
  return record.device.is_cpu() ? reinterpret_cast<std::uintptr_t>(data_of(stored)) : record.device_address;
}

/// Nothing if it goes with operands on any device, as `arange`, a literal and an empty tensor do.
inline std::optional<Device> home_of(const Node& node) {
  const NodeRecord& record = record_of(node);
  const bool is_bound = record.has_operands || !record.device.is_cpu() ||
                        (is_stored(node) && node.layout->size > 0 && !record.is_literal);
  return is_bound ? std::optional(record.device) : std::nullopt;
}

[[gnu::cold]] Device home_of_mixed(Device a, Device b);

/// Throws DeviceError if they differ, unless one is the host and the other a group, which takes small operands.
inline std::optional<Device> common_home(std::optional<Device> a, std::optional<Device> b) {
  return a && b && *a != *b ? home_of_mixed(*a, *b) : a ? a : b;
}

/// A source, and the stored node to which it is to be written.
struct Store {
  const detail::Argument* source;
  const Node* target;
};

/// Gives a new stored node its elements.
[[nodiscard]] NodeRef placed(NodeRef stored, Device device, std::uint64_t address);

/// A node that shares ownership of its inputs.
[[nodiscard]] NodeRef make_node(NodeKind kind, DType dtype, LayoutRef layout, std::span<const Node* const> inputs,
                                std::span<const std::uint64_t> words = {}, void* data = nullptr);

struct Allocation {
  std::size_t bytes;
  std::pmr::memory_resource* resource;
};

struct Deleter {
  void (*function)(void* context);
  void* context;
};

/// These own `data`, unless they throw. With null data, an allocated node gets its memory at first use, and then copies
/// as many of the elements of `earlier`, which is contiguous, as it has room for.
[[nodiscard]] NodeRef allocated_node(DType dtype, LayoutRef layout, void* data, Allocation allocation,
                                     const Node* earlier = nullptr);
[[nodiscard]] NodeRef foreign_node(DType dtype, LayoutRef layout, void* data, Deleter deleter);
[[nodiscard]] Allocation allocation_of(const Node& allocated);
/// The first elements of an allocated node's storage, which may be more than it has itself.
[[nodiscard]] NodeRef prefix_of(const Node& allocated, LayoutRef layout);

/// Uninitialised elements in a row-major layout.
[[nodiscard]] NodeRef allocate_node(DType dtype, const Layout& layout);
/// A row-major target with no memory, for planning an evaluation that is not run.
[[nodiscard]] NodeRef unallocated_node(DType dtype, const Layout& layout);
/// Another window on a stored node's storage, `offset` elements from its first element. It counts as a use.
[[nodiscard]] NodeRef window_on(const Node& stored, LayoutRef layout, std::int64_t offset);

/// A window on all of a stored node. It does not count as a use.
[[nodiscard]] NodeRef alias_of(const Node& stored);

/// The same elements, as a constant. So are the windows on it.
[[nodiscard]] NodeRef detached_window(const Node& stored);
/// The node that frees a stored node's elements. Null if they are borrowed.
[[nodiscard]] inline const NodeRecord* owner_of(const Node& stored) { return record_of(stored).owner; }

/// The bytes of that many elements. Throws ShapeError if they overflow 63 bits.
[[nodiscard]] std::size_t bytes_for(DType dtype, const Layout& layout);

}  // namespace weft::runtime
