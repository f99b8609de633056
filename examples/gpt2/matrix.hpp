#pragma once

#include <cstdint>

#include <weft/weft.hpp>

namespace gpt2 {

/// Weights with a row for each output: as they are, or rounded to 8 or 4 bits. Those come in blocks of up to 32 along
/// a row, each with its own scale and offset.
class Matrix {
 public:
  Matrix(const weft::View<const float>& weights, int bits);

  /// A formula that unpacks them. No product stores it.
  [[nodiscard]] weft::Lazy<float> weights() const;
  /// A row of outputs for each row of `x`.
  [[nodiscard]] weft::Lazy<float> apply(const weft::View<const float>& x) const;

 private:
  int bits_;
  weft::View<const float> floats_;
  weft::Tensor<std::uint8_t> levels_;  ///< With 4 bits, the first half of a block is in the low bits of its bytes.
  weft::Tensor<float> scales_, offsets_;
};

}  // namespace gpt2
