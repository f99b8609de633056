#include <algorithm>
#include <cstdlib>
#include <ostream>

#include <fmt/format.h>

#include <weft/creation.hpp>
#include <weft/error.hpp>
#include <weft/spec.hpp>

#include "core/devices/process_group.hpp"
#include "core/storage/node.hpp"
#include "runtime/dispatch/transfer.hpp"

namespace weft {
namespace {

AxisOrder row_major_order(const Shape& shape) {
  AxisOrder order;
  for (std::int64_t axis = 0; axis < std::ssize(shape); ++axis) order.push_back(axis);
  return order;
}

AxisOrder resolve_order(const AxisOrder& order, const Shape& shape) {
  if (order.empty()) return row_major_order(shape);
  if (order.size() != shape.size()) {
    throw ShapeError(
        fmt::format("spec: order {} must name each axis of shape {} once", to_string(order), to_string(shape)));
  }
  const Axes axes = runtime::resolve_axes("spec", std::span(order), shape, shape.size());
  return std::span(axes);
}

/// Axes that are never stepped along may stand anywhere.
bool fall_in_order(const Shape& shape, const Strides& strides, const AxisOrder& order) {
  if (std::ranges::count(shape, 0) > 0) return true;
  std::int64_t last = INT64_MAX;
  for (const std::int64_t axis : order) {
    if (shape[axis] == 1 || strides[axis] == 0) continue;
    if (std::abs(strides[axis]) > last) return false;
    last = std::abs(strides[axis]);
  }
  return true;
}

/// The extents, outermost first.
Shape shape_in_memory(const char* caller, const Spec& spec) {
  if (!spec.is_known()) throw ShapeError(fmt::format("{}: spec {} has an unknown extent", caller, to_string(spec)));
  const Shape shape = spec.shape();
  Shape permuted;
  for (const std::int64_t axis : spec.order()) permuted.push_back(shape[axis]);
  return permuted;
}

detail::NodeRef allocate_split(const Spec& spec, const Shape& in_memory, bool is_zeroed) {
  SplitAxis split = spec.split();
  const AxisOrder order = spec.order();
  if (!split.is_replicated()) split.axis = std::ranges::find(order, split.axis) - order.begin();
  detail::NodeRef node = runtime::allocate_on_group(spec.device(), spec.dtype(), in_memory, split);
  if (is_zeroed) runtime::group_of(spec.device()).fill(*node, nullptr);
  return node;
}

}  // namespace

Spec::Spec(DType dtype, const Shape& shape, const AxisOrder& order, Device device, SplitAxis split)
    : dtype_(dtype), shape_(shape), order_(resolve_order(order, shape)), device_(device) {
  if (device.is_group()) {
    split_.axis = split.is_replicated() || shape.empty()
                      ? SplitAxis::none
                      : static_cast<std::int64_t>(runtime::resolve_axis("spec", split.axis, shape));
  }
  if (std::ranges::any_of(shape, [](std::int64_t extent) { return extent < -1; })) {
    throw ShapeError(fmt::format("spec: shape {} has a negative extent other than -1", to_string(shape)));
  }
}

bool Spec::is_row_major() const { return std::ranges::is_sorted(order_); }
bool Spec::is_known() const { return std::ranges::count(shape_, -1) == 0; }
std::int64_t Spec::size() const { return detail::element_count("size", shape_in_memory("size", *this)); }

std::int64_t Spec::nbytes() const {
  return static_cast<std::int64_t>(runtime::bytes_for(dtype_, {shape_, {}, size()}));
}

Strides Spec::strides() const {
  const Strides in_memory = runtime::row_major_strides(shape_in_memory("strides", *this));
  Strides strides = in_memory;
  for (std::size_t place = 0; place < order_.size(); ++place) strides[order_[place]] = in_memory[place];
  return strides;
}

std::size_t Spec::hash() const {
  std::uint64_t hash = runtime::mix(shape_.size() + 1, static_cast<std::uint64_t>(dtype_) << 8 | device_.hash() << 16);
  for (const std::int64_t extent : shape_) hash = runtime::mix(hash, static_cast<std::uint64_t>(extent));
  for (const std::int64_t axis : order_) hash = runtime::mix(hash, static_cast<std::uint64_t>(axis));
  return hash;
}

bool Spec::matches(DType dtype, const Shape& shape, const Strides& strides) const {
  return dtype == dtype_ && runtime::fits_pattern(shape, shape_) &&
         fall_in_order(shape, strides.empty() ? runtime::row_major_strides(shape) : strides, order_);
}

std::string to_string(const Spec& spec) {
  const std::string order = spec.is_row_major()               ? ""
                            : spec.order() == AxisOrder::nhwc ? " NHWC"
                                                              : " order " + to_string(spec.order());
  const std::string split = spec.split().is_replicated() ? ", replicated"
                            : spec.split().axis != 0     ? ", split along " + std::to_string(spec.split().axis)
                                                         : "";
  return fmt::format("{} {}{}{}", name_of(spec.dtype()), to_string(spec.shape()), order,
                     spec.device().is_cpu() ? "" : " on " + to_string(spec.device()) + split);
}

std::ostream& operator<<(std::ostream& out, const Spec& spec) { return out << to_string(spec); }

AxisOrder detail::order_of(const Shape& shape, const Strides& strides) {
  AxisOrder order = row_major_order(shape);
  // Where extents of 1 allow several orders, the familiar ones come first.
  if (strides.empty() || fall_in_order(shape, strides, order)) return order;
  if (shape.size() == AxisOrder::nhwc.size() && fall_in_order(shape, strides, AxisOrder::nhwc)) return AxisOrder::nhwc;
  std::ranges::stable_sort(order, std::greater(), [&](std::int64_t axis) { return std::abs(strides[axis]); });
  return order;
}

detail::NodeRef detail::allocate_as(const Spec& spec, bool is_zeroed) {
  const Shape shape = shape_in_memory(is_zeroed ? "zeros" : "empty", spec);
  NodeRef node = spec.device().is_group() ? allocate_split(spec, shape, is_zeroed)
                 : is_zeroed              ? runtime::allocate_zeros_on(spec.device(), spec.dtype(), shape)
                 : spec.device().is_cpu()
                     ? allocate_later(spec.dtype(), shape)
                     : runtime::allocate_on(spec.device(), spec.dtype(), *runtime::row_major_layout(shape));
  if (spec.is_row_major()) return node;
  return runtime::window_on(*node, runtime::strided_layout(spec.shape(), spec.strides()), 0);
}

}  // namespace weft
