#include "core/process/headroom.hpp"

#include <sys/mman.h>

#include <weft/memory.hpp>

namespace weft::runtime {
namespace {

/// glibc gives each thread a heap of this much address space, and maps twice as much to align it. A thread that cannot
/// have one takes a whole page for every block, however small.
constexpr std::size_t heap_bytes = std::size_t{64} << 20;

bool can_map(std::size_t writable_bytes, std::size_t reserved_bytes) {
  const std::size_t bytes = writable_bytes + reserved_bytes;
  void* const start = mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) return false;
  const bool can_write = mprotect(start, writable_bytes, PROT_READ | PROT_WRITE) == 0;
  munmap(start, bytes);
  return can_write;
}

}  // namespace

bool has_headroom(std::size_t bytes, int threads) noexcept {
  const std::size_t reserved_bytes = static_cast<std::size_t>(threads + 1) * heap_bytes;
  if (can_map(bytes, reserved_bytes)) return true;
  release_pooled_memory();
  return can_map(bytes, reserved_bytes);
}

}  // namespace weft::runtime
