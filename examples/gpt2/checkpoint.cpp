#include "checkpoint.hpp"

#include <fstream>
#include <stdexcept>

#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <weft/weft.hpp>

namespace gpt2 {
namespace {

using nlohmann::json;

/// Whatever goes wrong in `convert` is reported with the file's name.
auto read_json(const std::filesystem::path& path, auto convert) try {
  std::ifstream file(path);
  if (!file) throw std::runtime_error("it cannot be opened");
  return convert(json::parse(file));
} catch (const std::exception& error) {
  throw std::runtime_error(fmt::format("cannot read '{}': {}", path.string(), error.what()));
}

/// Some relatives of GPT-2 have the same parameters and compute something else.
void require_plain_gpt2(const json& settings) {
  const json plain = {{"model_type", "gpt2"},
                      {"activation_function", "gelu_new"},
                      {"scale_attn_weights", true},
                      {"scale_attn_by_inverse_layer_idx", false},
                      {"tie_word_embeddings", true}};
  for (const auto& [key, value] : plain.items()) {
    if (settings.value(key, value) != value) throw std::runtime_error(fmt::format("{} must be {}", key, value.dump()));
  }
}

Config config_of(const json& settings) {
  require_plain_gpt2(settings);
  const auto count = [&](const char* key) {
    const auto value = settings.at(key).get<std::int64_t>();
    if (value < 1 || value > 1 << 24) throw std::runtime_error(fmt::format("{} cannot be {}", key, value));
    return value;
  };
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
    : config_(read_json(folder / "config.json", config_of)),
      device_(device),
      parameters_(weft::load_all(folder / "model.safetensors")) {}

weft::View<const float> Checkpoint::parameter(const std::string& name, const weft::Shape& shape) const {
  auto found = parameters_.find(name);
  // Fine-tuned models are saved with this prefix.
  if (found == parameters_.end()) found = parameters_.find("transformer." + name);
  if (found == parameters_.end()) throw std::runtime_error(fmt::format("the model has no parameter {}", name));
  const weft::AnyTensor& stored = found->second;
  if (stored.shape() != shape) {
    throw std::runtime_error(
        fmt::format("{} has shape {}, but config.json implies {}", name, to_string(stored.shape()), to_string(shape)));
  }
  // `to` would copy it even on the CPU.
  const weft::AnyTensor placed = device_.is_cpu() ? stored : stored.to(device_);
  if (placed.dtype() == weft::DType::Float32) return placed.as<float>();
  return weft::eval(weft::astype<float>(placed));
}

std::unordered_map<std::string, std::int64_t> read_vocabulary(const std::filesystem::path& folder) {
  return read_json(folder / "vocab.json",
                   [](const json& ids) { return ids.get<std::unordered_map<std::string, std::int64_t>>(); });
}

}  // namespace gpt2
