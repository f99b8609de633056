// Stored nodes over memory that weft did not allocate.

#include "core/storage/borrow.hpp"

#include <fmt/format.h>

#include <weft/error.hpp>
#include <weft/wrap.hpp>

namespace weft {
namespace runtime {
namespace {

LayoutRef checked_layout(std::string_view caller, DType dtype, const Shape& shape, const Strides* strides) {
  if (strides != nullptr && strides->size() != shape.size()) {
    throw ShapeError(fmt::format("{}: shape {} needs one stride for each axis, and got {}", caller, to_string(shape),
                                 to_string(*strides)));
  }
  LayoutRef layout = strides != nullptr ? strided_layout(shape, *strides) : row_major_layout(shape);
  const LayoutRecord& record = record_of(*layout);
  const std::int64_t most_elements = INT64_MAX / size_of(dtype);
  if (record.lowest < -most_elements || record.highest >= most_elements + record.lowest) {
    throw ShapeError(fmt::format("{}: the span in bytes of shape {} with strides {} overflows the limit of 63 bits",
                                 caller, to_string(shape), to_string(layout->strides)));
  }
  return layout;
}

}  // namespace

LayoutRef foreign_layout(std::string_view caller, DType dtype, const void* data, const Shape& shape,
                         const Strides* strides) {
  LayoutRef layout = checked_layout(caller, dtype, shape, strides);
  if (data == nullptr && layout->size > 0) {
    throw Error(fmt::format("{}: the pointer is null, and shape {} is not empty", caller, to_string(shape)));
  }
  const auto alignment = static_cast<std::size_t>(size_of(real_dtype(dtype)));
  if (reinterpret_cast<std::uintptr_t>(data) % alignment != 0) {
    throw Error(fmt::format("{}: the pointer is not aligned to the {} bytes of {}", caller, alignment, name_of(dtype)));
  }
  return layout;
}

}  // namespace runtime

namespace detail {

NodeRef borrow(DType dtype, const void* data, const Shape& shape, const Strides* strides) {
  return runtime::make_node(runtime::stored_kind, dtype, runtime::foreign_layout("wrap", dtype, data, shape, strides),
                            {}, {}, const_cast<void*>(data));
}

NodeRef borrow_within(DType dtype, const void* buffer, std::int64_t length, const Shape& shape, const Strides& strides,
                      std::int64_t offset) {
  const LayoutRef layout = runtime::checked_layout("wrap", dtype, shape, &strides);
  const runtime::LayoutRecord& record = runtime::record_of(*layout);
  if (offset < 0 || offset > length ||
      (layout->size > 0 && (record.lowest < -offset || record.highest >= length - offset))) {
    throw ShapeError(
        fmt::format("wrap: shape {} with strides {} from offset {} reaches outside a buffer of {} elements",
                    to_string(shape), to_string(strides), offset, length));
  }
  return borrow(dtype, static_cast<const std::byte*>(buffer) + offset * size_of(dtype), shape, &strides);
}

NodeRef adopt_node(DType dtype, void* data, const Shape& shape, const Strides* strides, void (*deleter)(void* context),
                   void* context) {
  try {
    return runtime::foreign_node(dtype, runtime::foreign_layout("adopt", dtype, data, shape, strides), data,
                                 {deleter, context});
  } catch (...) {
    deleter(context);
    throw;
  }
}

Strides strides_in_elements(const char* caller, const ByteStrides& strides, DType dtype) {
  Strides elements;
  for (const std::int64_t bytes : strides.bytes) {
    if (bytes % size_of(dtype) != 0) {
      throw ShapeError(fmt::format("{}: byte strides {} are not multiples of the {} bytes of {}", caller,
                                   to_string(strides.bytes), size_of(dtype), name_of(dtype)));
    }
    elements.push_back(bytes / size_of(dtype));
  }
  return elements;
}

Layout matrix_layout(const Shape& shape, const Strides& strides, std::int64_t rows, std::int64_t columns) {
  Layout matrix{shape, strides};
  if (shape.size() == 1) {
    matrix = rows == 1 ? Layout{{1, shape[0]}, {1, strides[0]}} : Layout{{shape[0], 1}, {strides[0], 1}};
  }
  const Shape wanted{rows, columns};
  if (!runtime::fits_pattern(matrix.shape, wanted)) {
    throw ShapeError(
        fmt::format("to_eigen: shape {} does not fit a matrix of {}", to_string(shape), to_string(wanted)));
  }
  return matrix;
}

void throw_not_strided() { throw ShapeError("wrap: strides cannot describe the layout of this mdspan"); }

}  // namespace detail
}  // namespace weft
