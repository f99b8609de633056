#pragma once

// The array API's linalg extension, in the library weft::linalg. Matrices lie in the last two axes, and the others are
// a batch. All is lazy. Integers are worked as double, and 16-bit floats as float. A singular or indefinite matrix
// makes the evaluation throw LinAlgError, before it writes anything.

#include <concepts>
#include <cstdint>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include <weft/weft.hpp>

namespace weft {
namespace linalg {

using weft::diagonal, weft::matmul, weft::matrix_transpose, weft::norm, weft::outer, weft::tensordot, weft::trace,
    weft::vecdot;

/// The half of a matrix that is read. The other is ignored.
enum class Triangle : std::uint8_t { lower, upper };
inline constexpr Triangle lower = Triangle::lower, upper = Triangle::upper;

/// Whether the factors of `qr` and `svd` that have orthonormal columns or rows are square.
struct FullMatrices : detail::Flag {
  using Flag::Flag;
};
inline constexpr FullMatrices reduced{false}, complete{true};

/// Whether `solve_triangular` takes the diagonal for ones, and ignores it.
struct UnitDiagonal : detail::Flag {
  using Flag::Flag;
};
inline constexpr UnitDiagonal unit_diagonal{true};

/// Which norm: `Order{1}`, `Order{INFINITY}`, `frobenius` or `nuclear`.
struct Order {
  enum class Name : std::uint8_t { power, frobenius, nuclear };
  template <Scalar X>
  explicit constexpr Order(X given) : power(static_cast<double>(given)) {}
  explicit constexpr Order(Name given) : name(given) {}
  double power = 2;
  Name name = Name::power;
};
inline constexpr Order frobenius{Order::Name::frobenius}, nuclear{Order::Name::nuclear};

// Each member of these is a formula. `eval` of the whole computes them all from one decomposition.

template <class Values, class Vectors>
struct EigResult {
  Values eigenvalues;
  Vectors eigenvectors;  ///< As columns.
};

template <class Left, class Right>
struct QRResult {
  Left Q;
  Right R;
};

template <class Left, class Values, class Right>
struct SVDResult {
  Left U;
  Values S;
  Right Vh;
};

template <class Sign, class Logarithm>
struct SlogdetResult {
  Sign sign;
  Logarithm logabsdet;
};

template <class Solution, class Residuals, class Rank, class Values>
struct LstsqResult {
  Solution solution;
  Residuals residuals;  ///< The sum of squares that is left, for each column of `b`.
  Rank rank;
  Values singular_values;
};

}  // namespace linalg

namespace detail {

constexpr DType matrix_dtype(DType x) { return !is_inexact(x) ? DType::Float64 : is_half(x) ? DType::Float32 : x; }
constexpr DType system_dtype(DType a, DType b) { return result_type(matrix_dtype(a), matrix_dtype(b)); }
constexpr DType real_matrix_dtype(DType x) { return real_dtype(matrix_dtype(x)); }
constexpr DType real_system_dtype(DType a, DType b) { return real_dtype(system_dtype(a, b)); }
constexpr DType complex_matrix_dtype(DType x) { return complex_dtype(matrix_dtype(x)); }
constexpr DType norm_dtype(DType x) { return statistic_dtype(Statistic::Norm, x); }

template <class X>
using matrix_t = lazy_by_t<matrix_dtype, X>;
template <class X>
using real_matrix_t = lazy_by_t<real_matrix_dtype, X>;
template <class X>
using complex_matrix_t = lazy_by_t<complex_matrix_dtype, X>;

/// Singular values up to this share of the largest count as zero. The default is epsilon times the longer side.
struct Tolerance {
  Tolerance() = default;
  template <Operand X>
  Tolerance(const X& given) : share(given) {}
  std::optional<Term> share;
};

NodeRef make_solve(const Argument& a, const Argument& b);
NodeRef make_triangular_solve(const Argument& a, const Argument& b, linalg::Triangle half, bool has_unit_diagonal);
NodeRef make_inverse(const Argument& x);
NodeRef make_determinant(const Argument& x);
Nodes make_slogdet(const Argument& x);
NodeRef make_cholesky(const Argument& x, linalg::Triangle half);
NodeRef make_matrix_power(const Argument& x, std::int64_t exponent);
/// Without `has_vectors`, the one node is the values.
Nodes make_eigh(const Argument& x, linalg::Triangle half, bool has_vectors);
Nodes make_eig(const Argument& x, bool has_vectors);
Nodes make_qr(const Argument& x, linalg::FullMatrices full);
Nodes make_svd(const Argument& x, linalg::FullMatrices full);
NodeRef make_singular_values(const Argument& x);
NodeRef make_pseudoinverse(const Argument& x, const Tolerance& tolerance);
NodeRef make_rank(const Argument& x, const Tolerance& tolerance);
Nodes make_lstsq(const Argument& a, const Argument& b, const Tolerance& tolerance);
NodeRef make_matrix_norm(const Argument& x, linalg::Order order, KeepDims keep);
NodeRef make_cross(const Argument& a, const Argument& b, std::int64_t axis);

struct NormOptions {
  void set(KeepDims given) { keep = given; }
  void set(linalg::Order given) { order = given; }

