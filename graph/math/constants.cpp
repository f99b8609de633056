#include "graph/math/constants.hpp"

#include "graph/math/coefficients.hpp"

namespace weft::math {

const Constants& constants_of(DType dtype) { return dtype == DType::Float32 ? float32::constants : float64::constants; }

const SingleConstants& single_constants() { return portable_float32::constants; }

}  // namespace weft::math
