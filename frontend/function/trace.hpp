#pragma once

#include <memory>
#include <span>
#include <vector>

#include "frontend/function/formula.hpp"
#include "runtime/dispatch/dispatch.hpp"

namespace weft::runtime {

/// All that a call needs, for one shape or for a range of them.
struct Trace {
  std::shared_ptr<const FunctionGraph> code;
  Interface interface;
  std::vector<NodeRef> captured;
  std::vector<NodeRef> sources;  ///< It is out of date once the tensor of one of these has been replaced.
};

/// `plan` is for the formula's graph, and may be null.
[[nodiscard]] Trace trace_of(Formula formula, std::shared_ptr<const Plan> plan = nullptr);

/// The trace for just this sample's shapes. It shares `likely`, which may be null, if that computes the same.
[[nodiscard]] Trace trace_of(const Sample& sample, const std::shared_ptr<const FunctionGraph>& likely);

/// Whether a Tensor has given up the storage of one of these stored nodes.
[[nodiscard]] bool is_any_replaced(std::span<const NodeRef> sources);

}  // namespace weft::runtime
