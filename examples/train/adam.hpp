#pragma once

#include <cstdint>
#include <vector>

#include <weft/weft.hpp>

namespace train {

/// Kingma and Ba's optimiser. Each element moves along a running mean of its gradient, divided by the root of a running
/// mean of the gradient's square.
class Adam {
 public:
  /// Its state lives where the parameters do.
  explicit Adam(const std::vector<weft::Tensor<float>>& parameters);

  /// Moves the parameters one step down a loss, which is a formula of them. Returns the loss before the step, on their
  /// device, so a GPU is not waited for.
  weft::Tensor<float> update(std::vector<weft::Tensor<float>>& parameters, const weft::Lazy<float>& loss);
  /// The same, but waits for the loss.
  float step(std::vector<weft::Tensor<float>>& parameters, const weft::Lazy<float>& loss) {
    return item(update(parameters, loss));
  }

 private:
  std::vector<weft::Tensor<float>> means_, mean_squares_;
  std::int64_t steps_ = 0;
};

}  // namespace train
