#include "model.hpp"

#include <cmath>
#include <limits>
#include <stdexcept>
#include <string>

#include <fmt/format.h>

namespace gpt2 {
namespace {

using namespace weft;
using std::int64_t;

Layer read_layer(const Checkpoint& checkpoint, const std::string& name, const Shape& shape) {
  return {checkpoint.parameter(name + ".weight", shape), checkpoint.parameter(name + ".bias", {shape.back()})};
}

Block read_block(const Checkpoint& checkpoint, int64_t index) {
  const Config& config = checkpoint.config();
  const int64_t width = config.width;
  const auto cache = spec<float>({config.heads, config.context, width / config.heads}, checkpoint.device());
  const auto layer = [&](const char* name, const Shape& shape) {
    return read_layer(checkpoint, fmt::format("h.{}.{}", index, name), shape);
  };
  return {
      .attention_norm = layer("ln_1", {width}),
      .query_key_value = layer("attn.c_attn", {width, 3 * width}),
      .attention_output = layer("attn.c_proj", {width, width}),
      .mlp_norm = layer("ln_2", {width}),
      .mlp_input = layer("mlp.c_fc", {width, config.mlp_width}),
      .mlp_output = layer("mlp.c_proj", {config.mlp_width, width}),
      .keys = empty(cache),
      .values = empty(cache),
  };
}

Lazy<float> linear(const View<const float>& x, const Layer& layer) { return matmul(x, layer.weight) + layer.bias; }

Lazy<float> gelu(const Lazy<float>& x) { return 0.5 * x * (1 + tanh(0.7978845608028654 * (x + 0.044715 * x * x * x))); }

}  // namespace

Model::Model(const Checkpoint& checkpoint)
    : config_(checkpoint.config()),
      token_embedding_(checkpoint.parameter("wte.weight", {config_.vocabulary, config_.width})),
      position_embedding_(checkpoint.parameter("wpe.weight", {config_.context, config_.width})),
      final_norm_(read_layer(checkpoint, "ln_f", {config_.width})) {
  for (int64_t index = 0; index < config_.blocks; ++index) blocks_.push_back(read_block(checkpoint, index));
}

Lazy<float> Model::embed(std::span<const int64_t> tokens) const {
  // One row is a view. A list of rows would have to be copied to a GPU for each token.
  if (tokens.size() == 1) return token_embedding_[tokens[0]];
  return token_embedding_(tokens);
}

Tensor<float> Model::normalize(View<const float> x, const Layer& layer) const {
  const auto centred = x - mean(x, -1, keepdims);
  return centred / sqrt(mean(centred * centred, -1, keepdims) + config_.epsilon) * layer.weight + layer.bias;
}

/// Adds the rows of `x` to the cache. Each then attends to itself and to the positions before it.
View<float> Model::attend(Block& block, const Tensor<float>& x) const {
  const int64_t count = x.shape(0), end = length_ + count, channels = config_.width / config_.heads;
  const Tensor<float> projected = linear(x, block.query_key_value);
  // Queries, keys and values, each as (head, position, channel).
  const auto parts = permute_dims(projected.view({count, 3, config_.heads, channels}), {1, 2, 0, 3});
  const Slice fresh = slice(length_, end), seen = slice(end);
  assign(into(block.keys(_, fresh), block.values(_, fresh)), parts[1], parts[2]);

  // `end` grows with each token. After a few shapes weft turns to one kernel that takes any extent.
  const auto scores = matmul(parts[0], matrix_transpose(block.keys(_, seen))) * (1 / std::sqrt(channels));
  const auto is_visible = arange<int64_t>(end) <= arange<int64_t>(length_, end)(_, newaxis);
  const auto weights = softmax(where(is_visible, scores, -std::numeric_limits<float>::infinity()), -1);

  View<float> mixed = empty(spec<float>({count, config_.width}, x.device()));
  permute_dims(mixed.view({count, config_.heads, channels}), {1, 0, 2}) = matmul(weights, block.values(_, seen));
  return mixed;
}

Tensor<float> Model::read(std::span<const int64_t> tokens) {
  const int64_t end = length_ + std::ssize(tokens);
  if (tokens.empty() || end > config_.context) {
    throw std::runtime_error(
        fmt::format("cannot read {} tokens after {}, with a context of {}", tokens.size(), length_, config_.context));
  }
  Tensor<float> x = embed(tokens) + position_embedding_(slice(length_, end));
  for (Block& block : blocks_) {
    x += linear(attend(block, normalize(x, block.attention_norm)), block.attention_output);
    const Tensor<float> hidden = gelu(linear(normalize(x, block.mlp_norm), block.mlp_input));
    x += linear(hidden, block.mlp_output);
  }
  length_ = end;
  // The output layer shares the embedding's weights.
  return matmul(token_embedding_, normalize(x[-1], final_norm_));
}

}  // namespace gpt2
