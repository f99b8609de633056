// Networks and pictures in their natural spellings, for networks.py.
// A job's inputs are inputs.safetensors, and any model beside that.

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "benchmarks/program/jobs.hpp"
#include "examples/classify/resnet.hpp"
#include "examples/embed/encoder.hpp"

namespace bench {
namespace {

using namespace weft;
using std::int8_t, std::uint8_t, std::int64_t;

struct Inputs {
  template <class T = float>
  [[nodiscard]] Tensor<T> get(const std::string& name) const {
    return all.at(name).as<T>();
  }

  std::filesystem::path folder;
  std::map<std::string, AnyTensor> all = load_all(folder / "inputs.safetensors");
};

Job resnet(const Inputs& inputs, bool has_channels_last) {
  Tensor<float> x = inputs.get("x");
  if (has_channels_last) x = eval(permute_dims(x, {0, 2, 3, 1}));
  return [network = classify::ResNet(examples::Parameters(inputs.folder), has_channels_last), x] { return network(x); };
}

/// Gives the first layer's gradient, and leaves the parameters as they were, as the peer does.
Job training_step(const Inputs& inputs) {
  return [x = inputs.get("x"), labels = inputs.get<int64_t>("labels"), w1 = inputs.get("w1"), b1 = inputs.get("b1"),
          w2 = inputs.get("w2"), b2 = inputs.get("b2"), w3 = inputs.get("w3"), b3 = inputs.get("b3")] {
    const auto layer = [](const auto& in, const Tensor<float>& weights, const Tensor<float>& bias) {
      return max_pool(maximum(conv(in, weights, Padding{1}) + bias(_, newaxis, newaxis), 0), {2, 2});
    };
    const auto logits = matmul(reshape(layer(layer(x, w1, b1), w2, b2), {x.shape(0), -1}), transpose(w3)) + b3;
    const auto loss = mean(logsumexp(logits, -1, keepdims) - take_along_axis(logits, labels(_, newaxis), -1));
    return std::get<0>(
        std::apply([](const auto&... each) { return eval(each...); }, grad(loss, w1, b1, w2, b2, w3, b3)));
  };
}

Job sentences(const Inputs& inputs) {
  return [encoder = embed::Encoder(inputs.folder), tokens = inputs.get<int64_t>("tokens"),
          lengths = inputs.get<int64_t>("lengths")] {
    Tensor<float> vectors;
    const int64_t* next = tokens.data();
    for (const int64_t length : lengths)
      vectors.extend(encoder({std::exchange(next, next + length), static_cast<std::size_t>(length)}));
    return vectors;
  };
}

/// Times each sentence in four passes from a cold start, and prints the longest call after the first three, over the
/// median for its sentence.
void print_stalls(const Inputs& inputs) {
  constexpr std::size_t passes = 4, first_counted = 3;
  const embed::Encoder encoder(inputs.folder);
  const Tensor tokens = inputs.get<int64_t>("tokens"), lengths = inputs.get<int64_t>("lengths");
  std::vector<std::vector<double>> times(static_cast<std::size_t>(lengths.size()));
  for (std::size_t pass = 0; pass < passes; ++pass) {
    const int64_t* next = tokens.data();
    for (std::size_t i = 0; const int64_t length : lengths) {
      const std::span sentence(std::exchange(next, next + length), static_cast<std::size_t>(length));
      times[i++].push_back(seconds_of([&] { static_cast<void>(encoder(sentence)); }));
    }
  }
  double worst = 0;
  for (std::size_t i = 0; i < times.size(); ++i) {
    const double longest = std::ranges::max(std::span(times[i]).subspan(i < first_counted ? 1 : 0));
    worst = std::max(worst, longest / median_of(times[i]));
  }
  fmt::print(R"({{"worst": {}, "plans": {}}})", worst, stats().compiled);
}

/// By row, block and position.
Lazy<uint8_t> unpacked(const Tensor<uint8_t>& bytes) { return concat({bytes & 15, bytes >> 4}, -1); }

Job four_bits(const Inputs& inputs) {
  return [bytes = inputs.get<uint8_t>("bytes"), scales = inputs.get("scales"), x = inputs.get("x")] {
    return eval(
        matmul(reshape((astype<float>(unpacked(bytes)) - 8) * scales(ellipsis, newaxis), {bytes.shape(0), -1}), x));
  };
}

Job four_by_eight_bits(const Inputs& inputs) {
  return [bytes = inputs.get<uint8_t>("bytes"), scales = inputs.get("scales"), x = inputs.get("x")] {
    const auto blocks = x.view({-1, 32});
    const Tensor<float> steps = max(abs(blocks), -1) / 127;
    const Tensor<int8_t> levels = saturate<int8_t>(blocks / steps(_, newaxis));
    const auto sums = vecdot(astype<int>(astype<int8_t>(unpacked(bytes)) - 8), astype<int>(levels));
    return eval(vecdot(astype<float>(sums) * scales, steps));
  };
}

Job byte_product(const Inputs& inputs) {
  return [a = inputs.get<int8_t>("a"), b = inputs.get<int8_t>("b")] {
    return eval(matmul(astype<int>(a), astype<int>(b)));
  };
}

Job causal_attention(const Inputs& inputs) {
  return [q = inputs.get("q"), k = inputs.get("k"), v = inputs.get("v")] {
    const auto positions = arange(q.shape(1));
    const auto scores = matmul(q, matrix_transpose(k)) * (1 / std::sqrt(q.shape(2)));
    return eval(matmul(softmax(where(positions(_, newaxis) >= positions, scores, -INFINITY)), v));
  };
}

Lazy<float> blurred(const Tensor<uint8_t>& rgb, const Tensor<float>& taps) {
  const int64_t reach = taps.size() / 2;
  const auto padded = astype<float>(pad(rgb, {{reach, reach}, {reach, reach}, {0, 0}}, PadMode::reflect));
  const auto down = vecdot(sliding_window(padded, {taps.size()}, Axes{0}), taps);
  return vecdot(sliding_window(down, {taps.size()}, Axes{1}), taps);
}

Job on_a_picture(const Inputs& inputs, Lazy<uint8_t> (*formula)(const Tensor<uint8_t>&, const Tensor<float>&)) {
  return [formula, rgb = inputs.get<uint8_t>("rgb"), taps = inputs.get("taps")] { return eval(formula(rgb, taps)); };
}

Job job_of(const std::string& name, const Inputs& inputs) {
  using Picture = const Tensor<uint8_t>&;
  using Taps = const Tensor<float>&;
  if (name.starts_with("resnet")) return resnet(inputs, name.ends_with("last"));
  if (name == "training_step") return training_step(inputs);
  if (name == "minilm") return sentences(inputs);
  if (name == "four_bits") return four_bits(inputs);
  if (name == "four_by_eight_bits") return four_by_eight_bits(inputs);
  if (name == "byte_product") return byte_product(inputs);
  if (name == "causal_attention") return causal_attention(inputs);
  if (name == "blur")
    return on_a_picture(inputs,
                        [](Picture rgb, Taps taps) -> Lazy<uint8_t> { return saturate<uint8_t>(blurred(rgb, taps)); });
  if (name == "unsharp_mask") {
    return on_a_picture(inputs, [](Picture rgb, Taps taps) -> Lazy<uint8_t> {
      return saturate<uint8_t>(1.5F * astype<float>(rgb) - 0.5F * blurred(rgb, taps));
    });
  }
  if (name == "resize")
    return on_a_picture(inputs, [](Picture rgb, Taps) { return resample(rgb, {1080, 1440}, Axes{0, 1}); });
  if (name != "median") throw Error("no job is called " + name);
  return on_a_picture(inputs, [](Picture rgb, Taps) -> Lazy<uint8_t> {
    const auto windows = sliding_window(pad(rgb, {{1, 1}, {1, 1}, {0, 0}}, PadMode::edge), {3, 3}, Axes{0, 1});
    return astype<uint8_t>(median(windows, {-2, -1}));
  });
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  if (argc == 3 && std::string(argv[1]) == "--stalls") return bench::print_stalls({argv[2]}), 0;
  return bench::serve_jobs(argc, argv, [](const std::string& name, const std::filesystem::path& folder) {
    return bench::job_of(name, {folder});
  });
}
