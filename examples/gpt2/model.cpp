#include "model.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>
#include <string>

#include <fmt/format.h>

namespace gpt2 {
namespace {

using namespace weft;
using std::int64_t;

Norm read_norm(const Checkpoint& checkpoint, const std::string& name) {
  const Shape shape = {checkpoint.config().width};
  return {checkpoint.parameter(name + ".weight", shape), checkpoint.parameter(name + ".bias", shape)};
}

Block read_block(const Checkpoint& checkpoint, int64_t index, int bits) {
  const Config& config = checkpoint.config();
  const int64_t width = config.width;
  const auto cache = spec<float>({config.heads, config.context, width / config.heads}, checkpoint.device());
  const std::string prefix = fmt::format("h.{}.", index);
  const auto linear = [&](const std::string& name, int64_t inputs, int64_t outputs) {
    return Linear{{transpose(checkpoint.parameter(prefix + name + ".weight", {inputs, outputs})), bits},
                  checkpoint.parameter(prefix + name + ".bias", {outputs})};
  };
  return {
      .attention_norm = read_norm(checkpoint, prefix + "ln_1"),
      .mlp_norm = read_norm(checkpoint, prefix + "ln_2"),
      .query_key_value = linear("attn.c_attn", width, 3 * width),
      .attention_output = linear("attn.c_proj", width, width),
      .mlp_input = linear("mlp.c_fc", width, config.mlp_width),
      .mlp_output = linear("mlp.c_proj", config.mlp_width, width),
      .keys = empty(cache),
      .values = empty(cache),
  };
}

Lazy<float> linear(const View<const float>& x, const Linear& layer) { return layer.matrix.apply(x) + layer.bias; }

Lazy<float> gelu(const Lazy<float>& x) { return 0.5 * x * (1 + tanh(0.7978845608028654 * (x + 0.044715 * x * x * x))); }

}  // namespace

Model::Model(const Checkpoint& checkpoint, int bits)
    : config_(checkpoint.config()),
      token_embedding_(checkpoint.parameter("wte.weight", {config_.vocabulary, config_.width})),
      position_embedding_(checkpoint.parameter("wpe.weight", {config_.context, config_.width})),
      final_norm_(read_norm(checkpoint, "ln_f")),
      output_(token_embedding_, std::max(bits, 8)) {
  for (int64_t index = 0; index < config_.blocks; ++index) blocks_.push_back(read_block(checkpoint, index, bits));
}

Lazy<float> Model::embed(std::span<const int64_t> tokens) const {
  // One row is a view. A list of rows would have to be copied to a GPU for each token.
  if (tokens.size() == 1) return token_embedding_[tokens[0]];
  return token_embedding_(tokens);
}

Tensor<float> Model::normalize(View<const float> x, const Norm& layer) const {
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

Tensor<float> Model::pass_through_blocks(std::span<const int64_t> tokens) {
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
  return x;
}

Tensor<float> Model::read(std::span<const int64_t> tokens) {
  return matmul(output_.weights(), normalize(pass_through_blocks(tokens)[-1], final_norm_));
}

double Model::surprise_at(std::span<const int64_t> tokens) {
  const Tensor<float> logits =
      output_.apply(normalize(pass_through_blocks(tokens.first(tokens.size() - 1)), final_norm_));
  const Tensor<int64_t> next = wrap(tokens.subspan(1)).to(logits.device());
  return item(sum(astype<double>(logsumexp(logits, -1, keepdims) - take_along_axis(logits, next(_, newaxis), -1))));
}

}  // namespace gpt2
