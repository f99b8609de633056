#pragma once

// The sizes of a matrix product's patches and blocks on a CPU. product.cpp writes the loops.

#include <cstdint>
#include <string>
#include <vector>

#include "codegen/ir/loops.hpp"
#include "core/process/target.hpp"

namespace weft::codegen {

/// One factor, with only the values that it needs.
struct Factor {
  Body body;
  ValueId value;
};

/// A dot, by the roles of ProductAxes. A loop that it lacks has extent 1.
struct Product {
  DType dtype;
  int lanes;
  Loop rows, columns, depth;
  Factor broadcast, vector;
  std::string name;  ///< The stage's.
};

struct Blocking {
  /// The part of the result that stays in registers.
  int patch_rows, patch_vectors;
  bool copies_vector = false, copies_broadcast = false;
  bool is_vector_transposed = false;
  /// The rows and the columns of a block, or 0 where they are not cut.
  std::int64_t height = 0, width = 0;
  /// If positive, the vector factor is read in place, and only so many of its rows at a time.
  std::int64_t run_length = 0;
};

[[nodiscard]] Blocking choose_blocking(const Product& product, const std::vector<Array>& arrays,
                                       const runtime::Target& target, Chooser& chooser);

/// Whether the broadcast factor lies in memory along its rows, and those fill a vector.
[[nodiscard]] bool is_broadcast_transposed(const Product& product, const std::vector<Array>& arrays);

}  // namespace weft::codegen
