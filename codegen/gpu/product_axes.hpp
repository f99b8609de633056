#pragma once

#include <vector>

#include "codegen/stages/matrix_product.hpp"

namespace weft::codegen::gpu {

/// How a dot is a matrix product on a GPU. One factor is the same in every row, and the other in every column.
struct ProductAxes {
  int rows = absent, columns = absent;  ///< Among the stage's axes. A product may lack either.
  ValueId broadcast, vector;            ///< The factors that vary with the rows, and with the columns.
};

[[nodiscard]] ProductAxes find_product_axes(const Stage& stage, const runtime::Target& target);

/// The stage's other axes.
[[nodiscard]] std::vector<Loop> batch_loops(const Stage& stage, const ProductAxes& axes);

}  // namespace weft::codegen::gpu
