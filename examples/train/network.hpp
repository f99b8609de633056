#pragma once

// A network with one hidden layer, from the 8 by 8 pixels of a digit to a score for each of 0 to 9.

#include <cstdint>
#include <string>
#include <vector>

#include <weft/weft.hpp>

namespace train {

inline constexpr std::int64_t pixel_count = 64, hidden_count = 128, class_count = 10;
inline constexpr std::int64_t batch_size = 64;

/// The weights and then the bias of each layer. As one range, they can be differentiated and updated in one call.
using Parameters = std::vector<weft::Tensor<float>>;

Parameters initial_parameters(weft::Generator rng, weft::Device device = weft::Device::cpu());

/// The scores for each row of `images`. Like the loss, they are a formula: nothing is computed yet.
weft::Lazy<float> logits(const Parameters& parameters, const weft::Lazy<float>& images);

/// The mean over the rows of minus the log of the probability that the scores give to the label.
weft::Lazy<float> cross_entropy(const weft::Lazy<float>& scores, const weft::Lazy<std::int64_t>& labels);

void save_parameters(const std::string& path, const Parameters& parameters);
Parameters load_parameters(const std::string& path, weft::Device device);

}  // namespace train
