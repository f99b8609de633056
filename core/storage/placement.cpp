#include "core/storage/placement.hpp"

#include <algorithm>
#include <cstring>
#include <functional>

#include <weft/creation.hpp>
#include <weft/detail/runtime.hpp>

#include "core/devices/device_memory.hpp"
#include "core/devices/process_group.hpp"

namespace weft {
namespace runtime {

std::optional<Device> home_of(const detail::Argument& source) {
  using Token = detail::Formula::Token;
  if (source.formula == nullptr) return home_of(*source.slots[0].node);
  std::optional<Device> home;
  const detail::Slot* slot = source.slots;
  for (const Token step : std::span(source.formula->steps, static_cast<std::size_t>(source.formula->size))) {
    if (step.op == Token::node) home = common_home(home, home_of(*slot->node));
    if (step.op == Token::node || step.op == Token::scalar) ++slot;
  }
  return home;
}

NodeRef allocate_on_group(Device group, DType dtype, const Shape& shape, std::optional<SplitAxis> split) {
  LayoutRef layout = row_major_layout(shape);
  const std::size_t bytes = bytes_for(dtype, *layout);
  NodeRef node = allocated_node(dtype, std::move(layout), nullptr, {bytes, nullptr});
  return placed(std::move(node), group, group_of(group).allocate(dtype, shape, split));
}

NodeRef allocate_on(Device device, DType dtype, const Layout& layout, std::int64_t capacity) {
  if (device.is_cpu()) return allocate_node(dtype, layout);
  if (device.is_group()) return allocate_on_group(device, dtype, layout.shape, std::nullopt);
  const std::size_t bytes = std::max(bytes_for(dtype, layout), bytes_for(dtype, Layout{{capacity}, {1}, capacity}));
  DeviceMemory& memory = memory_of(device);
  const std::uint64_t address = memory.allocate(bytes);
  try {
    return placed(allocated_node(dtype, LayoutRef::share(record_of(layout).row_major), nullptr, {bytes, nullptr}),
                  device, address);
  } catch (...) {
    memory.free(address, bytes);
    throw;
  }
}

NodeRef allocate_zeros_on(Device device, DType dtype, const Shape& shape) {
  if (device.is_cpu()) return detail::allocate_zeros(dtype, shape);
  NodeRef node = allocate_on(device, dtype, *row_major_layout(shape));
  if (device.is_group()) {
    group_of(device).fill(*node, nullptr);
  } else {
    memory_of(device).clear(address_of(*node), bytes_for(dtype, *node->layout));
  }
  return node;
}

void copy_bytes(const Node& from, const Node& to, std::size_t bytes) {
  if (bytes == 0) return;
  const Device source = record_of(from).device;
  const Device target = record_of(to).device;
  if (source.is_cpu() && target.is_cpu()) {
    std::memcpy(data_of(to), data_of(from), bytes);
  } else if (const Device device = source.is_group() ? source : target;
             device.is_group() && (source == target || source.is_cpu() || target.is_cpu())) {
    group_of(device).copy(from, to, {});
  } else if (source.is_cpu()) {
    memory_of(target).upload(address_of(to), data_of(from), bytes);
  } else if (target.is_cpu()) {
    memory_of(source).download(data_of(to), address_of(from), bytes);
  } else if (source == target) {
    memory_of(source).copy(address_of(to), address_of(from), bytes);
  } else {
    const NodeRef between = source.is_group() || target.is_group() ? allocate_node(from.dtype, *from.layout)
                                                                   : detail::allocate(DType::UInt8, bytes);
    copy_bytes(from, *between, bytes);
    copy_bytes(*between, to, bytes);
  }
}

}  // namespace runtime

namespace detail {

Device device_of(const Argument& source) { return runtime::home_of(source).value_or(Device::cpu()); }

Device device_of(const Node& node) { return runtime::record_of(node).device; }

SplitAxis split_of(const Argument& source) {
  const Device device = runtime::has_other_devices() ? device_of(source) : Device::cpu();
  return device.is_group() ? runtime::group_of(device).split_of(*to_node(source)) : SplitAxis();
}

NodeRef as_literal(NodeRef stored) {
  const_cast<runtime::NodeRecord&>(runtime::record_of(*stored)).is_literal = true;
  return stored;
}

NodeRef repeat_on(Device device, const Node& element, const Shape& shape, SplitAxis split) {
  NodeRef node = device.is_group() ? runtime::allocate_on_group(device, element.dtype, shape, split)
                                   : runtime::allocate_on(device, element.dtype, *runtime::row_major_layout(shape));
  if (element.data == nullptr) return node;  // It came from `empty`, and has no value to repeat.
  if (device.is_group()) {
    runtime::group_of(device).fill(*node, &element);
    return node;
  }
  const std::size_t bytes = runtime::bytes_for(node->dtype, *node->layout);
  const auto size = static_cast<std::size_t>(size_of(node->dtype));
  const runtime::DeviceMemory& memory = runtime::memory_of(device);
  const std::uint64_t first = runtime::address_of(*node);
  if (std::ranges::all_of(std::span(static_cast<const char*>(data_of(element)), size), std::logical_not())) {
    memory.clear(first, bytes);
    return node;
  }
  // By doubling, which unlike a kernel needs nothing compiled.
  runtime::copy_bytes(element, *node, std::min(size, bytes));
  for (std::size_t done = size; done < bytes; done *= 2) memory.copy(first + done, first, std::min(done, bytes - done));
  return node;
}

}  // namespace detail
}  // namespace weft
