#include "codegen/schedule/products/choose_blocking.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "codegen/ir/quotients.hpp"
#include "codegen/ir/strides.hpp"
#include "codegen/stages/product_costs.hpp"
#include "core/storage/memory.hpp"
#include "graph/reduction_order.hpp"

namespace weft::codegen {
namespace {

/// The bytes of a row of a block of the vector factor, where that is read in place and streams from memory.
constexpr std::int64_t streamed_row_bytes = 16384;
/// Rows further apart than this each take a page and the same few cache sets, so few of them can be walked at once.
constexpr double widest_pitch_bytes = 512;
constexpr std::int64_t most_distant_rows = 16;
/// The patches that one copied block of the broadcast factor covers.
constexpr std::int64_t patches_per_block = 4;
constexpr int longest_patch_side = 8;
/// A copied block of the vector factor stays in the second cache, or in the first if few rows use it.
constexpr std::int64_t block_bytes = graph::dot_chain_length * block_row_bytes, small_block_bytes = 32 << 10;

/// The running values that fit the registers beside one row of vectors and one broadcast.
int most_accumulators(const runtime::Target& target) {
  using Isa = runtime::Target::Isa;
  return target.isa == Isa::X86V2 ? 8 : target.isa == Isa::X86V3 ? 12 : 24;
}

/// The most bytes that a load of the factor moves with a step along a loop.
double pitch_of(const Factor& factor, const Loop& loop, const std::vector<Array>& arrays) {
  double pitch = 0;
  for (const Access& read : factor.body.loads()) pitch = std::max(pitch, stride_bytes(read, loop.variable, arrays));
  return pitch;
}

/// Whether a load needs no arithmetic at each step that a table for the depth cannot replace.
bool can_be_read_in_place(const Factor& factor, const Loop& side, const Loop& depth) {
  const Access* const load = factor.plain_load();
  return load != nullptr && std::ranges::none_of(load->offset.terms(), [&](const Index::Term& term) {
           return Index::of(term).depends_on(side.variable) && Index::of(term).depends_on(depth.variable);
         });
}

/// The rules make a patch as square as the registers allow, and cut the rows equally, so that no patch is mostly idle.
Blocking choose_patch(const Product& product, int registers, int most_vectors, Chooser& chooser) {
  const double rows = typical_length(product.rows);
  const int widest = std::clamp(static_cast<int>(registers / std::min(rows, 6.0)), 2, most_vectors);
  const double needed = std::ceil(typical_length(product.columns) / product.lanes);
  int vectors = static_cast<int>(std::bit_floor(static_cast<unsigned>(std::min<double>(needed, widest))));
  if (needed == 3 && widest >= 3) vectors = 3;
  if (product.lanes > 1) vectors = chooser.choose_count(product.name + ".patch_vectors", vectors, {1, 2, 3, 4, 8});
  const int tallest = std::min(registers / vectors, longest_patch_side);
  const auto padded_rows = [rows](int height) { return std::ceil(rows / height) * height; };
  auto height = static_cast<int>(std::ceil(rows / std::ceil(rows / tallest)));
  if (height >= 6 && !product.rows.lengths.empty() && 1.04 * padded_rows(height - 1) < padded_rows(height)) --height;
  return {chooser.choose_count(product.name + ".patch_rows", height, {1, 2, 3, 4, 5, 6, 7, 8}), vectors};
}

/// A block is wide, unless a deep one lets a factor that lies along the depth be read in longer runs.
void choose_block(const Product& product, Blocking& chosen) {
  const std::int64_t size = size_of(product.dtype);
  const std::int64_t panel = std::int64_t{chosen.patch_vectors} * product.lanes;
  const bool has_few_rows = typical_length(product.rows) <= fewest_rows_to_copy_for;
  const std::int64_t elements = (has_few_rows ? small_block_bytes : block_bytes) / size;
  const auto chains_for = [&](std::int64_t width) {
    const double wanted = std::ceil(typical_length(product.depth) / graph::dot_chain_length);
    const std::int64_t most = std::max<std::int64_t>(elements / width / graph::dot_chain_length, 1);
    return static_cast<std::int64_t>(std::ceil(wanted / std::ceil(wanted / static_cast<double>(most))));
  };
  const auto columns =
      static_cast<std::int64_t>(std::ceil(typical_length(product.columns) / static_cast<double>(panel))) * panel;
  if (chosen.copies_broadcast && !has_few_rows) {
    chosen.width = block_row_bytes / size / panel * panel;
    return;
  }
  const bool is_deep = chosen.is_vector_transposed || has_few_rows;
  chosen.slab *= chains_for(is_deep ? panel : std::min(columns, block_row_bytes / size));
  chosen.width = std::max<std::int64_t>(std::min(elements / chosen.slab, block_row_bytes / size) / panel, 1) * panel;
}

}  // namespace

Blocking choose_blocking(const Product& product, const std::optional<Words>& words, const std::vector<Array>& arrays,
                         const runtime::Target& target, Chooser& chooser) {
  const double rows = typical_length(product.rows);
  const double depth = typical_length(product.depth);
  const bool is_transposed = product.lanes > 1 && is_vector_transposed(product);
  // A narrow panel of a transposed factor has few rows to read at once.
  const int most_vectors = is_transposed && rows <= 4 ? 128 / target.vector_bytes() : longest_patch_side;
  Blocking chosen = choose_patch(product, most_accumulators(target), std::max(most_vectors, 2), chooser);
  chosen.slab = graph::dot_chain_length * (words ? words->parts : 1);
  if (product.lanes == 1) return chosen;
  const double patches_in_a_row = typical_length(product.columns) / (chosen.patch_vectors * product.lanes);
  const bool has_distant_rows =
      depth > most_distant_rows && pitch_of(product.vector, product.depth, arrays) > widest_pitch_bytes;
  chosen.is_vector_transposed = is_transposed;
  const Access* const load = product.vector.plain_load();
  const bool is_contiguous = load != nullptr && load->offset.stride(product.columns.variable) == Index(1);
  const bool is_reused = is_contiguous ? rows > fewest_rows_to_copy_for && has_distant_rows : rows > chosen.patch_rows;
  chosen.copies_vector = words || chooser.choose_whether(product.name + ".copy_vector", is_transposed || is_reused);
  const bool is_slow_to_read =
      !can_be_read_in_place(product.broadcast, product.rows, product.depth) ||
      (pitch_of(product.broadcast, product.depth, arrays) > runtime::cache_line && patches_in_a_row > 2);
  const bool is_guarded = product.is_sparse && rows > fewest_rows_to_copy_for;
  chosen.copies_broadcast = words || chooser.choose_whether(product.name + ".copy_broadcast",
                                                            (is_slow_to_read || is_guarded) && depth >= product.lanes);
  if (chosen.copies_vector) {
    choose_block(product, chosen);
  } else if (patches_in_a_row > 1 && has_distant_rows) {
    chosen.width = streamed_row_bytes / size_of(product.dtype);
    chosen.run_length = rows > 2 ? most_distant_rows : most_distant_rows / 2;
  }
  if (words) chosen.slab = graph::dot_chain_length * words->parts;
  chosen.is_broadcast_transposed = chosen.copies_broadcast && !words && rows >= product.lanes &&
                                   cost_of_copying(product.broadcast, product.rows, product.lanes) * 1.25 <
                                       cost_of_copying(product.broadcast, product.depth, product.lanes);
  if (chosen.copies_broadcast || chosen.run_length > 0)
    chosen.height = (chosen.is_broadcast_transposed ? 2 : 1) * patches_per_block * chosen.patch_rows;
  return chosen;
}

}  // namespace weft::codegen
