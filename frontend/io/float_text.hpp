#pragma once

// Floats as NumPy prints them, since its version 2.3. The values are those of a float dtype, widened to double.

#include <string>
#include <vector>

#include <weft/print.hpp>

namespace weft::io {

/// The elements of an array, in one notation and one width, with their points aligned. With `always_signed`, a plus
/// sign is shown too.
[[nodiscard]] std::vector<std::string> format_floats(const std::vector<double>& values, DType dtype,
                                                     const PrintOptions& options, bool always_signed = false);

/// A float on its own, with as many digits as it takes to read it back. A whole number has no point.
[[nodiscard]] std::string format_float(double value, DType dtype);

}  // namespace weft::io
