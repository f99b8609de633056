// Convolutions, narrow products and masked ones, each beside a plain product that does as much work, or reads more.

#include <cmath>

#include "benchmarks/cliffs/race.hpp"

namespace bench {
namespace {

using namespace weft;

Figures beside_the_equal_matmul(double budget, const Lazy<float>& convolution) {
  const Tensor patches = Generator(0).normal<float>({3136, 576}), weights = Generator(1).normal<float>({576, 64});
  return race_formulas(budget, [&] { return convolution; }, [&] { return matmul(patches, weights); });
}

Figures convolution_channels_first(double budget) {
  const Tensor x = Generator(0).normal<float>({1, 64, 56, 56}), weights = Generator(1).normal<float>({64, 64, 3, 3});
  return beside_the_equal_matmul(budget, conv(x, weights, Padding{1}));
}

Figures convolution_channels_last(double budget) {
  const Tensor x = Generator(0).normal<float>({1, 56, 56, 64}), weights = Generator(1).normal<float>({3, 3, 64, 64});
  return beside_the_equal_matmul(budget, conv(x, weights, Padding{1}, channels_last));
}

constexpr std::int64_t outputs = 16384, inputs = 4096;

Figures four_bit_weights(double budget) {
  Generator rng(0);
  const Tensor halves = astype<bfloat16>(rng.uniform<float>({outputs, inputs}));
  const Tensor bytes = rng.integers<std::uint8_t>({outputs, inputs / 32, 16}, 0, 256);
  const Tensor scales = rng.uniform<float>({outputs, inputs / 32, 1}), x = rng.normal<float>({inputs});
  const auto weights = reshape((astype<float>(concat({bytes & 15, bytes >> 4}, -1)) - 8) * scales, {outputs, inputs});
  return race_formulas(budget, [&] { return matmul(weights, x); }, [&] { return matmul(halves, x); });
}

Figures two_rows(double budget) {
  const Tensor halves = astype<bfloat16>(Generator(0).uniform<float>({outputs, inputs}));
  const Tensor x = Generator(1).normal<float>({2, inputs});
  return race_formulas(budget, [&] { return matmul(x, transpose(halves)); }, [&] { return matmul(halves, x[0]); });
}

Figures byte_product(double budget) {
  const Tensor bytes = Generator(0).integers<std::int8_t>({1024, 1024}, -128, 128);
  const Tensor floats = astype<float>(bytes);
  return race_formulas(
      budget, [&] { return matmul(astype<int>(bytes), transpose(astype<int>(bytes))); },
      [&] { return matmul(floats, transpose(floats)); });
}

Figures causal_attention(double budget) {
  const Tensor qkv = Generator(0).normal<float>({3, 12, 1024, 64});
  const auto scores = matmul(qkv[0], matrix_transpose(qkv[1])) * 0.125;
  const auto is_seen = arange(1024)(_, newaxis) >= arange(1024);
  return race_formulas(
      budget, [&] { return matmul(softmax(where(is_seen, scores, -INFINITY)), qkv[2]); },
      [&] { return matmul(softmax(scores), qkv[2]); });
}

const Probes registered = {
    {"cliff_convolution_channels_first", convolution_channels_first},
    {"cliff_convolution_channels_last", convolution_channels_last},
    {"cliff_four_bit_weights", four_bit_weights},
    {"cliff_two_rows", two_rows},
    {"cliff_byte_product", byte_product},
    {"cliff_causal_attention", causal_attention},
};

}  // namespace
}  // namespace bench
