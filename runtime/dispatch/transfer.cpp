#include "runtime/dispatch/transfer.hpp"

#include <algorithm>
#include <cstring>
#include <functional>

#include <weft/creation.hpp>
#include <weft/detail/runtime.hpp>
#include <weft/error.hpp>

#include "runtime/dispatch/dispatch.hpp"
#include "runtime/gpu/forms.hpp"
#include "core/devices/staging.hpp"
#include "core/storage/strided_copy.hpp"
#include "frontend/tape/tape.hpp"

namespace weft {
namespace runtime {

using gpu::Gpu;

std::optional<Device> home_of(const detail::Argument& source) {
  using Step = detail::Formula::Step;
  if (source.formula == nullptr) return home_of(*source.slots[0].node);
  std::optional<Device> home;
  const detail::Slot* slot = source.slots;
  for (const Step step : std::span(source.formula->steps, static_cast<std::size_t>(source.formula->size))) {
    if (step.op == Step::node) home = common_home(home, home_of(*slot->node));
    if (step.op == Step::node || step.op == Step::scalar) ++slot;
  }
  return home;
}

NodeRef allocate_on(Device device, DType dtype, const Layout& layout, std::int64_t capacity) {
  if (device.is_cpu()) return allocate_node(dtype, layout);
  const std::size_t bytes = std::max(bytes_for(dtype, layout), bytes_for(dtype, Layout{{capacity}, {1}, capacity}));
  Gpu& gpu = Gpu::of(device);
  const gpu::Address address = gpu.allocate(bytes);
  try {
    return placed(allocated_node(dtype, LayoutRef::share(record_of(layout).row_major), nullptr, {bytes, nullptr}),
                  device, address);
  } catch (...) {
    gpu.free(address, bytes);
    throw;
  }
}

NodeRef allocate_zeros_on(Device device, DType dtype, const Shape& shape) {
  if (device.is_cpu()) return detail::allocate_zeros(dtype, shape);
  NodeRef node = allocate_on(device, dtype, *row_major_layout(shape));
  Gpu::of(device).clear(address_of(*node), bytes_for(dtype, *node->layout));
  return node;
}

void copy_bytes(const Node& from, const Node& to, std::size_t bytes) {
  if (bytes == 0) return;
  const Device source = record_of(from).device;
  const Device target = record_of(to).device;
  if (source.is_cpu() && target.is_cpu()) {
    std::memcpy(data_of(to), data_of(from), bytes);
  } else if (source.is_cpu()) {
    gpu::upload(Gpu::of(target), address_of(to), data_of(from), bytes);
  } else if (target.is_cpu()) {
    gpu::download(Gpu::of(source), data_of(to), address_of(from), bytes);
  } else if (source == target) {
    Gpu::of(source).copy(address_of(to), address_of(from), bytes);
  } else {
    const NodeRef between = detail::allocate(DType::UInt8, bytes);
    copy_bytes(from, *between, bytes);
    copy_bytes(*between, to, bytes);
  }
}

void copy_on_gpu(const Node& from, const Node& to, detail::Site site) {
  if (from.layout->is_contiguous && to.layout->is_contiguous)
    return copy_bytes(from, to, bytes_for(to.dtype, *to.layout));
  gpu::require_distinct_elements(*to.layout);
  const detail::Argument source = &from;
  const Store store{&source, &to};
  dispatch({&store, 1}, site);
}

NodeRef brought_to(Device device, const NodeRef& stored, detail::Site site) {
  const Device source = record_of(*stored).device;
  if (source == device) return stored;
  NodeRef copy = allocate_on(device, stored->dtype, *stored->layout);
  NodeRef dense = stored;
  if (!stored->layout->is_contiguous) {
    dense = allocate_on(source, stored->dtype, *stored->layout);
    copy_in_order(*stored, *dense, site);
  }
  copy_bytes(*dense, *copy, bytes_for(copy->dtype, *copy->layout));
  return copy;
}

NodeRef mirrored(Device device, const Node& stored) {
  if (record_of(stored).device == device || stored.layout->size == 0) return NodeRef::share(&stored);
  const LayoutRecord& layout = record_of(*stored.layout);
  const NodeRef span = window_on(stored, row_major_layout(layout.highest - layout.lowest + 1), layout.lowest);
  return window_on(*brought_to(device, span), LayoutRef::share(&layout), -layout.lowest);
}

NodeRef bound_to(Device device, const NodeRef& node) {
  if (device.is_cpu() || home_of(*node)) return node;
  if (is_stored(*node)) return brought_to(device, node);
  const NodeRecord& record = record_of(*node);
  NodeRef bound = make_node(record.kind, node->dtype, LayoutRef::share(node->layout), record.inputs(), record.words());
  const_cast<NodeRecord&>(record_of(*bound)).device = device;
  return bound;
}

}  // namespace runtime

namespace detail {

Device device_of(const Argument& source) { return runtime::home_of(source).value_or(Device::cpu()); }

Device device_of(const Node& node) { return runtime::record_of(node).device; }

NodeRef copy_to(Device device, const Argument& source, Site site) {
  if (runtime::home_of(source).value_or(device) == device) {
    NodeRef copy = runtime::allocate_on(device, source.dtype(), *source.layout);
    evaluate_into(*copy, source, site);
    return copy;
  }
  if (!device.is_cpu()) runtime::Gpu::of(device);  // Fails before any work is done.
  NodeRef values = to_node(source);
  if (!runtime::is_stored(*values)) values = evaluate_as(values->dtype, source, site);
  NodeRef copy = runtime::brought_to(device, values, site);
  if (tape::is_in_use()) {
    const Argument copied = values;
    const runtime::Store store{&copied, copy.get()};
    tape::Evaluation({&store, 1}, site).commit();
  }
  return copy;
}

NodeRef as_literal(NodeRef stored) {
  const_cast<runtime::NodeRecord&>(runtime::record_of(*stored)).is_literal = true;
  return stored;
}

NodeRef repeat_on(Device device, const Node& element, const Shape& shape) {
  NodeRef node = runtime::allocate_on(device, element.dtype, *runtime::row_major_layout(shape));
  if (element.data == nullptr) return node;  // It came from `empty`, and has no value to repeat.
  const std::size_t bytes = runtime::bytes_for(node->dtype, *node->layout);
  const auto size = static_cast<std::size_t>(size_of(node->dtype));
  const runtime::Gpu& gpu = runtime::Gpu::of(device);
  const runtime::Gpu::Current current(gpu);
  const runtime::gpu::Address first = runtime::address_of(*node);
  if (std::ranges::all_of(std::span(static_cast<const char*>(data_of(element)), size), std::logical_not())) {
    gpu.clear(first, bytes);
    return node;
  }
  // By doubling, which unlike a kernel needs nothing compiled.
  runtime::copy_bytes(element, *node, std::min(size, bytes));
  for (std::size_t done = size; done < bytes; done *= 2) gpu.copy(first + done, first, std::min(done, bytes - done));
  return node;
}

}  // namespace detail
}  // namespace weft
