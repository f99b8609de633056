#include <algorithm>
#include <string_view>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include <weft/convolution.hpp>
#include <weft/error.hpp>
#include <weft/manipulation.hpp>

#include "frontend/expression/along_axis.hpp"
#include "frontend/expression/compose.hpp"
#include "frontend/expression/windows/geometry.hpp"
#include "frontend/expression/windows/overlap_add.hpp"
#include "graph/kinds.hpp"

namespace weft::detail {
namespace {

// The labels of the axes. `conv` takes the weights' `second` channels to their `first`, and `conv_transpose` back.
constexpr std::int64_t batch = 0, group = 1, first = 2, second = 3, positions = 4, taps = 7;
constexpr std::size_t most_window_axes = 3;

/// For integers it is compiled in, so that narrow ones stay narrow beside it.
NodeRef border_of(DType dtype) {
  return is_integer(dtype) ? runtime::make_lazy(kind::Constant(), dtype, LayoutRef(&runtime::scalar_layout), {})
                           : zero_of(dtype);
}

/// The checked operands of either function.
class Convolution {
 public:
  /// `taken` labels the channels of `x`.
  Convolution(std::string_view caller, const Argument& x, const Argument& weights, const WindowOptions& options,
              std::int64_t taken)
      : options_(options), taken_(taken), dtype_(result_type(x.dtype(), weights.dtype())) {
    const Shape& shape = x.layout->shape;
    const Shape& kernel = weights.layout->shape;
    const bool is_last = options.has_channels_last;
    const auto refuse = [&](const std::string& reason) {
      throw ShapeError(fmt::format("{}: cannot apply weights {} to {} with the channels {}: {}", caller,
                                   to_string(kernel), to_string(shape), is_last ? "last" : "first", reason));
    };
    if (kernel.size() < 3 || kernel.size() > 2 + most_window_axes)
      refuse("the weights need two axes of channels, and one to three of a window");
    if (shape.size() != kernel.size() && shape.size() + 1 != kernel.size())
      refuse("the operand needs as many axes as the weights, or one less if it has no batch");
    has_batch_ = shape.size() == kernel.size();
    for (std::size_t i = 0; i + 2 < kernel.size(); ++i) window.push_back(kernel[is_last ? i : i + 2]);
    const std::int64_t firsts = kernel[is_last ? -1 : 0], seconds = kernel[is_last ? -2 : 1];
    if (options.groups < 1 || firsts % options.groups != 0)
      refuse(fmt::format("Groups{{{}}} must be positive, and divide the weights' {} channels", options.groups, firsts));
    const std::int64_t channels = shape[channel_axis()];
    if (taken == first ? channels != firsts : channels % options.groups != 0 || channels / options.groups != seconds) {
      std::string more;
      if (taken == second && options.groups > 1) {
        more = fmt::format(" in each of {} groups", options.groups);
      } else if (taken == second && seconds == 1) {
        more = fmt::format("; a depthwise one needs Groups{{{}}}", channels);
      }
      refuse(fmt::format("the operand has {} channels, and the weights take {}{}", channels,
                         taken == first ? firsts : seconds, more));
    }
    geometry = geometry_of(caller, shape, window, options);
    is_depthwise_ = options.groups > 1 && firsts == options.groups && seconds == 1;
    operand = convert(to_node(x), working_dtype(dtype_));
    weights_ = convert(to_node(weights), working_dtype(dtype_));
  }

  /// An array of the operand's rank, with its channels split into groups.
  [[nodiscard]] Labelled grouped(const NodeRef& x) const { return {split(x, channel_axis()), labels_with(taken_)}; }

  [[nodiscard]] Labelled grouped_weights() const {
    const bool is_last = options_.has_channels_last;
    Labels labels = is_last ? tap_labels() : channel_labels(first);
    if (!is_depthwise_) labels.push_back(second);
    return {split(is_depthwise_ ? drop_axis(weights_, is_last ? -2 : 1) : weights_, is_last ? -1 : 0),
            joined(labels, is_last ? channel_labels(first) : tap_labels())};
  }

  [[nodiscard]] Labels tap_labels() const { return window_labels(taps); }
  [[nodiscard]] Labels result_labels() const { return labels_with(first + second - taken_); }

  /// Joins the groups again.
  [[nodiscard]] NodeRef finish(NodeRef result) const {
    if (splits_channels()) {
      const auto axis = static_cast<std::size_t>(result_labels().position_of(group));
      result = regrouped(result, axis, 2, options_.groups * result->layout->shape[axis + 1]);
    }
    return convert(std::move(result), dtype_);
  }

