#include "linalg/gpu/singular.hpp"

#include <algorithm>

namespace weft::linalg::gpu {
namespace {

/// How many vectors a factor has, if each has that length.
std::int64_t vector_count(const Block& a, Singular::Factors factors, std::int64_t length) {
  if (factors == Singular::Factors::none) return 0;
  return factors == Singular::Factors::complete ? length : std::min(a.rows, a.columns);
}

}  // namespace

Singular::Singular(const Solver& solver, const Block& a, Factors factors)
    : values(solver.gpu(), real_dtype(a.dtype), std::min(a.rows, a.columns)),
      u(solver.gpu(), a.dtype, a.rows, vector_count(a, factors, a.rows)),
      vh(solver.gpu(), a.dtype, vector_count(a, factors, a.columns), a.columns) {
  // cuSOLVER takes no wide matrix. The factors of its transpose are its own, transposed and exchanged.
  const bool is_wide = a.rows < a.columns, has_factors = factors != Factors::none;
  const Block given = is_wide ? a.transposed() : a;
  const Matrix tall(solver.gpu(), given);
  if (!solver.copy_and_test(tall, given)) {
    outcome = Outcome::not_finite;
    return;
  }
  const auto decompose = [&](const Matrix& left, const Matrix& right) {
    if (!solver.decompose_singular(tall, values, has_factors ? &left : nullptr, has_factors ? &right : nullptr))
      outcome = Outcome::no_convergence;
  };
  if (!is_wide || !has_factors) {
    decompose(u, vh);
    return;
  }
  const Matrix left(solver.gpu(), vh.transposed()), right(solver.gpu(), u.transposed());
  decompose(left, right);
  solver.copy(u, right.transposed());
  solver.copy(vh, left.transposed());
}

void Singular::apply_backwards(const Solver& solver, const Block& x, const Matrix& scales, const Matrix& b) const {
  const Matrix along_u(solver.gpu(), b.dtype, values.rows, b.columns);
  const Matrix scaled(solver.gpu(), b.dtype, values.rows, b.columns), product(solver.gpu(), x);
  solver.multiply_adjoint(along_u, u, b);
  solver.multiply_adjoint(scaled, scales, along_u);
  solver.multiply_adjoint(product, vh, scaled);
  solver.copy(x, product);
}

}  // namespace weft::linalg::gpu
