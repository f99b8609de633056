#include "core/storage/watch.hpp"

#include <array>
#include <new>
#include <utility>

#include <weft/detail/watch.hpp>

#include "core/process/lifetime.hpp"

namespace weft {
namespace runtime {
namespace {

thread_local Observer* observer = nullptr;

/// The first of the watches that a handle's count in detail::watch_counts stands for. Needs Lock::Functions.
HandleWatch*& bucket_of(const void* handle) {
  static constinit std::array<HandleWatch*, detail::watch_bucket_count> buckets{};
  return buckets[static_cast<std::size_t>(&detail::watch_count_of(handle) - detail::watch_counts)];
}

}  // namespace

HandleWatch::HandleWatch(const void* handle) : handle_(handle) {
  const auto held = lock(Lock::Functions);
  next_ = std::exchange(bucket_of(handle), this);
  ++std::atomic_ref(detail::watch_count_of(handle));
}

HandleWatch::~HandleWatch() {
  const auto held = lock(Lock::Functions);
  HandleWatch** link = &bucket_of(handle_);
  while (*link != this) link = &(*link)->next_;
  *link = next_;
  if (!has_ended_) --std::atomic_ref(detail::watch_count_of(handle_));
}

void HandleWatch::end(const void* handle) {
  const auto held = lock(Lock::Functions);
  for (HandleWatch* watch = bucket_of(handle); watch != nullptr; watch = watch->next_) {
    if (watch->handle_ == handle && !watch->has_ended_.exchange(true))
      --std::atomic_ref(detail::watch_count_of(handle));
  }
}

Observer::Observer() : outer_(std::exchange(observer, this)) { ++std::atomic_ref(detail::trace_count); }

Observer::~Observer() {
  --std::atomic_ref(detail::trace_count);
  observer = outer_;
}

void Observer::add_extents(std::span<const std::int64_t> extents) noexcept try {
  extents_.insert(extents_.end(), extents.begin(), extents.end());
} catch (const std::bad_alloc&) {
  is_complete_ = false;
}

void Observer::add_use(const void* handle, const Node& node) noexcept try {
  Use& use = uses_[handle];
  if (use.watch == nullptr || use.watch->has_ended()) use.watch = std::make_unique<HandleWatch>(handle);
  use.node = NodeRef::share(&node);
} catch (const std::bad_alloc&) {
  is_complete_ = false;
}

Observed Observer::observed() const {
  if (!is_complete_) throw std::bad_alloc();
  Observed observed{extents_, {}};
  for (const auto& [handle, use] : uses_) {
    if (!use.watch->has_ended()) observed.handles.push_back({handle, use.node});
  }
  return observed;
}

}  // namespace runtime

namespace detail {

constinit int trace_count = 0;
constinit int watch_counts[watch_bucket_count] = {};

void report_extents(const std::int64_t* extents, std::size_t count) noexcept {
  if (runtime::observer != nullptr) runtime::observer->add_extents({extents, count});
}

void report_use(const void* handle, const Node& node) noexcept {
  if (runtime::observer != nullptr) runtime::observer->add_use(handle, node);
}

void report_end(const void* handle) noexcept { runtime::HandleWatch::end(handle); }

}  // namespace detail
}  // namespace weft
