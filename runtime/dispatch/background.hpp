#pragma once

// Compiling on a thread of its own, for calls that have a generic plan to run meanwhile. The thread lives only while it
// has work. Exit and fork wait for the plan that it is on, as they do for any thread that compiles.

#include <atomic>
#include <memory>

#include "core/process/settings.hpp"
#include "graph/graph.hpp"

namespace weft::runtime {

/// A plan that is to be put into the cache. A request that nobody holds any more is dropped.
struct PlanRequest {
  /// Also if compiling failed.
  [[nodiscard]] bool is_done() const;

  graph::Graph graph;
  Settings settings;
  detail::Site site;
  mutable std::atomic<bool> has_ended = false;
};

/// Null if there is no compiler.
[[nodiscard]] std::shared_ptr<const PlanRequest> request_plan(graph::Graph graph, const Settings& settings,
                                                              detail::Site site);

/// Waits until every request is done.
void finish_requests();

}  // namespace weft::runtime
