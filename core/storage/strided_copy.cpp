#include "core/storage/strided_copy.hpp"

#include <cstdint>
#include <cstring>

namespace weft::runtime {
namespace {

template <std::int64_t size>
struct Copier {
  void copy(std::size_t axis, const std::byte* from, std::byte* to) const {
    const std::int64_t from_step = from_strides[axis] * (shape[axis] > 1 ? size : 0);
    const std::int64_t to_step = to_strides[axis] * (shape[axis] > 1 ? size : 0);
    const std::int64_t count = shape[axis];
    if (axis + 1 < shape.size()) {
      for (std::int64_t i = 0; i < count; ++i) copy(axis + 1, from + i * from_step, to + i * to_step);
    } else {
      for (std::int64_t i = 0; i < count; ++i) std::memcpy(to + i * to_step, from + i * from_step, size);
    }
  }

  const Shape& shape;
  const Strides& from_strides;
  const Strides& to_strides;
};

}  // namespace

void strided_copy(const Shape& shape, int size, const std::byte* from, const Strides& from_strides, std::byte* to,
                  const Strides& to_strides) {
  if (shape.empty()) return strided_copy(Shape{1}, size, from, Strides{0}, to, Strides{0});
  switch (size) {
    case 1: return Copier<1>{shape, from_strides, to_strides}.copy(0, from, to);
    case 2: return Copier<2>{shape, from_strides, to_strides}.copy(0, from, to);
    case 4: return Copier<4>{shape, from_strides, to_strides}.copy(0, from, to);
    case 8: return Copier<8>{shape, from_strides, to_strides}.copy(0, from, to);
    default: return Copier<16>{shape, from_strides, to_strides}.copy(0, from, to);
  }
}

}  // namespace weft::runtime
