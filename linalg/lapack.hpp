#pragma once

// What the bodies that call LAPACK share.

#include <algorithm>
#include <cmath>
#include <complex>
#include <limits>
#include <span>

#define lapack_complex_float std::complex<float>
#define lapack_complex_double std::complex<double>
#include <lapack.h>

#include <weft/call.hpp>

#include "core/process/executor.hpp"
#include "core/storage/memory.hpp"
#include "linalg/blas_turns.hpp"
#include "linalg/bodies.hpp"

/// Calls the routine for `T`. A real routine and its complex form may differ in their names and arguments.
#define WEFT_REAL_LAPACK(name, ...)                                    \
  if constexpr (std::is_same_v<T, float>) LAPACK_s##name(__VA_ARGS__); \
  if constexpr (std::is_same_v<T, double>) LAPACK_d##name(__VA_ARGS__)
#define WEFT_COMPLEX_LAPACK(name, ...)                                               \
  if constexpr (std::is_same_v<T, std::complex<float>>) LAPACK_c##name(__VA_ARGS__); \
  if constexpr (std::is_same_v<T, std::complex<double>>) LAPACK_z##name(__VA_ARGS__)
#define WEFT_LAPACK(name, ...)         \
  WEFT_REAL_LAPACK(name, __VA_ARGS__); \
  WEFT_COMPLEX_LAPACK(name, __VA_ARGS__)

namespace weft::linalg {

using Int = lapack_int;
using runtime::Workspace;

/// As for_each_dtype, for a body that calls LAPACK.
template <auto body>
void with_lapack(CallInputs inputs, CallResults results) {
  run_in_turn(for_each_dtype<body>, inputs, results);
}

/// Rows of `columns` elements, `from_stride` apart, become columns whose rows are `to_stride` apart.
template <class T>
void transpose(const T* from, std::int64_t from_stride, T* to, std::int64_t to_stride, std::int64_t rows,
               std::int64_t columns) {
  constexpr std::int64_t side = 16, least_shared = 1 << 16;
  const bool cuts_rows = rows >= columns;
  const auto copy_strips = [=](std::size_t first, std::size_t last) {
    for (auto strip = static_cast<std::int64_t>(first); strip < static_cast<std::int64_t>(last); ++strip) {
      for (std::int64_t along = 0; along < std::min(rows, columns); along += side) {
        const std::int64_t top = cuts_rows ? strip * side : along, left = cuts_rows ? along : strip * side;
        for (std::int64_t j = left; j < std::min(left + side, columns); ++j) {
          for (std::int64_t i = top; i < std::min(top + side, rows); ++i)
            to[j * to_stride + i] = from[i * from_stride + j];
        }
      }
    }
  };
  const auto strips = static_cast<std::size_t>((std::max(rows, columns) + side - 1) / side);
  if (rows * columns < least_shared) return copy_strips(0, strips);
  runtime::share_among_threads(strips, copy_strips);
}

/// A column-major matrix, which LAPACK may overwrite.
template <class T>
class Columns {
 public:
  Columns(Int row_count, Int column_count)
      : rows(row_count),
        columns(column_count),
        room_(static_cast<std::size_t>(rows) * static_cast<std::size_t>(columns)) {}
  /// A copy, with room for at least that many rows and columns.
  explicit Columns(const CallArray& matrix, Int least_rows = 0, Int least_columns = 0)
      : Columns(std::max(static_cast<Int>(matrix.shape[0]), least_rows),
                std::max(static_cast<Int>(matrix.shape[1]), least_columns)) {
    transpose(matrix.as<const T>().data(), matrix.shape[1], data(), rows, matrix.shape[0], matrix.shape[1]);
  }

  [[nodiscard]] T* data() const { return room_.data(); }
  T& operator()(std::int64_t row, std::int64_t column) const { return data()[column * rows + row]; }
  /// Fills a result from the top left corner.
  void copy_to(const CallArray& matrix) const {
    transpose(data(), rows, matrix.as<T>().data(), matrix.shape[1], matrix.shape[1], matrix.shape[0]);
  }

  Int rows, columns;

 private:
  Workspace<T> room_;
};

/// Calls `routine(work, size)` to ask how much room it wants, and again with that.
template <class T, class Routine>
void with_workspace(const Routine& routine) {
  T wanted{};
  Int size = -1;
  routine(&wanted, &size);
  // A float may have rounded the count down.
  size = static_cast<Int>(std::min<double>(std::real(wanted) * (1 + 0x1p-22) + 1, std::numeric_limits<Int>::max()));
  const Workspace<T> work(static_cast<std::size_t>(size));
  routine(work.data(), &size);
}

template <class T>
bool is_finite(const CallArray& matrix, bool is_lower_only = false) {
  bool holds = true;
  const auto* row = static_cast<const RealOf<T>*>(matrix.data);
  constexpr std::int64_t parts = is_complex(dtype_of<T>) ? 2 : 1;
  for (std::int64_t i = 0; i < matrix.shape[0]; ++i, row += parts * matrix.shape[1]) {
    for (std::int64_t j = 0; j < parts * (is_lower_only ? i + 1 : matrix.shape[1]); ++j) holds &= std::isfinite(row[j]);
  }
  return holds;
}

/// For input that is not finite, on which LAPACK might not return: NaN in every float, and no failure.
void fill_with_nans(CallResults results);

}  // namespace weft::linalg
