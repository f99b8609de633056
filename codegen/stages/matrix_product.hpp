#pragma once

// A dot as a matrix product on a CPU: what fusion and the schedule must agree on. Its first factor is broadcast, one
// element at a time, and is the same in every column. Its second is read in vectors along the columns.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "codegen/stages/stage.hpp"
#include "core/process/target.hpp"

namespace weft::codegen {

/// The bytes of a row of the copied block of the vector factor.
inline constexpr std::int64_t block_row_bytes = 2048;
/// The rows of a tile, which share one such copy.
inline constexpr std::int64_t rows_of_a_tile = 264;
/// A product with fewer rows than this is bound by reading the vector factor once.
inline constexpr double fewest_rows_to_copy_for = 16;

[[nodiscard]] inline DType dtype_of_product(const Stage& stage) { return stage.body[stage.outputs[0].value].dtype; }

[[nodiscard]] inline int lanes_of_product(const Stage& stage, const runtime::Target& target) {
  return target.vector_bytes() / size_of(dtype_of_product(stage));
}

/// The stage's axes by their roles, each outermost first. A product may lack any.
struct ProductSides {
  std::vector<int> rows, columns, batches;
};

[[nodiscard]] ProductSides sides_of(const Stage& stage);

/// One value of a stage, with only those that it needs.
struct Factor {
  /// Null if it is computed.
  [[nodiscard]] const Access* plain_load() const {
    return body[value].kind == Value::Kind::Load ? &body[value].access : nullptr;
  }

  Body body;
  ValueId value;
};

/// A dot with one loop for all the axes of each side, which its indices divide. A side that it lacks has extent 1, and
/// no variable.
struct Product {
  void substitute(Variable variable, const Index& replacement);

  DType dtype;
  int lanes;
  Loop rows, columns, depth;
  Factor broadcast, vector;
  Access result;
  std::optional<Factor> needed{};  ///< Where it is false, the result may be anything.
  bool is_sparse = false;          ///< Blocks of the broadcast factor are likely to be zero.
  std::string name{};              ///< The stage's.
};

[[nodiscard]] Product product_of(const Stage& stage, const runtime::Target& target);

/// The axis that counts the blocks of a long dot, if they are so few and unequal that threads should not share them
/// out.
[[nodiscard]] int uneven_blocks_of(const Stage& stage);

/// The rows and columns of a tile that pays for copying its factors.
struct ProductTile {
  struct Axis {
    int axis;  ///< The stage's.
    std::int64_t least, ideal;
    std::int64_t multiple;  ///< That leaves no patch partly idle.
    double overhead;        ///< Fetching the other factor takes as long as this many more lines would.
  };

  std::vector<Axis> axes;
};

[[nodiscard]] ProductTile product_tile(const Stage& stage, const runtime::Target& target);

}  // namespace weft::codegen
