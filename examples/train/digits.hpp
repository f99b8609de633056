#pragma once

#include <cstdint>
#include <string>

#include <weft/weft.hpp>

namespace train {

struct Digits {
  weft::Tensor<float> images;  ///< One in each row, with pixels from 0 to 1.
  weft::Tensor<std::int64_t> labels;
};

struct Split {
  Digits training, held_out;
};

/// Reads the entries `images` and `labels` of a .npz or .safetensors file, and holds out every fifth row, from the
/// first. Both parts end up on the device. Throws if they do not fit the network.
Split load_digits(const std::string& path, weft::Device device);

}  // namespace train
