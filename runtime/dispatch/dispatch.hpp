#pragma once

#include <span>

#include "runtime/plan/plan.hpp"
#include "runtime/plan/signature.hpp"

namespace weft::runtime {

/// Writes each source to its target, as if all sources were read first. Targets do not overlap each other or
/// themselves. A call like one of this thread's recent ones takes no lock and allocates nothing.
void dispatch(std::span<const Store> stores, detail::Site site);

/// What a Function computes, for one shape or for many.
struct FunctionGraph {
  graph::Graph graph;
  std::shared_ptr<const Plan> plan{};  ///< For the CPU. Without one, a plan is found as for any evaluation.
  bool has_empty_shape = false;
  std::uint64_t serial = new_serial();
};

void dispatch(const FunctionGraph& function, std::vector<std::int64_t> symbols, std::vector<std::uint64_t> arguments,
              detail::Site site, Device device);

/// Sets up this thread's caches now, so that its first evaluation need not.
void prepare_to_dispatch();

}  // namespace weft::runtime
