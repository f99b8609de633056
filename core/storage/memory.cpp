#include "core/storage/memory.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <cstring>
#include <new>

#include <fmt/format.h>

#include <weft/error.hpp>

#include "core/process/lifetime.hpp"
#include "core/process/out_of_memory.hpp"

// Clang has this header only where its sanitizers are installed.
#if __has_include(<sanitizer/asan_interface.h>)
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(address, bytes) static_cast<void>(bytes)
#define ASAN_UNPOISON_MEMORY_REGION(address, bytes) static_cast<void>(bytes)
#endif

namespace weft {
namespace runtime {
namespace {

constexpr std::size_t largest_small = 2048;
/// From here on, malloc would hand freed blocks back to the system, and each evaluation would fault them in again.
constexpr std::size_t smallest_pooled = std::size_t{32} << 10;
constexpr std::size_t huge_page = std::size_t{2} << 20;
constexpr std::size_t page = 4096;

constexpr std::size_t round_up(std::size_t value, std::size_t multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

/// Stands just before a block, and tells where its memory came from.
struct Origin {
  std::byte* base;
  std::size_t bytes;  ///< Zero unless it is for the pool. Up to a huge page, it is from the heap.
};

void* place(Origin origin, std::size_t offset) {
  std::memcpy(origin.base + offset - sizeof origin, &origin, sizeof origin);
  return origin.base + offset;
}

Origin origin_of(const void* block) {
  Origin origin{};
  std::memcpy(&origin, static_cast<const std::byte*>(block) - sizeof origin, sizeof origin);
  return origin;
}

/// What `attempt` gives for `bytes`. If that is null, the pool may be what stands in the way.
template <class Attempt>
std::byte* insist_on(std::size_t bytes, Attempt attempt) {
  void* memory = attempt();
  if (memory == nullptr) {
    release_pooled_memory();
    memory = attempt();
  }
  if (memory == nullptr) throw_out_of_memory(bytes);
  return static_cast<std::byte*>(memory);
}

/// Plain operator new aligns to the size of an Origin. Unlike the aligned form, it does not fragment glibc's heap.
std::byte* from_heap(std::size_t bytes) {
  return insist_on(bytes, [bytes] { return ::operator new(bytes + cache_line, std::nothrow); });
}

void* place_at_first_line(Origin origin) {
  return place(origin, cache_line - reinterpret_cast<std::uintptr_t>(origin.base) % cache_line);
}

void* allocate_from_heap(std::size_t bytes) { return place_at_first_line({from_heap(bytes), 0}); }

void free_to_heap(void* block) { ::operator delete(origin_of(block).base); }

/// The freed small blocks of one thread, by their number of cache lines.
class SmallBlocks {
 public:
  ~SmallBlocks() {
    for (const Stack& stack : stacks_) {
      for (std::size_t i = 0; i < stack.count; ++i) free_to_heap(stack.blocks[i]);
    }
  }

  void* take(std::size_t bytes) {
    Stack& stack = stack_for(bytes);
    if (stack.count == 0) return allocate_from_heap(round_up(std::max<std::size_t>(bytes, 1), cache_line));
    void* const block = stack.blocks[--stack.count];
    ASAN_UNPOISON_MEMORY_REGION(block, bytes);
    return block;
  }

  void give(void* block, std::size_t bytes) {
    Stack& stack = stack_for(bytes);
    if (stack.count == stack.blocks.size()) return free_to_heap(block);
    ASAN_POISON_MEMORY_REGION(block, round_up(bytes, cache_line));
    stack.blocks[stack.count++] = block;
  }

 private:
  struct Stack {
    std::size_t count = 0;
    std::array<void*, 63> blocks{};
  };
  Stack& stack_for(std::size_t bytes) { return stacks_[round_up(bytes, cache_line) / cache_line]; }

  std::array<Stack, largest_small / cache_line + 1> stacks_;
};

/// Freed blocks, oldest first. Needs Lock::Pool.
class LargeBlocks {
 public:
  /// One of at least `bytes` and not much more, or a null one.
  Origin take(std::size_t bytes) {
    for (std::size_t i = count_; i-- > 0;) {
      if (blocks_[i].bytes >= bytes && blocks_[i].bytes <= bytes + bytes / 4) return remove(i);
    }
    return {};
  }

  void give(Origin block) {
    if (block.bytes > limit_) return release(block);
    while (count_ == blocks_.size() || bytes_ + block.bytes > limit_) release(remove(0));
    blocks_[count_++] = block;
    bytes_ += block.bytes;
  }

  void clear() {
    while (count_ > 0) release(remove(0));
  }

  void set_limit(std::size_t bytes) {
    limit_ = bytes;
    while (bytes_ > limit_) release(remove(0));
  }

  [[nodiscard]] std::size_t limit() const { return limit_; }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

 private:
  static void release(Origin block) {
    if (block.bytes <= huge_page) return ::operator delete(block.base);
    munmap(block.base, block.bytes);
  }

  Origin remove(std::size_t i) {
    const Origin block = blocks_[i];
    std::shift_left(blocks_.begin() + i, blocks_.begin() + count_--, 1);
    bytes_ -= block.bytes;
    return block;
  }

  std::array<Origin, 64> blocks_{};
  std::size_t count_ = 0;
  std::size_t bytes_ = 0;
  std::size_t limit_ = std::size_t{256} << 20;
};

constinit LargeBlocks pool;

/// Aligned to a huge page, or else the kernel could not use one at either end.
Origin map(std::size_t bytes, std::size_t asked_bytes) {
  std::byte* const mapped = insist_on(asked_bytes, [bytes] {
    void* const start = mmap(nullptr, bytes + huge_page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return start != MAP_FAILED ? start : nullptr;
  });
  const auto address = reinterpret_cast<std::uintptr_t>(mapped);
  const std::size_t lead = round_up(address, huge_page) - address;
  std::byte* const base = mapped + lead;
  if (lead > 0) munmap(mapped, lead);
  munmap(base + bytes, huge_page - lead);
  madvise(base, bytes, MADV_HUGEPAGE);
  return {base, bytes};
}

void* allocate_medium(std::size_t bytes) {
  Origin block{};
  {
    const auto held = lock(Lock::Pool);
    block = pool.take(bytes + cache_line);
  }
  return place_at_first_line(block.base != nullptr ? block : Origin{from_heap(bytes), bytes + cache_line});
}

void* allocate_large(std::size_t bytes, bool must_be_fresh) {
  // Blocks start at staggered offsets, so that the streams of one kernel do not meet in the same cache sets.
  constexpr std::size_t offsets = 16;
  constexpr std::size_t offset_step = page + 4 * cache_line;
  static constinit std::atomic<std::size_t> allocations = 0;
  if (bytes > INT64_MAX) throw_out_of_memory(bytes);  // The sums below would wrap.
  const std::size_t mapped_bytes = round_up(bytes + offsets * offset_step, page);
  Origin mapping{};
  if (!must_be_fresh) {
    const auto held = lock(Lock::Pool);
    mapping = pool.take(mapped_bytes);
  }
  if (mapping.base == nullptr) mapping = map(mapped_bytes, bytes);
  return place(mapping, cache_line + allocations++ % offsets * offset_step);
}

/// The thread may never have allocated, and there may be no memory for its lists now.
void free_small(void* block, std::size_t bytes) try {
  per_thread<SmallBlocks>().give(block, bytes);
} catch (const std::bad_alloc&) {
  free_to_heap(block);
}

}  // namespace

void* allocate_bytes(std::size_t bytes) {
  if (bytes <= largest_small) return per_thread<SmallBlocks>().take(bytes);
  if (bytes < smallest_pooled) return allocate_from_heap(bytes);
  return bytes <= huge_page - cache_line ? allocate_medium(bytes) : allocate_large(bytes, false);
}

void* allocate_zeroed_bytes(std::size_t bytes) {
  if (bytes >= huge_page) return allocate_large(bytes, true);
  return std::memset(allocate_bytes(bytes), 0, bytes);
}

void free_bytes(void* block, std::size_t bytes) noexcept {
  if (bytes <= largest_small) return free_small(block, bytes);
  const Origin origin = origin_of(block);
  if (origin.bytes == 0) return free_to_heap(block);
  const auto held = lock(Lock::Pool);
  pool.give(origin);
}

}  // namespace runtime

std::int64_t pooled_bytes() {
  const auto held = lock(runtime::Lock::Pool);
  return static_cast<std::int64_t>(runtime::pool.bytes());
}

std::int64_t pool_limit() {
  const auto held = lock(runtime::Lock::Pool);
  return static_cast<std::int64_t>(runtime::pool.limit());
}

void set_pool_limit(std::int64_t bytes) {
  if (bytes < 0) throw Error(fmt::format("set_pool_limit: the limit of {} bytes is negative", bytes));
  const auto held = lock(runtime::Lock::Pool);
  runtime::pool.set_limit(static_cast<std::size_t>(bytes));
}

void release_pooled_memory() {
  const auto held = lock(runtime::Lock::Pool);
  runtime::pool.clear();
}

}  // namespace weft
