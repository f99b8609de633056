#pragma once

// Pictures through padded windows, in the spelling that the manual gives.

#include <cstdint>

#include <weft/weft.hpp>

namespace bench {

weft::Lazy<std::uint8_t> blur(const auto& picture, const auto& taps) {
  using namespace weft;
  const auto filter = [&](const auto& x, int axis, const PadWidths& widths) {
    return sum(sliding_window(pad(x, widths, PadMode::reflect), {7}, Axes{axis}) * taps, -1);
  };
  return saturate<std::uint8_t>(
      filter(filter(astype<float>(picture), 1, {{0, 0}, {3, 3}, {0, 0}}), 0, {{3, 3}, {0, 0}, {0, 0}}));
}

weft::Lazy<float> convolution(const auto& x, const auto& weights) {
  using namespace weft;
  return einsum("nchwij,ocij->nohw", sliding_window(pad(x, {{0, 0}, {0, 0}, {1, 1}, {1, 1}}), {3, 3}, Axes{2, 3}),
                weights);
}

}  // namespace bench
