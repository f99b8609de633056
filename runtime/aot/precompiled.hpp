#pragma once

// The kernels that weft-aot compiled and the program linked.

#include <string>

#include "core/process/settings.hpp"
#include "graph/graph.hpp"
#include "runtime/aot/kernel_table.hpp"

/// An object calls these as it is loaded and unloaded.
extern "C" void weft_register_kernels(const weft::runtime::KernelTable* table) noexcept;
extern "C" void weft_unregister_kernels(const weft::runtime::KernelTable* table) noexcept;

namespace weft::runtime {

/// The most specialised precompiled plan that computes a graph without symbols, for the newest CPU that the target
/// can stand in for.
[[nodiscard]] BoundPlan find_precompiled(const graph::Graph& exact, const Settings& settings);

/// Why some linked kernels cannot be used here, or nothing.
[[nodiscard]] std::string why_kernels_are_unused(const Target& target);

}  // namespace weft::runtime
