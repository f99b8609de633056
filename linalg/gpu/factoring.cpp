// The bodies that factor a square matrix into triangles.

#include <algorithm>
#include <cmath>

#include "linalg/determinant.hpp"
#include "linalg/gpu/bodies.hpp"
#include "linalg/gpu/problem.hpp"
#include "linalg/gpu/singular.hpp"

namespace weft::linalg::gpu {
namespace {

struct LuFactors {
  LuFactors(const Solver& owner, const Block& a)
      : solver(owner),
        lu(owner.gpu(), a),
        pivots(owner.gpu(), DType::Int64, a.rows),
        is_finite(owner.copy_and_test(lu, a)),
        is_singular(is_finite && !owner.factor_lu(lu, pivots)) {}

  template <class T>
  [[nodiscard]] Determinant<T> determinant() const {
    if (is_singular) return {0};
    const std::vector<T> diagonal = solver.read_diagonal<T>(lu);
    const std::vector<std::int64_t> rows = solver.read<std::int64_t>(pivots);
    Determinant<T> product;
    for (std::size_t i = 0; i < rows.size(); ++i)
      product.multiply_by(rows[i] == static_cast<std::int64_t>(i) + 1 ? diagonal[i] : -diagonal[i]);
    return product;
  }

  /// `x` becomes the inverse, times a number.
  template <class T>
  void invert(const Matrix& x, T factor) const {
    solver.write_diagonal_matrix(x, std::vector<T>(static_cast<std::size_t>(x.rows), factor));
    solver.solve_by_lu(x, lu, pivots);
  }

  const Solver& solver;
  Matrix lu, pivots;
  bool is_finite, is_singular;
};

void solve_triangular(Part half, CallInputs inputs, CallResults results, std::int64_t count, void* stream) {
  for_each_problem("solve_triangular", inputs, results, count, stream, [half]<class T>(const Problem& problem) {
    const Solver& solver = problem.solver;
    // cuBLAS does not look for a zero pivot.
    if (std::ranges::count(solver.read_diagonal<T>(problem.input(0)), T(0)) > 0) return problem.fail();
    const Matrix a(problem.gpu(), problem.input(0)), x(problem.gpu(), problem.input(1));
    solver.copy(a, problem.input(0), half);
    solver.copy(x, problem.input(1));
    solver.solve_by_triangle(x, a, half);
    solver.copy(problem.result(1), x);
  });
}

/// That of `U * S * Vh` is `det(U) * det(Vh) * V * adjugate(S) * adjoint(U)`, which divides by nothing.
template <class T>
void adjugate_by_singular_values(const Problem& problem) {
  const Solver& solver = problem.solver;
  const Singular a(solver, problem.input(0), Singular::Factors::reduced);
  if (a.outcome != Singular::Outcome::done) return problem.fail();
  const std::vector<RealOf<T>> values = solver.read<RealOf<T>>(a.values);
  const T turn = LuFactors(solver, a.u).determinant<T>().sign() * LuFactors(solver, a.vh).determinant<T>().sign();

  // Each weight is the product of the values before it, and of those after it.
  std::vector<Determinant<T>> before(values.size());
  for (std::size_t i = 1; i < values.size(); ++i) (before[i] = before[i - 1]).multiply_by(values[i - 1]);
  std::vector<T> weights(values.size());
  Determinant<T> after;
  for (std::size_t i = values.size(); i-- > 0; after.multiply_by(values[i])) {
    const Determinant<T> others{before[i].fraction * after.fraction, before[i].exponent + after.exponent};
    weights[i] = others.value();
  }
  const Matrix turns(problem.gpu(), problem.input(0));
  solver.write_diagonal_matrix(turns, std::vector<T>(values.size(), turn));
  a.apply_backwards(solver, problem.result(1), weights, turns);
}

}  // namespace

void solve(CallInputs inputs, CallResults results, std::int64_t count, void* stream) {
  for_each_problem("solve", inputs, results, count, stream, []<class>(const Problem& problem) {
    const LuFactors a(problem.solver, problem.input(0));
    if (!a.is_finite) return problem.give_nans();
    if (a.is_singular) return problem.fail();
    const Matrix x(problem.gpu(), problem.input(1));
    problem.solver.copy(x, problem.input(1));
    problem.solver.solve_by_lu(x, a.lu, a.pivots);
    problem.solver.copy(problem.result(1), x);
  });
}

void solve_lower(CallInputs inputs, CallResults results, std::int64_t count, void* stream) {
  solve_triangular(Part::lower, inputs, results, count, stream);
}

void solve_upper(CallInputs inputs, CallResults results, std::int64_t count, void* stream) {
  solve_triangular(Part::upper, inputs, results, count, stream);
}

void inverse(CallInputs inputs, CallResults results, std::int64_t count, void* stream) {
  for_each_problem("inv", inputs, results, count, stream, []<class T>(const Problem& problem) {
    const LuFactors a(problem.solver, problem.input(0));
    if (!a.is_finite) return problem.give_nans();
    if (a.is_singular) return problem.fail();
    const Matrix x(problem.gpu(), problem.input(0));
    a.invert(x, T(1));
    problem.solver.copy(problem.result(1), x);
  });
}

void adjugate(CallInputs inputs, CallResults results, std::int64_t count, void* stream) {
  for_each_problem("the gradient of det", inputs, results, count, stream, []<class T>(const Problem& problem) {
    const LuFactors a(problem.solver, problem.input(0));
    if (!a.is_finite) return problem.give_nans();
    if (a.is_singular) problem.solver.write(problem.result(0), true);
    if (const T factor = a.determinant<T>().value(); std::isnormal(std::abs(factor))) {
      const Matrix x(problem.gpu(), problem.input(0));
      a.invert(x, factor);
      if (problem.solver.copy_and_test(problem.result(1), x)) return;
    }
    adjugate_by_singular_values<T>(problem);
  });
}

void determinant(CallInputs inputs, CallResults results, std::int64_t count, void* stream) {
  for_each_problem("det", inputs, results, count, stream, []<class T>(const Problem& problem) {
    const LuFactors a(problem.solver, problem.input(0));
    if (!a.is_finite) return problem.give_nans();
    problem.solver.write(problem.result(0), a.determinant<T>().value());
  });
}

void slogdet(CallInputs inputs, CallResults results, std::int64_t count, void* stream) {
  for_each_problem("slogdet", inputs, results, count, stream, []<class T>(const Problem& problem) {
    const LuFactors a(problem.solver, problem.input(0));
    if (!a.is_finite) return problem.give_nans();
    const Determinant<T> product = a.determinant<T>();
    problem.solver.write(problem.result(0), product.sign());
    problem.solver.write(problem.result(1), product.logarithm());
  });
}

void cholesky(CallInputs inputs, CallResults results, std::int64_t count, void* stream) {
  for_each_problem("cholesky", inputs, results, count, stream, []<class>(const Problem& problem) {
    const Matrix a(problem.gpu(), problem.input(0));
    if (!problem.load_hermitian(a)) return problem.give_nans();
    // cuSOLVER does not report a pivot that has become NaN.
    if (!problem.solver.factor_cholesky(a) || !problem.solver.copy_and_test(problem.result(1), a, Part::lower))
      problem.fail();
  });
}

}  // namespace weft::linalg::gpu
