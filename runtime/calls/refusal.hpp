#pragma once

// Errors that depend on values, and so are found during an evaluation. They go through the check of indices, which
// runs on every device before any target is written: a refusal stands in place of the axis, and an index that is out
// of range says that it applies.

#include <cstdint>

#include <weft/shape.hpp>

namespace weft::calls {

enum class Refusal : std::int8_t {
  steps = -64,  ///< The extent is a while_loop's limit.
  // For these the index is 1 more than a matrix's place in the batch.
  singular_solve,
  singular_triangle,
  singular_inverse,
  indefinite,
  no_convergence,

  quantile,
  unordered_samples,
  only_nans,
  parameter,
  weights,
};

/// `place` is the position among the indices, or empty if that is not known.
[[noreturn]] void refuse(Refusal refusal, std::int64_t index, std::int64_t extent, const Coordinates& place);

}  // namespace weft::calls
