#include "encoder.hpp"

#include <cmath>
#include <numbers>
#include <string>

#include "../common/read_json.hpp"

namespace embed {
namespace {

using namespace weft;

Lazy<float> linear(const Tensor<float>& x, const auto& layer) {
  return matmul(x, transpose(layer.weight)) + layer.bias;
}

Lazy<float> gelu(const Lazy<float>& x) { return 0.5 * x * (1 + erf(x * (1 / std::numbers::sqrt2))); }

}  // namespace

Encoder::Config Encoder::read_config(const std::filesystem::path& folder) {
  return examples::read_json(folder / "config.json", [](const nlohmann::json& settings) {
    examples::require_settings(
        settings, {{"model_type", "bert"}, {"hidden_act", "gelu"}, {"position_embedding_type", "absolute"}});
    const auto count = [&](const char* key) { return examples::count_in(settings, key); };
    const Config config{count("vocab_size"),
                        count("max_position_embeddings"),
                        count("hidden_size"),
                        count("intermediate_size"),
                        count("num_attention_heads"),
                        count("num_hidden_layers"),
                        settings.value("layer_norm_eps", 1e-12)};
    if (config.width % config.heads != 0) throw std::runtime_error("num_attention_heads must divide hidden_size");
    return config;
  });
}

Encoder::Encoder(const std::filesystem::path& folder)
    : Encoder{read_config(folder), examples::Parameters(folder, "bert.")} {}

Encoder::Encoder(const Config& config, const examples::Parameters& parameters)
    : config_(config),
      words_(parameters.get("embeddings.word_embeddings.weight", {config.vocabulary, config.width})),
      positions_(parameters.get("embeddings.position_embeddings.weight", {config.context, config.width}) +
                 parameters.get("embeddings.token_type_embeddings.weight")[0]),
      first_norm_{parameters.get("embeddings.LayerNorm.weight", {config.width}),
                  parameters.get("embeddings.LayerNorm.bias", {config.width})} {
  const std::int64_t width = config.width;
  for (std::int64_t index = 0; index < config.blocks; ++index) {
    const auto layer = [&](const char* name, const Shape& shape) {
      const std::string prefix = fmt::format("encoder.layer.{}.{}", index, name);
      return Layer{parameters.get(prefix + ".weight", shape), parameters.get(prefix + ".bias", {shape[0]})};
    };
    blocks_.push_back({.query = layer("attention.self.query", {width, width}),
                       .key = layer("attention.self.key", {width, width}),
                       .value = layer("attention.self.value", {width, width}),
                       .mixing = layer("attention.output.dense", {width, width}),
                       .attention_norm = layer("attention.output.LayerNorm", {width}),
                       .widening = layer("intermediate.dense", {config.mlp_width, width}),
                       .narrowing = layer("output.dense", {width, config.mlp_width}),
                       .output_norm = layer("output.LayerNorm", {width})});
  }
}

Tensor<float> Encoder::normalize(const Tensor<float>& x, const Layer& layer) const {
  const auto centred = x - mean(x, -1, keepdims);
  return centred / sqrt(mean(centred * centred, -1, keepdims) + config_.epsilon) * layer.weight + layer.bias;
}

Tensor<float> Encoder::attend(const Tensor<float>& x, const Block& block) const {
  const std::int64_t channels = config_.width / config_.heads;
  const auto by_head = [&](auto& rows) { return permute_dims(rows.view({-1, config_.heads, channels}), {1, 0, 2}); };
  const Tensor<float> queries = linear(x, block.query), keys = linear(x, block.key), values = linear(x, block.value);
  const auto scores = matmul(by_head(queries), matrix_transpose(by_head(keys))) * (1 / std::sqrt(channels));
  Tensor<float> mixed = empty<float>(x.shape());
  by_head(mixed) = matmul(softmax(scores), by_head(values));
  return mixed;
}

Tensor<float> Encoder::operator()(std::span<const std::int64_t> tokens) const {
  Tensor<float> x = normalize(words_(tokens) + positions_(slice(tokens.size())), first_norm_);
  for (const Block& block : blocks_) {
    x = normalize(x + linear(attend(x, block), block.mixing), block.attention_norm);
    const Tensor<float> hidden = gelu(linear(x, block.widening));
    x = normalize(x + linear(hidden, block.narrowing), block.output_norm);
  }
  const Tensor<float> average = mean(x, 0);
  return average / norm(average);
}

}  // namespace embed
