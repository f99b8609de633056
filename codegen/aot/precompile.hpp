#pragma once

#include <span>
#include <string>

#include "codegen/llvm/kernel_table.hpp"
#include "core/process/target.hpp"
#include "frontend/function/interface.hpp"
#include "graph/graph.hpp"
#include "runtime/aot/recording.hpp"

namespace weft::codegen {

/// One object that registers itself with the runtime at start-up, or a listing of it. For each recorded graph and each
/// target, it holds a specialised plan and generic ones. The CPUs are of one architecture, and none is native. A
/// listing for a GPU is of its kernels alone. `name` identifies the object in messages. The same arguments give the
/// same bytes. A generic plan is named after the first expression that gives it.
[[nodiscard]] std::string precompile(std::span<const runtime::RecordedExpression> recorded,
                                     std::span<const runtime::Target> targets, std::string_view name, Format format,
                                     const Progress& progress);

/// A static library that exports each function to C.
[[nodiscard]] std::string archive(std::span<const runtime::TracedFunction> functions,
                                  std::span<const runtime::Target> targets, std::string_view name);

}  // namespace weft::codegen
