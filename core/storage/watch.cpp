#include "core/storage/watch.hpp"

#include <array>
#include <new>
#include <utility>

#include <weft/detail/watch.hpp>

#include "core/process/lifetime.hpp"
#include "core/storage/tape_hook.hpp"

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

void HandleWatch::rebind(const void* handle) {
  const auto held = lock(Lock::Functions);
  for (HandleWatch* watch = bucket_of(handle); watch != nullptr; watch = watch->next_) {
    if (watch->handle_ == handle && !watch->has_ended_) watch->was_rebound_ = true;
  }
}

Observer::Observer() : outer_(std::exchange(observer, this)) { ++std::atomic_ref(detail::trace_count); }

Observer::~Observer() {
  --std::atomic_ref(detail::trace_count);
  observer = outer_;
}

void Observer::add_extents(std::span<const std::int64_t> extents) noexcept try {
  observed_.extents.insert(observed_.extents.end(), extents.begin(), extents.end());
} catch (const std::bad_alloc&) {
  is_complete_ = false;
}

void Observer::add_use(const void* handle, const Node& node) noexcept try {
  HandleUse& use = uses_[handle];
  if (use.watch == nullptr || use.watch->has_ended()) use.watch = std::make_shared<HandleWatch>(handle);
  use.handle = handle;
  use.node = NodeRef::share(&node);
} catch (const std::bad_alloc&) {
  is_complete_ = false;
}

void Observer::add_read(const Node& node) noexcept try {
  std::vector<NodeRef>& reads = observed_.reads;
  if (record_of(node).is_counted && (reads.empty() || reads.back().get() != &node))
    reads.push_back(NodeRef::share(&node));
} catch (const std::bad_alloc&) {
  is_complete_ = false;
}

Observed Observer::observed() const {
  if (!is_complete_) throw std::bad_alloc();
  Observed observed = observed_;
  for (const auto& [handle, use] : uses_) {
    if (!use.watch->has_ended()) observed.handles.push_back(use);
  }
  return observed;
}

void report_reads(const detail::Argument& source) noexcept {
  using Token = detail::Formula::Token;
  if (source.formula == nullptr) return detail::report_read(*source.slots[0].node);
  const detail::Slot* slot = source.slots;
  for (const Token step : std::span(source.formula->steps, static_cast<std::size_t>(source.formula->size))) {
    if (step.op == Token::node) detail::report_read(*slot->node);
    if (step.op == Token::node || step.op == Token::scalar) ++slot;
  }
}

void report_gradient(const NodeRef& result, const std::vector<NodeRef>& inputs) {
  if (observer != nullptr) observer->add_gradient({result, inputs});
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

void report_use_of_formula(const void* expression) noexcept { report_use(expression, *empty_node(DType::Bool)); }

void report_read(const Node& node) noexcept {
  if (runtime::observer != nullptr) runtime::observer->add_read(node);
}

void* try_to_open(const void* handle, const Node& node) noexcept try {
  if (runtime::reports_reads(node))
    runtime::set_reports_reads(node, tape::is_in_use() && tape::hook().before_reading_element(node));
  return data_of(opened(handle, node));
} catch (const std::exception&) {
  return nullptr;
}

void throw_unreachable(const Node& node) {
  static_cast<void>(data_of(node));  // Throws the reason, unless memory has been freed since.
  throw std::bad_alloc();
}

// What a traced function rebinds is its own working state, which must not outdate its earlier traces.
void report_rebinding(const void* handle) noexcept {
  if (runtime::observer == nullptr) runtime::HandleWatch::rebind(handle);
}

void report_end(const void* handle) noexcept { runtime::HandleWatch::end(handle); }

}  // namespace detail
}  // namespace weft
