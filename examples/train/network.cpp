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
Lazy<float> random_weights(Generator& rng, std::int64_t inputs, std::int64_t outputs) {
  return rng.normal<float>({inputs, outputs}, 0, std::sqrt(2 / static_cast<double>(inputs)));
}

}  // namespace

Parameters initial_parameters(Generator rng, Device device) {
  return {random_weights(rng, pixel_count, hidden_count).to(device), zeros<float>(hidden_count).to(device),
          random_weights(rng, hidden_count, class_count).to(device), zeros<float>(class_count).to(device)};
}

Lazy<float> logits(const Parameters& parameters, const Lazy<float>& images) {
  const auto hidden = maximum(matmul(images, parameters[hidden_weights]) + parameters[hidden_bias], 0);
  return matmul(hidden, parameters[output_weights]) + parameters[output_bias];
}

Lazy<float> cross_entropy(const Lazy<float>& scores, const Lazy<std::int64_t>& labels) {
  // take_along_axis would check the labels at each step, and on a GPU the host waits for such a check.
  const auto is_label = labels(_, newaxis) == arange(scores.shape(1));
  return mean(logsumexp(scores, 1) - sum(where(is_label, scores, 0), 1));
}

void save_parameters(const std::string& path, const Parameters& parameters) {
  std::map<std::string, AnyTensor> entries;
  for (std::size_t i = 0; i < names.size(); ++i) entries.emplace(names[i], parameters[i]);
  save(path, entries);
}

Parameters load_parameters(const std::string& path, Device device) {
  Parameters parameters;
  for (const char* name : names) parameters.push_back(load<float>(path, name).to(device));
  return parameters;
}

}  // namespace train
