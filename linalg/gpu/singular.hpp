#pragma once

// The singular value decomposition of a matrix of any shape, and products with its factors.

#include <cstdint>
#include <vector>

#include "linalg/gpu/solver.hpp"

namespace weft::linalg::gpu {

struct Singular {
  enum class Factors : std::uint8_t { none, reduced, complete };
  enum class Outcome : std::uint8_t { done, not_finite, no_convergence };

  Singular(const Solver& solver, const Block& a, Factors factors);

  /// `x` becomes `V * diagonal(weights) * adjoint(U) * b`. It needs the reduced factors, and weights that are real.
  template <class T>
  void apply_backwards(const Solver& solver, const Block& x, const std::vector<T>& weights, const Matrix& b) const {
    const Matrix scales(solver.gpu(), b.dtype, values.rows, values.rows);
    solver.write_diagonal_matrix(scales, weights);
    apply_backwards(solver, x, scales, b);
  }

  Outcome outcome = Outcome::done;
  Matrix values;
  Matrix u, vh;  ///< Empty, if there are no factors.

 private:
  void apply_backwards(const Solver& solver, const Block& x, const Matrix& scales, const Matrix& b) const;
};

}  // namespace weft::linalg::gpu
