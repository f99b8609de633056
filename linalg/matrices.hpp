#pragma once

// The steps from which the public functions and the gradients are built.

#include <vector>

#include <weft/linalg.hpp>

#include "frontend/science/formulas.hpp"

namespace weft::linalg {

using detail::extents_of;
using detail::unless_refused;

/// An operand, checked and in the dtype that the routines take.
struct Matrices {
  /// Throws ShapeError, which names `caller`, if it has fewer than two axes or is too large for LAPACK.
  Matrices(const char* caller, const detail::Argument& x, DType dtype);
  Matrices(const char* caller, const detail::Argument& x) : Matrices(caller, x, detail::matrix_dtype(x.dtype())) {}
  /// The same, if it is not square.
  static Matrices square(const char* caller, const detail::Argument& x);

  [[nodiscard]] bool is_empty() const { return rows == 0 || columns == 0; }
  /// One value throughout the batch, with those extents after it.
  [[nodiscard]] AnyLazy filled(double value, DType dtype, const Shape& row = {}) const;
  [[nodiscard]] AnyLazy identity(std::int64_t row_count, std::int64_t column_count) const;

  AnyLazy values;
  Shape batch;
  std::int64_t rows = 0, columns = 0;
};

/// The right sides of a system. A vector is one column.
struct RightSides : Matrices {
  RightSides(const char* caller, const Matrices& a, const detail::Argument& b);
  /// Without the axis of the columns, if it was a vector.
  [[nodiscard]] AnyLazy shaped(const AnyLazy& x) const { return is_vector ? squeeze(x, -1) : x; }

  bool is_vector;
};

inline AnyLazy adjoint(const AnyLazy& x) { return conj(matrix_transpose(x)); }
/// True on the main diagonal of such matrices.
inline AnyLazy diagonal_of(const AnyLazy& x) { return eye<bool>(extents_of(x)[-2], extents_of(x)[-1]); }

// These give a bool for each matrix that failed, and then the results of their routine. No matrix is empty.
[[nodiscard]] std::vector<AnyLazy> try_solve(const AnyLazy& a, const AnyLazy& b);
[[nodiscard]] std::vector<AnyLazy> try_triangular_solve(const AnyLazy& a, const AnyLazy& b, Triangle half);
[[nodiscard]] std::vector<AnyLazy> try_inverse(const AnyLazy& a);
[[nodiscard]] std::vector<AnyLazy> try_adjugate(const AnyLazy& a);

}  // namespace weft::linalg
