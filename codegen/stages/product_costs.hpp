#pragma once

// What a product costs beside its multiply-adds, in the time of one of those on a vector.

#include "codegen/ir/choices.hpp"
#include "codegen/stages/matrix_product.hpp"

namespace weft::codegen {

/// Of computing and storing one element of a factor, with the lanes along a loop.
[[nodiscard]] double cost_of_copying(const Factor& factor, const Loop& along, int lanes);

/// Whether the vector factor is best read along the depth, and then transposed.
[[nodiscard]] bool is_vector_transposed(const Product& product);

/// Makes the second factor of each dot the one that is read in vectors. That factor is usually copied and the other is
/// not, so large weights that few rows use are read where they lie, whatever their layout.
void choose_vector_factors(Staging& staging, const runtime::Target& target, Chooser& chooser);

}  // namespace weft::codegen
