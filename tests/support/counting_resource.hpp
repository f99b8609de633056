#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory_resource>
#include <mutex>
#include <new>

#include <doctest/doctest.h>

#include <weft/memory.hpp>

namespace weft::testing {

/// Is weft's memory resource while it lives, and checks that it gets back each block that it gave.
class CountingResource final : public std::pmr::memory_resource {
 public:
  CountingResource() : previous_(set_memory_resource(this)) {}
  CountingResource(const CountingResource&) = delete;
  ~CountingResource() override {
    set_memory_resource(previous_);
    CHECK(live.empty());
  }

  std::map<void*, std::size_t> live;
  std::int64_t allocations = 0;
  std::size_t live_bytes = 0, peak_bytes = 0;
  bool is_exhausted = false;

 private:
  void* do_allocate(std::size_t bytes, std::size_t alignment) override {
    const std::lock_guard held(mutex_);
    if (is_exhausted) throw std::bad_alloc();
    ++allocations;
    peak_bytes = std::max(peak_bytes, live_bytes += bytes);
    return live.emplace(default_memory_resource()->allocate(bytes, alignment), bytes).first->first;
  }
  void do_deallocate(void* block, std::size_t bytes, std::size_t alignment) override {
    const std::lock_guard held(mutex_);
    CHECK(live[block] == bytes);
    live.erase(block);
    live_bytes -= bytes;
    default_memory_resource()->deallocate(block, bytes, alignment);
  }
  [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  std::pmr::memory_resource* previous_;
  std::mutex mutex_;
};

}  // namespace weft::testing
