#pragma once

// A product of narrow integers packs neighbours along its depth into words of 32 bits, which one instruction multiplies
// and adds up. Integers may be added in any order, so the result is the same.

#include <cstdint>
#include <optional>

#include "codegen/stages/matrix_product.hpp"

namespace weft::codegen {

struct Words {
  int parts;                ///< In a word.
  DType broadcast, vector;  ///< Of each factor's parts.
  /// Added to the vector factor, where the instruction needs the other signedness. Each sum then starts from minus that
  /// many times the total of its row of the broadcast factor.
  int shift = 0;
};

/// Nothing unless the factors' ranges and the CPU allow it, and enough rows repay the packing.
[[nodiscard]] std::optional<Words> words_for(const Product& product, const runtime::Target& target);

/// Leaves the factors as parts of words, and the product with the lanes of int32.
void narrow_factors(Product& product, const Words& words, const runtime::Target& target);

/// `total` and the products of the parts of two words.
[[nodiscard]] ValueId add_word_dot(Body& body, const Words& words, ValueId broadcast, ValueId vector, ValueId total);

}  // namespace weft::codegen
