// Stored nodes over new memory.

#include <algorithm>
#include <array>
#include <complex>
#include <cstring>

#include <fmt/format.h>

#include <weft/any_tensor.hpp>
#include <weft/creation.hpp>
#include <weft/error.hpp>

#include "core/process/executor.hpp"
#include "core/storage/memory.hpp"
#include "core/storage/node.hpp"

namespace weft {
namespace runtime {
namespace {

NodeRef allocate_with(void* (*allocator)(Resource*, std::size_t), DType dtype, const Layout& layout) {
  const std::size_t bytes = bytes_for(dtype, layout);
  Resource* const resource = resource_for(bytes);
  void* const data = allocator(resource, bytes);
  try {
    return allocated_node(dtype, LayoutRef::share(record_of(layout).row_major), data, {bytes, resource});
  } catch (...) {
    free_to(resource, data, bytes);
    throw;
  }
}

}  // namespace

std::size_t bytes_for(DType dtype, const Layout& layout) {
  std::int64_t bytes = 0;
  if (__builtin_mul_overflow(layout.size, size_of(dtype), &bytes)) {
    throw ShapeError(fmt::format("the size in bytes of {} in shape {} overflows the limit of 63 bits{}", name_of(dtype),
                                 to_string(layout.shape), hint_if_wrapped(layout.shape)));
  }
  return static_cast<std::size_t>(bytes);
}

NodeRef allocate_node(DType dtype, const Layout& layout) { return allocate_with(allocate_from, dtype, layout); }

}  // namespace runtime

namespace detail {

NodeRef allocate(DType dtype, const Shape& shape) {
  return runtime::allocate_node(dtype, *runtime::row_major_layout(shape));
}

NodeRef allocate_later(DType dtype, const Shape& shape) {
  LayoutRef layout = runtime::row_major_layout(shape);
  const std::size_t bytes = runtime::bytes_for(dtype, *layout);
  return runtime::allocated_node(dtype, std::move(layout), nullptr, {bytes, runtime::resource_for(bytes)});
}

NodeRef allocate_zeros(DType dtype, const Shape& shape) {
  return runtime::allocate_with(runtime::allocate_zeroed_from, dtype, *runtime::row_major_layout(shape));
}

NodeRef allocate_full(DType dtype, const Shape& shape, const void* element) {
  NodeRef node = allocate(dtype, shape);
  using Line = std::array<std::byte, runtime::cache_line>;
  constexpr std::size_t fewest_shared_lines = 1 << 15;
  const auto size = static_cast<std::size_t>(size_of(dtype));
  const std::size_t bytes = runtime::bytes_for(dtype, *node->layout);
  Line line;
  for (std::size_t filled = 0; filled < line.size(); filled += size) std::memcpy(&line[filled], element, size);
  auto* const lines = static_cast<Line*>(node->data);
  const auto fill = [line, lines](std::size_t first, std::size_t last) {
    const Line own = line;  // Stays in registers, as no store can change it.
    std::fill(lines + first, lines + last, own);
  };
  const std::size_t count = bytes / line.size();
  if (count < fewest_shared_lines) {
    fill(0, count);
  } else {
    runtime::share_among_threads(count, fill);
  }
  std::copy_n(line.data(), bytes % line.size(), static_cast<std::byte*>(node->data) + count * line.size());
  return node;
}

void require_dtype(const Node& node, DType dtype) {
  if (node.dtype != dtype) {
    throw TypeError(fmt::format("as: the tensor holds {}, not {}", name_of(node.dtype), name_of(dtype)));
  }
}

}  // namespace detail
}  // namespace weft
