// Eigenvalues, QR and singular values, and what follows from the last.

#include <fmt/format.h>

#include "linalg/matrices.hpp"
#include "linalg/routines.hpp"

namespace weft::detail {
namespace {

using linalg::Matrices;
namespace routines = linalg::routines;

/// The results after the first, which says whether the routine converged.
Nodes converged(const std::vector<AnyLazy>& results) {
  Nodes nodes;
  for (const AnyLazy& result : std::span(results).subspan(1))
    nodes.push_back(node_of(unless_refused(calls::Refusal::no_convergence, results[0], result)));
  return nodes;
}

/// LAPACK counts its workspace, which is several such squares, in 32 bits.
void require_order(const char* caller, std::int64_t order, std::int64_t most) {
  if (order > most)
    throw ShapeError(fmt::format("{}: a factor of {} by {} is past LAPACK's limit of {}", caller, order, order, most));
}
constexpr std::int64_t largest_with_vectors = 20'000, largest_square = 46'340;

/// For each matrix, as a double.
AnyLazy share_of(const char* caller, const Matrices& a, const Tolerance& tolerance) {
  if (!tolerance.share) {
    const double epsilon = real_dtype(a.values.dtype()) == DType::Float32 ? 0x1p-23 : 0x1p-52;
    return epsilon * static_cast<double>(std::max(a.rows, a.columns));
  }
  if (is_complex(tolerance.share->type().dtype)) throw TypeError(fmt::format("{}: rtol must be real", caller));
  return detach(in_dtype(*tolerance.share, DType::Float64, caller));
}

AnyLazy is_significant(const AnyLazy& values, const AnyLazy& share) {
  return values > run_of(values, 0, 1) * expand_dims(share, -1);
}

}  // namespace

Nodes make_eigh(const Argument& x, linalg::Triangle half, bool has_vectors) {
  const Matrices a = Matrices::square(has_vectors ? "eigh" : "eigvalsh", x);
  if (a.is_empty()) return {node_of(a.filled(0, real_dtype(a.values.dtype()), 0)), node_of(a.values)};
  if (has_vectors) require_order("eigh", a.rows, largest_with_vectors);
  return converged((has_vectors ? routines::eigh
                                : routines::eigvalsh)({half == linalg::lower ? a.values : linalg::adjoint(a.values)}));
}

Nodes make_eig(const Argument& x, bool has_vectors) {
  const Matrices a = Matrices::square(has_vectors ? "eig" : "eigvals", x);
  const DType dtype = complex_dtype(a.values.dtype());
  if (a.is_empty()) return {node_of(a.filled(0, dtype, 0)), node_of(a.filled(0, dtype, {0, 0}))};
  return converged((has_vectors ? routines::eig : routines::eigvals)({a.values}));
}

Nodes make_qr(const Argument& x, linalg::FullMatrices full) {
  const Matrices a("qr", x);
  const std::int64_t width = full.value ? a.rows : std::min(a.rows, a.columns);
  if (a.is_empty()) return {node_of(a.identity(a.rows, width)), node_of(a.identity(width, a.columns))};
  require_order("qr", width, largest_square);
  return nodes_of((full.value ? routines::qr_complete : routines::qr)({a.values}));
}

Nodes make_svd(const Argument& x, linalg::FullMatrices full) {
  const Matrices a("svd", x);
  if (a.is_empty()) {
    return {node_of(a.identity(a.rows, full.value ? a.rows : 0)), make_singular_values(x),
            node_of(a.identity(full.value ? a.columns : 0, a.columns))};
  }
  require_order("svd", std::min(a.rows, a.columns), largest_with_vectors);
  if (full.value) require_order("svd without linalg::reduced", std::max(a.rows, a.columns), largest_square);
  const Nodes results = converged((full.value ? routines::svd_complete : routines::svd)({a.values}));
  return {results[1], results[0], results[2]};
}

NodeRef make_singular_values(const Argument& x) {
  const Matrices a("svdvals", x);
  return a.is_empty() ? node_of(a.filled(0, real_dtype(a.values.dtype()), 0))
                      : converged(routines::svdvals({a.values}))[0];
}

NodeRef make_rank(const Argument& x, const Tolerance& tolerance) {
  const Matrices a("matrix_rank", x);
  if (a.is_empty()) return node_of(a.filled(0, DType::Int64));
  const AnyLazy values(make_singular_values(x));
  const AnyLazy rank = count_nonzero(is_significant(values, share_of("matrix_rank", a, tolerance)), -1);
  // No count could stand for NaN.
  return node_of(unless_refused(calls::Refusal::no_convergence, isnan(values(ellipsis, 0)), rank));
}

NodeRef make_pseudoinverse(const Argument& x, const Tolerance& tolerance) {
  const Matrices a("pinv", x);
  if (a.is_empty()) return swap_last_axes(a.values);
  // The gradient's products are arranged for a tall matrix.
  if (a.rows < a.columns) return swap_last_axes(make_pseudoinverse(matrix_transpose(a.values), tolerance));
  const auto [u, values, vh] = linalg::svd(a.values, linalg::reduced);
  const AnyLazy inverses = where(is_significant(values, share_of("pinv", a, tolerance)), 1 / values, 0);
  const AnyLazy product = matmul(linalg::adjoint(vh) * expand_dims(inverses, -2), linalg::adjoint(u));
  return node_of(routines::pseudoinverse({a.values, detach(product)})[0]);
}

Nodes make_lstsq(const Argument& a, const Argument& b, const Tolerance& tolerance) {
  const Matrices left("lstsq", a, system_dtype(a.dtype(), b.dtype()));
  const linalg::RightSides right("lstsq", left, b);
  const DType dtype = left.values.dtype();
  const Nodes results =
      left.is_empty() || right.is_empty()
          ? Nodes{make_singular_values(left.values), node_of(right.filled(0, dtype, {left.columns, right.columns})),
                  make_rank(left.values, tolerance)}
          : converged(routines::lstsq({left.values, right.values, share_of("lstsq", left, tolerance)}));
  const AnyLazy solution(results[1]);
  const AnyLazy rest = right.values - matmul(left.values, solution);
  return {node_of(right.shaped(solution)), node_of(sum(real(rest * conj(rest)), -2)), results[2], results[0]};
}

}  // namespace weft::detail
