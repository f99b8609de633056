#pragma once

// Memory for elements and for the runtime's records. Blocks are aligned to a cache line. Small ones are recycled within
// each thread, so that a warm evaluation calls no allocator. Larger ones are pooled, up to a bound, because the page
// faults of fresh memory can cost more than the kernel that fills it. The largest ask for huge pages.

#include <cstddef>
#include <span>
#include <utility>

#include <weft/memory.hpp>

namespace weft::runtime {

inline constexpr std::size_t cache_line = 64;

/// Throws std::bad_alloc.
[[nodiscard]] void* allocate_bytes(std::size_t bytes);
[[nodiscard]] void* allocate_zeroed_bytes(std::size_t bytes);
/// `bytes` is what was asked for.
void free_bytes(void* block, std::size_t bytes) noexcept;

/// The memory of elements and temporaries comes from the user's resource, if there is one. Null stands for the
/// functions above.
using Resource = std::pmr::memory_resource;
[[nodiscard]] Resource* resource_for(std::size_t bytes) noexcept;
[[nodiscard]] void* allocate_from(Resource* resource, std::size_t bytes);
[[nodiscard]] void* allocate_zeroed_from(Resource* resource, std::size_t bytes);
void free_to(Resource* resource, void* block, std::size_t bytes) noexcept;

/// Owns a block.
class Block {
 public:
  Block() = default;
  explicit Block(std::size_t bytes, Resource* resource = nullptr)
      : data_(allocate_from(resource, bytes)), size_(bytes), resource_(resource) {}
  /// From the user's resource, so it must not outlive the evaluation.
  static Block temporary(std::size_t bytes) { return Block(bytes, resource_for(bytes)); }
  Block(Block&& other) noexcept
      : data_(std::exchange(other.data_, nullptr)), size_(std::exchange(other.size_, 0)), resource_(other.resource_) {}
  Block& operator=(Block other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(resource_, other.resource_);
    return *this;
  }
  ~Block() {
    if (data_ != nullptr) free_to(resource_, data_, size_);
  }

  [[nodiscard]] std::byte* data() const { return static_cast<std::byte*>(data_); }
  [[nodiscard]] std::size_t size() const { return size_; }

 private:
  void* data_ = nullptr;
  std::size_t size_ = 0;
  Resource* resource_ = nullptr;
};

/// Uninitialised room for items, from the pool.
template <class Item>
class Workspace {
 public:
  explicit Workspace(std::size_t count) : block_(count * sizeof(Item)) {}
  [[nodiscard]] Item* data() const { return items().data(); }
  [[nodiscard]] std::span<Item> items() const {
    return {reinterpret_cast<Item*>(block_.data()), block_.size() / sizeof(Item)};
  }

 private:
  Block block_;
};

}  // namespace weft::runtime
