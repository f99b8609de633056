#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <weft/weft.hpp>

#include "checkpoint.hpp"
#include "matrix.hpp"

namespace gpt2 {

struct Norm {
  weft::View<const float> weight, bias;
};

struct Linear {
  Matrix matrix;
  weft::View<const float> bias;
};

struct Block {
  Norm attention_norm, mlp_norm;
  Linear query_key_value, attention_output, mlp_input, mlp_output;
  /// The cache, as (head, position, channel). It has room for the whole context, so it never moves.
  weft::View<float> keys, values;
};

/// GPT-2, part of the way through a text. It runs on its checkpoint's device.
class Model {
 public:
  /// Throws if a parameter is missing, or its shape does not fit the configuration.
  /// The blocks' weights get 32, 8 or 4 bits. The output layer's suffer most from rounding, and keep 8 at least.
  Model(const Checkpoint& checkpoint, int bits);

  /// Reads more of the text, and returns the logits of the token after it. There must be a token, and room for all.
  weft::Tensor<float> read(std::span<const std::int64_t> tokens);
  /// The same, but returns the sum of -log(the probability of each token after the first).
  double surprise_at(std::span<const std::int64_t> tokens);

  /// Forgets the text.
  void reset() { length_ = 0; }

 private:
  [[nodiscard]] weft::Lazy<float> embed(std::span<const std::int64_t> tokens) const;
  [[nodiscard]] weft::Tensor<float> normalize(weft::View<const float> x, const Norm& layer) const;
  weft::Tensor<float> pass_through_blocks(std::span<const std::int64_t> tokens);
  weft::View<float> attend(Block& block, const weft::Tensor<float>& x) const;

  Config config_;
  weft::View<const float> token_embedding_, position_embedding_;
  std::vector<Block> blocks_;
  Norm final_norm_;
  Matrix output_;
  std::int64_t length_ = 0;  ///< The tokens in the cache.
};

}  // namespace gpt2
