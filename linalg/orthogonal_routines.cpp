// The Calls that work by orthogonal transformations: eigenvalues, QR, singular values and least squares.

#include <cstring>
#include <vector>

#include "linalg/gpu/bodies.hpp"
#include "linalg/gradients.hpp"
#include "linalg/lapack.hpp"
#include "linalg/routines.hpp"

namespace weft::linalg::routines {
namespace {

constexpr int cost = 400;

std::size_t size_for(std::int64_t count) { return static_cast<std::size_t>(count); }

constexpr auto eigh_body = []<class T>(CallInputs inputs, CallResults results) {
  using Real = RealOf<T>;
  if (!is_finite<T>(inputs[0], true)) return fill_with_nans(results);
  const Columns<T> a(inputs[0]);
  const bool has_vectors = results.size() == 3;
  const char* const job = has_vectors ? "V" : "N";
  const Int n = a.rows, integer_count = 3 + 5 * n;
  const Int real_count = !is_complex(dtype_of<T>) ? 0 : has_vectors ? 1 + 5 * n + 2 * n * n : n;
  const Workspace<Int> integers(size_for(integer_count));
  const Workspace<Real> reals(size_for(real_count));
  Real* const values = results[1].as<Real>().data();
  Int info = 0;
  with_workspace<T>([&](T* work, Int* size) {
    WEFT_REAL_LAPACK(syevd, job, "L", &n, a.data(), &n, values, work, size, integers.data(), &integer_count, &info);
    WEFT_COMPLEX_LAPACK(heevd, job, "L", &n, a.data(), &n, values, work, size, reals.data(), &real_count,
                        integers.data(), &integer_count, &info);
  });
  set_failure(results, info != 0);
  if (has_vectors) a.copy_to(results[2]);
};

/// A real routine keeps the parts of a pair of conjugate vectors in two columns.
template <class Real>
void unpack_eigenvectors(const Columns<Real>& packed, const Real* imaginary_values, std::complex<Real>* vectors) {
  for (Int i = 0; i < packed.rows; ++i) {
    for (Int j = 0; j < packed.rows; ++j) {
      const Real turn = imaginary_values[j];
      *vectors++ = turn > 0   ? std::complex(packed(i, j), packed(i, j + 1))
                   : turn < 0 ? std::complex(packed(i, j - 1), -packed(i, j))
                              : packed(i, j);
    }
  }
}

constexpr auto eig_body = []<class T>(CallInputs inputs, CallResults results) {
  using Real = RealOf<T>;
  if (!is_finite<T>(inputs[0])) return fill_with_nans(results);
  const bool has_vectors = results.size() == 3;
  const char* const job = has_vectors ? "V" : "N";
  const Columns<T> a(inputs[0]), vectors(a.rows, has_vectors ? a.rows : 1);
  const Int n = a.rows;
  const Workspace<Real> room(size_for(2 * std::int64_t{n}));
  Real* const parts = room.data();
  std::complex<Real>* const values = results[1].as<std::complex<Real>>().data();
  Int info = 0;
  with_workspace<T>([&](T* work, Int* size) {
    WEFT_REAL_LAPACK(geev, "N", job, &n, a.data(), &n, parts, parts + n, vectors.data(), &n, vectors.data(), &n, work,
                     size, &info);
    WEFT_COMPLEX_LAPACK(geev, "N", job, &n, a.data(), &n, values, vectors.data(), &n, vectors.data(), &n, work, size,
                        parts, &info);
  });
  if (info != 0) {
    fill_with_nans(results);
  } else if constexpr (is_complex(dtype_of<T>)) {
    if (has_vectors) vectors.copy_to(results[2]);
  } else {
    for (Int i = 0; i < n; ++i) values[i] = {parts[i], parts[n + i]};
    if (has_vectors) unpack_eigenvectors(vectors, parts + n, results[2].as<std::complex<Real>>().data());
  }
  set_failure(results, info != 0);
};

constexpr auto qr_body = []<class T>(CallInputs inputs, CallResults results) {
  const auto n = static_cast<Int>(inputs[0].shape[1]), width = static_cast<Int>(results[0].shape[1]);
  const Columns<T> a(inputs[0], 0, width);
  const Int m = a.rows, k = std::min(m, n);
  const Workspace<T> scales(size_for(k));
  Int info = 0;
  with_workspace<T>(
      [&](T* work, Int* size) { WEFT_LAPACK(geqrf, &m, &n, a.data(), &m, scales.data(), work, size, &info); });
  T* r = results[1].as<T>().data();
  for (Int i = 0; i < width; ++i) {
    for (Int j = 0; j < n; ++j) *r++ = j >= i ? a(i, j) : T(0);
  }
  with_workspace<T>([&](T* work, Int* size) {
    WEFT_REAL_LAPACK(orgqr, &m, &width, &k, a.data(), &m, scales.data(), work, size, &info);
    WEFT_COMPLEX_LAPACK(ungqr, &m, &width, &k, a.data(), &m, scales.data(), work, size, &info);
  });
  a.copy_to(results[0]);
};

constexpr auto svd_body = []<class T>(CallInputs inputs, CallResults results) {
  using Real = RealOf<T>;
  if (!is_finite<T>(inputs[0])) return fill_with_nans(results);
  const Columns<T> a(inputs[0]);
  const Int m = a.rows, n = a.columns;
  const std::int64_t k = std::min(m, n);
  const bool has_vectors = results.size() == 4;
  const auto room_for = [&](std::size_t result) {
    return has_vectors
               ? Columns<T>(static_cast<Int>(results[result].shape[0]), static_cast<Int>(results[result].shape[1]))
               : Columns<T>(1, 1);
  };
  const Columns<T> u = room_for(2), vh = room_for(3);
  const char* const job = !has_vectors ? "N" : u.columns == m && vh.rows == n ? "A" : "S";
  const Workspace<Int> integers(size_for(8 * k));
  const Workspace<Real> reals(
      !is_complex(dtype_of<T>) ? 0
                               : size_for(k * (has_vectors ? std::max(5 * k + 7, 2 * (std::int64_t{m} + n) + 1) : 7)));
  Real* const values = results[1].as<Real>().data();
  Int info = 0;
  with_workspace<T>([&](T* work, Int* size) {
    WEFT_REAL_LAPACK(gesdd, job, &m, &n, a.data(), &m, values, u.data(), &u.rows, vh.data(), &vh.rows, work, size,
                     integers.data(), &info);
    WEFT_COMPLEX_LAPACK(gesdd, job, &m, &n, a.data(), &m, values, u.data(), &u.rows, vh.data(), &vh.rows, work, size,
                        reals.data(), integers.data(), &info);
  });
  set_failure(results, info != 0);
  if (!has_vectors) return;
  u.copy_to(results[2]);
  vh.copy_to(results[3]);
};

constexpr auto lstsq_body = []<class T>(CallInputs inputs, CallResults results) {
  using Real = RealOf<T>;
  if (!is_finite<T>(inputs[0])) return fill_with_nans(results);
  const Columns<T> a(inputs[0]), x(inputs[1], a.columns);
  // LAPACK scales all the columns by their largest element, so one that is not finite must stay out.
  std::vector<Int> spoilt;
  for (Int j = 0; j < x.columns; ++j) {
    std::fill(&x(a.rows, j), &x(x.rows, j), T(0));
    if (std::all_of(&x(0, j), &x(a.rows, j),
                    [](T z) { return std::isfinite(std::real(z)) && std::isfinite(std::imag(z)); }))
      continue;
    std::fill(&x(0, j), &x(a.rows, j), T(0));
    spoilt.push_back(j);
  }
  // LAPACK would take epsilon for a tolerance of 0 or 1.
  const Real tolerance = std::clamp(static_cast<Real>(inputs[2].as<double>()[0]), std::numeric_limits<Real>::min(),
                                    1 - std::numeric_limits<Real>::epsilon());
  Real* const values = results[1].as<Real>().data();
  Int rank = 0, info = 0;
  std::vector<Int> integers(1);
  std::vector<Real> reals(1);
  with_workspace<T>([&](T* work, Int* size) {
    WEFT_REAL_LAPACK(gelsd, &a.rows, &a.columns, &x.columns, a.data(), &a.rows, x.data(), &x.rows, values, &tolerance,
                     &rank, work, size, integers.data(), &info);
    WEFT_COMPLEX_LAPACK(gelsd, &a.rows, &a.columns, &x.columns, a.data(), &a.rows, x.data(), &x.rows, values,
                        &tolerance, &rank, work, size, reals.data(), integers.data(), &info);
    if (*size != -1) return;
    integers.resize(size_for(integers[0]) + 1);
    reals.resize(static_cast<std::size_t>(reals[0] * (1 + 0x1p-22)) + 1);
  });
  for (const Int j : spoilt) std::fill(&x(0, j), &x(x.rows, j), T(std::numeric_limits<Real>::quiet_NaN()));
  set_failure(results, info != 0);
  x.copy_to(results[2]);
  results[3].as<std::int64_t>()[0] = rank;
};

template <bool is_hermitian>
void eigen_shapes(CallInputs inputs, std::span<CallArray> results) {
  const DType dtype = inputs[0].dtype;
  results.back() = {.dtype = is_hermitian ? dtype : complex_dtype(dtype), .shape = inputs[0].shape};
  results[0] = failure;
  results[1] = {.dtype = is_hermitian ? real_dtype(dtype) : complex_dtype(dtype), .shape = inputs[0].shape[0]};
}

template <bool is_complete>
void qr_shapes(CallInputs inputs, std::span<CallArray> results) {
  const std::int64_t m = inputs[0].shape[0], n = inputs[0].shape[1], width = is_complete ? m : std::min(m, n);
  results[0] = numbers_like(inputs, {m, width});
  results[1] = numbers_like(inputs, {width, n});
}

template <bool is_complete>
void svd_shapes(CallInputs inputs, std::span<CallArray> results) {
  const std::int64_t m = inputs[0].shape[0], n = inputs[0].shape[1], k = std::min(m, n);
  results[0] = failure;
  results[1] = reals_like(inputs, k);
  if (results.size() == 2) return;
  results[2] = numbers_like(inputs, {m, is_complete ? m : k});
  results[3] = numbers_like(inputs, {is_complete ? n : k, n});
}

void lstsq_shapes(CallInputs inputs, std::span<CallArray> results) {
  svd_shapes<false>(inputs, results.first(2));
  results[2] = numbers_like(inputs, {inputs[0].shape[1], inputs[1].shape[1]});
  results[3] = {.dtype = DType::Int64};
}

void copy_shapes(CallInputs inputs, std::span<CallArray> results) {
  results[0] = numbers_like(inputs, inputs[1].shape);
}

void copy_body(CallInputs inputs, CallResults results) {
  std::memcpy(results[0].data, inputs[1].data, size_for(inputs[1].size * size_of(inputs[1].dtype)));
}

}  // namespace

const Call eigh({"linalg.eigh", {2}, 3, eigen_shapes<true>, with_lapack<eigh_body>, gpu::eigh, gradients::eigh, cost});
const Call eigvalsh(
    {"linalg.eigvalsh", {2}, 2, eigen_shapes<true>, with_lapack<eigh_body>, gpu::eigh, gradients::eigh, cost});
const Call eig({"linalg.eig", {2}, 3, eigen_shapes<false>, with_lapack<eig_body>, gpu::eig, nullptr, cost});
const Call eigvals({"linalg.eigvals", {2}, 2, eigen_shapes<false>, with_lapack<eig_body>, gpu::eig, nullptr, cost});
const Call qr({"linalg.qr", {2}, 2, qr_shapes<false>, with_lapack<qr_body>, gpu::qr, gradients::qr, cost});
const Call qr_complete(
    {"linalg.qr_complete", {2}, 2, qr_shapes<true>, with_lapack<qr_body>, gpu::qr, gradients::qr, cost});
const Call svd({"linalg.svd", {2}, 4, svd_shapes<false>, with_lapack<svd_body>, gpu::svd, gradients::svd, cost});
const Call svd_complete(
    {"linalg.svd_complete", {2}, 4, svd_shapes<true>, with_lapack<svd_body>, gpu::svd, gradients::svd, cost});
const Call svdvals(
    {"linalg.svdvals", {2}, 2, svd_shapes<false>, with_lapack<svd_body>, gpu::svd, gradients::svd, cost});
const Call lstsq(
    {"linalg.lstsq", {2, 2, 0}, 4, lstsq_shapes, with_lapack<lstsq_body>, gpu::lstsq, gradients::lstsq, cost});
const Call pseudoinverse(
    {"linalg.pinv", {2, 2}, 1, copy_shapes, copy_body, gpu::pseudoinverse, gradients::pseudoinverse, 1});

}  // namespace weft::linalg::routines
