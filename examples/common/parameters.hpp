#pragma once

#include <filesystem>
#include <map>
#include <string>

#include <weft/any_tensor.hpp>

namespace examples {

/// The model.safetensors of a folder in the Hugging Face layout.
class Parameters {
 public:
  /// Fine-tuned models save their names with a `prefix`, which may be there or not.
  explicit Parameters(const std::filesystem::path& folder, const std::string& prefix = "");

  [[nodiscard]] bool contains(const std::string& name) const { return tensors_.contains(name); }
  /// Throws unless there is one of that name.
  [[nodiscard]] weft::View<const float> get(const std::string& name) const;
  /// Nor unless it has that shape.
  [[nodiscard]] weft::View<const float> get(const std::string& name, const weft::Shape& shape) const;

 private:
  std::map<std::string, weft::AnyTensor> tensors_;
};

}  // namespace examples
