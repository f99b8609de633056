#pragma once

// Transforms of any size, on weft's threads. The library transforms one row at a time, on one thread. How the work is
// cut depends on the extents alone, so the bits do not depend on the threads.

#include <complex>
#include <cstdint>

#include "fft/plans.hpp"

namespace weft::fft {

/// Of each column of a row-major matrix, Forward or Backward. The arrays do not overlap.
template <class Real>
void transform_columns(Direction direction, const std::complex<Real>* input, std::complex<Real>* output,
                       std::int64_t length, std::int64_t columns);

/// From `length` real numbers to the first `length / 2 + 1` frequencies, and back.
template <class Real>
void transform_from_real(const Real* input, std::complex<Real>* output, std::int64_t length);
template <class Real>
void transform_to_real(const std::complex<Real>* input, Real* output, std::int64_t length);

}  // namespace weft::fft
