// Known values, dtypes and mistakes. tests/numpy/windows.py draws the geometries.

#include <doctest/doctest.h>

#include <cstdint>
#include <type_traits>

#include <weft/weft.hpp>

#include "tests/support/checks.hpp"
#include "tests/support/data.hpp"

namespace weft::testing {
namespace {

TEST_CASE("conv does not flip its weights, and conv_transpose spreads each element") {
  const Tensor<float> x = {{1, 2, 3, 4}}, weights = {{{1, 10}}};
  CHECK(holds(conv(x, weights), {{21, 32, 43}}));
  CHECK(holds(conv(x, weights, same_padding), {{21, 32, 43, 4}}));
  CHECK(holds(conv(x, weights, Padding{1}, Step{2}), {{10, 32, 4}}));
  CHECK(holds(conv(x, weights, Dilation{2}), {{31, 42}}));
  CHECK(holds(conv_transpose(x, weights), {{1, 12, 23, 34, 40}}));
  CHECK(holds(conv_transpose(x, weights, Step{2}, Padding{1}, OutputPadding{1}), {{10, 2, 20, 3, 30, 4, 40}}));
}

TEST_CASE("pools have PyTorch's last window and divisor") {
  const Tensor<float> x = {-1, -2, -3, -4, -5};
  CHECK(holds(max_pool(x, {2}), {-1, -3}));
  CHECK(holds(max_pool(x, {2}, ceil_mode), {-1, -3, -5}));
  CHECK(holds(max_pool(x, {2}, Padding{1}, ceil_mode), {-1, -2, -4}));
  CHECK(holds(avg_pool(x, {2}, Padding{1}), {-0.5, -2.5, -4.5}));
  CHECK(holds(avg_pool(x, {2}, Padding{1}, exclude_padding), {-1, -2.5, -4.5}));
  CHECK(holds(avg_pool(x, {2}, ceil_mode), {-1.5, -3.5, -5}));
}

TEST_CASE("resample keeps the dtype, and saturates what overshoots") {
  const Tensor<std::uint8_t> edge = {0, 0, 255, 255};
  CHECK(holds(resample(edge, {8}), {0, 0, 0, 64, 191, 255, 255, 255}));
  CHECK(holds(resample(edge, {8}, Interpolation::cubic), {0, 0, 0, 58, 197, 255, 255, 255}));
  CHECK(holds(resample(edge > 0, {2}, Interpolation::nearest), {false, true}));
  CHECK(holds(resample(Tensor<float>{1, 3, 5, 7, nan32}, {3}, Interpolation::area), {2, 5, nan32}));
  static_assert(std::is_same_v<element_t<decltype(max_pool(edge, {2}))>, std::uint8_t>);
  static_assert(std::is_same_v<element_t<decltype(avg_pool(edge, {2}))>, element_t<decltype(mean(edge))>>);
}

TEST_CASE("a window that cannot be applied is refused, with the reason") {
  const Tensor x = noise({1, 4, 5, 5}), weights = noise({6, 4, 3, 3});
  CHECK_ERROR(ShapeError, conv(x, noise({6, 3, 3, 3})), "conv", "4 channels", "take 3");
  CHECK_ERROR(ShapeError, conv(x, noise({4, 1, 3, 3})), "depthwise", "Groups{4}");
  CHECK_ERROR(ShapeError, conv(x, weights, channels_last), "channels last");
  CHECK_ERROR(ShapeError, conv(x, weights, Groups{4}), "Groups{4}");
  CHECK_ERROR(ShapeError, conv(x, weights, Groups{0}), "Groups{0}");
  CHECK_ERROR(ShapeError, conv(x, noise({6, 4})), "two axes of channels");
  CHECK_ERROR(ShapeError, conv(x, weights, Dilation{3}), "spans 7");
  CHECK_ERROR(ShapeError, conv(x, weights, Step{0}), "Step");
  CHECK_ERROR(ShapeError, conv(x, weights, Step{1, 1, 1}), "one entry");
  CHECK_ERROR(ShapeError, conv(x, weights, Padding{-1}), "Padding");
  CHECK_ERROR(ShapeError, conv(x, weights, Padding{INT64_MAX}), "2^30");
  CHECK_ERROR(ShapeError, conv(x, weights, Padding{1}, same_padding), "either");
  CHECK_ERROR(ShapeError, conv_transpose(x, noise({4, 2, 3, 3}), OutputPadding{1}), "OutputPadding");
  CHECK_ERROR(ShapeError, max_pool(x, {2, 2}, Padding{2}), "over half");
  CHECK_ERROR(ShapeError, avg_pool(x, {6, 6}), "spans 6");
  CHECK_ERROR(ShapeError, resample(x, {0, 3}), "resample");
  CHECK_ERROR(ShapeError, resample(x, {3, 3}, Axes{1}), "one axis each");
  CHECK_ERROR(Error, resample(x, {3, 3}, Interpolation::area, antialias), "antialias");
  CHECK_ERROR(TypeError, resample(x > 0, {3, 3}), "nearest");
}

}  // namespace
}  // namespace weft::testing
