#pragma once

#include <weft/detail/argument.hpp>

#include "core/process/settings.hpp"
#include "graph/graph.hpp"

namespace weft::runtime {

/// Call before interpreting a graph. If that is for want of a compiler, it warns, once for each line and expression,
/// or throws Error under Fallback::error.
void report_fallback(const graph::Graph& graph, const Settings& settings, detail::Site site);

/// A GPU has no interpreter. Throws DeviceError, which says why there is no kernel.
[[noreturn]] void throw_no_gpu_kernel(const Settings& settings, detail::Site site);

}  // namespace weft::runtime
