#include "picture.hpp"

#include <stdexcept>

#include <fmt/format.h>
#include <stb_image.h>
#include <stb_image_write.h>
#include <weft/adopt.hpp>

namespace examples {

weft::View<std::uint8_t> read_picture(const char* path) {
  int width = 0, height = 0;
  std::uint8_t* pixels = stbi_load(path, &width, &height, nullptr, 3);
  if (pixels == nullptr) throw std::runtime_error(fmt::format("cannot read '{}': {}", path, stbi_failure_reason()));
  return weft::adopt(pixels, {height, width, 3}, stbi_image_free);
}

void write_png(const char* path, const weft::Tensor<std::uint8_t>& rgb) {
  if (stbi_write_png(path, static_cast<int>(rgb.shape(1)), static_cast<int>(rgb.shape(0)), 3, rgb.data(), 0) == 0)
    throw std::runtime_error(fmt::format("cannot write '{}'", path));
}

}  // namespace examples
