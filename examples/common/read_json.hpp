#pragma once

#include <filesystem>
#include <fstream>
#include <stdexcept>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace examples {

/// Whatever goes wrong in `convert` is reported with the file's name.
auto read_json(const std::filesystem::path& path, auto convert) try {
  std::ifstream file(path);
  if (!file) throw std::runtime_error("it cannot be opened");
  return convert(nlohmann::json::parse(file));
} catch (const std::exception& error) {
  throw std::runtime_error(fmt::format("cannot read '{}': {}", path.string(), error.what()));
}

/// A setting that counts something.
inline std::int64_t count_in(const nlohmann::json& settings, const char* key) {
  const auto value = settings.at(key).get<std::int64_t>();
  if (value < 1 || value > 1 << 24) throw std::runtime_error(fmt::format("{} cannot be {}", key, value));
  return value;
}

/// Relatives of a model may have the same parameters and compute something else. A setting that is absent is fine.
inline void require_settings(const nlohmann::json& settings, const nlohmann::json& wanted) {
  for (const auto& [key, value] : wanted.items()) {
    if (settings.value(key, value) != value) throw std::runtime_error(fmt::format("{} must be {}", key, value.dump()));
  }
}

}  // namespace examples
