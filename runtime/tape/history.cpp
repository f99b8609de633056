#include "runtime/tape/history.hpp"

#include <algorithm>
#include <iterator>
#include <unordered_map>
#include <utility>

#include <weft/detail/resize.hpp>
#include <weft/tape.hpp>

#include "runtime/interpreter/strided_copy.hpp"
#include "runtime/process/lifetime.hpp"
#include "runtime/tape/copies.hpp"
#include "runtime/tape/tape.hpp"

namespace weft {
namespace tape {
namespace {

using runtime::Lock;
using runtime::NodeRecord;
using Histories = std::unordered_map<const NodeRecord*, History>;

thread_local bool is_paused_here = false;

}  // namespace

constinit std::atomic<std::int64_t> history_count = 0;

// A chain can be as long as a loop ran, so it is taken apart here rather than by recursion.
Record::~Record() {
  while (!earlier.empty()) {
    const std::shared_ptr<Record> record = std::move(earlier.back());
    earlier.pop_back();
    if (record.use_count() > 1) continue;
    std::ranges::move(std::exchange(record->earlier, {}), std::back_inserter(earlier));
  }
}

NodeRef frame_of(const Node& stored) {
  const NodeRecord* const owner = runtime::owner_of(stored);
  if (owner == nullptr || owner->dtype != stored.dtype || !owner->layout->is_contiguous) return {};
  const std::int64_t capacity = detail::capacity_of(*owner);
  return runtime::window_on(*owner,
                            capacity > owner->layout->size ? runtime::row_major_layout(capacity)
                                                           : runtime::row_major_layout(owner->layout->shape),
                            0);
}

bool has_history(const Node& stored) {
  const NodeRecord* const owner = runtime::owner_of(stored);
  return owner != nullptr && owner->is_taped.load(std::memory_order_relaxed);
}

std::optional<History> history_of(const Node& stored) {
  if (!has_history(stored)) return std::nullopt;
  const auto held = runtime::lock(Lock::Tape);
  const Histories& histories = runtime::immortal<Histories>();
  const auto found = histories.find(runtime::owner_of(stored));
  return found != histories.end() ? std::optional(found->second) : std::nullopt;
}

void set_history(const Node& stored, History history) {
  const NodeRecord* const owner = runtime::owner_of(stored);
  const auto held = runtime::lock(Lock::Tape);
  std::swap(runtime::immortal<Histories>()[owner], history);  // The old one goes once the lock is released.
  if (!owner->is_taped.exchange(true)) ++history_count;
}

void forget(const NodeRecord& owner) noexcept {
  Histories::node_type old;
  const auto held = runtime::lock(Lock::Tape);
  old = runtime::immortal<Histories>().extract(&owner);
  if (owner.is_taped.exchange(false)) --history_count;
}

void expect_written(const Node& window, const Region& region) {
  const auto held = runtime::lock(Lock::Tape);
  NodeRef& expected = runtime::immortal<Histories>().at(runtime::owner_of(window)).expected;
  if (!detail::is_unshared(*expected)) expected = copy_of(*expected);
  runtime::copy_in_order(window, *region.within(*expected));
}

std::uint64_t new_evaluation_number() {
  static constinit std::atomic<std::uint64_t> last = 0;
  return ++last;
}

History faulty_history(const Node& frame, std::string fault) {
  const LayoutRef layout = LayoutRef::share(frame.layout);
  History history{
      std::make_shared<Version>(Version{frame.dtype, layout, {}, device_of(frame)}), std::make_shared<Record>(), {}};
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
