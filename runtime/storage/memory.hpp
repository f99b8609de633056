#pragma once

// Memory for elements and for the runtime's records. Blocks are aligned to a cache line. Small ones are recycled within
// each thread, so that a warm evaluation calls no allocator. Large ones ask for huge pages and are pooled, up to a
// bound, because the page faults of fresh memory can cost more than the kernel that fills it.

#include <cstddef>
#include <utility>

namespace weft::runtime {

inline constexpr std::size_t cache_line = 64;

/// Throws std::bad_alloc.
[[nodiscard]] void* allocate_bytes(std::size_t bytes);
[[nodiscard]] void* allocate_zeroed_bytes(std::size_t bytes);
/// `bytes` is what was asked for.
void free_bytes(void* block, std::size_t bytes) noexcept;

/// Owns a block.
class Block {
 public:
  Block() = default;
  explicit Block(std::size_t bytes) : data_(allocate_bytes(bytes)), size_(bytes) {}
  Block(Block&& other) noexcept : data_(std::exchange(other.data_, nullptr)), size_(std::exchange(other.size_, 0)) {}
  Block& operator=(Block other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    return *this;
  }
  ~Block() {
    if (data_ != nullptr) free_bytes(data_, size_);
  }

  [[nodiscard]] std::byte* data() const { return static_cast<std::byte*>(data_); }
  [[nodiscard]] std::size_t size() const { return size_; }

 private:
  void* data_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace weft::runtime
