#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <unordered_map>

#include "../common/parameters.hpp"

namespace gpt2 {

struct Config {
  std::int64_t vocabulary = 0, context = 0, width = 0, mlp_width = 0, heads = 0, blocks = 0;
  double epsilon = 0;
};

/// The config.json and model.safetensors of a folder in the Hugging Face layout.
class Checkpoint {
 public:
  Checkpoint(const std::filesystem::path& folder, weft::Device device);

  [[nodiscard]] const Config& config() const { return config_; }
  [[nodiscard]] weft::Device device() const { return device_; }
  /// On the device. Throws unless there is one of that name and shape.
  [[nodiscard]] weft::View<const float> parameter(const std::string& name, const weft::Shape& shape) const;

 private:
  Config config_;
  weft::Device device_;
  examples::Parameters parameters_;
};

/// Each token's number, from the folder's vocab.json.
std::unordered_map<std::string, std::int64_t> read_vocabulary(const std::filesystem::path& folder);

}  // namespace gpt2
