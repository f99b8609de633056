#pragma once

// A bad index must throw from its own statement, so the host has to learn the verdict of each check before it returns.
// It need not hold back the kernels that follow, which look at the verdict themselves before they write a target. Nor
// need it wait at all where it knows the verdict already.

#include <cstdint>
#include <span>
#include <vector>

#include "runtime/dispatch/call.hpp"
#include "runtime/gpu/code.hpp"
#include "runtime/graph/graph.hpp"

namespace weft::runtime::gpu {

/// Throws IndexError if a kernel has reported a bad index.
void require_good(const IndexReport& report);

/// The checks of a call whose verdicts the host might know: their indices are braces or a range, which live on the
/// host, or are positions along an axis, as argmax and argsort give.
class Foresight {
 public:
  Foresight() = default;
  explicit Foresight(const graph::Graph& exact);

  /// Whether the call is sure to pass every check. Throws IndexError if it is sure to fail one.
  [[nodiscard]] bool clears(Call& call) const;

 private:
  struct Check {
    graph::Slot indices;  ///< Absent if they are positions below `bound`.
    std::int64_t bound;
    graph::Slot extent, axis;
  };

  std::vector<Check> checks_;
  bool is_complete_ = false;
};

}  // namespace weft::runtime::gpu
