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
  for (const Value& value : factor.body) {
    if (value.kind == Value::Kind::Load) pitch = std::max(pitch, stride_bytes(value.access, loop.variable, arrays));
  }
  return pitch;
}

const Access* plain_load_of(const Factor& factor) {
  const Value& value = factor.body[factor.value];
  return value.kind == Value::Kind::Load ? &value.access : nullptr;
}

class BlockingChooser {
 public:
  BlockingChooser(const Product& product, const std::vector<Array>& arrays)
      : product_(product),
        arrays_(arrays),
        rows_(typical_length(product.rows)),
        columns_(typical_length(product.columns)),
        depth_(typical_length(product.depth)) {}

  Blocking run(int registers, Chooser& chooser) && {
    const std::string& name = product_.name;
    const bool has_vectors = product_.lanes > 1;
    chosen_.patch_vectors =
        has_vectors ? chooser.choose_count(name + ".patch_vectors", patch_vectors(registers), {1, 2, 4, 8}) : 1;
    chosen_.patch_rows = chooser.choose_count(name + ".patch_rows", patch_rows(registers), {1, 2, 3, 4, 5, 6, 7, 8});
    chosen_.is_vector_transposed = is_vector_transposed();
    chosen_.copies_vector = has_vectors && chooser.choose_whether(name + ".copy_vector", is_vector_worth_copying());
    chosen_.copies_broadcast =
        has_vectors && chooser.choose_whether(name + ".copy_broadcast", is_broadcast_worth_copying());
    const bool takes_short_runs = !chosen_.copies_vector && columns_ > patch_columns() && has_distant_rows();
    if (chosen_.copies_vector || takes_short_runs) chosen_.width = block_width();
    if (chosen_.copies_broadcast || takes_short_runs) chosen_.height = block_height();
    if (takes_short_runs) chosen_.run_length = rows_ > 2 ? most_distant_rows : most_distant_rows / 2;
    return chosen_;
  }

 private:
  /// A patch is as square as the registers allow.
  [[nodiscard]] int patch_vectors(int registers) const {
    const int widest = std::clamp(static_cast<int>(registers / std::min(rows_, 6.0)), 2, longest_patch_side);
    return static_cast<int>(
        std::bit_floor(static_cast<unsigned>(std::min<double>(std::ceil(columns_ / product_.lanes), widest))));
  }

  /// The rows are cut into equal patches, so that the last is not mostly idle.
  [[nodiscard]] int patch_rows(int registers) const {
    const int tallest = std::min(registers / chosen_.patch_vectors, longest_patch_side);
    return static_cast<int>(std::ceil(rows_ / std::ceil(rows_ / tallest)));
  }

  [[nodiscard]] int patch_columns() const { return chosen_.patch_vectors * product_.lanes; }

  [[nodiscard]] bool is_vector_transposed() const {
    return std::ranges::any_of(product_.vector.body, [&](const Value& value) {
      return value.kind == Value::Kind::Load &&
             transposable_along(value.access, {product_.depth}, product_.columns) != nullptr;
    });
  }

  [[nodiscard]] bool has_distant_rows() const {
    return depth_ > most_distant_rows && pitch_of(product_.vector, product_.depth, arrays_) > widest_pitch_bytes;
  }

  [[nodiscard]] bool is_vector_worth_copying() const {
    if (chosen_.is_vector_transposed) return true;
    const Access* const load = plain_load_of(product_.vector);
    if (load == nullptr || load->offset.stride(product_.columns.variable) != Index(1))
      return rows_ > chosen_.patch_rows;
    return rows_ > fewest_rows_to_copy_for && has_distant_rows();
  }

  [[nodiscard]] bool is_broadcast_worth_copying() const {
    if (depth_ < product_.lanes) return false;
    if (plain_load_of(product_.broadcast) == nullptr) return true;
    return pitch_of(product_.broadcast, product_.depth, arrays_) > runtime::cache_line &&
           columns_ > 2 * patch_columns();
  }

  /// With few rows a copy is used about once, so it is best left in the first cache.
  [[nodiscard]] std::int64_t block_width() const {
    if (!chosen_.copies_vector) return streamed_row_bytes / size_of(product_.dtype);
    if (rows_ > fewest_rows_to_copy_for) return block_row_bytes / size_of(product_.dtype);
    return std::int64_t{std::min(chosen_.patch_vectors, 4)} * product_.lanes;
  }

  [[nodiscard]] std::int64_t block_height() const {
    const bool is_transposed = chosen_.copies_broadcast && is_broadcast_transposed(product_, arrays_);
    return (is_transposed ? 2 : 1) * patches_per_block * chosen_.patch_rows;
  }

  const Product& product_;
  const std::vector<Array>& arrays_;
  double rows_, columns_, depth_;  ///< The typical lengths.
  Blocking chosen_{};
};

}  // namespace

Blocking choose_blocking(const Product& product, const std::vector<Array>& arrays, const runtime::Target& target,
                         Chooser& chooser) {
  return BlockingChooser(product, arrays).run(most_accumulators(target), chooser);
}

bool is_broadcast_transposed(const Product& product, const std::vector<Array>& arrays) {
  return typical_length(product.rows) >= product.lanes &&
         pitch_of(product.broadcast, product.rows, arrays) < pitch_of(product.broadcast, product.depth, arrays);
}

}  // namespace weft::codegen
