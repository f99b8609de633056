#include "adam.hpp"

#include <cmath>

namespace train {

using namespace weft;

constexpr double learning_rate = 0.003, mean_decay = 0.9, square_decay = 0.999, epsilon = 1e-8;

Adam::Adam(const std::vector<Tensor<float>>& parameters) {
  for (const Tensor<float>& parameter : parameters) {
    means_.push_back(zeros_like(parameter));
    mean_squares_.push_back(zeros_like(parameter));
  }
}

Tensor<float> Adam::update(std::vector<Tensor<float>>& parameters, const Lazy<float>& loss) {
  // The running means start at zero, and these make up for that. They differ at each step, which costs no compile: a
  // scalar is an argument of the compiled code.
  ++steps_;
  const double step_size = learning_rate / (1 - std::pow(mean_decay, steps_));
  const double square_scale = 1 / (1 - std::pow(square_decay, steps_));

  // The gradients are formulas too, and so is each new value.
  const std::vector<Lazy<float>> gradients = grad(loss, parameters);
  Tensor loss_value = empty_like(loss);
  std::vector<View<float>> targets{loss_value};
  std::vector<Lazy<float>> values{loss};
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    const Lazy mean = mean_decay * means_[i] + (1 - mean_decay) * gradients[i];
    const Lazy mean_square = square_decay * mean_squares_[i] + (1 - square_decay) * square(gradients[i]);
    const Lazy moved = parameters[i] - step_size * mean / (sqrt(square_scale * mean_square) + epsilon);
    for (Tensor<float>* target : {&means_[i], &mean_squares_[i], &parameters[i]}) targets.emplace_back(*target);
    for (const Lazy<float>& value : {mean, mean_square, moved}) values.push_back(value);
  }

  // Only now does anything run: forward, backward and update, fused. Every formula sees the old values, whereas after
  // `parameters[0] = ...` the other gradients would read the new ones.
  assign(targets, values);
  return loss_value;
}

}  // namespace train
