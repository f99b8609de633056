#pragma once

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <list>
#include <memory_resource>
#include <mutex>

#include <weft/memory.hpp>

#include "runtime/plan/scratch.hpp"
#include "tests/support/guarded_memory.hpp"

namespace weft::testing {

/// While it lives, new tensors, temporaries and the scratch of kernels touch a guard page, and start as junk. Alignment
/// can leave a gap before the page at a block's end: a write there aborts when the block is freed.
class GuardedResource final : public std::pmr::memory_resource {
 public:
  explicit GuardedResource(GuardedMemory::Flush flush) : flush_(flush), previous_(set_memory_resource(this)) {
    runtime::set_scratch_resource(this);
  }
  GuardedResource(const GuardedResource&) = delete;
  ~GuardedResource() override {
    runtime::set_scratch_resource(nullptr);
    set_memory_resource(previous_);
  }

 private:
  static constexpr unsigned char junk = 0xA5;

  struct Block {
    Block(std::size_t count, GuardedMemory::Flush flush) : bytes(count), memory(count, flush) {}
    std::size_t bytes;
    GuardedMemory memory;
    bool is_free = true;
  };

  void* do_allocate(std::size_t bytes, std::size_t alignment) override {
    const std::lock_guard held(mutex_);
    const std::size_t padded = (bytes + alignment - 1) / alignment * alignment;
    const auto found =
        std::ranges::find_if(blocks_, [&](const Block& old) { return old.is_free && old.bytes == padded; });
    Block& block = found != blocks_.end() ? *found : blocks_.emplace_back(padded, flush_);
    block.is_free = false;
    return std::memset(block.memory.data(), junk, padded);
  }

  void do_deallocate(void* data, std::size_t bytes, std::size_t /*alignment*/) override {
    const std::lock_guard held(mutex_);
    Block& block = *std::ranges::find_if(blocks_, [&](const Block& known) { return known.memory.data() == data; });
    const auto* const first = block.memory.data<unsigned char>();
    if (std::any_of(first + bytes, first + block.bytes, [](unsigned char byte) { return byte != junk; })) {
      std::fprintf(stderr, "something wrote past the end of a block of %zu bytes\n", bytes);
      std::abort();
    }
    block.is_free = true;
  }

  [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  GuardedMemory::Flush flush_;
  std::pmr::memory_resource* previous_;
  std::mutex mutex_;
  std::list<Block> blocks_;
};

}  // namespace weft::testing
