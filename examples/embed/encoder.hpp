#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <vector>

#include <weft/weft.hpp>

#include "../common/parameters.hpp"

namespace embed {

/// A BERT whose outputs are averaged, as the models of sentence-transformers are.
class Encoder {
 public:
  /// From the config.json and model.safetensors of a folder.
  explicit Encoder(const std::filesystem::path& folder);

  /// The most tokens that it takes.
  [[nodiscard]] std::int64_t context() const { return config_.context; }
  /// A vector of length 1.
  [[nodiscard]] weft::Tensor<float> operator()(std::span<const std::int64_t> tokens) const;

 private:
  struct Config {
    std::int64_t vocabulary, context, width, mlp_width, heads, blocks;
    double epsilon;
  };

  /// A linear layer, or a layer norm.
  struct Layer {
    weft::View<const float> weight, bias;
  };

  struct Block {
    Layer query, key, value, mixing, attention_norm, widening, narrowing, output_norm;
  };

  Encoder(const Config& config, const examples::Parameters& parameters);

  static Config read_config(const std::filesystem::path& folder);
  [[nodiscard]] weft::Tensor<float> normalize(const weft::Tensor<float>& x, const Layer& layer) const;
  [[nodiscard]] weft::Tensor<float> attend(const weft::Tensor<float>& x, const Block& block) const;

  Config config_;
  weft::View<const float> words_;
  weft::Tensor<float> positions_;  ///< With the embedding of the first type of token added.
  Layer first_norm_;
  std::vector<Block> blocks_;
};

}  // namespace embed
