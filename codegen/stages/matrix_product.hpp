#pragma once

// A dot as a matrix product: what fusion and both schedules must agree on.

#include <cstdint>
#include <vector>

#include "codegen/stages/stage.hpp"
#include "core/process/target.hpp"

namespace weft::codegen {

/// The bytes of a row of the copied block of the vector factor.
inline constexpr std::int64_t block_row_bytes = 2048;
/// A product with fewer rows than this is bound by reading the vector factor once.
inline constexpr double fewest_rows_to_copy_for = 16;

[[nodiscard]] inline DType dtype_of_product(const Stage& stage) { return stage.body[stage.outputs[0].value].dtype; }

[[nodiscard]] inline int lanes_of_product(const Stage& stage, const runtime::Target& target) {
  return target.vector_bytes() / size_of(dtype_of_product(stage));
}

/// How a dot is a matrix product. One factor is read in vectors along the columns, and is the same in every row. The
/// other is broadcast over the columns.
struct ProductAxes {
  int rows = absent, columns = absent;  ///< Among the stage's axes. A product may lack either.
  ValueId broadcast, vector;            ///< The factors.
};

[[nodiscard]] ProductAxes find_product_axes(const Stage& stage, const runtime::Target& target);

/// The stage's other axes.
[[nodiscard]] std::vector<Loop> batch_loops(const Stage& stage, const ProductAxes& axes);

/// The rows and columns of a tile that pays for copying its factors.
struct ProductTile {
  struct Side {
    std::int64_t least, ideal;
    std::int64_t multiple;  ///< That leaves no patch partly idle.
    double overhead;        ///< Fetching the other factor takes as long as this many more lines would.
  };

  Side rows, columns;
};

[[nodiscard]] ProductTile product_tile(const Stage& stage, const ProductAxes& axes, const runtime::Target& target);

}  // namespace weft::codegen
