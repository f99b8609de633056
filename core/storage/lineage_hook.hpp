#pragma once

// What assignment tells frontend/gradient/lineage.hpp. The hook is null in a program that has no `grad`.

#include <atomic>
#include <span>

#include "core/storage/node.hpp"

namespace weft::runtime {

struct LineageHook {
  /// Logs the stores of one statement, and returns where in the log it starts.
  std::size_t (*note)(std::span<const Store>);
  /// Forgets what this thread has logged from there on.
  void (*forget)(std::size_t start) noexcept;
};
extern constinit std::atomic<const LineageHook*> lineage_hook;

inline bool keeps_lineage() { return lineage_hook.load(std::memory_order_relaxed) != nullptr; }

/// Runs a statement. It is logged first, as that may run out of memory, and forgotten if it throws.
template <class Statement>
[[gnu::always_inline]] inline void with_lineage(std::span<const Store> stores, const Statement& statement) {
  const LineageHook* const hook = lineage_hook.load(std::memory_order_relaxed);
  const std::size_t start = hook != nullptr ? hook->note(stores) : 0;
  try {
    statement();
  } catch (...) {
    if (hook != nullptr) hook->forget(start);
    throw;
  }
}

/// For a copy that has just been made.
inline void note_lineage(const detail::Argument& source, const Node& copy) {
  const Store only{&source, &copy};
  with_lineage({&only, 1}, [] {});
}

}  // namespace weft::runtime
