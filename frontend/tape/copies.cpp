#include "frontend/tape/copies.hpp"

#include <cstring>
#include <map>
#include <tuple>
#include <utility>

#include <weft/detail/runtime.hpp>

#include "core/devices/process_group.hpp"
#include "core/process/lifetime.hpp"
#include "runtime/dispatch/transfer.hpp"

namespace weft::tape {
namespace {

using detail::Node;
using detail::NodeRef;

class Copies {
 public:
  std::weak_ptr<const NodeRef>& of(const Node& stored) {
    if (known_.size() >= next_sweep_) {
      std::erase_if(known_, [](const auto& entry) { return entry.second.expired(); });
      next_sweep_ = 2 * known_.size() + least_sweep;
    }
    return known_[{runtime::address_of(stored), runtime::record_of(*stored.layout).id, stored.dtype}];
  }

 private:
  static constexpr std::size_t least_sweep = 64;

  std::map<std::tuple<std::uintptr_t, std::uint64_t, DType>, std::weak_ptr<const NodeRef>> known_;
  std::size_t next_sweep_ = least_sweep;
};

}  // namespace

NodeRef room_for_copy_of(const Node& stored) {
  NodeRef room = runtime::allocate_on(device_of(stored), stored.dtype, *stored.layout);
  if (runtime::record_of(stored).is_literal) room = detail::as_literal(std::move(room));
  return room;
}

void copy_elements(const Node& from, const Node& to) {
  if (!from.layout->is_contiguous || !to.layout->is_contiguous) return runtime::copy_in_order(from, to);
  runtime::copy_bytes(from, to, runtime::bytes_for(from.dtype, *from.layout));
}

NodeRef copy_of(const Node& stored) {
  NodeRef copy = room_for_copy_of(stored);
  copy_elements(stored, *copy);
  return copy;
}

std::shared_ptr<const NodeRef> shared_copy_of(const Node& stored) {
  // On a GPU, copying again is quicker than waiting for a comparison.
  if (!device_of(stored).is_cpu()) return std::make_shared<NodeRef>(copy_of(stored));
  std::weak_ptr<const NodeRef>& known = runtime::per_thread<Copies>().of(stored);
  std::shared_ptr<const NodeRef> copy = known.lock();
  if (copy == nullptr || runtime::home_of(**copy) != runtime::home_of(stored) || !have_same_bits(stored, **copy))
    known = copy = std::make_shared<NodeRef>(copy_of(stored));
  return copy;
}

bool have_same_bits(const Node& a, const Node& b) {
  if (const Device device = device_of(a); !device.is_cpu())
    return device.is_cuda() || runtime::group_of(device).have_same_bits(a, b);
  if (!a.layout->is_contiguous) return have_same_bits(*copy_of(a), b);
  if (!b.layout->is_contiguous) return have_same_bits(a, *copy_of(b));
  return a.layout->size == 0 || std::memcmp(data_of(a), data_of(b), runtime::bytes_for(a.dtype, *a.layout)) == 0;
}

}  // namespace weft::tape
