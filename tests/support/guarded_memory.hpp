#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cstddef>
#include <new>

namespace weft::testing {

/// Zeroed bytes that touch a page which faults on any access. Sanitizers cannot see into compiled kernels; this can.
class GuardedMemory {
 public:
  enum class Flush : bool { AtStart, AtEnd };

  GuardedMemory(std::size_t bytes, Flush flush) {
    const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
    const std::size_t usable = (bytes + page - 1) / page * page;
    mapped_bytes_ = usable + 2 * page;
    mapping_ = mmap(nullptr, mapped_bytes_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping_ == MAP_FAILED) throw std::bad_alloc();
    std::byte* const first = static_cast<std::byte*>(mapping_) + page;
    mprotect(first, usable, PROT_READ | PROT_WRITE);
    data_ = flush == Flush::AtStart ? first : first + usable - bytes;
  }
  GuardedMemory(const GuardedMemory&) = delete;
  GuardedMemory& operator=(const GuardedMemory&) = delete;
  ~GuardedMemory() { munmap(mapping_, mapped_bytes_); }

  template <class T = std::byte>
  [[nodiscard]] T* data() const {
    return static_cast<T*>(data_);
  }

 private:
  void* mapping_;
  std::size_t mapped_bytes_;
  void* data_;
};

}  // namespace weft::testing
