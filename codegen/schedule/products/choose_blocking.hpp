#pragma once

// The sizes of a matrix product's patches and blocks on a CPU. product.cpp writes the loops.

#include <cstdint>
#include <optional>
#include <vector>

#include "codegen/schedule/products/words.hpp"
#include "codegen/stages/matrix_product.hpp"

namespace weft::codegen {

struct Blocking {
  /// The part of the result that stays in registers.
  int patch_rows, patch_vectors;
  bool copies_vector = false, copies_broadcast = false;
  /// Whether the vector factor is read along the depth, and the broadcast factor along its rows.
  bool is_vector_transposed = false, is_broadcast_transposed = false;
  /// The rows and the columns of a block, or 0 where they are not cut.
  std::int64_t height = 0, width = 0;
  /// The depth of a block: a whole number of chains.
  std::int64_t slab = 0;
  /// If positive, the vector factor is read in place, and only so many of its rows at a time.
  std::int64_t run_length = 0;
};

[[nodiscard]] Blocking choose_blocking(const Product& product, const std::optional<Words>& words,
                                       const std::vector<Array>& arrays, const runtime::Target& target,
                                       Chooser& chooser);

}  // namespace weft::codegen
