// The Calls that factor a square matrix into triangles.

#include <algorithm>
#include <cmath>
#include <complex>

#include "linalg/determinant.hpp"
#include "linalg/gpu/bodies.hpp"
#include "linalg/gradients.hpp"
#include "linalg/lapack.hpp"
#include "linalg/routines.hpp"

namespace weft::linalg::routines {
namespace {

constexpr int cost = 100;

/// With partial pivoting. A zero pivot does not stop it.
template <class T>
struct Factors {
  explicit Factors(const CallArray& matrix) : lu(matrix), pivots(static_cast<std::size_t>(lu.rows)) {
    WEFT_LAPACK(getrf, &lu.rows, &lu.rows, lu.data(), &lu.rows, pivots.data(), &info);
  }

  [[nodiscard]] Determinant<T> determinant() const {
    Determinant<T> product;
    for (Int i = 0; i < lu.rows; ++i) product.multiply_by(pivots.data()[i] == i + 1 ? lu(i, i) : -lu(i, i));
    return product;
  }

  void invert() {
    with_workspace<T>([&](T* work, Int* size) {
      WEFT_LAPACK(getri, &lu.rows, lu.data(), &lu.rows, pivots.data(), work, size, &info);
    });
  }

  Columns<T> lu;
  Workspace<Int> pivots;
  Int info = 0;
};

/// OpenBLAS scales a column by a NaN pivot to zeros, which would leave numbers in the results.
template <class T>
bool has_nan(const CallArray& matrix) {
  return std::ranges::any_of(matrix.as<T>(), [](T x) { return std::isnan(std::real(x)) || std::isnan(std::imag(x)); });
}

constexpr auto solve_body = []<class T>(CallInputs inputs, CallResults results) {
  if (has_nan<T>(inputs[0])) return fill_with_nans(results);
  Factors<T> a(inputs[0]);
  set_failure(results, a.info != 0);
  const Columns<T> x(inputs[1]);
  WEFT_LAPACK(getrs, "N", &x.rows, &x.columns, a.lu.data(), &x.rows, a.pivots.data(), x.data(), &x.rows, &a.info);
  x.copy_to(results[1]);
};

// To LAPACK, a row-major triangle is the other one, transposed.
template <bool is_lower>
constexpr auto triangular_body = []<class T>(CallInputs inputs, CallResults results) {
  const Columns<T> x(inputs[1]);
  Int info = 0;
  WEFT_LAPACK(trtrs, is_lower ? "U" : "L", "T", "N", &x.rows, &x.columns, inputs[0].as<T>().data(), &x.rows, x.data(),
              &x.rows, &info);
  if (info != 0) fill_with_nans(results);
  if (info == 0) x.copy_to(results[1]);
  set_failure(results, info != 0);
};

constexpr auto inverse_body = []<class T>(CallInputs inputs, CallResults results) {
  if (has_nan<T>(inputs[0])) return fill_with_nans(results);
  Factors<T> a(inputs[0]);
  set_failure(results, a.info != 0);
  a.invert();
  a.lu.copy_to(results[1]);
};

/// As graph::small::Matrix::adjugate, in the range of long double. It is far slower than LAPACK.
template <class T>
void adjugate_by_products(const Factors<T>& a, std::span<T> adjugate) {
  using Wide = std::conditional_t<is_complex(dtype_of<T>), std::complex<long double>, long double>;
  const Int n = a.lu.rows;
  const auto lu = [&](Int i, Int j) { return static_cast<Wide>(a.lu(i, j)); };
  const Workspace<Wide> room(static_cast<std::size_t>(n));
  Wide* const x = room.data();
  for (Int column = 0; column < n; ++column) {
    Wide above = 1;
    for (Int i = 0; i < n; ++i) x[i] = i == column ? 1 : 0;
    for (Int i = 0; i < n; ++i) {
      std::swap(x[i], x[a.pivots.data()[i] - 1]);
      if (a.pivots.data()[i] != i + 1) above = -above;
    }
    for (Int j = 0; j < n; ++j) {
      for (Int i = j + 1; i < n; ++i) x[i] -= lu(i, j) * x[j];
    }
    for (Int j = n; j-- > 0;) {
      for (Int i = 0; i < j; ++i) x[i] = x[i] * lu(j, j) - lu(i, j) * x[j];
    }
    for (Int i = 0; i < n; above *= lu(i, i), ++i)
      adjugate.data()[std::int64_t{i} * n + column] = static_cast<T>(above * x[i]);
  }
}

constexpr auto adjugate_body = []<class T>(CallInputs inputs, CallResults results) {
  if (!is_finite<T>(inputs[0])) return fill_with_nans(results);
  Factors<T> a(inputs[0]);
  set_failure(results, a.info != 0);
  const auto determinant = a.determinant();
  a.invert();
  a.lu.copy_to(results[1]);
  if (a.info != 0 || !is_finite<T>(results[1])) return adjugate_by_products(Factors<T>(inputs[0]), results[1].as<T>());
  for (T& element : results[1].as<T>()) element = determinant.times(element).value();
};

constexpr auto determinant_body = []<class T>(CallInputs inputs, CallResults results) {
  if (has_nan<T>(inputs[0])) return fill_with_nans(results);
  results[0].as<T>()[0] = Factors<T>(inputs[0]).determinant().value();
};

constexpr auto slogdet_body = []<class T>(CallInputs inputs, CallResults results) {
  if (has_nan<T>(inputs[0])) return fill_with_nans(results);
  const Determinant<T> product = Factors<T>(inputs[0]).determinant();
  results[0].as<T>()[0] = product.sign();
  results[1].as<RealOf<T>>()[0] = product.logarithm();
};

constexpr auto cholesky_body = []<class T>(CallInputs inputs, CallResults results) {
  if (!is_finite<T>(inputs[0], true)) return fill_with_nans(results);
  const auto n = static_cast<Int>(inputs[0].shape[0]);
  T* const factor = results[1].as<T>().data();
  for (std::int64_t row = 0; row < n; ++row)
    std::fill(std::copy_n(inputs[0].as<T>().data() + row * n, row + 1, factor + row * n), factor + (row + 1) * n, T(0));
  Int info = 0;
  WEFT_LAPACK(potrf, "U", &n, factor, &n, &info);
  set_failure(results, info != 0);
};

void factor_shapes(CallInputs inputs, std::span<CallArray> results) {
  results[0] = failure;
  results[1] = numbers_like(inputs, inputs.back().shape);
}

void determinant_shapes(CallInputs inputs, std::span<CallArray> results) {
  results.back() = reals_like(inputs);
  results[0] = numbers_like(inputs);
}

}  // namespace

const Call solve(
    {"linalg.solve", {2, 2}, 2, factor_shapes, with_lapack<solve_body>, gpu::solve, gradients::solve, cost});
const Call solve_lower({"linalg.solve_lower",
                        {2, 2},
                        2,
                        factor_shapes,
                        with_lapack<triangular_body<true>>,
                        gpu::solve_lower,
                        gradients::solve_lower});
const Call solve_upper({"linalg.solve_upper",
                        {2, 2},
                        2,
                        factor_shapes,
                        with_lapack<triangular_body<false>>,
                        gpu::solve_upper,
                        gradients::solve_upper});
const Call inverse(
    {"linalg.inv", {2}, 2, factor_shapes, with_lapack<inverse_body>, gpu::inverse, gradients::inverse, cost});
const Call adjugate(
    {"linalg.adj", {2}, 2, factor_shapes, with_lapack<adjugate_body>, gpu::adjugate, gradients::adjugate, cost});
const Call determinant({"linalg.det",
                        {2},
                        1,
                        determinant_shapes,
                        with_lapack<determinant_body>,
                        gpu::determinant,
                        gradients::determinant,
                        cost});
const Call slogdet(
    {"linalg.slogdet", {2}, 2, determinant_shapes, with_lapack<slogdet_body>, gpu::slogdet, gradients::slogdet, cost});
const Call cholesky(
    {"linalg.cholesky", {2}, 2, factor_shapes, with_lapack<cholesky_body>, gpu::cholesky, gradients::cholesky, cost});

}  // namespace weft::linalg::routines
