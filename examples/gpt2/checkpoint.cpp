#include "checkpoint.hpp"

#include <stdexcept>

#include <weft/weft.hpp>

#include "../common/read_json.hpp"

namespace gpt2 {
namespace {

using examples::read_json;
using nlohmann::json;

Config config_of(const json& settings) {
  examples::require_settings(settings, {{"model_type", "gpt2"},
                                        {"activation_function", "gelu_new"},
                                        {"scale_attn_weights", true},
                                        {"scale_attn_by_inverse_layer_idx", false},
                                        {"tie_word_embeddings", true}});
  const auto count = [&](const char* key) { return examples::count_in(settings, key); };
  const Config config = {
      .vocabulary = count("vocab_size"),
      .context = count("n_positions"),
      .width = count("n_embd"),
      .mlp_width = settings.value("n_inner", json()).is_null() ? 4 * count("n_embd") : count("n_inner"),
      .heads = count("n_head"),
      .blocks = count("n_layer"),
      .epsilon = settings.value("layer_norm_epsilon", 1e-5),
  };
  if (config.width % config.heads != 0) throw std::runtime_error("n_head must divide n_embd");
  return config;
}

}  // namespace

Checkpoint::Checkpoint(const std::filesystem::path& folder, weft::Device device)
    : config_(read_json(folder / "config.json", config_of)), device_(device), parameters_(folder, "transformer.") {}

weft::View<const float> Checkpoint::parameter(const std::string& name, const weft::Shape& shape) const {
  weft::View<const float> stored = parameters_.get(name, shape);
  if (device_.is_cpu()) return stored;  // `to` would copy it.
  return stored.to(device_);
}

std::unordered_map<std::string, std::int64_t> read_vocabulary(const std::filesystem::path& folder) {
  return read_json(folder / "vocab.json",
                   [](const json& ids) { return ids.get<std::unordered_map<std::string, std::int64_t>>(); });
}

}  // namespace gpt2
