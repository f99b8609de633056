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

/// `Item` is a uint32_t or a uint64_t, or a Placed one.
template <class Item>
void radix_sort(std::span<Item> items);

}  // namespace weft::runtime
