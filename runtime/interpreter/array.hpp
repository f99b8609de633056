#pragma once

#include <memory>
#include <weft/dtype.hpp>
#include <weft/shape.hpp>

#include "core/storage/memory.hpp"

namespace weft::runtime {

/// The values of one node in the interpreter. Views share memory, so the factors of a matrix product, which are
/// broadcast along a third axis, take no more than their own size.
struct Array {
  /// Uninitialised and row-major.
  [[nodiscard]] static Array allocate(DType dtype, const Shape& shape);
  /// A row-major copy of strided elements.
  [[nodiscard]] static Array copy_of(DType dtype, const Shape& shape, const void* first, const Strides& strides);

  [[nodiscard]] Array copy() const { return copy_of(dtype, shape, data, strides); }
  /// This array if it is row-major, and otherwise a copy.
  [[nodiscard]] Array dense() const;
  /// The product of the extents of axes [first, last).
  [[nodiscard]] std::int64_t size(std::size_t first, std::size_t last) const;
  [[nodiscard]] std::int64_t size() const { return size(0, shape.size()); }
  /// In elements.
  [[nodiscard]] std::int64_t offset_of(const Shape& position) const;
  [[nodiscard]] std::byte* element(std::int64_t offset) const { return data + offset * size_of(dtype); }

  DType dtype = DType::Bool;
  Shape shape;
  Strides strides;
  std::byte* data = nullptr;
  std::shared_ptr<Block> memory;
};

[[nodiscard]] Strides zero_strides(const Shape& shape);

/// Calls `visit` with each position within `shape`, in row-major order.
template <class Visit>
void for_each_position(const Shape& shape, const Visit& visit) {
  Shape position = shape;
  for (std::int64_t& index : position) index = 0;
  for (bool is_done = false; !is_done;) {
    visit(position);
    is_done = true;
    for (std::size_t axis = shape.size(); is_done && axis-- > 0;) {
      is_done = ++position[axis] == shape[axis];
      if (is_done) position[axis] = 0;
    }
  }
}

}  // namespace weft::runtime
