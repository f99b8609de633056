#include "runtime/interpreter/array.hpp"

#include <numeric>

#include "core/storage/node.hpp"
#include "core/storage/strided_copy.hpp"

namespace weft::runtime {

Array Array::allocate(DType dtype, const Shape& shape) {
  Array array{dtype, shape, row_major_strides(shape), nullptr, nullptr};
  const std::size_t bytes = bytes_for(dtype, Layout{shape, array.strides, array.size()});
  array.memory = std::make_shared<Block>(Block::temporary(bytes));
  array.data = array.memory->data();
  return array;
}

Array Array::copy_of(DType dtype, const Shape& shape, const void* first, const Strides& strides) {
  Array array = allocate(dtype, shape);
  strided_copy(shape, size_of(dtype), static_cast<const std::byte*>(first), strides, array.data, array.strides);
  return array;
}

Array Array::dense() const { return strides == row_major_strides(shape) ? *this : copy(); }

std::int64_t Array::size(std::size_t first, std::size_t last) const {
  return std::accumulate(shape.begin() + first, shape.begin() + last, std::int64_t{1}, std::multiplies());
}

std::int64_t Array::offset_of(const Shape& position) const {
  return std::inner_product(position.begin(), position.end(), strides.begin(), std::int64_t{0});
}

Strides zero_strides(const Shape& shape) {
  Strides strides;
  while (strides.size() < shape.size()) strides.push_back(0);
  return strides;
}

}  // namespace weft::runtime
