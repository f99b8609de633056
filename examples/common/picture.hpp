#pragma once

// Pictures as rows, columns, and red, green and blue.

#include <cstdint>

#include <weft/tensor.hpp>

namespace examples {

/// From a JPEG or PNG file, among others. The view owns the decoder's buffer.
weft::View<std::uint8_t> read_picture(const char* path);

void write_png(const char* path, const weft::Tensor<std::uint8_t>& rgb);

}  // namespace examples
