#include "benchmarks/choices/pipelines.hpp"

#include <algorithm>
#include <random>
#include <vector>

#include <fmt/format.h>

namespace bench {
namespace {

using namespace weft;
using Floats = Lazy<float>;

class PipelineMaker {
 public:
  explicit PipelineMaker(std::uint64_t seed) : dice_(seed), values_(seed) {}

  Pipeline run() && {
    const std::int64_t size = one_of<std::int64_t>({200'000, 600'000, 1'500'000, 4'000'000});
    const std::int64_t width = one_of<std::int64_t>({48, 100, 256, 500, 1024, 2001});
    const std::int64_t channels = one_of<std::int64_t>({0, 0, 0, 3, 16});
    const std::int64_t height = std::max<std::int64_t>(size / width / std::max<std::int64_t>(channels, 1), 40);
    x_ = Tensor(values_.normal<float>(channels > 0 ? Shape{height, width, channels} : Shape{height, width}));
    steps_ = to_string(x_.shape());
    for (int left = one_of({2, 3, 3, 4, 5}); left > 0; --left) add_step(one_of({0, 1}));
    if (one_of({0, 0, 0, 1}) == 1) name("total", 0), x_ = sum(x_, one_of({0, 1}));
    return {x_, steps_};
  }

 private:
  template <class T>
  T one_of(std::initializer_list<T> options) {
    return options.begin()[dice_() % options.size()];
  }

  void name(std::string_view step, int axis) { steps_ += fmt::format(" {}{}", step, axis); }

  Floats shifted(int axis, std::int64_t start, std::int64_t margin) {
    const Slice part = slice(start, x_.shape(axis) - margin + start);
    return axis == 0 ? x_(part) : x_(_, part);
  }

  void add_filter(int axis) {
    const std::int64_t taps = one_of<std::int64_t>({3, 5, 7, 13});
    const PadMode mode = one_of({PadMode::constant, PadMode::edge, PadMode::reflect, PadMode::wrap});
    name(fmt::format("filter{}mode{}axis", taps, static_cast<int>(mode)), axis);
    std::vector<std::pair<std::int64_t, std::int64_t>> widths(static_cast<std::size_t>(x_.ndim()));
    widths[static_cast<std::size_t>(axis)] = {taps / 2, taps / 2};
    x_ = sum(sliding_window(pad(x_, widths, mode), {taps}, Axes{axis}) * Tensor(values_.normal<float>({taps})), -1);
  }

  void add_step(int axis) {
    switch (dice_() % 11) {
      case 0: name("tanh", 0), x_ = tanh(0.5 * x_ + 1); break;
      case 1: name("difference", axis), x_ = abs(shifted(axis, 1, 1) - shifted(axis, 0, 1)); break;
      case 2:
      case 3: name("smooth", axis), x_ = shifted(axis, 0, 2) + 2 * shifted(axis, 1, 2) + shifted(axis, 2, 2); break;
      case 4:
      case 5: add_filter(axis); break;
      case 6: name("center", axis), x_ = x_ - mean(x_, axis, keepdims); break;
      case 7: name("softmax", axis), x_ = softmax(x_, axis); break;
      case 8: name("gather", axis), x_ = take(x_, Tensor(values_.permutation(x_.shape(axis))), axis); break;
      case 9: name("roll", axis), x_ = x_ * roll(x_, 1, axis); break;
      default: {
        const std::int64_t columns = std::min(x_.shape(-1), one_of<std::int64_t>({64, 200}));
        name("product", 0), x_ = matmul(x_, Tensor(values_.normal<float>({x_.shape(-1), columns}) / 16));
      }
    }
  }

  std::mt19937_64 dice_;
  Generator values_;
  Floats x_;
  std::string steps_;
};

}  // namespace

Pipeline generate_pipeline(std::uint64_t seed) { return PipelineMaker(seed).run(); }

}  // namespace bench
