// weft::linalg on a GPU, against the CPU. Where a factor is not unique, its product with the others is compared.

#include <thread>

#include <weft/linalg.hpp>

#include "tests/science/gpu_support.hpp"

namespace weft::testing {
namespace {

using X = const AnyLazy&;

AnyLazy adjoint(X x) { return conj(matrix_transpose(x)); }
AnyLazy gram(X x) { return matmul(adjoint(x), x); }
AnyLazy identity_like(X x) { return eye<bool>(x.shape()[-1]); }
/// Far from singular, and yet in need of pivoting.
AnyTensor regular(DType dtype, const Shape& shape) {
  const AnyLazy x(noise_of(dtype, shape));
  return eval(astype(x + 9 * roll(identity_like(x), 1, 0), dtype));
}

TEST_CASE_FIXTURE(WithLibraries, "systems, inverses and determinants") {
  for (const DType dtype : inexact_dtypes) {
    CAPTURE(name_of(dtype));
    const AnyTensor m = regular(dtype, {3, 10, 10}), sides = noise_of(dtype, {3, 10, 4});
    AS_ON_CPU(linalg::solve(a, b), m, sides);
    AS_ON_CPU(linalg::solve(a[1], b), m, sides);
    AS_ON_CPU(linalg::solve(matrix_transpose(a), b(0, _, 1)), m, sides);
    AS_ON_CPU(linalg::solve_triangular(roll(a, -1, 1), b, linalg::lower), m, sides);
    AS_ON_CPU(linalg::solve_triangular(a / 9, b, linalg::upper, linalg::unit_diagonal), m, sides);
    AS_ON_CPU(linalg::inv(a), m);
    AS_ON_CPU(linalg::det(a), m);
    AS_ON_CPU(linalg::slogdet(a).sign, m);
    AS_ON_CPU(linalg::slogdet(a(_, slice(2), slice(2))).logabsdet, m);
    AS_ON_CPU(linalg::cholesky(tril(gram(a))), m);
    AS_ON_CPU(linalg::cholesky(triu(gram(a)), linalg::upper), m);
  }
  AS_ON_CPU(linalg::slogdet(a * 1e30F).logabsdet, regular(DType::Float32, {12, 12}));
  AS_ON_CPU(linalg::matrix_power(a, -2), regular(DType::Float64, {9, 9}));
  AS_ON_CPU(linalg::inv(a), regular(DType::Float16, {9, 9}));
  AS_ON_CPU(linalg::inv(a), noise_of(DType::Float32, {0, 9, 9}));
}

TEST_CASE_FIXTURE(WithLibraries, "eigenvalues and eigenvectors") {
  const auto from_eigh = [](X x) {
    const auto [values, vectors] = linalg::eigh(x);
    return matmul(vectors * expand_dims(values, -2), adjoint(vectors));
  };
  // The matrix itself, if each vector is right and has length 1.
  const auto from_eig = [](X x) {
    const auto [values, vectors] = linalg::eig(x);
    return x + matmul(x, vectors) - vectors * expand_dims(values, -2) +
           expand_dims(sum(abs(vectors * vectors), -2), -2);
  };
  for (const DType dtype : inexact_dtypes) {
    CAPTURE(name_of(dtype));
    const AnyTensor m = noise_of(dtype, {2, 7, 7});
    AS_ON_CPU(from_eigh(a), m);
    AS_ON_CPU(linalg::eigvalsh(a, linalg::upper), m);
    AS_ON_CPU(from_eig(a), m);
    AS_ON_CPU(sort(real(linalg::eigvals(a)) + 0.37F * imag(linalg::eigvals(a))), m);
  }
  AS_ON_CPU(from_eig(a), noise_of(DType::Float32, {1, 1}));
  AS_ON_CPU(from_eigh(a), noise_of(DType::Float32, {1, 1}));
}

TEST_CASE_FIXTURE(WithLibraries, "QR, singular values and least squares, of tall and wide matrices") {
  const auto from_qr = [](X x, linalg::FullMatrices full) {
    const auto [q, r] = linalg::qr(x, full);
    return concat({flatten(matmul(q, r)), flatten(gram(q)), flatten(tril(r, -1))});
  };
  const auto from_svd = [](X x, linalg::FullMatrices full) {
    const auto [u, values, vh] = linalg::svd(x, full);
    const Slice first = slice(values.shape()[-1]);
    const AnyLazy product = matmul(u(ellipsis, first) * expand_dims(values, -2), vh(ellipsis, first, _));
    return concat({flatten(product), flatten(gram(u)), flatten(gram(adjoint(vh)))});
  };
  for (const DType dtype : inexact_dtypes) {
    for (const Shape& shape : {Shape{2, 7, 4}, Shape{2, 3, 6}}) {
      CAPTURE(name_of(dtype));
      CAPTURE(shape);
      const AnyTensor m = noise_of(dtype, shape), sides = noise_of(dtype, {shape[1], 2});
      for (const linalg::FullMatrices full : {linalg::reduced, linalg::complete}) {
        AS_ON_CPU(from_qr(a, full), m);
        AS_ON_CPU(from_svd(a, full), m);
      }
      AS_ON_CPU(linalg::svdvals(a), m);
      AS_ON_CPU(linalg::pinv(a), m);
      AS_ON_CPU(linalg::lstsq(a, b).solution, m, sides);
    }
  }
  for (const Shape& shape : {Shape{1, 1}, Shape{5, 1}, Shape{1, 5}, Shape{4, 4}}) {
    AS_ON_CPU(from_svd(a, linalg::complete), noise_of(DType::Float64, shape));
    AS_ON_CPU(from_qr(a, linalg::complete), noise_of(DType::Float64, shape));
  }
}

TEST_CASE_FIXTURE(WithLibraries, "a matrix of low rank") {
  const AnyTensor m = eval(matmul(sample<double>({2, 8, 3}), sample<double>({3, 5})));
  const AnyTensor sides = noise_of(DType::Float64, {8});
  AS_ON_CPU(linalg::matrix_rank(a, 1e-10), m);
  AS_ON_CPU(linalg::matrix_norm(a, linalg::nuclear), m);
  AS_ON_CPU(linalg::lstsq(a, b, 1e-10).solution, m, sides);
  AS_ON_CPU(linalg::lstsq(a[0], b, 1e-10).residuals, m, sides);
  AS_ON_CPU(linalg::lstsq(a, b, 0.9 * arange(2) + 1e-10).rank, m, sides);
}

TEST_CASE_FIXTURE(WithLibraries, "a singular or indefinite matrix is named, and no target is written") {
  Tensor a = sample({4, 9, 9}) + 20 * eye<float>(9);
  a(2, _, 5) = 0;
  Tensor moved = a.to(gpu);
  CHECK_ERROR(LinAlgError, moved = linalg::inv(moved), "inv: matrix 2 of the batch is singular");
  CHECK_ERROR(LinAlgError, moved = linalg::solve(moved, moved), "solve: matrix 2 of the batch is singular");
  CHECK_ERROR(LinAlgError, moved = linalg::solve_triangular(moved, moved), "solve_triangular: matrix 2");
  CHECK_ERROR(LinAlgError, moved = linalg::cholesky(moved), "matrix 2 of the batch is not positive definite");
  CHECK(holds(moved.to(cpu), a));
  CHECK(item(linalg::det(moved)[2]) == 0);
  CHECK(item(linalg::slogdet(moved).sign[2]) == 0);
  CHECK(item(linalg::slogdet(moved).logabsdet[2]) == -INFINITY);
}

TEST_CASE_FIXTURE(WithLibraries, "a NaN gives NaNs, and does not spoil the rest of its batch") {
  for (const DType dtype : {DType::Float32, DType::Complex128}) {
    Tensor<double> values = sample<double>({3, 9, 9}) + 20 * eye(9);
    values(1, 0, 0) = NAN;
    const AnyTensor m = eval(astype(AnyLazy(values), dtype));
    // LAPACK leaves some numbers among these NaNs.
    const auto with_nans = [](X x) {
      return x.device() == gpu ? x : AnyLazy(where(arange(3)(_, newaxis, newaxis) == 1, NAN, x));
    };
    AS_ON_CPU(with_nans(linalg::inv(a)), m);
    AS_ON_CPU(with_nans(abs(linalg::qr(a).Q)), m);
    AS_ON_CPU(linalg::det(a), m);
    AS_ON_CPU(linalg::cholesky(a), m);
    AS_ON_CPU(linalg::eigvalsh(a), m);
    AS_ON_CPU(sort(abs(linalg::eigvals(a))), m);
    AS_ON_CPU(linalg::svdvals(a), m);
    AS_ON_CPU(linalg::lstsq(a, a[0]).solution, m);
    AS_ON_CPU(linalg::lstsq(a[0], a[1]).solution, m);
    CHECK_ERROR(LinAlgError, eval(linalg::matrix_rank(m.to(gpu))), "matrix 1");
  }
  Tensor<double> upper_nan = 2 * eye(9);
  upper_nan(0, 8) = NAN;
  AS_ON_CPU(linalg::cholesky(a), upper_nan);
}

TEST_CASE_FIXTURE(WithLibraries, "the gradients are the CPU's") {
  const auto has_gradient = [](const AnyTensor& x, AnyLazy (*formula)(X)) {
    return is_as_on_cpu([=](X a, X) -> AnyLazy { return grad(sum(abs(formula(a))), a); }, x);
  };
  const AnyTensor m = regular(DType::Float64, {2, 9, 9}), tall = noise_of(DType::Float64, {6, 3});
  CHECK(has_gradient(m, [](X a) -> AnyLazy { return linalg::solve(a, a * a); }));
  CHECK(has_gradient(m, [](X a) -> AnyLazy { return linalg::inv(a); }));
  CHECK(has_gradient(m, [](X a) -> AnyLazy { return linalg::det(a); }));
  CHECK(has_gradient(m, [](X a) -> AnyLazy { return linalg::slogdet(a).logabsdet; }));
  CHECK(has_gradient(m, [](X a) -> AnyLazy { return linalg::cholesky(gram(a)); }));
  CHECK(has_gradient(m, [](X a) -> AnyLazy { return linalg::eigh(a).eigenvectors; }));
  CHECK(has_gradient(tall, [](X a) -> AnyLazy { return linalg::qr(a).Q; }));
  CHECK(has_gradient(tall, [](X a) -> AnyLazy { return linalg::svd(a, linalg::reduced).U; }));
  CHECK(has_gradient(tall, [](X a) -> AnyLazy { return linalg::pinv(a); }));
  CHECK(has_gradient(tall, [](X a) -> AnyLazy { return linalg::lstsq(a, a * a).solution; }));
}

TEST_CASE_FIXTURE(WithLibraries, "det has a gradient where it is 0, and where it overflows") {
  Tensor a = sample<double>({2, 9, 9});
  a(1, _, 4) = 0;
  AS_ON_CPU(grad(sum(linalg::det(a)), a), a);
  AS_ON_CPU(grad(sum(real(linalg::det(make_complex(a, a * a)))), a), a);
  const Tensor<float> huge = (sample({9, 9}) * 0.01F + eye<float>(9)) * 3e4F;
  AS_ON_CPU(grad(linalg::det(a), a), huge);
}

TEST_CASE_FIXTURE(WithLibraries, "threads solve at once, on each GPU") {
  const Tensor a = sample<double>({12, 12}) + 9 * eye(12);
  const std::vector<Device> all = devices();
  std::vector<Tensor<double>> inverses(4);
  {
    std::vector<std::jthread> threads;
    for (std::size_t i = 0; i < inverses.size(); ++i) {
      threads.emplace_back([&, i] {
        const Tensor moved = a.to(all[1 + i % (all.size() - 1)]);
        for (int repeat = 0; repeat < 5; ++repeat) inverses[i] = eval(linalg::inv(moved)).to(cpu);
      });
    }
  }
  for (const Tensor<double>& inverse : inverses) CHECK(is_near(inverse, linalg::inv(a), 1e-11));
}

}  // namespace
}  // namespace weft::testing
