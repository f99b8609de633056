#pragma once

// The memory of a random program: buffers of random values, and strided windows into them.

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <string>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <weft/weft.hpp>

#include "tests/support/guarded_memory.hpp"
#include "tests/support/random/dice.hpp"

namespace weft::testing {

using Bytes = std::vector<std::byte>;

class Buffer {
 public:
  Buffer(int number, DType element_type, std::int64_t count, Dice dice)
      : id(number),
        dtype(element_type),
        size(count),
        initial_(static_cast<std::size_t>(count * size_of(element_type))),
        memory_(initial_.size(), dice.pick({GuardedMemory::Flush::AtStart, GuardedMemory::Flush::AtEnd})) {
    visit_real_dtype(real_dtype(dtype), [&]<class T>(T) { fill(memory_.data<T>(), dice); });
    initial_ = contents();
  }

  [[nodiscard]] std::byte* at(std::int64_t offset) const { return memory_.data() + offset * size_of(dtype); }
  [[nodiscard]] Bytes contents() const { return {at(0), at(size)}; }
  void reset() const { std::copy(initial_.begin(), initial_.end(), at(0)); }

  const int id;
  const DType dtype;
  const std::int64_t size;

 private:
  /// Most buffers are finite throughout, since one NaN makes a whole reduction agree with anything.
  template <class T>
  void fill(T* elements, Dice& dice) const {
    const bool has_ties = dice.percent(20);
    const bool is_full_range = dice.percent(30);
    const std::int64_t edge_spacing = dice.percent(15) ? dice.pick<std::int64_t>({2, 10, size / 2 + 1}) : 0;
    const int true_percent = dice.pick({2, 50, 50, 98});
    const auto next = [&]() -> T {
      if constexpr (std::is_same_v<T, bool>) {
        return dice.percent(true_percent);
      } else if constexpr (is_half(dtype_of<T>)) {
        return T(edge_spacing != 0 && dice.below(edge_spacing) == 0 ? dice.edge_value<float>() : dice.real(-2, 2));
      } else if (edge_spacing != 0 && dice.below(edge_spacing) == 0) {
        return dice.edge_value<T>();
      } else if constexpr (std::is_floating_point_v<T>) {
        if (has_ties) return dice.pick<T>({-0.0, 0.0, -0.0, 0.0, 0.5, -1.5});
        return static_cast<T>(is_full_range ? dice.real(-40, 40) : dice.real(-2, 2));
      } else {
        if (has_ties) return static_cast<T>(dice.below(3));
        return is_full_range ? static_cast<T>(dice.bits())
                             : static_cast<T>(dice.between(std::is_signed_v<T> ? -9 : 0, 20));
      }
    };
    std::generate_n(elements, is_complex(dtype) ? 2 * size : size, next);
  }

  Bytes initial_;
  GuardedMemory memory_;
};

inline std::int64_t count_elements(const Shape& shape) {
  std::int64_t count = 1;
  for (const std::int64_t extent : shape) count *= extent;
  return count;
}

struct Window {
  [[nodiscard]] detail::NodeRef node() const {
    return detail::borrow(buffer->dtype, buffer->at(offset), shape, &strides);
  }

  /// The lowest offset of an element, and one past the highest.
  [[nodiscard]] std::pair<std::int64_t, std::int64_t> range() const {
    if (count_elements(shape) == 0) return {offset, offset};
    std::int64_t low = offset;
    std::int64_t high = offset + 1;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      (strides[axis] < 0 ? low : high) += (shape[axis] - 1) * strides[axis];
    }
    return {low, high};
  }
  [[nodiscard]] bool fits() const { return range().first >= 0 && range().second <= buffer->size; }

  void reverse(std::int64_t axis) {
    if (count_elements(shape) != 0) offset += (shape[axis] - 1) * strides[axis];
    strides[axis] = -strides[axis];
  }

  [[nodiscard]] std::string describe() const {
    return fmt::format("{} {} strides {} at buffer{}[{}] of {}", name_of(buffer->dtype), to_string(shape),
                       to_string(strides), buffer->id, offset, buffer->size);
  }

  const Buffer* buffer = nullptr;
  std::int64_t offset = 0;
  Shape shape;
  Strides strides;
};

/// A window without a buffer, whose elements are distinct and start at offset 0. Half are row-major.
inline Window random_layout(const Shape& shape, Dice& dice) {
  Window window{.shape = shape, .strides = std::vector<std::int64_t>(shape.size())};
  const bool is_plain = dice.percent(50);
  Axes order = dice.permutation(shape.size());
  if (is_plain || dice.percent(40)) std::sort(order.begin(), order.end());
  std::int64_t stride = !is_plain && dice.percent(30) ? dice.between(2, 3) : 1;
  for (std::size_t position = shape.size(); position-- > 0;) {
    const std::int64_t axis = order[position];
    window.strides[axis] = stride;
    stride *= std::max<std::int64_t>(shape[axis], 1);
    if (!is_plain && dice.percent(25)) stride += dice.between(1, 3);
    if (!is_plain && dice.percent(20)) window.reverse(axis);
  }
  return window;
}

/// Another window of the same shape on much the same memory: identical, shifted, interleaved, reversed or transposed.
inline Window overlapping(const Window& original, Dice& dice) {
  Window window = original;
  const std::size_t rank = window.shape.size();
  if (rank == 0) return window;
  const std::int64_t axis = dice.below(rank);
  const std::int64_t other = dice.below(rank);
  const std::int64_t distance = dice.pick({-1, 1, -1, 1, -2, 2});
  switch (dice.below(7)) {
    case 0: window.offset += distance; break;  // Interleaves, where the window has gaps.
    case 1: window.offset += distance * window.strides[axis]; break;
    case 2: window.reverse(axis); break;
    case 3:
      if (axis != other && window.shape[axis] == window.shape[other]) {
        std::swap(window.strides[axis], window.strides[other]);
        break;
      }
      window = random_layout(window.shape, dice);
      window.buffer = original.buffer;
      window.offset += original.range().first;
      break;
    default: break;
  }
  return window.fits() ? window : original;
}

/// Writes row-major `elements` of `shape` through `window`, to whose shape they broadcast.
inline void store(const Window& window, const std::byte* elements, const Shape& shape) {
  const auto bytes = static_cast<std::size_t>(size_of(window.buffer->dtype));
  const std::size_t added_axes = window.shape.size() - shape.size();
  const std::int64_t count = count_elements(window.shape);
  for (std::int64_t position = 0; position < count; ++position) {
    std::int64_t rest = position;
    std::int64_t to = window.offset;
    std::int64_t from = 0;
    std::int64_t from_stride = 1;
    for (std::size_t axis = window.shape.size(); axis-- > 0;) {
      const std::int64_t index = rest % window.shape[axis];
      rest /= window.shape[axis];
      to += index * window.strides[axis];
      if (axis < added_axes || shape[axis - added_axes] == 1) continue;
      from += index * from_stride;
      from_stride *= shape[axis - added_axes];
    }
    std::memcpy(window.buffer->at(to), elements + static_cast<std::size_t>(from) * bytes, bytes);
  }
}

}  // namespace weft::testing
