#include "matrix.hpp"

#include <numeric>
#include <stdexcept>

namespace gpt2 {

using namespace weft;
using std::uint8_t;

Matrix::Matrix(const View<const float>& weights, int bits)
    : bits_(bits), floats_(bits == 32 ? weights : weights(slice(0))) {
  if (bits == 32) return;
  const std::int64_t block = std::gcd(weights.shape(1), 32);
  if (block == 1) throw std::runtime_error("narrow weights need an even width");
  const Tensor<float> blocks = reshape(weights, {weights.shape(0), -1, block});
  offsets_ = min(blocks, -1, keepdims);
  scales_ = (max(blocks, -1, keepdims) - offsets_) / ((1 << bits) - 1);
  const Tensor<uint8_t> levels = saturate<uint8_t>(where(scales_ > 0, (blocks - offsets_) / scales_, 0));
  if (bits == 8) {
    levels_ = levels;
  } else {
    levels_ = levels(ellipsis, slice(block / 2)) | levels(ellipsis, slice(block / 2, block)) << 4;
  }
}

Lazy<float> Matrix::weights() const {
  if (bits_ == 32) return floats_;
  const Lazy<uint8_t> levels = bits_ == 8 ? Lazy<uint8_t>(levels_) : concat({levels_ & 15, levels_ >> 4}, -1);
  return reshape(fma(astype<float>(levels), scales_, offsets_), {levels_.shape(0), -1});
}

Lazy<float> Matrix::apply(const View<const float>& x) const {
  if (bits_ == 32) return matmul(x, transpose(floats_));
  // Times a vector, each row is summed along itself, and nothing is transposed.
  if (x.shape(0) == 1) return matmul(weights(), x[0])(newaxis);
  return matmul(x, transpose(weights()));
}

}  // namespace gpt2
