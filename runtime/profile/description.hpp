#pragma once

// What the profiler knows about a call before it runs.

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include <weft/profiler.hpp>

#include "graph/graph.hpp"
#include "graph/summary.hpp"
#include "runtime/plan/plan.hpp"

namespace weft::profile {

/// The least that one call of a kernel must do.
struct Cost {
  double bytes = 0;
  double flops = 0;
  double operations = 0;  ///< In simple vector operations on four bytes.
};

/// What might be worth advice.
struct Symptoms {
  std::int64_t overlap_bytes = 0;  ///< Of temporaries that overlap forces.
  std::int64_t widest_stride = 0;  ///< In elements, of a large array that is not walked along its memory.
  bool is_scattered = false;       ///< The same, where the stride is not one number.
  bool widens_float = false;
  bool scatters_alone = false;   ///< A large scatter has no axis to share among threads.
  bool gathers_columns = false;  ///< A large gather picks single elements from the rows of an array.
  bool sums_products = false;    ///< A large sum of floats is a matrix product.
};

struct Description {
  std::uint64_t plan_id = 0;
  std::string expression;
  graph::ShapeRanges shapes;
  std::uint64_t family = 0;  ///< The same for all shapes of an expression.
  int nodes = 0;
  std::string graph;  ///< The plan's, encoded. Empty if it is huge.
  runtime::Target target;
  Device device;
  Origin origin = Origin::interpreted;
  bool is_generic = false;
  bool is_copy = false;     ///< It only moves the elements of one operand.
  bool is_waiting = false;  ///< For the other processes of a group.
  std::int64_t temporary_bytes = 0;
  std::vector<Cost> kernels;
  /// By kernel, the Calls of other libraries that `expression` does not place there, as "; calls f, g".
  std::map<int, std::string> calls;
  Symptoms symptoms;
};

/// `bound` has no plan if the graph is interpreted.
[[nodiscard]] Description describe(const graph::Graph& exact, std::span<const std::uint64_t> arguments,
                                   const runtime::BoundPlan& bound);

}  // namespace weft::profile
