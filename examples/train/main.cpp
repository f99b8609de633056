// Trains a small network to read handwritten digits. The network is in network.cpp, and its gradient in adam.cpp.

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <optional>
#include <span>
#include <stdexcept>
#include <string_view>
#include <vector>

#include <fmt/format.h>
#include <unistd.h>

#include "../common/device_option.hpp"
#include "adam.hpp"
#include "digits.hpp"
#include "network.hpp"

namespace train {
namespace {

using namespace weft;
using std::int64_t;

constexpr const char* usage = R"(usage: train [--device DEVICE] DATA [WEIGHTS [STEPS]]

  DEVICE   cpu, cuda or cuda:N: where the data, the weights and the optimiser live (default: cpu)
  DATA     a .npz or .safetensors file with `images`, rows of 64 pixels from 0 to 1, and `labels`, from 0 to 9;
           write_digits.py makes one, and `./dev run train` alone runs that for you
  WEIGHTS  the .safetensors file to write (default: weights.safetensors beside DATA)
  STEPS    how many batches to learn from (default: 2000)
)";

/// Indexing checks its rows, and on a GPU the host waits for that, so one lookup serves this many steps.
constexpr int64_t batches_per_draw = 50;

struct Options {
  std::filesystem::path data, weights;
  int64_t steps = 2000;
  Device device;
};

double accuracy(const Parameters& parameters, const Digits& digits) {
  return item(mean(astype<double>(argmax(logits(parameters, digits.images), 1) == digits.labels)));
}

double resident_megabytes() {
  double pages = 0, resident_pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> resident_pages;
  return 1e-6 * resident_pages * static_cast<double>(sysconf(_SC_PAGESIZE));
}

/// The last two figures should level off at once, since every step runs the same code in the same memory.
void print_progress(int64_t step, float loss, double held_out_accuracy) {
  fmt::print("step {:5}: loss {:.5f}, held-out accuracy {:.2f}%, {} plans compiled, {:.1f} MB in memory\n", step, loss,
             100 * held_out_accuracy, stats().compiled, resident_megabytes());
  std::fflush(stdout);
}

Parameters fit(const Digits& training, const Digits& held_out, int64_t steps) {
  const Device device = training.images.device();
  // Fixed seeds: the same file gets the same weights.
  Parameters parameters = initial_parameters(Generator(0), device);
  Generator rng(1);
  Adam adam(parameters);
  Tensor<float> images;
  Tensor<int64_t> labels;
  for (int64_t step = 1; step <= steps; ++step) {
    const int64_t batch = (step - 1) % batches_per_draw;
    if (batch == 0) {
      const Tensor rows = rng.integers({batches_per_draw, batch_size}, 0, training.labels.size()).to(device);
      images = training.images(rows);
      labels = training.labels(rows);
    }
    const Tensor loss = adam.update(parameters, cross_entropy(logits(parameters, images[batch]), labels[batch]));
    if (step == 1 || step % std::max<int64_t>(steps / 10, 1) == 0 || step == steps) {
      print_progress(step, item(loss), accuracy(parameters, held_out));
    }
  }
  return parameters;
}

void run(const std::string& data_path, const std::string& weights_path, int64_t steps, Device device) {
  const auto [training, held_out] = load_digits(data_path, device);
  fmt::print("{}: training on {} rows, with {} held out, on {}\n", data_path, training.labels.size(),
             held_out.labels.size(), to_string(training.images.device()));
  const Parameters parameters = fit(training, held_out, steps);
  save_parameters(weights_path, parameters);
  const double reloaded = accuracy(load_parameters(weights_path, device), held_out);
  if (reloaded != accuracy(parameters, held_out)) throw std::runtime_error("the saved weights give another accuracy");
  fmt::print("wrote {}; read back, it has the same held-out accuracy, {:.2f}%\n", weights_path, 100 * reloaded);
}

int64_t parse_steps(std::string_view text) {
  int64_t steps = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), steps).ptr != text.data() + text.size() || steps < 1) {
    throw std::runtime_error(fmt::format("STEPS must be a whole number from 1, not '{}'", text));
  }
  return steps;
}

/// Nothing if the words do not fit the usage.
std::optional<Options> parse_options(std::span<char*> words) {
  Options options;
  std::vector<std::string_view> operands;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string_view word = words[i];
    if (word == "--device" && i + 1 < words.size()) {
      options.device = open_device(words[++i]);
    } else if (word.starts_with("--") || word.starts_with("-h")) {
      return std::nullopt;
    } else {
      operands.push_back(word);
    }
  }
  if (operands.empty() || operands.size() > 3) return std::nullopt;
  options.data = operands[0];
  options.weights = operands.size() > 1 ? operands[1] : options.data.parent_path() / "weights.safetensors";
  if (operands.size() > 2) options.steps = parse_steps(operands[2]);
  return options;
}

/// Finds the likely mistakes now, and not once the training is done.
void check_weights_path(const std::filesystem::path& weights, const std::filesystem::path& data) {
  const auto require = [&](bool is_met, std::string_view rule) {
    if (!is_met) throw std::runtime_error(fmt::format("WEIGHTS must {}, not '{}'", rule, weights.string()));
  };
  std::error_code ignored;
  require(weights.extension() == ".safetensors", "end in .safetensors");
  require(is_directory(absolute(weights).parent_path(), ignored), "be in a folder that exists");
  require(!is_directory(weights, ignored), "be a file");
  require(!equivalent(weights, data, ignored), "be another file than DATA");
}

}  // namespace
}  // namespace train

int main(int argc, char** argv) try {
  const auto options = train::parse_options({argv + 1, argv + argc});
  if (!options) {
    std::fputs(train::usage, stderr);
    return 2;
  }
  train::check_weights_path(options->weights, options->data);
  train::run(options->data, options->weights, options->steps, options->device);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "train: %s\n", error.what());
  return 1;
}
