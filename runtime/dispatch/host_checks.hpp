#pragma once

#include <cstdint>
#include <vector>

#include "graph/graph.hpp"
#include "runtime/plan/signature.hpp"

namespace weft::runtime {

/// The checks of indices that the host can make itself, so that a call need not wait for the GPU's answer. Such indices
/// are braces or a range, which live on the host, or come from argmax or argsort, and so are in range.
class HostChecks {
 public:
  HostChecks() = default;
  explicit HostChecks(const graph::Graph& exact);

  /// Whether the call is sure to pass every check. Throws IndexError if it is sure to fail one.
  [[nodiscard]] bool clears(FlatCall& call) const;

 private:
  struct Check {
    graph::Slot indices;  ///< Absent if they are positions below `bound`.
    std::int64_t bound;
    graph::Slot extent, axis;
  };

  std::vector<Check> checks_;
  bool is_complete_ = false;
};

}  // namespace weft::runtime