  linalg::Order order;
  KeepDims keep{false};
};

template <class Option>
concept NormOption = std::same_as<Option, KeepDims> || std::same_as<Option, linalg::Order>;

/// `axes` is null for every axis.
NodeRef make_vector_norm(const Argument& x, const Axes* axes, const NormOptions& options);

template <template <class...> class Result, class... Members>
Result<Members...> result_from(const Nodes& nodes) {
  const NodeRef* next = nodes.data();
  return {Members(*next++)...};
}

template <template <class...> class Result, class... Members>
auto eval_members(Site site, const Members&... members) {
  return std::apply([](auto&&... tensors) { return Result<evaluated_t<Members>...>{std::move(tensors)...}; },
                    eval_each(site, members...));
}

}  // namespace detail

#define WEFT_EVAL_OF(Result, ...)                                                                    \
  template <Expression... Members>                                                                   \
  auto eval(const linalg::Result<Members...>& result, detail::Site site = detail::Site::current()) { \
    const auto& [__VA_ARGS__] = result;                                                              \
    return detail::eval_members<linalg::Result>(site, __VA_ARGS__);                                  \
  }

/// The same struct with tensors for members: `auto [U, S, Vh] = eval(linalg::svd(a))`.
WEFT_EVAL_OF(EigResult, values, vectors)
WEFT_EVAL_OF(QRResult, left, right)
WEFT_EVAL_OF(SVDResult, left, values, right)
WEFT_EVAL_OF(SlogdetResult, factor, logarithm)
WEFT_EVAL_OF(LstsqResult, solution, residuals, rank, values)

#undef WEFT_EVAL_OF

namespace linalg {

/// The `x` for which `matmul(a, x)` is `b`. A `b` of one axis is a vector, and any other is matrices.
template <Expression A, Expression B>
auto solve(const A& a, const B& b) {
  return detail::lazy_by_t<detail::system_dtype, A, B>(detail::make_solve(a, b));
}

template <Expression A, Expression B>
auto solve_triangular(const A& a, const B& b, Triangle half = upper, UnitDiagonal unit = UnitDiagonal(false)) {
  return detail::lazy_by_t<detail::system_dtype, A, B>(detail::make_triangular_solve(a, b, half, unit.value));
}

/// The shortest `x` that brings `matmul(a, x)` nearest to `b`.
template <Expression A, Expression B>
auto lstsq(const A& a, const B& b, const detail::Tolerance& rtol = {}) {
  using Reals = detail::lazy_by_t<detail::real_system_dtype, A, B>;
  return detail::result_from<LstsqResult, detail::lazy_by_t<detail::system_dtype, A, B>, Reals, Lazy<std::int64_t>,
                             Reals>(detail::make_lstsq(a, b, rtol));
}

template <Expression X>
auto inv(const X& x) {
  return detail::matrix_t<X>(detail::make_inverse(x));
}

template <Expression X>
auto pinv(const X& x, const detail::Tolerance& rtol = {}) {
  return detail::matrix_t<X>(detail::make_pseudoinverse(x, rtol));
}

template <Expression X>
auto det(const X& x) {
  return detail::matrix_t<X>(detail::make_determinant(x));
}

/// The determinant as `sign * exp(logabsdet)`, which cannot overflow.
template <Expression X>
auto slogdet(const X& x) {
  return detail::result_from<SlogdetResult, detail::matrix_t<X>, detail::real_matrix_t<X>>(detail::make_slogdet(x));
}

/// It reads that triangle, and gives the factor that has it.
template <Expression X>
auto cholesky(const X& x, Triangle half = lower) {
  return detail::matrix_t<X>(detail::make_cholesky(x, half));
}

/// Of a symmetric or Hermitian matrix, in ascending order.
template <Expression X>
auto eigh(const X& x, Triangle half = lower) {
  return detail::result_from<EigResult, detail::real_matrix_t<X>, detail::matrix_t<X>>(
      detail::make_eigh(x, half, true));
}

template <Expression X>
auto eigvalsh(const X& x, Triangle half = lower) {
  return detail::real_matrix_t<X>(detail::make_eigh(x, half, false)[0]);
}

/// Of any square matrix. They are always complex, and in no order.
template <Expression X>
auto eig(const X& x) {
  return detail::result_from<EigResult, detail::complex_matrix_t<X>, detail::complex_matrix_t<X>>(
      detail::make_eig(x, true));
}

template <Expression X>
auto eigvals(const X& x) {
  return detail::complex_matrix_t<X>(detail::make_eig(x, false)[0]);
}

template <Expression X>
auto qr(const X& x, FullMatrices full = reduced) {
  return detail::result_from<QRResult, detail::matrix_t<X>, detail::matrix_t<X>>(detail::make_qr(x, full));
}

/// With the singular values in descending order.
template <Expression X>
auto svd(const X& x, FullMatrices full = complete) {
  return detail::result_from<SVDResult, detail::matrix_t<X>, detail::real_matrix_t<X>, detail::matrix_t<X>>(
      detail::make_svd(x, full));
}

template <Expression X>
auto svdvals(const X& x) {
  return detail::real_matrix_t<X>(detail::make_singular_values(x));
}

template <Expression X>
Lazy<std::int64_t> matrix_rank(const X& x, const detail::Tolerance& rtol = {}) {
  return Lazy<std::int64_t>(detail::make_rank(x, rtol));
}

/// In the dtype of `x`. A negative power takes the inverse, and so throws TypeError for integers.
template <Expression X>
auto matrix_power(const X& x, detail::Offset exponent) {
  return detail::lazy_t<X>(detail::make_matrix_power(x, exponent.value));
}

/// The options are an Order, `frobenius` by default, and `keepdims`.
template <Expression X, detail::NormOption... Options>
auto matrix_norm(const X& x, Options... given) {
  const auto options = detail::with_options(detail::NormOptions{frobenius}, given...);
  return detail::lazy_by_t<detail::norm_dtype, X>(detail::make_matrix_norm(x, options.order, options.keep));
}

/// The options are an Order, 2 by default, and `keepdims`.
template <Expression X, detail::NormOption... Options>
auto vector_norm(const X& x, Options... given) {
  return detail::lazy_by_t<detail::norm_dtype, X>(
      detail::make_vector_norm(x, nullptr, detail::with_options(detail::NormOptions{Order(2)}, given...)));
}

template <Expression X, detail::NormOption... Options>
auto vector_norm(const X& x, const Axes& axes, Options... given) {
  return detail::lazy_by_t<detail::norm_dtype, X>(
      detail::make_vector_norm(x, &axes, detail::with_options(detail::NormOptions{Order(2)}, given...)));
}

/// Of vectors of 3 elements along an axis. The other axes broadcast.
template <Expression A, Expression B>
auto cross(const A& a, const B& b, detail::Integer axis = -1) {
  return detail::product_t<A, B>(detail::make_cross(a, b, axis.value));
}

}  // namespace linalg
}  // namespace weft
