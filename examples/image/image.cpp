// Spreads a picture's tones evenly and inks its outlines, from a PNG or JPEG file to a PNG file. check.py has it in
// NumPy.

#include <cstdint>
#include <cstdio>
#include <exception>

#include <weft/weft.hpp>

#include "../common/picture.hpp"

namespace {

using namespace weft;
using std::uint8_t;

/// Weighs each pixel's neighbours. The windows are a view, and the products are never stored.
Tensor<float> filter(const Tensor<float>& image, const Tensor<float>& weights) {
  const Tensor padded = pad(image, weights.shape(0) / 2, PadMode::edge);
  return sum(sliding_window(padded, weights.shape()) * weights, {2, 3});
}

Tensor<uint8_t> ink(const View<uint8_t>& rgb) {
  const Tensor<float> luma = {0.299, 0.587, 0.114}, bell = {1, 4, 6, 4, 1};
  const Tensor<float> sobel = {{-1, 0, 1}, {-2, 0, 2}, {-1, 0, 1}};

  const Tensor<float> tones = 255.0 * cumulative_sum(bincount(ravel(rgb), MinLength{256})) / rgb.size();
  const Tensor blurred = filter(vecdot(rgb, luma), outer(bell, bell) / 256);
  const Tensor outlines = hypot(filter(blurred, sobel), filter(blurred, transpose(sobel)));
  return saturate<uint8_t>(tones(rgb) - outlines(ellipsis, newaxis));
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) {
    std::fputs("usage: image PICTURE OUTPUT.png\n", stderr);
    return 2;
  }
  examples::write_png(argv[2], ink(examples::read_picture(argv[1])));
  std::printf("wrote %s\n", argv[2]);
} catch (const std::exception& error) {
  std::fprintf(stderr, "image: %s\n", error.what());
  return 1;
}
