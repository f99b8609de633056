#include "linalg/gradients.hpp"

#include <optional>

#include <fmt/format.h>

#include "linalg/matrices.hpp"

namespace weft::linalg::gradients {
namespace {

using X = const AnyLazy&;

AnyLazy as_row(X vectors) { return expand_dims(vectors, -2); }
AnyLazy as_column(X vectors) { return expand_dims(vectors, -1); }
AnyLazy for_each_element(X numbers) { return expand_dims(numbers, {-2, -1}); }
AnyLazy skew(X x) { return x - adjoint(x); }
AnyLazy hermitian_part(X x) { return (x + adjoint(x)) * 0.5; }
AnyLazy with_half_diagonal(X x) { return where(diagonal_of(x), x * 0.5, x); }
AnyLazy unless_failed(X has_failed, X x) {
  return x * astype(where(for_each_element(has_failed), detail::not_a_number, 1.0), real_dtype(x.dtype()));
}

/// `x / gaps`, off the diagonal. At equal values, 0 / 0 stays NaN: its limit need not be 0.
AnyLazy over_gaps(X x, X gaps) { return where(diagonal_of(x), 0, x / where(diagonal_of(x), 1, gaps)); }

/// `x` times the inverse of a triangle's adjoint, which is not checked.
AnyLazy over_adjoint(X x, X triangle, Triangle half) {
  return adjoint(try_triangular_solve(triangle, adjoint(x), half)[1]);
}

/// `half` is the triangle that was read, if only one was.
AnyLazy of_system(const CallGradient& wanted, std::optional<Triangle> half) {
  const bool is_vector = wanted.inputs[1].ndim() < wanted.inputs[0].ndim();
  const AnyLazy turned = adjoint(wanted.inputs[0]), sides = is_vector ? as_column(wanted.cotangent) : wanted.cotangent;
  AnyLazy of_b =
      (half ? try_triangular_solve(turned, sides, half == lower ? upper : lower) : try_solve(turned, sides))[1];
  if (wanted.input == 1) return is_vector ? squeeze(of_b, -1) : of_b;
  const AnyLazy of_a = is_vector ? -of_b * as_row(conj(wanted.results[1])) : -matmul(of_b, adjoint(wanted.results[1]));
  return !half ? of_a : half == lower ? tril(of_a) : triu(of_a);
}

AnyLazy of_singular_values(X u, X cotangent, X vh) { return matmul(u * as_row(cotangent), vh); }

/// As if the loss read U alone. The phases of complex vectors are counted here, and not again for V.
AnyLazy of_left_vectors(X u, X values, X vh, X cotangent, bool counts_phases) {
  const AnyLazy within = matmul(adjoint(u), cotangent), turn = skew(within);
  AnyLazy core =
      over_gaps(turn, (as_row(values) - as_column(values)) * (as_row(values) + as_column(values))) * as_row(values);
  if (counts_phases && is_complex(u.dtype())) core += where(diagonal_of(turn), turn * 0.5 / as_row(values), 0);
  AnyLazy left = matmul(u, core);
  if (extents_of(u)[-2] > extents_of(u)[-1]) left += (cotangent - matmul(u, within)) / as_row(values);
  return matmul(left, vh);
}

/// For a constant rank.
AnyLazy of_pseudoinverse(X a, X p, X cotangent) {
  const AnyLazy outside = matmul(adjoint(cotangent), matmul(p, adjoint(p)));
  const AnyLazy unseen = matmul(adjoint(p), matmul(p, adjoint(cotangent)));
  return outside - matmul(a, matmul(p, outside)) + unseen - matmul(unseen, matmul(p, a)) -
         matmul(adjoint(p), matmul(cotangent, adjoint(p)));
}

[[noreturn]] void refuse_complete_factors(const char* caller) {
  throw Error(fmt::format(
      "{}: the complete factors of a matrix that is not square have no gradient; pass linalg::reduced", caller));
}

}  // namespace

AnyLazy solve(const CallGradient& wanted) { return of_system(wanted, std::nullopt); }
AnyLazy solve_lower(const CallGradient& wanted) { return of_system(wanted, lower); }
AnyLazy solve_upper(const CallGradient& wanted) { return of_system(wanted, upper); }

AnyLazy inverse(const CallGradient& wanted) {
  const AnyLazy turned = adjoint(wanted.results[1]);
  return -matmul(turned, matmul(wanted.cotangent, turned));
}

AnyLazy adjugate(const CallGradient& wanted) {
  const AnyLazy turned = adjoint(wanted.results[1]);
  const AnyLazy change = matmul(wanted.cotangent, adjoint(try_inverse(wanted.inputs[0])[1]));
  return unless_failed(wanted.results[0], for_each_element(trace(change)) * turned - matmul(turned, change));
}

AnyLazy determinant(const CallGradient& wanted) {
  return for_each_element(wanted.cotangent) * adjoint(try_adjugate(wanted.inputs[0])[1]);
}

AnyLazy slogdet(const CallGradient& wanted) {
  const std::vector<AnyLazy> results = try_inverse(wanted.inputs[0]);
  const AnyLazy turn = conj(wanted.results[0]) * wanted.cotangent;
  const AnyLazy factor = wanted.result == 1 ? wanted.cotangent : (turn - conj(turn)) * 0.5;
  return unless_failed(results[0], for_each_element(factor) * adjoint(results[1]));
}

AnyLazy cholesky(const CallGradient& wanted) {
  const AnyLazy turned = adjoint(wanted.results[1]);
  const AnyLazy core = with_half_diagonal(tril(matmul(turned, tril(wanted.cotangent))));
  return hermitian_part(over_adjoint(try_triangular_solve(turned, core, upper)[1], turned, upper));
}

AnyLazy eigh(const CallGradient& wanted) {
  const AnyLazy vectors = wanted.results.size() == 3 ? wanted.results[2] : linalg::eigh(wanted.inputs[0]).eigenvectors;
  if (wanted.result == 1) return of_singular_values(vectors, wanted.cotangent, adjoint(vectors));
  const AnyLazy& values = wanted.results[1];
  const AnyLazy core =
      over_gaps(skew(matmul(adjoint(vectors), wanted.cotangent)) * 0.5, as_row(values) - as_column(values));
  return matmul(vectors, matmul(core, adjoint(vectors)));
}

AnyLazy qr(const CallGradient& wanted) {
  const AnyLazy &q = wanted.results[0], &r = wanted.results[1];
  const std::int64_t rows = extents_of(q)[-2], width = extents_of(q)[-1], columns = extents_of(r)[-1];
  if (width > columns) refuse_complete_factors("qr");
  const bool is_of_q = wanted.result == 0;
  const AnyLazy cotangent = is_of_q ? wanted.cotangent : triu(wanted.cotangent);
  const AnyLazy core = is_of_q ? -matmul(adjoint(q), cotangent) : matmul(cotangent, adjoint(r));
  if (rows >= columns) {
    const AnyLazy within = matmul(q, with_half_diagonal(triu(core) + adjoint(triu(core))));
    return over_adjoint(is_of_q ? within + cotangent : within, r, upper);
  }
  const AnyLazy first =
      over_adjoint(matmul(q, with_half_diagonal(tril(skew(-core)))), detail::run_of(r, 0, rows), upper);
  const AnyLazy padded(
      detail::pad_axis(node_of(first), extents_of(r).size() - 1, 0, columns - rows, detail::zero_of(r.dtype())));
  return is_of_q ? padded : padded + matmul(q, cotangent);
}

AnyLazy svd(const CallGradient& wanted) {
  const bool is_reduced =
      wanted.results.size() == 4 && extents_of(wanted.results[2])[-1] == extents_of(wanted.results[3])[-2];
  if (!is_reduced && wanted.result != 1) refuse_complete_factors("svd");
  const auto [u, values, vh] =
      is_reduced ? SVDResult<AnyLazy, AnyLazy, AnyLazy>{wanted.results[2], wanted.results[1], wanted.results[3]}
                 : linalg::svd(wanted.inputs[0], reduced);
  if (wanted.result == 1) return of_singular_values(u, wanted.cotangent, vh);
  if (wanted.result == 2) return of_left_vectors(u, values, vh, wanted.cotangent, true);
  return adjoint(of_left_vectors(adjoint(vh), values, adjoint(u), adjoint(wanted.cotangent), false));
}

AnyLazy lstsq(const CallGradient& wanted) {
  const AnyLazy &a = wanted.inputs[0], &b = wanted.inputs[1];
  if (wanted.result == 1 && wanted.input == 0) {
    const auto [u, values, vh] = linalg::svd(a, reduced);
    return of_singular_values(u, wanted.cotangent, vh);
  }
  if (wanted.result == 1 || wanted.input == 2)
    return AnyLazy(detail::broadcast_zero(a.dtype(), extents_of(wanted.inputs[wanted.input])));
  const AnyLazy p = pinv(a, wanted.inputs[2]);
  if (wanted.input == 1) return matmul(adjoint(p), wanted.cotangent);
  const AnyLazy of_p = matmul(wanted.cotangent, adjoint(b));
  if (extents_of(a)[-2] >= extents_of(a)[-1]) return of_pseudoinverse(a, p, of_p);
  return adjoint(of_pseudoinverse(adjoint(a), adjoint(p), adjoint(of_p)));
}

AnyLazy pseudoinverse(const CallGradient& wanted) {
  return of_pseudoinverse(wanted.inputs[0], wanted.results[0], wanted.cotangent);
}

}  // namespace weft::linalg::gradients
