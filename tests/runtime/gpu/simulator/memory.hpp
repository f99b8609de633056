#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <map>
#include <stdexcept>
#include <vector>

namespace weft::simulator {

/// A GPU's memory. The host would fault on its addresses, and no block touches another.
class GlobalMemory {
 public:
  explicit GlobalMemory(int gpu) : next_(std::uint64_t{0x100U + static_cast<unsigned>(gpu)} << 48) {}

  /// 0 if there is no room.
  std::uint64_t allocate(std::size_t bytes, bool poisons) {
    if (bytes > capacity - used_) return 0;
    void* const data = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (data == MAP_FAILED) return 0;
    if (poisons && bytes <= most_poisoned_bytes) std::memset(data, 0xCD, bytes);
    used_ += bytes;
    const std::uint64_t address = next_;
    next_ += (bytes + 2 * gap) / gap * gap;
    blocks_[address] = {static_cast<std::byte*>(data), bytes};
    return address;
  }

  void free(std::uint64_t address) {
    const Block block = blocks_.at(address);
    munmap(block.data, block.bytes);
    used_ -= block.bytes;
    blocks_.erase(address);
  }

  [[nodiscard]] std::byte* at(std::uint64_t address, std::size_t bytes) const {
    auto block = blocks_.upper_bound(address);
    if (block == blocks_.begin() || address - (--block)->first + bytes > block->second.bytes)
      throw std::runtime_error("global memory out of bounds");
    return block->second.data + (address - block->first);
  }

  /// Memory of the host, which the GPU reaches at the same address.
  std::byte* pin(std::size_t bytes) {
    auto* const data = new std::byte[bytes];
    blocks_[reinterpret_cast<std::uint64_t>(data)] = {data, bytes};
    ++pinned_;
    return data;
  }

  void unpin(void* data) {
    delete[] blocks_.extract(reinterpret_cast<std::uint64_t>(data)).mapped().data;
    --pinned_;
  }

  [[nodiscard]] std::size_t block_count() const { return blocks_.size() - pinned_; }

 private:
  static constexpr std::size_t capacity = std::size_t{8} << 30;
  static constexpr std::size_t gap = 1 << 20;
  static constexpr std::size_t most_poisoned_bytes = 1 << 20;

  struct Block {
    std::byte* data;
    std::size_t bytes;
  };

  std::map<std::uint64_t, Block> blocks_;
  std::uint64_t next_;
  std::size_t used_ = 0, pinned_ = 0;
};

/// A block's memory. Two threads race if they touch a byte between the same two barriers, and one of them writes.
class SharedMemory {
 public:
  explicit SharedMemory(std::size_t bytes) : data_(bytes), uses_(bytes) {}

  void start_block() { first_round_ = ++round_; }
  void pass_barrier() { ++round_; }

  /// An asynchronous copy may write its bytes at any time from its start until it is waited for.
  void start_copy(std::uint64_t address, std::size_t bytes, int thread) {
    static_cast<void>(at(address, bytes, thread, true));
    for (std::size_t i = 0; i < bytes; ++i) uses_[address + i].is_being_copied = true;
  }

  void finish_copy(std::uint64_t address, const void* from, std::size_t bytes, int thread) {
    for (std::size_t i = 0; i < bytes; ++i) uses_[address + i].is_being_copied = false;
    std::memcpy(at(address, bytes, thread, true), from, bytes);
  }

  [[nodiscard]] std::byte* at(std::uint64_t address, std::size_t bytes, int thread, bool writes) {
    if (address > data_.size() || bytes > data_.size() - address)
      throw std::runtime_error("shared memory out of bounds");
    for (std::size_t i = 0; i < bytes; ++i) {
      auto& [written, read, is_being_copied] = uses_[address + i];
      if (is_being_copied || is_anothers(written, thread) || (writes && is_anothers(read, thread)))
        throw std::runtime_error("a race on shared memory");
      if (!writes && written.round < first_round_) throw std::runtime_error("shared memory read before it is written");
      Use& use = writes ? written : read;
      use = {round_, is_anothers(use, thread) ? several : thread};
    }
    return &data_[address];
  }

 private:
  static constexpr int several = -1;

  struct Use {
    std::int64_t round = 0;
    int thread = 0;
  };
  struct Uses {
    Use written, read;
    bool is_being_copied = false;
  };

  [[nodiscard]] bool is_anothers(Use use, int thread) const { return use.round == round_ && use.thread != thread; }

  std::vector<std::byte> data_;
  std::vector<Uses> uses_;
  std::int64_t round_ = 0, first_round_ = 0;
};

}  // namespace weft::simulator
