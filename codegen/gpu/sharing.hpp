#pragma once

// How the threads of a block share the loops of one stage.
//
//     for j: s += x[j]   =>   each thread: for j = lane, lane + 32, ...: s += x[j]
//                             for half in 16, 8, 4, 2, 1: s += s of the thread lane + half

#include <vector>

#include "codegen/stages/stage.hpp"
#include "core/process/target.hpp"

namespace weft::codegen::gpu {

/// How many threads can usefully work on one output of a reduction, or on one row of a scan.
[[nodiscard]] int useful_lanes(const Stage& stage, const std::vector<Array>& arrays, const runtime::Target& target);

/// The sweep of a stage that does not reduce. Expects merged loops.
[[nodiscard]] Sweep share_map(const Stage& stage, const std::vector<Array>& arrays, int threads);

/// The sweep of a reduction, whose logical lanes become threads so that its bits are the CPU's. It and the scans may
/// add scratch.
[[nodiscard]] Sweep share_reduction(const Stage& stage, int threads, Staging& staging);
[[nodiscard]] Sweep share_scan(Stage stage, int threads, Staging& staging);
[[nodiscard]] Sweep scan_in_lanes(Stage stage, int lanes, int threads, Staging& staging);

/// A product of floats keeps its order, on which overflow depends.
[[nodiscard]] bool may_scan_in_any_order(const Stage& scan);

/// How many copies of a body a thread works on at once.
[[nodiscard]] int copies_of(const Body& body, int most);

}  // namespace weft::codegen::gpu
