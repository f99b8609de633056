// The bodies that work by orthogonal transformations: eigenvalues, QR, singular values and least squares.

#include <algorithm>

#include "linalg/gpu/bodies.hpp"
#include "linalg/gpu/problem.hpp"
#include "linalg/gpu/singular.hpp"
#include "runtime/gpu/nvidia_library.hpp"

namespace weft::linalg::gpu {
namespace {

/// A real routine keeps the parts of a pair of conjugate vectors in two columns.
template <class Real>
void unpack_vectors(const Solver& solver, const Block& vectors, const Matrix& packed, const Matrix& values) {
  const std::vector<std::complex<Real>> known = solver.read<std::complex<Real>>(values);
  solver.copy(vectors.real(), packed);
  solver.fill(vectors.imag(), 0);
  for (std::int64_t j = 0; j + 1 < packed.columns; ++j) {
    if (known[static_cast<std::size_t>(j)].imag() == 0) continue;
    solver.copy(vectors.column(j).imag(), packed.column(j + 1));
    solver.copy(vectors.column(j + 1).real(), packed.column(j));
    solver.copy_negated(vectors.column(j + 1).imag(), packed.column(j + 1));
    ++j;
  }
}

/// Gives the failure and the singular values. Returns whether there is more to give.
bool give_values(const Problem& problem, const Singular& a) {
  switch (a.outcome) {
    case Singular::Outcome::done: problem.solver.copy(problem.result(1), a.values); break;
    case Singular::Outcome::not_finite: problem.give_nans(); break;
    case Singular::Outcome::no_convergence: problem.fail(); break;
  }
  return a.outcome == Singular::Outcome::done;
}

}  // namespace

void eigh(CallInputs inputs, CallResults results, std::int64_t count, void* stream) {
  const bool has_vectors = results.size() == 3;
  for_each_problem(has_vectors ? "eigh" : "eigvalsh", inputs, results, count, stream,
                   [has_vectors]<class>(const Problem& problem) {
                     const Matrix a(problem.gpu(), problem.input(0)), values(problem.gpu(), problem.result(1));
                     if (!problem.load_hermitian(a)) return problem.give_nans();
                     if (!problem.solver.decompose_hermitian(a, values, has_vectors)) return problem.fail();
                     problem.solver.copy(problem.result(1), values);
                     if (has_vectors) problem.solver.copy(problem.result(2), a);
                   });
}

void eig(CallInputs inputs, CallResults results, std::int64_t count, void* stream) {
  const bool has_vectors = results.size() == 3;
  const auto decompose = [has_vectors]<class T>(const Problem& problem) {
    const Solver& solver = problem.solver;
    const Matrix a(problem.gpu(), problem.input(0)), values(problem.gpu(), problem.result(1));
    const Matrix vectors(problem.gpu(), a.dtype, a.rows, has_vectors ? a.rows : 0);
    if (!solver.copy_and_test(a, problem.input(0))) return problem.give_nans();
    if (!solver.decompose_general(a, values, has_vectors ? &vectors : nullptr)) return problem.fail();
    solver.copy(problem.result(1), values);
    if (!has_vectors) return;
    is_complex(a.dtype) ? solver.copy(problem.result(2), vectors)
                        : unpack_vectors<RealOf<T>>(solver, problem.result(2), vectors, values);
  };
  for_each_problem(has_vectors ? "eig" : "eigvals", inputs, results, count, stream, decompose);
}

void qr(CallInputs inputs, CallResults results, std::int64_t count, void* stream) {
  for_each_problem("qr", inputs, results, count, stream, []<class>(const Problem& problem) {
    const Solver& solver = problem.solver;
    const Block given = problem.input(0), q = problem.result(0), r = problem.result(1);
    const Matrix a(problem.gpu(), given.dtype, given.rows, std::max(given.columns, q.columns));
    const Matrix scales(problem.gpu(), given.dtype, std::min(given.rows, given.columns));
    if (q.columns > given.columns) problem.gpu().clear(a.address, a.bytes());
    if (!solver.copy_and_test(a.corner(given.rows, given.columns), given)) return problem.give_nans();
    solver.factor_qr(a, given.columns, scales);
    solver.copy(r, a.corner(r.rows, r.columns), Part::upper);
    solver.form_q(a, q.columns, scales);
    solver.copy(q, a.corner(q.rows, q.columns));
  });
}

void svd(CallInputs inputs, CallResults results, std::int64_t count, void* stream) {
  using Factors = Singular::Factors;
  const Factors factors = results.size() == 2                          ? Factors::none
                          : results[2].shape[1] == results[3].shape[0] ? Factors::reduced
                                                                       : Factors::complete;
  for_each_problem(factors == Factors::none ? "svdvals" : "svd", inputs, results, count, stream,
                   [factors]<class>(const Problem& problem) {
                     const Singular a(problem.solver, problem.input(0), factors);
                     if (!give_values(problem, a) || factors == Factors::none) return;
                     problem.solver.copy(problem.result(2), a.u);
                     problem.solver.copy(problem.result(3), a.vh);
                   });
}

// cuSOLVER's own routine needs a tall matrix of full rank.
void lstsq(CallInputs inputs, CallResults results, std::int64_t count, void* stream) {
  for_each_problem("lstsq", inputs, results, count, stream, []<class T>(const Problem& problem) {
    using Real = RealOf<T>;
    const Solver& solver = problem.solver;
    const Singular a(solver, problem.input(0), Singular::Factors::reduced);
    if (!give_values(problem, a)) return;
    const Real tolerance = std::clamp(static_cast<Real>(solver.read<double>(problem.input(2))[0]),
                                      std::numeric_limits<Real>::min(), 1 - std::numeric_limits<Real>::epsilon());
    const std::vector<Real> values = solver.read<Real>(a.values);
    std::vector<T> inverses(values.size());
    std::size_t rank = 0;
    for (; rank < values.size() && values[rank] > tolerance * values[0]; ++rank) inverses[rank] = 1 / values[rank];
    const Matrix b(problem.gpu(), problem.input(1));
    solver.copy(b, problem.input(1));
    a.apply_backwards(solver, problem.result(2), inverses, b);
    solver.write(problem.result(3), static_cast<std::int64_t>(rank));
  });
}

void pseudoinverse(CallInputs inputs, CallResults results, std::int64_t count, void* stream) {
  runtime::gpu::gpu_of_stream(stream).copy(std::bit_cast<Address>(results[0].data),
                                           std::bit_cast<Address>(inputs[1].data),
                                           static_cast<std::size_t>(count * inputs[1].size * size_of(inputs[1].dtype)));
}

}  // namespace weft::linalg::gpu
