#include "parameters.hpp"

#include <stdexcept>
#include <utility>

#include <fmt/format.h>
#include <weft/elementwise.hpp>
#include <weft/eval.hpp>
#include <weft/io.hpp>

namespace examples {

Parameters::Parameters(const std::filesystem::path& folder, const std::string& prefix) {
  for (auto& [name, tensor] : weft::load_all(folder / "model.safetensors"))
    tensors_.emplace(name.substr(name.starts_with(prefix) ? prefix.size() : 0), std::move(tensor));
}

weft::View<const float> Parameters::get(const std::string& name) const {
  if (!contains(name)) throw std::runtime_error(fmt::format("the model has no parameter {}", name));
  const weft::AnyTensor& stored = tensors_.at(name);
  if (stored.dtype() == weft::DType::Float32) return stored.as<float>();
  return weft::eval(weft::astype<float>(stored));
}

weft::View<const float> Parameters::get(const std::string& name, const weft::Shape& shape) const {
  weft::View<const float> found = get(name);
  if (found.shape() == shape) return found;
  throw std::runtime_error(fmt::format("{} has shape {}, but the rest of the model implies {}", name,
                                       to_string(found.shape()), to_string(shape)));
}

}  // namespace examples