  NodeRef operand;
  Shape window;
  Geometry geometry;

 private:
  [[nodiscard]] std::int64_t channel_axis() const { return options_.has_channels_last ? -1 : has_batch_ ? 1 : 0; }
  [[nodiscard]] bool splits_channels() const { return options_.groups > 1 && !is_depthwise_; }

  static NodeRef drop_axis(const NodeRef& x, const Axes& axis) { return squeeze_axes(x, &axis); }

  [[nodiscard]] NodeRef split(const NodeRef& x, std::int64_t axis) const {
    if (!splits_channels()) return x;
    const Shape& shape = x->layout->shape;
    return regrouped(x, axis < 0 ? shape.size() - 1 : static_cast<std::size_t>(axis), 1,
                     {options_.groups, shape[axis] / options_.groups});
  }

  [[nodiscard]] Labels channel_labels(std::int64_t channel) const {
    return is_depthwise_ ? Labels{group} : splits_channels() ? Labels{group, channel} : Labels{channel};
  }

  [[nodiscard]] Labels window_labels(std::int64_t label) const {
    Labels labels;
    while (labels.size() < window.size()) labels.push_back(label++);
    return labels;
  }

  [[nodiscard]] Labels labels_with(std::int64_t channel) const {
    const Labels leading = has_batch_ ? Labels{batch} : Labels();
    return options_.has_channels_last ? joined(joined(leading, window_labels(positions)), channel_labels(channel))
                                      : joined(joined(leading, channel_labels(channel)), window_labels(positions));
  }

  const WindowOptions& options_;
  std::int64_t taken_;
  DType dtype_;
  NodeRef weights_;
  bool has_batch_ = false;
  bool is_depthwise_ = false;  ///< Each group has one channel on both sides, and so needs no axes for them.
};

}  // namespace

NodeRef conv_node(const Argument& x, const Argument& weights, const WindowOptions& options) {
  const Convolution parts("conv", x, weights, options, second);
  require_room("conv", x.layout->shape, parts.geometry);
  const Labelled padded = parts.grouped(padded_for(parts.operand, parts.geometry, border_of(parts.operand->dtype)));
  Geometry geometry = parts.geometry;
  for (std::int64_t label = positions; WindowAxis & along : geometry) along.axis = padded.labels.position_of(label++);
  const Labelled windows{windows_in(padded.node, geometry), joined(padded.labels, parts.tap_labels())};
  // The first factor gives the order of the sum, which is then that of the weights' memory.
  return parts.finish(contract(parts.grouped_weights(), windows, parts.result_labels()));
}

NodeRef conv_transpose_node(const Argument& x, const Argument& weights, const WindowOptions& options) {
  constexpr std::string_view caller = "conv_transpose";
  const Convolution parts(caller, x, weights, options, first);
  const Shape& shape = x.layout->shape;
  std::vector<Slide> slides;
  Shape extents;
  for (std::int64_t i = 0; const WindowAxis& along : parts.geometry) {
    const std::int64_t added =
        options.output_padding != nullptr
            ? option_entry(caller, "OutputPadding", *options.output_padding, parts.window, slides.size(), 0)
            : 0;
    if (added >= std::max(along.step, along.dilation))
      throw ShapeError(fmt::format("{}: the OutputPadding {} must be below the Step or the Dilation", caller, added));
    std::int64_t reach = 0;
    if (__builtin_mul_overflow(shape[along.axis] - 1, along.step, &reach)) reach = INT64_MAX;
    extents.push_back(add_extents(caller, reach, along.span() + added) - 2 * along.before);
    if (shape[along.axis] == 0 || extents.back() < 1)
      throw ShapeError(fmt::format("{}: axis {} of shape {} leaves no result", caller, along.axis, to_string(shape)));
    slides.push_back({positions + i, taps + i, along.step, along.dilation});
    ++i;
  }
  const NodeRef zero = border_of(parts.operand->dtype);
  NodeRef result = parts.finish(
      spread_product(parts.grouped(parts.operand), parts.grouped_weights(), parts.result_labels(), slides, zero));
  for (std::size_t i = 0; const WindowAxis& along : parts.geometry) {
    const std::int64_t extent = extents[i++];
    const std::int64_t missing = along.before + extent - result->layout->shape[along.axis];
    if (missing > 0) result = pad_axis(result, along.axis, 0, missing, zero_of(result->dtype));
    if (along.before > 0) result = slice_axis(result, along.axis, along.before, extent);
  }
  return result;
}

}  // namespace weft::detail
