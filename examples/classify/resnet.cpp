#include "resnet.hpp"

#include <stdexcept>

#include <fmt/format.h>

namespace classify {

using namespace weft;

ResNet::ResNet(const examples::Parameters& parameters, bool has_channels_last)
    : has_channels_last_(has_channels_last),
      stem_(read(parameters, "conv1", "bn1", 2)),
      output_weights_(parameters.get("fc.weight")),
      output_bias_(parameters.get("fc.bias", {output_weights_.shape(0)})) {
  for (int stage = 1; stage <= 4; ++stage) {
    for (int index = 0; parameters.contains(fmt::format("layer{}.{}.conv1.weight", stage, index)); ++index) {
      const std::string name = fmt::format("layer{}.{}.", stage, index);
      const int layers = parameters.contains(name + "conv3.weight") ? 3 : 2;
      const std::int64_t step = stage > 1 && index == 0 ? 2 : 1;
      Block& block = blocks_.emplace_back();
      for (int i = 1; i <= layers; ++i) {
        block.layers.push_back(read(parameters, fmt::format("{}conv{}", name, i), fmt::format("{}bn{}", name, i),
                                    i == layers - 1 ? step : 1));
      }
      if (parameters.contains(name + "downsample.0.weight"))
        block.shortcut = read(parameters, name + "downsample.0", name + "downsample.1", step);
    }
  }
}

ResNet::Convolution ResNet::read(const examples::Parameters& parameters, const std::string& name,
                                 const std::string& norm, std::int64_t step) const {
  const View<const float> weights = parameters.get(name + ".weight");
  if (weights.ndim() != 4) throw std::runtime_error(fmt::format("{}.weight needs four axes", name));
  const auto part = [&](const char* suffix) { return parameters.get(norm + suffix, {weights.shape(0)}); };
  const Tensor<float> scale = part(".weight") / sqrt(part(".running_var") + 1e-5);
  const Tensor<float> bias = part(".bias") - part(".running_mean") * scale;
  const std::int64_t padding = weights.shape(-1) / 2;
  if (has_channels_last_) return {permute_dims(weights, {2, 3, 1, 0}) * scale, bias, step, padding};
  return {weights * scale(_, newaxis, newaxis, newaxis), bias(_, newaxis, newaxis), step, padding};
}

Lazy<float> ResNet::apply(const Convolution& layer, const View<const float>& x) const {
  const Step step{layer.step};
  const Padding padding{layer.padding};
  return (has_channels_last_ ? conv(x, layer.weights, step, padding, channels_last)
                             : conv(x, layer.weights, step, padding)) +
         layer.bias;
}

Tensor<float> ResNet::operator()(const View<const float>& pictures) const {
  Tensor<float> x = maximum(apply(stem_, pictures), 0);
  x = has_channels_last_ ? max_pool(x, {3, 3}, Step{2}, Padding{1}, channels_last)
                         : max_pool(x, {3, 3}, Step{2}, Padding{1});
  for (const Block& block : blocks_) {
    Tensor<float> y = maximum(apply(block.layers[0], x), 0);
    if (block.layers.size() == 3) y = eval(maximum(apply(block.layers[1], y), 0));
    if (block.shortcut) x = eval(apply(*block.shortcut, x));
    x = maximum(apply(block.layers.back(), y) + x, 0);
  }
  const Tensor<float> features = mean(x, has_channels_last_ ? Axes{1, 2} : Axes{2, 3});
  return matmul(features, transpose(output_weights_)) + output_bias_;
}

}  // namespace classify
