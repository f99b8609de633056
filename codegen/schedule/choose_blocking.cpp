#include "codegen/schedule/choose_blocking.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "codegen/ir/strides.hpp"
#include "codegen/schedule/choose_lanes.hpp"
#include "codegen/stages/matrix_product.hpp"
#include "core/storage/memory.hpp"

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

const Access* plain_load_of(const Factor& factor) {
  const Value& value = factor.body[factor.value];
  return value.kind == Value::Kind::Load ? &value.access : nullptr;
}

/// The rules make a patch as square as the registers allow, and cut the rows equally, so that no patch is mostly idle.
Blocking choose_patch(const Product& product, int registers, Chooser& chooser) {
  const double rows = typical_length(product.rows);
  const int widest = std::clamp(static_cast<int>(registers / std::min(rows, 6.0)), 2, longest_patch_side);
  const double needed = std::min<double>(std::ceil(typical_length(product.columns) / product.lanes), widest);
  int vectors = static_cast<int>(std::bit_floor(static_cast<unsigned>(needed)));
  if (product.lanes > 1) vectors = chooser.choose_count(product.name + ".patch_vectors", vectors, {1, 2, 4, 8});
  const int tallest = std::min(registers / vectors, longest_patch_side);
  const auto height = static_cast<int>(std::ceil(rows / std::ceil(rows / tallest)));
  return {chooser.choose_count(product.name + ".patch_rows", height, {1, 2, 3, 4, 5, 6, 7, 8}), vectors};
}

}  // namespace

Blocking choose_blocking(const Product& product, const std::vector<Array>& arrays, const runtime::Target& target,
                         Chooser& chooser) {
  Blocking chosen = choose_patch(product, most_accumulators(target), chooser);
  if (product.lanes == 1) return chosen;
  const double rows = typical_length(product.rows);
  const double depth = typical_length(product.depth);
  const double patches_in_a_row = typical_length(product.columns) / (chosen.patch_vectors * product.lanes);
  const bool has_distant_rows =
      depth > most_distant_rows && pitch_of(product.vector, product.depth, arrays) > widest_pitch_bytes;

  chosen.is_vector_transposed = std::ranges::any_of(product.vector.body.loads(), [&](const Access& read) {
    return transposable_along(read, {product.depth}, product.columns) != nullptr;
  });
  const Access* const load = plain_load_of(product.vector);
  const bool is_contiguous = load != nullptr && load->offset.stride(product.columns.variable) == Index(1);
  const bool is_reused = is_contiguous ? rows > fewest_rows_to_copy_for && has_distant_rows : rows > chosen.patch_rows;
  chosen.copies_vector =
      chooser.choose_whether(product.name + ".copy_vector", chosen.is_vector_transposed || is_reused);

  const bool is_slow_to_read =
      plain_load_of(product.broadcast) == nullptr ||
      (pitch_of(product.broadcast, product.depth, arrays) > runtime::cache_line && patches_in_a_row > 2);
  chosen.copies_broadcast =
      chooser.choose_whether(product.name + ".copy_broadcast", is_slow_to_read && depth >= product.lanes);

  if (chosen.copies_vector) {  // With few rows a copy is used about once, so it is kept small enough for L1.
    chosen.width = rows > fewest_rows_to_copy_for ? block_row_bytes / size_of(product.dtype)
                                                  : std::int64_t{std::min(chosen.patch_vectors, 4)} * product.lanes;
  } else if (patches_in_a_row > 1 && has_distant_rows) {
    chosen.width = streamed_row_bytes / size_of(product.dtype);
    chosen.run_length = rows > 2 ? most_distant_rows : most_distant_rows / 2;
  }
  const bool is_transposed = chosen.copies_broadcast && is_broadcast_transposed(product, arrays);
  if (chosen.copies_broadcast || chosen.run_length > 0)
    chosen.height = (is_transposed ? 2 : 1) * patches_per_block * chosen.patch_rows;
  return chosen;
}

bool is_broadcast_transposed(const Product& product, const std::vector<Array>& arrays) {
  return typical_length(product.rows) >= product.lanes &&
         pitch_of(product.broadcast, product.rows, arrays) < pitch_of(product.broadcast, product.depth, arrays);
}

}  // namespace weft::codegen
