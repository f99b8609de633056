#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "core/process/settings.hpp"
#include "graph/graph.hpp"
#include "runtime/dispatch/family.hpp"
#include "runtime/plan/plan.hpp"

namespace weft::runtime {

/// Asked before a plan is compiled, with a hash of its family. If it is empty, the effort is the usual one.
using ChooseEffort = std::function<Effort(std::uint64_t family)>;

/// Finds a plan for a graph without symbols: a precompiled one, or else one from the cache that all threads share,
/// which it compiles if need be.
///
/// Which plan is compiled is up to the graph's Family. A call that `is_hot` has a generic plan already, so it gets only
/// a precompiled or a specialised one that is at hand. There is no plan if there is no compiler, or if none is cached
/// and the effort is None.
[[nodiscard]] BoundPlan find_plan(const graph::Graph& exact, const Settings& settings, bool is_hot, detail::Site site,
                                  const ChooseEffort& choose_effort);

/// The compiled plan for just this graph, which may have symbols. Null if there is no compiler.
[[nodiscard]] std::shared_ptr<const Plan> plan_for(const graph::Graph& graph, const Settings& settings,
                                                   detail::Site site);

/// Empties that cache, so that each graph is compiled again.
void drop_plans();

/// Advances whenever a plan is added. A plan's `last_used` is set from it.
inline constinit std::atomic<std::int64_t> plan_clock = 0;

inline void touch(const Plan& plan) {
  const std::int64_t now = plan_clock.load(std::memory_order_relaxed);
  if (plan.last_used.load(std::memory_order_relaxed) != now) plan.last_used.store(now, std::memory_order_relaxed);
}

}  // namespace weft::runtime
