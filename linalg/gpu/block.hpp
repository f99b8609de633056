#pragma once

// Matrices in a GPU's memory.

#include <bit>
#include <cstdint>

#include <weft/call.hpp>

#include "core/devices/gpu.hpp"

namespace weft::linalg::gpu {

using runtime::gpu::Address;
using runtime::gpu::Gpu;

/// A view of a matrix. A vector is one column.
struct Block {
  /// One position of a Call's batch.
  static Block of(const CallArray& array, std::int64_t position) {
    const std::int64_t size = size_of(array.dtype), width = array.shape.size() == 2 ? array.shape[1] : 1;
    const Block first{array.dtype, std::bit_cast<Address>(array.data), array.size / width, width, width * size, size};
    return first.moved_by(position * array.size * size);
  }

  [[nodiscard]] void* data() const { return std::bit_cast<void*>(address); }
  /// If it has no gaps.
  [[nodiscard]] std::size_t bytes() const { return static_cast<std::size_t>(rows * columns * size_of(dtype)); }

  [[nodiscard]] Block transposed() const { return {dtype, address, columns, rows, column_stride, row_stride}; }
  [[nodiscard]] Block corner(std::int64_t height, std::int64_t width) const {
    return {dtype, address, height, width, row_stride, column_stride};
  }
  [[nodiscard]] Block column(std::int64_t j) const { return corner(rows, 1).moved_by(j * column_stride); }
  /// Of a square.
  [[nodiscard]] Block diagonal() const { return {dtype, address, rows, 1, row_stride + column_stride, 0}; }
  [[nodiscard]] Block real() const { return {real_dtype(dtype), address, rows, columns, row_stride, column_stride}; }
  /// Of complex numbers.
  [[nodiscard]] Block imag() const { return real().moved_by(size_of(dtype) / 2); }

  DType dtype;
  Address address;
  std::int64_t rows, columns;
  std::int64_t row_stride, column_stride;  ///< In bytes.

 private:
  [[nodiscard]] Block moved_by(std::int64_t offset) const {
    return {dtype, address + static_cast<Address>(offset), rows, columns, row_stride, column_stride};
  }
};

/// A matrix with memory of its own, as cuSOLVER takes it: column-major, aligned, and with no gaps.
class Matrix : public Block {
 public:
  Matrix(Gpu& gpu, DType type, std::int64_t height, std::int64_t width = 1)
      : Block{type, 0, height, width, size_of(type), height * size_of(type)}, memory_(gpu, bytes()) {
    address = memory_.address();
  }
  /// With no values yet.
  Matrix(Gpu& gpu, const Block& like) : Matrix(gpu, like.dtype, like.rows, like.columns) {}

 private:
  runtime::gpu::Buffer memory_;
};

}  // namespace weft::linalg::gpu
