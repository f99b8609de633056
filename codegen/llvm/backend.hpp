#pragma once

// Loops to machine code. This header is free of LLVM's.

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "codegen/ir/loops.hpp"
#include "core/process/target.hpp"
#include "runtime/plan/gpu_code.hpp"

namespace weft::codegen {

enum class Format : std::uint8_t { Object, Assembly, LlvmIr };

/// Walkable functions have frame pointers, for perf, and unwind tables, for gdb.
enum class Frames : std::uint8_t { Bare, Walkable };

/// The symbol of a plan's nest.
[[nodiscard]] std::string nest_symbol(std::string_view plan_name, std::size_t nest);

/// A position-independent ELF object with one function for each nest, or a listing of it. Callers take turns.
[[nodiscard]] std::string emit(const LoopPlan& plan, std::string_view plan_name, const runtime::Target& target,
                               Format format, Frames frames = Frames::Bare);

/// The same for a GPU, whose assembly is PTX.
[[nodiscard]] runtime::GpuCode emit_for_gpu(const LoopPlan& plan, std::string_view plan_name,
                                            const runtime::Target& target, Format format = Format::Assembly);

/// This CPU's name and features, as native code depends on them.
[[nodiscard]] const std::string& describe_host();

}  // namespace weft::codegen
