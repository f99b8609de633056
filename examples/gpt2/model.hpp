#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <weft/weft.hpp>

#include "checkpoint.hpp"

namespace gpt2 {

/// The parameters of a linear layer or of a layer norm.
struct Layer {
  weft::View<const float> weight, bias;
};

struct Block {
  Layer attention_norm, query_key_value, attention_output;
  Layer mlp_norm, mlp_input, mlp_output;
  /// The cache, as (head, position, channel). It has room for the whole context, so it never moves.
  weft::View<float> keys, values;
};

/// GPT-2, part of the way through a text. It runs on its checkpoint's device.
class Model {
 public:
  /// Throws if a parameter is missing, or its shape does not fit the configuration.
  explicit Model(const Checkpoint& checkpoint);

  /// Reads more of the text, and returns the logits of the token after it. There must be a token, and room for all.
  weft::Tensor<float> read(std::span<const std::int64_t> tokens);
  /// Forgets the text.
  void reset() { length_ = 0; }

 private:
  [[nodiscard]] weft::Lazy<float> embed(std::span<const std::int64_t> tokens) const;
  [[nodiscard]] weft::Tensor<float> normalize(weft::View<const float> x, const Layer& layer) const;
  weft::View<float> attend(Block& block, const weft::Tensor<float>& x) const;

  Config config_;
  weft::View<const float> token_embedding_, position_embedding_;
  std::vector<Block> blocks_;
  Layer final_norm_;
  std::int64_t length_ = 0;  ///< The tokens in the cache.
};

}  // namespace gpt2
