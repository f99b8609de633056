// Names the five likeliest classes of a picture, with a ResNet. The network is in resnet.cpp.

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <string>
#include <vector>

#include "../common/command_line.hpp"
#include "../common/hub.hpp"
#include "../common/picture.hpp"
#include "../common/read_json.hpp"
#include "resnet.hpp"

namespace classify {
namespace {

using namespace weft;
using nlohmann::json;
using std::int64_t;

constexpr const char* usage = R"(usage: classify [OPTION...] [--] PICTURE
  --model FOLDER   holds the config.json and model.safetensors of one of timm's plain ResNets
                   (default: timm/resnet18.a1_in1k, fetched once from the Hugging Face hub, 47 MB)
  --save FILE.npz  write the decoded picture, and the logits
)";

struct Config {
  int64_t side;
  double cropped_share;
  Interpolation interpolation;
  std::vector<float> mean, deviation;
  std::vector<std::string> labels;
};

Config config_of(const json& settings) {
  const std::string architecture = settings.at("architecture");
  if (!architecture.starts_with("resnet") || architecture.find_first_not_of("0123456789", 6) != std::string::npos)
    throw std::runtime_error(fmt::format("{} is no plain ResNet", architecture));
  const json& pictures = settings.at("pretrained_cfg");
  Config config{pictures.at("input_size").at(2),
                pictures.value("crop_pct", 0.875),
                pictures.value("interpolation", "") == "bilinear" ? Interpolation::linear : Interpolation::cubic,
                pictures.at("mean"),
                pictures.at("std"),
                settings.value("label_names", std::vector<std::string>())};
  if (config.side < 1 || config.side > 4096 || !(config.cropped_share >= 0.1 && config.cropped_share <= 1))
    throw std::runtime_error("input_size must be from 1 to 4096, and crop_pct from 0.1 to 1");
  return config;
}

/// timm's models do not name ImageNet's classes, and this one's configuration does.
std::vector<std::string> imagenet_labels() {
  return examples::read_json(examples::fetch_model("microsoft/resnet-50", {"config.json"}) / "config.json",
                             [](const json& settings) {
                               std::vector<std::string> labels;
                               while (labels.size() < settings.at("id2label").size())
                                 labels.push_back(settings.at("id2label").at(std::to_string(labels.size())));
                               return labels;
                             });
}

/// Shrinks the picture until its shorter side is a little over the network's, and keeps the middle.
Tensor<float> prepare(const View<std::uint8_t>& rgb, const Config& config) {
  const int64_t shorter = std::min(rgb.shape(0), rgb.shape(1));
  const auto wanted = static_cast<int64_t>(static_cast<double>(config.side) / config.cropped_share);
  const Shape size = {rgb.shape(0) * wanted / shorter, rgb.shape(1) * wanted / shorter};
  const auto middle = [&](int64_t extent) { return slice((extent - config.side) / 2, (extent + config.side) / 2); };
  const auto resized = resample(astype<float>(rgb), size, Axes{0, 1}, config.interpolation, antialias);
  return (clip(resized(newaxis, middle(size[0]), middle(size[1])), 0, 255) / 255 - wrap(config.mean)) /
         wrap(config.deviation);
}

void run(const examples::CommandLine& line) {
  const View<std::uint8_t> rgb = examples::read_picture(line.arguments[0].c_str());
  const bool fetches = line.text("--model").empty();
  const std::filesystem::path folder =
      fetches ? examples::fetch_model("timm/resnet18.a1_in1k", {"config.json", "model.safetensors"})
              : std::filesystem::path(line.text("--model"));
  const Config config = examples::read_json(folder / "config.json", config_of);
  const std::vector<std::string> labels = fetches ? imagenet_labels() : config.labels;
  const ResNet network(examples::Parameters(folder), true);
  const Tensor<float> logits = network(prepare(rgb, config))[0];
  const auto best = top_k(softmax(logits), std::min<int64_t>(5, logits.size()));
  const auto [shares, classes] = eval(best.values, best.indices);
  for (int64_t rank = 0; rank < classes.size(); ++rank) {
    const int64_t number = classes(rank);
    fmt::print("{:5.1f}%  {}\n", 100 * shares(rank),
               number < std::ssize(labels) ? labels[number] : fmt::format("class {}", number));
  }
  if (!line.text("--save").empty()) save(line.text("--save"), {{"picture", rgb}, {"logits", logits}});
}

}  // namespace
}  // namespace classify

int main(int argc, char** argv) try {
  const examples::CommandLine line({argv + 1, argv + argc}, {"--model", "--save"});
  if (!line.is_understood || line.arguments.size() != 1) {
    std::fputs(classify::usage, stderr);
    return 2;
  }
  classify::run(line);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "classify: %s\n", error.what());
  return 1;
}
