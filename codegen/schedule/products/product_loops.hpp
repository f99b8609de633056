#pragma once

// The state of schedule_product, which four files share: product.cpp has its loops from the outermost inwards,
// tables.cpp lets it read windows in place, copies.cpp brings blocks of the factors to scratch, and guards.cpp finds
// the patches that need no multiplying.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "codegen/schedule/products/choose_blocking.hpp"

namespace weft::codegen {

class ProductLoops {
 public:
  ProductLoops(Product product, Staging& staging, const runtime::Target& target, Chooser& chooser);

  Block run(std::vector<Loop> batches) &&;

 private:
  /// Where the source of the vector factor's next block lies, as runs of cache lines.
  struct NextBlock {
    Access corner;
    Index pitch;
    std::int64_t line_length, lines_in_a_run, runs;
  };

  // product.cpp
  Block multiply_blocks();
  void multiply_rows(std::int64_t width, std::int64_t depth, const Index& chains_before, Block& block);
  /// Cuts the depth into pieces of exactly that length. Returns how many come before the current one.
  Index cut_depth(std::int64_t length, std::vector<Loop>& pieces);
  /// Leaves `loop` with one piece, and adds the loop over the pieces, if there are several. Returns a bound on what is
  /// left.
  std::int64_t cut(Loop& loop, std::int64_t length, std::vector<Loop>& pieces);
  void cut_always(Loop& loop, std::int64_t length, std::vector<Loop>& pieces);
  [[nodiscard]] Index row_of(Variable patch, int row) const;
  void multiply_in_short_runs(std::int64_t height, std::int64_t width, const Index& chains_done, Block& block);
  Sweep multiply(std::vector<Loop> chains, const Index& runs_done, const std::optional<Index>& chains_done);

  // copies.cpp
  /// An element of new scratch. Its rows are an odd number of cache lines apart, and so spread over all cache sets.
  Access add_block(DType dtype, const Loop& rows, std::int64_t height, const Loop& columns, std::int64_t width,
                   std::string reason);
  /// Computes a factor into `element`, from where it is read afterwards.
  Block copy(Factor& factor, const std::vector<Loop>& axes, const Access& element, const char* suffix);
  Access as_words(const Access& element, const Loop& rows);
  [[nodiscard]] Loop depth_in_words() const;
  void copy_broadcast(std::int64_t height, std::int64_t depth, Block& block);
  Block copy_in_panels(std::int64_t depth, std::int64_t width);
  [[nodiscard]] std::optional<NextBlock> find_next_block(const Index& slabs_before, std::int64_t depth,
                                                         std::int64_t width) const;
  void prefetch_next_block(Sweep& sweep, const Index& block, double blocks) const;
  void pack_vector_in_words();
  void transpose_panel(std::int64_t depth, const Access& element, Block& block);

  // tables.cpp
  void tabulate(Factor& factor, const Loop& side, Block& block);
  void fill_table(const Access& entry, const Index& offset, Block& block);

  // guards.cpp
  Access largest_bits(const Factor& factor, const Loop& outer, std::vector<Loop> inner, Block& block);
  ValueId guard_of_patch(Body& body, Variable patch);

  Product rest_;  ///< What is left to do within the loops so far.
  Staging& staging_;
  const runtime::Target& target_;
  Chooser& chooser_;
  std::optional<Words> words_;
  Blocking blocking_;
  Loop whole_depth_;
  std::vector<Index> tabulated_;  ///< The parts of offsets that tables hold.
  std::optional<NextBlock> next_block_;
  std::optional<Loop> panels_;
  std::optional<Access> row_totals_;  ///< Of the broadcast factor. See Words::shift.
  /// The largest magnitude in each factor's block, as bits. See guards.cpp.
  std::optional<Access> largest_broadcast_, largest_vector_;
};

}  // namespace weft::codegen
