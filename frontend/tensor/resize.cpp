// No view or expression reaches past the end of the tensor whose storage it shares, because a tensor that is shared
// moves to new storage when it shrinks. So appending in place is always safe.

#include <algorithm>
#include <atomic>
#include <cstring>
#include <utility>

#include <fmt/format.h>

#include <weft/detail/resize.hpp>
#include <weft/detail/runtime.hpp>
#include <weft/error.hpp>

#include "core/devices/device_memory.hpp"
#include "core/devices/process_group.hpp"
#include "core/storage/lineage_hook.hpp"
#include "core/storage/memory.hpp"
#include "core/storage/node.hpp"
#include "core/storage/replacement.hpp"
#include "frontend/tape/tape.hpp"
#include "runtime/dispatch/transfer.hpp"

namespace weft::detail {
namespace {

using runtime::NodeRecord;
using runtime::Ownership;
using runtime::record_of;

/// A tensor that has not been used has no allocation to keep, and its capacity may be more than the machine has.
constexpr std::int64_t most_unused_bytes_kept = std::int64_t{64} << 20;

bool has_one_holder(const Node& node) { return record_of(node).count.load(std::memory_order_acquire) == 1; }
bool is_on_gpu(const Node& tensor) { return !record_of(tensor).device.is_cpu(); }
bool is_used(const Node& tensor) {
  return __atomic_load_n(&tensor.data, __ATOMIC_ACQUIRE) != nullptr || is_on_gpu(tensor);
}

void require_resizable(const Node& tensor) {
  runtime::refuse_group(record_of(tensor).device, "resizing or extending a tensor");
}

/// The node whose allocation the tensor may grow into, if there is one.
const Node* allocation_under(const Node& tensor) {
  const NodeRecord& record = record_of(tensor);
  if (record.ownership == Ownership::Prefix) return record.inputs()[0];
  return record.ownership == Ownership::Allocated ? &tensor : nullptr;
}

bool has_room_for(const Node& tensor, std::int64_t size) {
  return allocation_under(tensor) != nullptr && size <= capacity_of(tensor);
}

/// The node that has the tensor's values, which it need not have copied yet. Null if it has none.
const Node* values_of(const Node& tensor) {
  if (tensor.layout->size == 0) return nullptr;
  if (is_used(tensor)) return &tensor;
  if (record_of(tensor).input_count == 0) return nullptr;
  if (has_one_holder(tensor)) return record_of(tensor).inputs()[0];
  data_of(tensor);  // Through a view, another thread could release the input.
  return &tensor;
}

NodeRef unused_node(DType dtype, LayoutRef layout, std::int64_t capacity, const Node* earlier = nullptr) {
  const std::size_t bytes = runtime::bytes_for(dtype, Layout{{capacity}, {1}, capacity});
  return runtime::allocated_node(dtype, std::move(layout), nullptr, {bytes, runtime::resource_for(bytes)}, earlier);
}

/// New storage, with as many of the tensor's values as `layout` has room for.
NodeRef relocated(const Node& tensor, LayoutRef layout, std::int64_t capacity) {
  require_resizable(tensor);
  NodeRef node = is_on_gpu(tensor) ? runtime::allocate_on(device_of(tensor), tensor.dtype, *layout, capacity)
                                   : unused_node(tensor.dtype, std::move(layout), capacity);
  if (const Node* const values = values_of(tensor); values != nullptr && node->layout->size > 0) {
    const std::int64_t count = std::min(values->layout->size, node->layout->size);
    runtime::copy_bytes(*values, *node, static_cast<std::size_t>(count * size_of(tensor.dtype)));
    runtime::note_lineage(&tensor, *node);
  }
  return node;
}

/// Keeps the storage, which has room.
void set_layout(NodeRef& tensor, LayoutRef layout) {
  if (has_one_holder(*tensor)) {
    release(std::exchange(const_cast<Node&>(*tensor).layout, layout.leak()));
    runtime::renew(*tensor);
  } else {
    replace_storage(tensor, runtime::prefix_of(*allocation_under(*tensor), std::move(layout)));
  }
}

void resize_to(NodeRef& tensor, LayoutRef layout) {
  require_resizable(*tensor);
  static_cast<void>(runtime::bytes_for(tensor->dtype, *layout));
  if (tape::is_in_use()) tape::before_resizing("resize", *tensor);
  const std::int64_t size = layout->size;
  const bool keeps_capacity =
      is_used(*tensor) || capacity_of(*tensor) * size_of(tensor->dtype) <= most_unused_bytes_kept;
  const bool owns_alone = allocation_under(*tensor) != nullptr && is_unshared(*tensor);
  if (owns_alone && keeps_capacity && size <= capacity_of(*tensor)) return set_layout(tensor, std::move(layout));
  if (is_on_gpu(*tensor))
    return replace_storage(tensor, relocated(*tensor, std::move(layout), std::max(size, capacity_of(*tensor))));

  NodeRef earlier = NodeRef::share(size > 0 ? values_of(*tensor) : nullptr);
  if (earlier.get() != nullptr && !owns_alone) {
    // Views could change the values before the first use copies them.
    const std::int64_t kept = std::min(size, earlier->layout->size);
    earlier = relocated(*earlier, runtime::passing_layout(kept), kept);
  }
  const std::int64_t capacity = keeps_capacity ? std::max(size, capacity_of(*tensor)) : size;
  NodeRef resized = unused_node(tensor->dtype, std::move(layout), capacity, earlier.get());
  if (earlier.get() != nullptr) runtime::note_lineage(tensor, *resized);
  replace_storage(tensor, std::move(resized));
}

/// Has `write` fill the new elements, and only then changes the tensor, which they may be computed from.
template <class Write>
void append(NodeRef& tensor, const Shape& shape, Write write) {
  const std::int64_t size = element_count("extend", shape);
  if (tape::is_in_use()) tape::before_resizing("extend", *tensor);
  const auto write_to = [&, old_size = tensor->layout->size](const Node& node) {
    if (size > old_size)
      write(node, runtime::address_of(node) + static_cast<std::uint64_t>(old_size * size_of(node.dtype)),
            size - old_size);
  };
  if (!has_room_for(*tensor, size)) {
    const std::int64_t doubled = 2 * std::min(capacity_of(*tensor), INT64_MAX / 2 / size_of(tensor->dtype));
    NodeRef larger = relocated(*tensor, runtime::passing_layout(shape), std::max(size, doubled));
    write_to(*larger);
    return replace_storage(tensor, std::move(larger));
  }
  write_to(*tensor);
  if (has_one_holder(*tensor) && runtime::try_to_lengthen(*tensor->layout, shape, size)) return runtime::renew(*tensor);
  set_layout(tensor, runtime::passing_layout(shape));
}

void require_rows(const char* caller, const Shape& shape) {
  if (shape.empty()) throw ShapeError(fmt::format("{}: shape () has no rows", caller));
}

}  // namespace

Shape lengthened_shape(const Shape& shape, std::int64_t rows) {
  require_rows("extend", shape);
  Shape longer = shape;
  if (rows < 0 || __builtin_add_overflow(shape[0], rows, &longer[0])) {
    throw ShapeError(fmt::format("extend: cannot add {} rows to shape {}", rows, to_string(shape)));
  }
  return longer;
}

Shape extended_shape(const Shape& shape, const Shape& rows) {
  require_rows("extend", shape);
  if (rows.size() > 1 && shape.size() == 1 && shape[0] == 0) return rows;
  const bool is_one_row = rows.size() < shape.size();
  if (!std::equal(shape.begin() + 1, shape.end(), rows.begin() + (is_one_row ? 0 : 1), rows.end())) {
    throw ShapeError(fmt::format("extend: shape {} is neither a row of shape {} nor several of them", to_string(rows),
                                 to_string(shape)));
  }
  return lengthened_shape(shape, is_one_row ? 1 : rows[0]);
}

Shape shrunk_shape(const Shape& shape, std::int64_t rows) {
  require_rows("shrink", shape);
  if (rows < 0 || rows > shape[0]) {
    throw ShapeError(fmt::format("shrink: cannot keep {} rows of shape {}", rows, to_string(shape)));
  }
  Shape shorter = shape;
  shorter[0] = rows;
  return shorter;
}

Shape cleared_shape(const Shape& shape) { return shape.empty() ? Shape{0} : shrunk_shape(shape, 0); }

bool is_unshared(const Node& tensor) {
  const NodeRecord& record = record_of(tensor);
  if (!has_one_holder(tensor)) return false;
  return record.owner == nullptr || record.owner == &record || is_unshared(*record.inputs()[0]);
}

std::int64_t capacity_of(const Node& tensor) {
  const Node* const allocated = allocation_under(tensor);
  if (allocated == nullptr) return tensor.layout->size;
  return static_cast<std::int64_t>(runtime::allocation_of(*allocated).bytes) / size_of(tensor.dtype);
}

void resize(NodeRef& tensor, const Shape& shape) {
  if (shape != tensor->layout->shape) resize_to(tensor, runtime::row_major_layout(shape));
}

void reserve(NodeRef& tensor, const Shape& shape) {
  const std::int64_t capacity = element_count("reserve", shape);
  if (tape::is_in_use() && capacity > capacity_of(*tensor)) tape::before_resizing("reserve", *tensor);
  NodeRef roomy =
      capacity > capacity_of(*tensor) ? relocated(*tensor, LayoutRef::share(tensor->layout), capacity) : tensor;
  runtime::address_of(*roomy);
  if (roomy.get() != tensor.get()) replace_storage(tensor, std::move(roomy));
}

void shrink_to_fit(NodeRef& tensor) {
  const Layout& layout = *tensor->layout;
  if (capacity_of(*tensor) <= layout.size) return;
  if (tape::is_in_use()) tape::before_resizing("shrink_to_fit", *tensor);
  replace_storage(tensor, relocated(*tensor, runtime::row_major_layout(layout.shape), layout.size));
}

void extend(NodeRef& tensor, const Argument& rows, Site site) {
  const DType dtype = tensor->dtype;
  const Shape shape = extended_shape(tensor->layout->shape, rows.layout->shape);
  NodeRef moved;  // An empty tensor goes where its first rows are.
  if (runtime::has_other_devices() && !runtime::home_of(*tensor) && device_of(rows).is_cuda())
    moved = runtime::brought_to(device_of(rows), tensor);
  NodeRef& grown = moved.get() != nullptr ? moved : tensor;
  append(grown, shape, [&](const Node& storage, std::uint64_t end, std::int64_t /*count*/) {
    NodeRecord tail{{record_of(*rows.layout).row_major, nullptr, dtype}};
    tail.place(record_of(storage).device, end);
    evaluate_into(tail, rows, site);
    tail.owner = runtime::owner_of(storage);
    runtime::note_lineage(rows, tail);
  });
  if (moved.get() != nullptr) replace_storage(tensor, std::move(moved));
}

void require_count_of_rows(const Shape& shape, std::int64_t count) {
  if (shape.size() != 1) return;
  throw ShapeError(
      fmt::format("extend: on a vector, {0} could be a value or a count; write extend({{x}}) to append a value, or "
                  "extend(zeros<T>({{{0}}})) for that many zeros",
                  count));
}

void extend_with_zeros(NodeRef& tensor, std::int64_t rows) {
  require_count_of_rows(tensor->layout->shape, rows);
  const auto clear = [size = size_of(tensor->dtype), device = device_of(*tensor)](
                         const Node& /*storage*/, std::uint64_t end, std::int64_t count) {
    const auto bytes = static_cast<std::size_t>(count * size);
    if (!device.is_cpu()) return runtime::memory_of(device).clear(end, bytes);
    std::memset(std::bit_cast<void*>(end), 0, bytes);
  };
  append(tensor, lengthened_shape(tensor->layout->shape, rows), clear);
}

void shrink(NodeRef& tensor, std::int64_t rows) {
  const Shape shape = shrunk_shape(tensor->layout->shape, rows);
  if (shape != tensor->layout->shape) resize_to(tensor, runtime::passing_layout(shape));
}

void clear(NodeRef& tensor) { resize(tensor, cleared_shape(tensor->layout->shape)); }

std::uint64_t Identity::number() const {
  static constinit std::atomic<std::uint64_t> last = 0;
  const std::atomic_ref number(number_);
  if (std::uint64_t none = 0; number == none) number.compare_exchange_strong(none, ++last);
  return number;
}

}  // namespace weft::detail
