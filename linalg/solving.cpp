// Systems, inverses, determinants and Cholesky's factor. Each chooses between LAPACK and the code for small matrices.

#include <fmt/format.h>

#include "linalg/matrices.hpp"
#include "linalg/routines.hpp"

namespace weft {
namespace linalg {
namespace {

using graph::small::Method;

bool is_small(const AnyLazy& a) { return extents_of(a).back() <= graph::small::largest_order; }

std::vector<AnyLazy> factor(Method method, const Call& large, const AnyLazy& a) {
  return (is_small(a) ? routines::for_small(method, extents_of(a).back()) : large)({a});
}

/// One matrix for a batch of right sides is factored once, with them all as its columns.
std::vector<AnyLazy> solve_large(const Call& routine, const AnyLazy& a, const AnyLazy& b) {
  if (a.ndim() > 2 || b.ndim() == 2 || node_of(b)->layout->size > INT32_MAX) return routine({a, b});
  const AnyLazy rows_first = moveaxis(b, -2, 0);
  std::vector<AnyLazy> results = routine({a, reshape(rows_first, {extents_of(a)[0], -1})});
  results[1] = moveaxis(reshape(results[1], extents_of(rows_first)), 0, -2);
  return results;
}

std::vector<AnyLazy> solve_small(Method method, const AnyLazy& a, const AnyLazy& b) {
  const Call& routine = routines::for_small(method, extents_of(a).back());
  if (extents_of(b).back() == 1) {
    const std::vector<AnyLazy> results = routine({a, squeeze(b, -1)});
    return {results[0], expand_dims(results[1], -1)};
  }
  // The columns are one more axis of the batch, so that the code is the same for any number of them.
  const std::vector<AnyLazy> results = routine({expand_dims(a, -3), matrix_transpose(b)});
  return {results[0](ellipsis, 0), matrix_transpose(results[1])};
}

struct System {
  System(const char* caller, const detail::Argument& left, const detail::Argument& right)
      : a(Matrices::square(caller, to_node(left, detail::system_dtype(left.dtype(), right.dtype())))),
        b(caller, a, right) {}

  template <class Solve>
  [[nodiscard]] detail::NodeRef solved(calls::Refusal refusal, const Solve& solve) const {
    const AnyLazy nothing = b.filled(0, a.values.dtype(), {b.rows, b.columns});
    if (node_of(nothing)->layout->size == 0) return node_of(b.shaped(nothing));
    const std::vector<AnyLazy> results = solve();
    return node_of(b.shaped(unless_refused(refusal, results[0], results[1])));
  }

  Matrices a;
  RightSides b;
};

}  // namespace

std::vector<AnyLazy> try_solve(const AnyLazy& a, const AnyLazy& b) {
  return is_small(a) ? solve_small(Method::Solve, a, b) : solve_large(routines::solve, a, b);
}

std::vector<AnyLazy> try_triangular_solve(const AnyLazy& a, const AnyLazy& b, Triangle half) {
  if (!is_small(a)) return solve_large(half == lower ? routines::solve_lower : routines::solve_upper, a, b);
  if (half == upper) return solve_small(Method::Substitute, a, b);
  const std::vector<AnyLazy> results = solve_small(Method::Substitute, flip(a, {-2, -1}), flip(b, -2));
  return {results[0], flip(results[1], -2)};
}

std::vector<AnyLazy> try_adjugate(const AnyLazy& a) { return factor(Method::Adjugate, routines::adjugate, a); }

std::vector<AnyLazy> try_inverse(const AnyLazy& a) { return factor(Method::Inverse, routines::inverse, a); }

}  // namespace linalg

namespace detail {

using calls::Refusal;
using graph::small::Method;
using linalg::Matrices;

NodeRef make_solve(const Argument& a, const Argument& b) {
  const linalg::System system("solve", a, b);
  return system.solved(Refusal::singular_solve, [&] { return linalg::try_solve(system.a.values, system.b.values); });
}

NodeRef make_triangular_solve(const Argument& a, const Argument& b, linalg::Triangle half, bool has_unit_diagonal) {
  const linalg::System system("solve_triangular", a, b);
  const AnyLazy& given = system.a.values;
  const AnyLazy triangle = has_unit_diagonal ? where(linalg::diagonal_of(given), 1, given) : given;
  return system.solved(Refusal::singular_triangle,
                       [&] { return try_triangular_solve(triangle, system.b.values, half); });
}

NodeRef make_inverse(const Argument& x) {
  const Matrices a = Matrices::square("inv", x);
  if (a.is_empty()) return node_of(a.values);
  const std::vector<AnyLazy> results = linalg::try_inverse(a.values);
  return node_of(unless_refused(Refusal::singular_inverse, results[0], results[1]));
}

NodeRef make_determinant(const Argument& x) {
  const Matrices a = Matrices::square("det", x);
  if (a.is_empty()) return node_of(a.filled(1, a.values.dtype()));
  return node_of(linalg::factor(Method::Determinant, linalg::routines::determinant, a.values)[0]);
}

Nodes make_slogdet(const Argument& x) {
  const Matrices a = Matrices::square("slogdet", x);
  if (!a.is_empty()) return nodes_of(linalg::routines::slogdet({a.values}));
  return {node_of(a.filled(1, a.values.dtype())), node_of(a.filled(0, real_dtype(a.values.dtype())))};
}

NodeRef make_cholesky(const Argument& x, linalg::Triangle half) {
  const Matrices a = Matrices::square("cholesky", x);
  if (a.is_empty()) return node_of(a.values);
  const auto as_lower = [half](const AnyLazy& matrices) {
    return half == linalg::lower ? matrices : matrix_transpose(matrices);
  };
  const std::vector<AnyLazy> results = linalg::factor(Method::Cholesky, linalg::routines::cholesky, as_lower(a.values));
  return node_of(as_lower(unless_refused(Refusal::indefinite, results[0], results[1])));
}

NodeRef make_matrix_power(const Argument& x, std::int64_t exponent) {
  Matrices a = Matrices::square("matrix_power", x);
  if (exponent < 0 && !is_inexact(x.dtype()))
    throw TypeError(fmt::format("matrix_power: a negative power needs floats, and these are {}", name_of(x.dtype())));
  a.values = AnyLazy(exponent < 0 ? make_inverse(x) : to_node(x, working_dtype(x.dtype())));
  std::optional<AnyLazy> power;
  const auto bits = static_cast<std::uint64_t>(exponent);
  for (std::uint64_t left = exponent < 0 ? 0 - bits : bits; left > 0; left /= 2) {
    if (left % 2 == 1) power = power ? matmul(*power, a.values) : a.values;
    a.values = matmul(a.values, a.values);
  }
  return convert(node_of(power ? *power : a.identity(a.rows, a.rows)), x.dtype());
}

}  // namespace detail
}  // namespace weft
