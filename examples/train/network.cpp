#include "network.hpp"

#include <array>
#include <cmath>
#include <map>

namespace train {

using namespace weft;

namespace {

enum Position : std::uint8_t { hidden_weights, hidden_bias, output_weights, output_bias };
constexpr std::array names{"hidden.weights", "hidden.bias", "output.weights", "output.bias"};

/// He's initialisation, which keeps the size of the values the same from one ReLU layer to the next.
Tensor<float> random_weights(Generator& rng, std::int64_t inputs, std::int64_t outputs) {
  return rng.normal<float>({inputs, outputs}, 0, std::sqrt(2 / static_cast<double>(inputs)));
}

}  // namespace

Parameters initial_parameters(Generator rng) {
  return {random_weights(rng, pixel_count, hidden_count), zeros<float>(hidden_count),
          random_weights(rng, hidden_count, class_count), zeros<float>(class_count)};
}

Lazy<float> logits(const Parameters& parameters, const Lazy<float>& images) {
  const auto hidden = maximum(matmul(images, parameters[hidden_weights]) + parameters[hidden_bias], 0);
  return matmul(hidden, parameters[output_weights]) + parameters[output_bias];
}

Lazy<float> cross_entropy(const Lazy<float>& scores, const Lazy<std::int64_t>& labels) {
  return mean(logsumexp(scores, 1, keepdims) - take_along_axis(scores, labels(_, newaxis), 1));
}

void save_parameters(const std::string& path, const Parameters& parameters) {
  std::map<std::string, AnyTensor> entries;
  for (std::size_t i = 0; i < names.size(); ++i) entries.emplace(names[i], parameters[i]);
  save(path, entries);
}

Parameters load_parameters(const std::string& path) {
  Parameters parameters;
  for (const char* name : names) parameters.push_back(load<float>(path, name));
  return parameters;
}

}  // namespace train
