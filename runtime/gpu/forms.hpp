#pragma once

#include <string_view>

#include "runtime/graph/graph.hpp"

namespace weft::runtime::gpu {

/// What users call an operation of the graph that cannot run on a GPU, or nothing.
[[nodiscard]] std::string_view op_without_gpu_form(const graph::Graph& graph);

/// Throws DeviceError, which names it.
void require_gpu_forms(const graph::Graph& graph);
[[noreturn]] void throw_no_gpu_form(std::string_view op);

}  // namespace weft::runtime::gpu
