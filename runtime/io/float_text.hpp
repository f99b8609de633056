#pragma once

// Floats as NumPy prints them, since its version 2.3. `T` is float or double.

#include <string>
#include <vector>

namespace weft::io {

/// The elements of an array, in one notation and one width, with their points aligned.
template <class T>
[[nodiscard]] std::vector<std::string> format_floats(const std::vector<T>& values);

/// A float on its own, with as many digits as it takes to read it back.
template <class T>
[[nodiscard]] std::string format_float(T value);

}  // namespace weft::io
