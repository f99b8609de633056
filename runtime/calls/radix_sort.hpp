#pragma once

// A stable sort of unsigned keys, in linear time.

#include <cstddef>
#include <cstdint>
#include <span>

#include "core/storage/memory.hpp"

namespace weft::runtime {

/// A key, and where its element was.
template <class Word>
struct Placed {
  Word key;
  Word position;
};

/// Uninitialised room for items, from the pool.
template <class Item>
class Workspace {
 public:
  explicit Workspace(std::size_t count) : block_(count * sizeof(Item)) {}
  [[nodiscard]] std::span<Item> items() const {
    return {reinterpret_cast<Item*>(block_.data()), block_.size() / sizeof(Item)};
  }

 private:
  Block block_;
};

/// `Item` is a uint32_t or a uint64_t, or a Placed one.
template <class Item>
void radix_sort(std::span<Item> items);

}  // namespace weft::runtime
