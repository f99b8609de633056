#include "frontend/tape/history.hpp"

#include <cstddef>
#include <new>
#include <utility>

#include <weft/detail/resize.hpp>
#include <weft/tape.hpp>

#include "core/process/lifetime.hpp"
#include "core/storage/provenance.hpp"
#include "core/storage/replacement.hpp"
#include "frontend/tape/copies.hpp"
#include "frontend/tape/tape.hpp"

namespace weft {
namespace tape {
namespace {

using runtime::Lock;
using runtime::NodeRecord;

thread_local bool is_paused_here = false;
constinit std::atomic<std::uint64_t> last_parameter_time = 0;

/// Needs Lock::Tape.
Histories& all_histories() {
  // Neither allocated, which could fail, nor destroyed, since a static tensor may be freed later.
  alignas(Histories) static std::byte room[sizeof(Histories)];
  static auto* const histories = new (room) Histories();
  return *histories;
}

/// The records that this one lets go of join a list, which the outermost call works through.
void destroy(Record* record) noexcept {
  static thread_local Record* dead = nullptr;
  static thread_local bool is_destroying = false;
  record->next_dead = std::exchange(dead, record);
  if (std::exchange(is_destroying, true)) return;
  while (dead != nullptr) delete std::exchange(dead, dead->next_dead);
  is_destroying = false;
}

constexpr struct TapeHook final : Hook {
  std::unique_ptr<Change> before_writing(std::span<const runtime::Store> stores, detail::Site site) const override {
    return record_writes(stores, site);
  }
  std::unique_ptr<Change> before_overwriting(NodeRef& tensor, const detail::Argument& source) const override {
    return cut_off(tensor, source);
  }
  [[nodiscard]] bool before_reading_element(const Node& stored) const override { return note_element(stored); }
  void after_item(const detail::Argument& source, const void* value) const override { note_item(source, value); }
  void before_freeing(const NodeRecord& owner) const noexcept override { forget(owner); }
} tape_hook{};

}  // namespace

bool Total::is_followed() {
  was_made_for_view = was_made_for_view && !detail::is_unshared(*values);
  return was_made_for_view;
}

NodeRef Total::set(NodeRef sum) {
  ++changes;
  if (was_made_for_view) {
    copy_elements(*sum, *values);
    return sum;
  }
  if (values.get() != nullptr) runtime::abandon(*values, runtime::Abandoned::ByGradient);
  return std::exchange(values, std::move(sum));
}

std::shared_ptr<Record> new_record() { return {new Record(), destroy}; }

NodeRef frame_of(const Node& stored) {
  const NodeRecord* const owner = runtime::owner_of(stored);
  if (owner == nullptr || owner->dtype != stored.dtype || !owner->layout->is_contiguous) return {};
  const std::int64_t capacity = detail::capacity_of(*owner);
  NodeRef frame = runtime::window_on(*owner,
                                     capacity > owner->layout->size ? runtime::row_major_layout(capacity)
                                                                    : runtime::row_major_layout(owner->layout->shape),
                                     0);
  const_cast<NodeRecord&>(runtime::record_of(*frame)).generation = runtime::timeless;
  return frame;
}

bool has_history(const Node& stored) {
  const NodeRecord* const owner = runtime::owner_of(stored);
  return owner != nullptr && owner->is_taped.load(std::memory_order_relaxed);
}

std::optional<History> history_of(const Node& stored) {
  if (!has_history(stored)) return std::nullopt;
  const auto held = runtime::lock(Lock::Tape);
  const Histories& histories = all_histories();
  const auto found = histories.find(runtime::owner_of(stored));
  return found != histories.end() ? std::optional(found->second) : std::nullopt;
}

void set_histories(Histories changed) noexcept {
  while (!changed.empty()) {
    Histories::node_type entry = changed.extract(changed.begin());
    const NodeRecord* const owner = entry.key();
    if (entry.mapped().version == nullptr) {
      forget(*owner);
      continue;
    }
    Histories::node_type old;  // Released after the lock, which freeing may take too.
    const auto held = runtime::lock(Lock::Tape);
    old = all_histories().extract(owner);
    all_histories().insert(std::move(entry));
    installed_hook = &tape_hook;
    runtime::set_reports_reads(*owner, true);
    if (!owner->is_taped.exchange(true)) ++history_count;
  }
}

void set_history(const Node& stored, History history) {
  set_histories({{runtime::owner_of(stored), std::move(history)}});
}

void forget(const NodeRecord& owner) noexcept {
  Histories::node_type old;
  const auto held = runtime::lock(Lock::Tape);
  old = all_histories().extract(&owner);
  if (owner.is_taped.exchange(false)) --history_count;
}

NodeRef writable_expected(const Node& stored) {
  const auto held = runtime::lock(Lock::Tape);
  NodeRef& expected = all_histories().at(runtime::owner_of(stored)).expected;
  if (!detail::is_unshared(*expected)) expected = copy_of(*expected);
  return expected;
}

void note_new_parameter() { last_parameter_time = new_evaluation_number(); }

std::vector<std::uint64_t> parameters_if_any_after(std::uint64_t evaluation) {
  std::vector<std::uint64_t> serials;
  if (last_parameter_time < evaluation) return serials;
  const auto held = runtime::lock(Lock::Tape);
  for (const auto& [owner, history] : all_histories()) {
    if (history.version->total != nullptr && history.last == nullptr) serials.push_back(runtime::serial_of(*owner));
  }
  return serials;
}

std::uint64_t new_evaluation_number() {
  static constinit std::atomic<std::uint64_t> last = 0;
  return ++last;
}

History faulty_history(const Node& frame, std::string fault) {
  const LayoutRef layout = LayoutRef::share(frame.layout);
  History history{std::make_shared<Version>(Version{frame.dtype, layout, {}, device_of(frame)}), new_record(), {}};
  history.last->evaluation = new_evaluation_number();
  history.last->target = {history.version, layout};
  history.last->fault = std::move(fault);
  return history;
}

bool is_paused() { return is_paused_here; }

}  // namespace tape

NoGrad::NoGrad() : was_paused_(std::exchange(tape::is_paused_here, true)) {}

NoGrad::~NoGrad() { tape::is_paused_here = was_paused_; }

}  // namespace weft
