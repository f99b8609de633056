// The step of examples/train, from the example's own code. training.py has PyTorch's.

#include "benchmarks/workloads/workload.hpp"
#include "examples/train/adam.hpp"
#include "examples/train/network.hpp"

namespace bench {
namespace {

using namespace weft;

constexpr int checked_steps = 10;

/// Steps on one batch, again and again.
class Training {
 public:
  /// Takes the images, their labels, and the parameters to start from.
  explicit Training(const Arrays& inputs) : parameters_(train::initial_parameters(Generator())), adam_(parameters_) {
    if (inputs.size() != 2 + parameters_.size()) throw Error("expected images, labels and the example's parameters");
    // A view keeps its shape, so a network or a batch that is not the example's is refused.
    images_.view() = inputs[0];
    labels_.view() = inputs[1];
    for (std::size_t i = 0; i < parameters_.size(); ++i) parameters_[i].view() = inputs[2 + i];
  }

  float step() { return adam_.step(parameters_, train::cross_entropy(train::logits(parameters_, images_), labels_)); }

  /// The last loss, and the parameters that follow.
  Arrays results_after(int steps) {
    for (int i = 1; i < steps; ++i) step();
    Arrays results{full<float>({}, step())};
    results.insert(results.end(), parameters_.begin(), parameters_.end());
    return results;
  }

 private:
  Tensor<float> images_ = empty<float>({train::batch_size, train::pixel_count});
  Tensor<std::int64_t> labels_ = empty<std::int64_t>(train::batch_size);
  train::Parameters parameters_;
  train::Adam adam_;
};

Job training_job(const Arrays& inputs) {
  return {
      .run = [training = std::make_shared<Training>(inputs)] { training->step(); },
      .results = [inputs] { return Training(inputs).results_after(checked_steps); },
  };
}

const Workloads registered = {{"train_step", training_job}};

}  // namespace
}  // namespace bench
