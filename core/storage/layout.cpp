#include "core/storage/layout.hpp"

#include <algorithm>
#include <array>
#include <memory>

#include <fmt/format.h>

#include <weft/detail/strided_iterator.hpp>
#include <weft/error.hpp>

#include "core/process/lifetime.hpp"

namespace weft {
namespace runtime {

constinit const LayoutRecord empty_layout{
    {Shape{0}, Strides{1}, 0, true, false, &empty_layout}, 1, 0, 0, 0, &empty_layout};
constinit const LayoutRecord scalar_layout{
    {Shape{}, Strides{}, 1, true, false, &scalar_layout}, 2, 0, 0, 0, &scalar_layout};

namespace {

constexpr std::size_t most_permanent = 4096;

/// The permanent layouts, by open addressing. Entries are only added, under Lock::Layouts, so reading needs no lock.
constinit std::array<std::atomic<const LayoutRecord*>, 2 * most_permanent> table{};
constinit std::atomic<std::size_t> permanent_count = 0;
constinit std::atomic<std::uint64_t> last_id = 2;

/// The counted layouts that this thread used last.
struct RecentLayouts {
  std::array<LayoutRef, 256> entries;
};

[[noreturn]] void throw_too_large(const Shape& shape) {
  throw ShapeError(
      fmt::format("the size of shape {} overflows the limit of 63 bits{}", to_string(shape), hint_if_wrapped(shape)));
}

std::unique_ptr<LayoutRecord> describe(const Shape& shape, const Strides& strides, std::uint64_t hash) {
  const Strides dense = row_major_strides(shape);
  auto record = std::make_unique_for_overwrite<LayoutRecord>();
  static_cast<Layout&>(*record) = {shape, strides, 1, true};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    record->size *= shape[axis];
    if (shape[axis] <= 1) continue;
    record->is_contiguous = record->is_contiguous && strides[axis] == dense[axis];
    std::int64_t& end = strides[axis] < 0 ? record->lowest : record->highest;
    std::int64_t reach = 0;
    if (__builtin_mul_overflow(shape[axis] - 1, strides[axis], &reach) || __builtin_add_overflow(end, reach, &end)) {
      throw ShapeError(fmt::format("the span of shape {} with strides {} overflows the limit of 63 bits",
                                   to_string(shape), to_string(strides)));
    }
  }
  record->is_contiguous = record->is_contiguous || record->size == 0;
  record->id = ++last_id;
  record->hash = hash;
  record->row_major = strides == dense ? record.get() : &record_of(*strided_layout(shape, dense).leak());
  record->lasting_shape = record->row_major->lasting_shape;
  return record;
}

void destroy(const LayoutRecord* record) {
  if (record->row_major != record) detail::release(record->row_major);
  delete record;
}

bool matches(const Layout* layout, const Shape& shape, const Strides& strides, std::uint64_t hash) {
  return record_of(*layout).hash == hash && layout->shape == shape && layout->strides == strides;
}

/// The entry that holds the layout, or else the free one where it belongs.
std::atomic<const LayoutRecord*>& entry_for(const Shape& shape, const Strides& strides, std::uint64_t hash) {
  for (std::uint64_t probe = hash;; ++probe) {
    auto& entry = table[probe % table.size()];
    const LayoutRecord* const record = entry.load(std::memory_order_acquire);
    if (record == nullptr || matches(record, shape, strides, hash)) return entry;
  }
}

LayoutRef counted(LayoutRecord* record) {
  record->is_counted = true;
  record->count.store(1, std::memory_order_relaxed);
  return LayoutRef(record);
}

/// Makes the record permanent if there is room, and otherwise counted.
LayoutRef publish(LayoutRecord* record) {
  auto held = lock(Lock::Layouts);
  auto& entry = entry_for(record->shape, record->strides, record->hash);
  if (const LayoutRecord* const earlier = entry.load()) {
    held.unlock();
    destroy(record);
    return LayoutRef(earlier);
  }
  if (permanent_count == most_permanent) return counted(record);
  ++permanent_count;
  if (record->row_major == record) record->lasting_shape = record;
  entry.store(record, std::memory_order_release);
  return LayoutRef(record);
}

}  // namespace

Strides row_major_strides(const Shape& shape) {
  Strides strides;
  for (const std::int64_t extent : shape) {
    if (extent < 0) throw ShapeError(fmt::format("shape {} has a negative extent", to_string(shape)));
    strides.push_back(0);
  }
  std::int64_t stride = 1;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    strides[axis] = stride;
    if (__builtin_mul_overflow(stride, std::max<std::int64_t>(shape[axis], 1), &stride)) throw_too_large(shape);
  }
  if (stride == INT64_MAX) throw_too_large(shape);  // What an extent beyond int64 becomes.
  return strides;
}

LayoutRef row_major_layout(const Shape& shape) { return strided_layout(shape, row_major_strides(shape)); }

LayoutRef strided_layout(const Shape& shape, const Strides& strides) {
  if (shape.empty()) return LayoutRef(&scalar_layout);
  std::uint64_t hash = shape.size();
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    hash = mix(mix(hash, static_cast<std::uint64_t>(shape[axis])), static_cast<std::uint64_t>(strides[axis]));
  }
  // Another thread may have just filled the free entry with something else.
  const LayoutRecord* const found = entry_for(shape, strides, hash).load(std::memory_order_acquire);
  if (found != nullptr && matches(found, shape, strides, hash)) return LayoutRef(found);
  if (permanent_count < most_permanent) return publish(describe(shape, strides, hash).release());

  auto& entries = per_thread<RecentLayouts>().entries;
  LayoutRef& recent = entries[hash % entries.size()];
  if (recent.get() == nullptr || !matches(recent.get(), shape, strides, hash)) {
    recent = counted(describe(shape, strides, hash).release());
  }
  return recent;
}

LayoutRef passing_layout(const Shape& shape) { return counted(describe(shape, row_major_strides(shape), 0).release()); }

bool try_to_lengthen(const Layout& layout, const Shape& shape, std::int64_t size) {
  auto& record = const_cast<LayoutRecord&>(record_of(layout));
  // An empty layout may differ from the shape in more than its rows.
  if (record.count.load(std::memory_order_acquire) != 1 || record.row_major != &record || layout.size == 0)
    return false;
  record.shape[0] = shape[0];
  record.size = size;
  record.highest = size - 1;
  record.id = ++last_id;
  return true;
}

}  // namespace runtime

namespace detail {

void retain(const Layout* layout) noexcept {
  if (layout != nullptr && layout->is_counted) {
    runtime::record_of(*layout).count.fetch_add(1, std::memory_order_relaxed);
  }
}

void release_counted(const Layout* layout) noexcept {
  const runtime::LayoutRecord& record = runtime::record_of(*layout);
  if (record.count.fetch_sub(1, std::memory_order_acq_rel) == 1) runtime::destroy(&record);
}

std::int64_t offset_at(const Layout& layout, std::int64_t position) noexcept {
  std::int64_t offset = 0;
  for (std::size_t axis = layout.shape.size(); axis-- > 0;) {
    offset += position % layout.shape[axis] * layout.strides[axis];
    position /= layout.shape[axis];
  }
  return offset;
}

}  // namespace detail
}  // namespace weft
