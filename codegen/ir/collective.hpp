#pragma once

// Statements in which the threads of a GPU's block work together, by a method that a sweep cannot spell.

#include <array>
#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "codegen/ir/sweep.hpp"

namespace weft::codegen {

/// A matrix that is a formula of two variables, on its way to the tensor cores. A slab of it is copied to shared
/// memory while earlier ones are multiplied.
struct SlabbedFactor {
  ValueId value = absent;
  /// Whether a row of the copy runs along the summed axis. It follows the factor's own memory where it can.
  bool is_along_depth = true;
  ArrayId slabs = absent;  ///< By slab, row and element. A row is a power of two of at least 128 bytes.
};

/// result[row, column] = the sum over depth of factors[0][row, depth] * factors[1][column, depth].
struct TensorProduct {
  static constexpr int slab_bytes = 128;  ///< Along the summed axis.

  Loop rows, columns, depth;
  std::array<SlabbedFactor, 2> factors;
  int tile_rows, tile_columns;
};

/// result[row, column] = the sum over keys of softmax(score)[row, key] * value[key, column], where the score is a
/// formula of the sum over depth of query[row, depth] * key[key, depth], which it reads as State 0. For each slab of
/// keys, a row's running maximum, sum of weights and results are scaled to the new maximum.
struct Attention {
  Loop rows, columns, keys, depth;
  SlabbedFactor query, key, value;
  ValueId score;
  int tile_rows, slab_keys;
};

/// The items of a stable sort: a key, and the position that it came from. Each array has two halves, which the rounds
/// of merging read and write in turn.
struct SortedItems {
  static constexpr int tile_items = 2048;

  Access keys, positions;  ///< Where the tile's first row starts, in the half that is written.
  Index row_length;
  ArrayId shared_keys, shared_positions;
};

/// Sorts one piece of each of some rows.
struct SortPieces {
  Loop rows, along;
  ValueId key;
  Index pitch;   ///< A bound on the length of a piece.
  Index origin;  ///< Of the piece within its row.
  SortedItems items;
};

/// Writes one tile of the merge of two sorted runs.
struct MergeRuns {
  Index round;         ///< The runs are a tile's items times two to this power.
  Index origin;        ///< Of the tile within its row.
  Index wanted;        ///< Only so many items of a run are kept.
  Index source_shift;  ///< From the half that is written to the one that is read.
  SortedItems items;
};

struct Collective {
  std::variant<TensorProduct, Attention, SortPieces, MergeRuns> method;
  Body body;
  Access result;
};

/// What a collective has in common with a sweep, for the passes that treat them alike.
struct CollectiveParts {
  std::string name, note;
  std::vector<Loop> loops;
  std::vector<ValueId> operands;
  std::vector<ArrayId> helpers;  ///< The arrays that it uses beside those of its body and its result.
};

[[nodiscard]] CollectiveParts parts_of(const Collective& collective);

}  // namespace weft::codegen
