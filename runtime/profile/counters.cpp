#include "runtime/profile/counters.hpp"

#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace weft::profile {

CounterGroup::CounterGroup()
    : CounterGroup(PERF_TYPE_HARDWARE,
                   {PERF_COUNT_HW_CPU_CYCLES, PERF_COUNT_HW_INSTRUCTIONS, PERF_COUNT_HW_CACHE_MISSES}) {}

CounterGroup::CounterGroup(std::uint32_t type, const Counts& events) {
  for (std::size_t i = 0; i < events.size() && error_ == 0; ++i) {
    perf_event_attr event{};
    event.type = type;
    event.size = sizeof event;
    event.config = events[i];
    event.read_format = PERF_FORMAT_GROUP;
    // Some kernels start an event that joins a running group only at the thread's next turn on a CPU.
    event.disabled = i == 0 ? 1 : 0;
    // Counting only user code is allowed at a stricter perf_event_paranoid.
    event.exclude_kernel = 1;
    event.exclude_hv = 1;
    descriptors_[i] =
        static_cast<int>(syscall(SYS_perf_event_open, &event, 0, -1, descriptors_[0], PERF_FLAG_FD_CLOEXEC));
    if (descriptors_[i] < 0) error_ = errno;
  }
  if (error_ == 0 && ioctl(descriptors_[0], PERF_EVENT_IOC_ENABLE, PERF_IOC_FLAG_GROUP) != 0) error_ = errno;
}

CounterGroup::~CounterGroup() {
  for (const int descriptor : descriptors_) {
    if (descriptor >= 0) close(descriptor);
  }
}

std::string CounterGroup::why_missing() const {
  if (error_ == 0) return {};
  if (error_ == EACCES || error_ == EPERM) return "perf_event_open is not allowed (see kernel.perf_event_paranoid)";
  if (error_ == ENOENT || error_ == EOPNOTSUPP)
    return "perf_event_open finds no hardware counters, as in most virtual machines";
  return "perf_event_open failed: " + std::generic_category().message(error_);
}

Counts CounterGroup::read() const {
  struct {
    std::uint64_t count;
    Counts values;
  } group{};
  const bool is_read = error_ == 0 && ::read(descriptors_[0], &group, sizeof group) == sizeof group;
  return is_read ? group.values : Counts{};
}

}  // namespace weft::profile
