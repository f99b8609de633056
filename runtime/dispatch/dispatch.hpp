#pragma once

#include <span>

#include "runtime/dispatch/call.hpp"

namespace weft::runtime {

/// Writes each source to its target, as if all sources were read first. Targets do not overlap each other or
/// themselves. A call like one of this thread's recent ones takes no lock and allocates nothing.
void dispatch(std::span<const Store> stores, detail::Site site);

/// Sets up this thread's caches now, so that its first evaluation need not.
void prepare_to_dispatch();

}  // namespace weft::runtime
