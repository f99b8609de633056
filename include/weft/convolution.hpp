#pragma once

// The convolutions and pools of neural networks, with PyTorch's results. All are lazy, and take their options in any
// order. An option has one value for all the axes of the window, or one for each.

#include <concepts>
#include <cstdint>
#include <initializer_list>

#include <weft/contraction.hpp>
#include <weft/detail/option_bases.hpp>
#include <weft/reduction.hpp>
#include <weft/stencil.hpp>

namespace weft {

/// How many elements are added at both ends of each axis: zeros, or for `max_pool` the lowest value.
struct Padding : detail::PerAxis {
  using PerAxis::PerAxis;
};

/// How many elements `conv_transpose` adds at the end of each axis, where a Step leaves its extent open.
struct OutputPadding : detail::PerAxis {
  using PerAxis::PerAxis;
};

/// The channels form that many groups, which do not mix.
struct Groups {
  explicit constexpr Groups(detail::Integer count) : value(count.value) {}

  std::int64_t value;
};

namespace detail {

enum class ChannelsLast : std::uint8_t {};
enum class SamePadding : std::uint8_t {};
enum class CeilMode : std::uint8_t {};
enum class ExcludePadding : std::uint8_t {};

struct WindowOptions {
  void set(const Step& given) { step = &given.values; }
  void set(const Padding& given) { padding = &given.values; }
  void set(const Dilation& given) { dilation = &given.values; }
  void set(const OutputPadding& given) { output_padding = &given.values; }
  void set(Groups given) { groups = given.value; }
  void set(ChannelsLast /*tag*/) { has_channels_last = true; }
  void set(SamePadding /*tag*/) { keeps_size = true; }
  void set(CeilMode /*tag*/) { rounds_up = true; }
  void set(ExcludePadding /*tag*/) { counts_padding = false; }

  const Shape *step = nullptr, *padding = nullptr, *dilation = nullptr, *output_padding = nullptr;
  std::int64_t groups = 1;
  bool has_channels_last = false, keeps_size = false, rounds_up = false, counts_padding = true;
};

template <class Option, class... Options>
inline constexpr int times_among = (0 + ... + int{std::same_as<Option, Options>});

template <class... Options>
WindowOptions window_options(const Options&... given) {
  static_assert(((times_among<Options, Options...> == 1) && ...), "weft: an option of a window is given twice");
  WindowOptions options;
  (options.set(given), ...);
  return options;
}

template <class Option, class... Others>
concept WindowOption = std::same_as<Option, Step> || std::same_as<Option, Padding> ||
                       std::same_as<Option, ChannelsLast> || (std::same_as<Option, Others> || ...);

NodeRef conv_node(const Argument& x, const Argument& weights, const WindowOptions& options);
NodeRef conv_transpose_node(const Argument& x, const Argument& weights, const WindowOptions& options);
NodeRef max_pool_node(const Argument& x, const Shape& window, const WindowOptions& options);
NodeRef avg_pool_node(const Argument& x, const Shape& window, const WindowOptions& options);

}  // namespace detail

/// The channels are the last axis, and not the one before the window's.
inline constexpr detail::ChannelsLast channels_last{};
/// In place of Padding: as much as leaves `ceil(extent / step)` results, with the odd element at the end.
inline constexpr detail::SamePadding same_padding{};
/// A pool keeps a last window that hangs over the end.
inline constexpr detail::CeilMode ceil_mode{};
/// `avg_pool` divides by the elements of `x` in a window, and not by its size.
inline constexpr detail::ExcludePadding exclude_padding{};

/// The sums of products of `weights` with each window of `x`, over one to three axes. The weights are not flipped.
///
/// `x` is (N, C, ...) and `weights` (O, C / groups, ...). With `channels_last` they are (N, ..., C) and
/// (..., C / groups, O). `x` may lack N.
template <Expression X, Expression W, detail::WindowOption<Dilation, Groups, detail::SamePadding>... Options>
auto conv(const X& x, const W& weights, const Options&... options) {
  return detail::product_t<X, W>(detail::conv_node(x, weights, detail::window_options(options...)));
}

/// The gradient of `conv` with the same weights and options, for the cotangent `x`. So `weights` is (C, O / groups,
/// ...), or with `channels_last` (..., O / groups, C).
template <Expression X, Expression W, detail::WindowOption<Dilation, Groups, OutputPadding>... Options>
auto conv_transpose(const X& x, const W& weights, const Options&... options) {
  return detail::product_t<X, W>(detail::conv_transpose_node(x, weights, detail::window_options(options...)));
}

/// The largest of each window over the last axes, or NaN if it has one. The Step is the window unless it is given. The
/// gradient goes to the first of equals.
template <Expression X, detail::WindowOption<Dilation, detail::CeilMode, detail::SamePadding>... Options>
auto max_pool(const X& x, const Shape& window, const Options&... options) {
  static_assert(!detail::ComplexElement<element_t<X>>, "weft: max_pool takes real elements");
  return detail::lazy_of<element_t<X>>(detail::max_pool_node(x, window, detail::window_options(options...)));
}

/// The mean of each such window, in the dtype of `mean`.
template <Expression X, detail::WindowOption<detail::CeilMode, detail::ExcludePadding, detail::SamePadding>... Options>
auto avg_pool(const X& x, const Shape& window, const Options&... options) {
  return detail::StatisticResult<detail::Statistic::Mean, element_t<X>, false>(
      detail::avg_pool_node(x, window, detail::window_options(options...)));
}

// A lone number would become a window of one axis, where PyTorch means it for all.
template <Expression X, std::integral Extent, class... Options>
void max_pool(const X& /*x*/, Extent /*window*/, const Options&... /*options*/) {
  static_assert(sizeof(X) == 0, "weft: a pool's window has an extent for each pooled axis, as in {2, 2}");
}

template <Expression X, std::integral Extent, class... Options>
void avg_pool(const X& x, Extent window, const Options&... /*options*/) {
  max_pool(x, window);
}

}  // namespace weft
