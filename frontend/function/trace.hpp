#pragma once

#include <memory>
#include <vector>

#include "frontend/function/dependencies.hpp"
#include "frontend/function/formula.hpp"
#include "runtime/dispatch/dispatch.hpp"

namespace weft::runtime {

/// All that a call needs, for one shape or for a range of them.
struct Trace {
  std::shared_ptr<const FunctionGraph> code;
  Interface interface;
  std::vector<NodeRef> captured;
  Dependencies dependencies;
};

/// `plan` is for the formula's graph, and may be null.
[[nodiscard]] Trace trace_of(Formula formula, std::shared_ptr<const Plan> plan = nullptr);

/// The trace for just this sample's shapes. It shares `likely`, which may be null, if that computes the same.
[[nodiscard]] Trace trace_of(const Sample& sample, const std::shared_ptr<const FunctionGraph>& likely);

}  // namespace weft::runtime
