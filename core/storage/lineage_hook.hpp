#pragma once

// What assignment tells frontend/gradient/lineage.hpp. The hook is null in a program that has no `grad`.

#include <atomic>
#include <span>

#include "core/storage/node.hpp"

namespace weft::runtime {

/// Takes the stores of one statement, before they are written.
using LineageHook = void (*)(std::span<const Store>);
extern constinit std::atomic<LineageHook> lineage_hook;

inline bool keeps_lineage() { return lineage_hook.load(std::memory_order_relaxed) != nullptr; }

inline void note_lineage(std::span<const Store> stores) {
  if (const LineageHook hook = lineage_hook.load(std::memory_order_relaxed)) hook(stores);
}

inline void note_lineage(const detail::Argument& source, const Node& target) {
  const Store only{&source, &target};
  note_lineage({&only, 1});
}

}  // namespace weft::runtime
