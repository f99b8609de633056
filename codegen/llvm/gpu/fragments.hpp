#pragma once

// A warp multiplies 16 rows by 8 columns at a time, over 32 bytes of the summed axis. Each of its threads holds a fixed
// part of each matrix, as the section "Warp Level Matrix Multiply-Accumulate Instructions" of the PTX manual lays out.

#include "codegen/llvm/gpu/slabs.hpp"

namespace weft::codegen::gpu {

inline constexpr int fragment_rows = 16, fragment_columns = 8, fragment_depth_bytes = 32;

/// A thread's share of a tile of sums. In each fragment it has two rows, 8 apart, of two neighbouring columns.
struct Sums {
  Sums(int row_fragments, int column_fragments, Values all)
      : rows(2 * row_fragments), columns(2 * column_fragments), values(std::move(all)) {}
  Sums(int row_fragments, int column_fragments, llvm::Value* each)
      : Sums(row_fragments, column_fragments, Values(std::size_t{4} * row_fragments * column_fragments, each)) {}

  llvm::Value*& at(int row, int column) { return values[row * columns + column]; }
  /// Where the thread's row or column lies in the warp's tile.
  static Int row_of(const KernelContext& context, int row) { return context.lane() / 4 + 8 * row; }
  static Int column_of(const KernelContext& context, int column) {
    return context.lane() % 4 * 2 + (column / 2 * fragment_columns + column % 2);
  }

  int rows, columns;
  Values values;
};

enum class Role : std::uint8_t { Rows, Columns };

/// Four words for each 16 of so many lines from `first_line` on, at one step along the summed axis.
[[nodiscard]] Values load_fragments(KernelContext& context, const Slabs& slabs, const SlabbedFactor& factor, Role role,
                                    Int slab, Int first_line, int lines, int step);

/// The fragments of 16-bit rows that the sums make, at one step along their columns.
[[nodiscard]] Values to_fragments(KernelContext& context, Sums& sums, DType dtype, int step);

/// Adds the product of such fragments.
void multiply_fragments(KernelContext& context, Sums& sums, const Values& rows, DType row_dtype, const Values& columns,
                        DType column_dtype);

/// Stores a warp's sums, from `first_row` on. `column_of` gives the place of each of a thread's columns.
void store_sums(KernelContext& context, Sums& sums, const Access& result, const Loop& rows, Int first_row,
                int tile_rows, const Loop& columns, llvm::function_ref<Int(int)> column_of, int tile_columns);

}  // namespace weft::codegen::gpu
