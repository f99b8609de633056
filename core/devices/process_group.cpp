#include "core/devices/process_group.hpp"

#include <array>
#include <atomic>

#include <weft/error.hpp>

#include "core/devices/device_memory.hpp"

namespace weft {
namespace runtime {
namespace {

constinit std::array<ProcessGroup*, 128> groups{};
constinit std::atomic<std::size_t> group_count = 0;

}  // namespace

Device add_group(ProcessGroup& group) {
  const std::size_t index = group_count++;
  if (index >= groups.size()) throw DeviceError("mpi::device: a program can have at most 128 groups");
  groups[index] = &group;
  has_opened_device = true;
  return detail::group_device(static_cast<int>(index));
}

ProcessGroup& group_of(Device device) { return *groups[static_cast<std::size_t>(device.index())]; }

void refuse_group(Device device, std::string_view caller) {
  if (device.is_group()) throw DeviceError(std::string(caller) + " does not work on a group of processes");
}

}  // namespace runtime

Device detail::group_device(int index) {
  Device device;
  device.number_ = static_cast<unsigned char>(Device::first_group + index);
  return device;
}

}  // namespace weft
