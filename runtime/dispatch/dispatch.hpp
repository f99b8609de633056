#pragma once

#include <span>

#include "runtime/dispatch/call.hpp"
#include "runtime/dispatch/plan.hpp"

namespace weft::runtime {

/// Writes each source to its target, as if all sources were read first. Targets do not overlap each other or
/// themselves. A call like one of this thread's recent ones takes no lock and allocates nothing.
void dispatch(std::span<const Store> stores, detail::Site site);

/// Runs the graph of a Function: with its own plan, or if that is null with a precompiled one or the interpreter.
/// `serial` tells it from every other Function's.
void dispatch(const graph::Graph& generic, std::uint64_t serial, std::shared_ptr<const Plan> plan,
              std::vector<std::int64_t> symbols, std::vector<std::uint64_t> arguments, detail::Site site,
              Device device = {});

/// Sets up this thread's caches now, so that its first evaluation need not.
void prepare_to_dispatch();

}  // namespace weft::runtime
