#pragma once

#include <string>
#include <string_view>

#include "graph/graph.hpp"
#include "runtime/aot/recording_place.hpp"

namespace weft::codegen {

/// What perf and gdb call a plan, compiled ahead of time or not: weft_softmax_cpp_12_exp_a_sub_b for exp(a - b) on line
/// 12 of softmax.cpp. `kind` follows "weft_". It is a C identifier whatever the file is called, since gdb's commands,
/// assemblers and linkers each give punctuation a meaning.
[[nodiscard]] std::string kernel_name(const graph::Graph& graph, const runtime::Place& place,
                                      std::string_view kind = "");

}  // namespace weft::codegen
