#include "frontend/function/trace_cache.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "core/process/lifetime.hpp"

namespace weft::runtime {
namespace {

constexpr std::size_t most_traces = 128;
constexpr std::int64_t most_bytes = std::int64_t{64} << 20;

}  // namespace

std::shared_ptr<const Trace> TraceCache::find(const Inputs& inputs) {
  auto held = lock(Lock::Functions);
  const auto found = std::ranges::find(entries_, inputs, &Entry::inputs);
  if (found == entries_.end()) return nullptr;
  entries_.splice(entries_.begin(), entries_, found);
  std::shared_ptr<const Trace> trace = found->trace;
  held.unlock();
  return trace->dependencies.are_unchanged() ? std::move(trace) : nullptr;
}

void TraceCache::add(const Inputs& inputs, std::shared_ptr<const Trace> trace, std::int64_t bytes) {
  // It is made before the lock and destroyed after it, since memory has an earlier lock.
  std::list<Entry> apart = {{inputs, std::move(trace), bytes}};
  const auto held = lock(Lock::Functions);
  entries_.splice(entries_.begin(), apart);
  std::size_t count = 1;
  for (auto next = std::next(entries_.begin()); next != entries_.end();) {
    const auto entry = next++;
    const Dependencies& dependencies = entry->trace->dependencies;
    const bool is_of_use =
        entry->inputs != inputs && !dependencies.is_any_destroyed() && !dependencies.is_any_replaced();
    if (is_of_use && count < most_traces && bytes + entry->bytes <= most_bytes) {
      ++count;
      bytes += entry->bytes;
    } else {
      apart.splice(apart.end(), entries_, entry);
    }
  }
}

}  // namespace weft::runtime
