#include "runtime/dispatch/transfer.hpp"

#include <weft/detail/runtime.hpp>
#include <weft/error.hpp>

#include "core/devices/device_memory.hpp"
#include "core/devices/process_group.hpp"
#include "core/storage/lineage_hook.hpp"
#include "core/storage/overlap.hpp"
#include "core/storage/provenance.hpp"
#include "core/storage/strided_copy.hpp"
#include "core/storage/tape_hook.hpp"
#include "runtime/dispatch/dispatch.hpp"

namespace weft {
namespace runtime {

void require_distinct_elements(const Layout& target) {
  if (may_overlap_itself(target))
    throw DeviceError("assign: on a GPU or a group, a target's elements must not overlap each other");
}

void copy_in_order(const Node& from, const Node& to, detail::Site site) {
  if (to.layout->size == 0) return;
  const detail::Argument source = &from;
  const Store store{&source, &to};
  if (const Device device = device_of(from); device.is_group()) return group_of(device).evaluate({&store, 1}, site);
  if (device_of(to).is_cpu()) {
    return strided_copy(to.layout->shape, size_of(to.dtype), static_cast<const std::byte*>(data_of(from)),
                        from.layout->strides, static_cast<std::byte*>(data_of(to)), to.layout->strides);
  }
  if (from.layout->is_contiguous && to.layout->is_contiguous)
    return copy_bytes(from, to, bytes_for(to.dtype, *to.layout));
  require_distinct_elements(*to.layout);
  dispatch({&store, 1}, site);
}

NodeRef brought_to(Device device, const NodeRef& stored, detail::Site site) {
  const Device source = record_of(*stored).device;
  if (source == device) return stored;
  NodeRef copy = allocate_on(device, stored->dtype, *stored->layout);
  if (source.is_cpu() ? device.is_group() : source.is_group() && device.is_cpu()) {
    group_of(source.is_cpu() ? device : source).copy(*stored, *copy, site);
    return copy;
  }
  NodeRef dense = stored;
  if (!stored->layout->is_contiguous) {
    dense = allocate_on(source, stored->dtype, *stored->layout);
    copy_in_order(*stored, *dense, site);
  }
  copy_bytes(*dense, *copy, bytes_for(copy->dtype, *copy->layout));
  return copy;
}

NodeRef brought_to_host(const NodeRef& stored, detail::Site site) {
  if (const Device device = device_of(*stored); device.is_group()) group_of(device).require_small(*stored);
  return brought_to(Device::cpu(), stored, site);
}

void note_transfer(const Node& values, const Node& copy, detail::Site site) {
  if (!tape::is_in_use()) return;
  const detail::Argument copied = &values;
  const Store store{&copied, &copy};
  commit(tape::hook().before_writing({&store, 1}, site));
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

NodeRef copy_to(Device device, const Argument& source, Site site) {
  const std::optional<Device> home = runtime::home_of(source);
  if (device.is_group() && !home) {
    NodeRef copy = runtime::allocate_on(device, source.dtype(), *source.layout);
    runtime::group_of(device).copy(*to_node(source), *copy, site);
    return copy;
  }
  if (home.value_or(device) == device) {
    NodeRef copy = runtime::allocate_on(device, source.dtype(), *source.layout);
    evaluate_into(*copy, source, site);
    return copy;
  }
  if (device.is_cuda()) static_cast<void>(runtime::memory_of(device));  // Fails before any work is done.
  NodeRef values = to_node(source);
  if (is_any_traced()) report_read(*values);
  if (!runtime::is_stored(*values)) values = evaluate_as(values->dtype, source, site);
  NodeRef copy = runtime::brought_to(device, values, site);
  runtime::note_transfer(*values, *copy, site);
  runtime::note_lineage(values, *copy);
  return copy;
}

NodeRef clone(const Node& node) {
  if (is_any_traced()) report_read(node);
  if (tape::is_in_use()) return evaluate_as(node.dtype, &node, Site());
  NodeRef copy = runtime::allocate_on(device_of(node), node.dtype, *node.layout);
  runtime::copy_bytes(node, *copy, runtime::bytes_for(node.dtype, *node.layout));
  runtime::note_copy(node, *copy);
  runtime::note_lineage(&node, *copy);
  return copy;
}

}  // namespace detail
}  // namespace weft
