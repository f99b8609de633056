// The snippets of docs/guide/networks.md.

#include <cmath>
#include <cstdint>

#include <weft/weft.hpp>

#include "../check.hpp"
#include "pages.hpp"

using namespace weft;

namespace {

void layers() {
  Tensor x = ones<float>({8, 3, 32, 32});       // batch, channels, height, width
  Tensor weights = ones<float>({16, 3, 3, 3});  // output channels, input channels, and the window
  Tensor bias = zeros<float>({16, 1, 1});
  Tensor y = maximum(conv(x, weights, Padding{1}) + bias, 0);  // (8, 16, 32, 32)
  Tensor pooled = max_pool(y, {2, 2});                         // (8, 16, 16, 16)

  Tensor pixels = permute_dims(x, {0, 2, 3, 1});         // batch, height, width, channels
  Tensor filters = permute_dims(weights, {2, 3, 1, 0});  // the window, input channels, output channels
  Tensor halved = conv(pixels, filters, Step{2}, same_padding, channels_last);  // (8, 16, 16, 16)

  check(y.shape() == Shape{8, 16, 32, 32} && y(0, 0, 0, 0) == 12);
  check(pooled.shape() == Shape{8, 16, 16, 16} && pooled(0, 0, 0, 0) == 27);
  check(halved.shape() == Shape{8, 16, 16, 16} && halved(0, 15, 15, 0) == 12);
}

void resizing() {
  Tensor photo = full<std::uint8_t>({480, 640, 3}, 200);
  Tensor larger = resample(photo, {600, 800}, Axes{0, 1});
  Tensor thumbnail = resample(photo, {48, 64}, Axes{0, 1}, Interpolation::cubic, antialias);

  check(larger.shape() == Shape{600, 800, 3} && larger(599, 0, 2) == 200);
  check(thumbnail.shape() == Shape{48, 64, 3} && thumbnail(0, 63, 1) == 200);
}

void narrow_weights() {
  Tensor bytes = full<std::uint8_t>({64, 4, 16}, 0x9A);  // rows, blocks, and the bytes of a block
  Tensor scales = full<float>({64, 4, 1}, 0.5);
  auto levels = astype<float>(concat({bytes & 15, bytes >> 4}, -1)) - 8;
  auto unpacked = reshape(levels * scales, {64, 128});    // a formula, which is never stored
  Tensor outputs = matmul(unpacked, ones<float>({128}));  // 96 in each row

  Tensor codes = full<std::int8_t>({32, 100}, -128);
  Tensor sums = matmul(astype<int>(codes), transpose(astype<int>(codes)));  // 1638400 in each element

  check(outputs(63) == 96 && sums(31, 0) == 1638400);
}

void masked_attention() {
  Tensor q = ones<float>({4, 256, 32}), k = q, v = q;  // heads, positions, width
  auto is_seen = arange(256)(_, newaxis) >= arange(256);
  auto scores = where(is_seen, matmul(q, matrix_transpose(k)) / std::sqrt(32), -INFINITY);
  Tensor attended = matmul(softmax(scores), v);

  check(std::abs(attended(3, 100, 7) - 1) < 1e-5);
}

}  // namespace

void networks_page() {
  layers();
  resizing();
  narrow_weights();
  masked_attention();
}
