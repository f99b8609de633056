#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <weft/weft.hpp>

#include "../common/parameters.hpp"

namespace classify {

/// A ResNet with basic blocks or bottlenecks, by the names that timm and torchvision give its parameters.
class ResNet {
 public:
  /// The channels of its pictures come last, or else before the rows.
  ResNet(const examples::Parameters& parameters, bool has_channels_last);

  /// The logits of each picture in a batch. They may have any size.
  [[nodiscard]] weft::Tensor<float> operator()(const weft::View<const float>& pictures) const;

 private:
  /// With the batch norm that follows it folded in.
  struct Convolution {
    weft::Tensor<float> weights, bias;
    std::int64_t step, padding;
  };

  struct Block {
    std::vector<Convolution> layers;
    std::optional<Convolution> shortcut;
  };

  [[nodiscard]] Convolution read(const examples::Parameters& parameters, const std::string& name,
                                 const std::string& norm, std::int64_t step) const;
  [[nodiscard]] weft::Lazy<float> apply(const Convolution& layer, const weft::View<const float>& x) const;

  bool has_channels_last_;
  Convolution stem_;
  std::vector<Block> blocks_;
  weft::View<const float> output_weights_, output_bias_;
};

}  // namespace classify
