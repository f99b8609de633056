// Stored nodes over new or borrowed memory.

#include <algorithm>
#include <complex>
#include <cstring>

#include <fmt/format.h>

#include <weft/any_tensor.hpp>
#include <weft/error.hpp>
#include <weft/wrap.hpp>

#include "runtime/storage/memory.hpp"
#include "runtime/storage/node.hpp"

namespace weft {
namespace runtime {
namespace {

NodeRef allocate_with(void* (*allocator)(std::size_t), DType dtype, const Layout& layout) {
  const std::uint64_t bytes = bytes_for(dtype, layout);
  void* const data = allocator(bytes);
  try {
    return make_node(NodeKind::Stored, dtype, LayoutRef::share(record_of(layout).row_major), {}, {&bytes, 1}, data);
  } catch (...) {
    free_bytes(data, bytes);
    throw;
  }
}

}  // namespace

std::size_t bytes_for(DType dtype, const Layout& layout) {
  std::int64_t bytes = 0;
  if (__builtin_mul_overflow(layout.size, size_of(dtype), &bytes)) {
    throw ShapeError(fmt::format("the size in bytes of {} in shape {} overflows the limit of 63 bits", name_of(dtype),
                                 to_string(layout.shape)));
  }
  return static_cast<std::size_t>(bytes);
}

NodeRef allocate_node(DType dtype, const Layout& layout) { return allocate_with(allocate_bytes, dtype, layout); }

}  // namespace runtime

namespace detail {

NodeRef allocate(DType dtype, const Shape& shape) {
  return runtime::allocate_node(dtype, *runtime::row_major_layout(shape));
}

NodeRef allocate_zeros(DType dtype, const Shape& shape) {
  return runtime::allocate_with(runtime::allocate_zeroed_bytes, dtype, *runtime::row_major_layout(shape));
}

NodeRef allocate_full(DType dtype, const Shape& shape, const void* element) {
  NodeRef node = allocate(dtype, shape);
  visit_any_dtype(dtype, [&]<class T>(T value) {
    std::memcpy(static_cast<void*>(&value), element, sizeof value);
    std::fill_n(static_cast<T*>(node->data), node->layout->size, value);
  });
  return node;
}

NodeRef clone(const Node& node) {
  NodeRef copy = runtime::allocate_node(node.dtype, *node.layout);
  if (node.layout->size > 0) std::memcpy(copy->data, node.data, runtime::bytes_for(node.dtype, *node.layout));
  return copy;
}

NodeRef borrow(DType dtype, const void* data, const Shape& shape, const Strides* strides) {
  if (strides != nullptr && strides->size() != shape.size()) {
    throw ShapeError(fmt::format("wrap: shape {} needs one stride for each axis, and got {}", to_string(shape),
                                 to_string(*strides)));
  }
  LayoutRef layout = strides != nullptr ? runtime::strided_layout(shape, *strides) : runtime::row_major_layout(shape);
  const runtime::LayoutRecord& record = runtime::record_of(*layout);
  const std::int64_t most_elements = INT64_MAX / size_of(dtype);
  if (record.lowest < -most_elements || record.highest >= most_elements + record.lowest) {
    throw ShapeError(fmt::format("wrap: the span in bytes of shape {} with strides {} overflows the limit of 63 bits",
                                 to_string(shape), to_string(layout->strides)));
  }
  if (data == nullptr && layout->size > 0) {
    throw Error(fmt::format("wrap: the pointer is null, and shape {} is not empty", to_string(shape)));
  }
  if (reinterpret_cast<std::uintptr_t>(data) % static_cast<std::uintptr_t>(size_of(dtype)) != 0) {
    throw Error(fmt::format("wrap: the pointer is not aligned to the {} bytes of {}", size_of(dtype), name_of(dtype)));
  }
  return runtime::make_node(runtime::NodeKind::Stored, dtype, std::move(layout), {}, {}, const_cast<void*>(data));
}

Strides strides_in_elements(const ByteStrides& strides, DType dtype) {
  Strides elements;
  for (const std::int64_t bytes : strides.bytes) {
    if (bytes % size_of(dtype) != 0) {
      throw ShapeError(fmt::format("wrap: byte strides {} are not multiples of the {} bytes of {}",
                                   to_string(strides.bytes), size_of(dtype), name_of(dtype)));
    }
    elements.push_back(bytes / size_of(dtype));
  }
  return elements;
}

void require_dtype(const Node& node, DType dtype) {
  if (node.dtype != dtype) {
    throw TypeError(fmt::format("as: the tensor holds {}, not {}", name_of(node.dtype), name_of(dtype)));
  }
}

}  // namespace detail
}  // namespace weft
