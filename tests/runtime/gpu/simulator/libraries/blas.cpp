// The routines of cuBLAS that weft::linalg calls, as plain loops.

#include "tests/runtime/gpu/simulator/libraries/arrays.hpp"

namespace weft::simulator {
namespace {

/// It is in the host's memory.
Number scalar_at(int type, const void* scalar) {
  const auto part = [&](int i) -> double {
    return real_type(type) == r32 ? static_cast<const float*>(scalar)[i] : static_cast<const double*>(scalar)[i];
  };
  return {part(0), type >= c32 ? part(1) : 0};
}

int trsm(int type, void* blas, int side, int half, int operation, int diagonal, int m, int n, const void* alpha,
         const void* a, int lda, void* b, int ldb) {
  return attempt([&] {
    require(side == 0 && operation == 0 && diagonal == 0, "a system of another form than is simulated");
    const DeviceArray triangle(type, a, m, m, lda), sides(type, b, m, n, ldb);
    handle_at(blas).queue([=, scale = scalar_at(type, alpha)] {
      const Numbers t = triangle.read();
      Numbers x = sides.read();
      const auto row_at = [&](int step) { return half == 0 ? step : m - 1 - step; };
      for (Number* column = x.data(); column < x.data() + x.size(); column += m) {
        for (int step = 0; step < m; ++step) {
          const int i = row_at(step);
          column[i] *= scale;
          for (int earlier = 0; earlier < step; ++earlier)
            column[i] -= t[row_at(earlier) * m + i] * column[row_at(earlier)];
          column[i] /= t[i * m + i];
        }
      }
      sides.write(x);
    });
  });
}

int gemm(int type, void* blas, int a_operation, int b_operation, int m, int n, int k, const void* alpha, const void* a,
         int lda, const void* b, int ldb, const void* beta, void* c, int ldc) {
  return attempt([&] {
    require(a_operation == 2 && b_operation == 0 && scalar_at(type, beta) == 0.0 && c != a && c != b,
            "a product of another form than is simulated");
    const DeviceArray left(type, a, k, m, lda), right(type, b, k, n, ldb), result(type, c, m, n, ldc);
    handle_at(blas).queue([=, scale = scalar_at(type, alpha)] {
      const Numbers x = left.read(), y = right.read();
      Numbers sums;
      for (int j = 0; j < n; ++j) {
        for (int i = 0; i < m; ++i) {
          Number& sum = sums.emplace_back();
          for (int depth = 0; depth < k; ++depth) sum += scale * conj(x[i * k + depth]) * y[j * k + depth];
        }
      }
      result.write(sums);
    });
  });
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

int cublasCreate_v2(void** blas) {
  return attempt([&] { *blas = new LibraryHandle(); });
}

int cublasSetStream_v2(void* blas, void* stream) {
  return attempt([&] { handle_at(blas).stream = &stream_of(stream); });
}

#define WEFT_BLAS_OF(letter, type)                                                                                  \
  int cublas##letter##trsm_v2(void* blas, int side, int half, int operation, int diagonal, int m, int n,            \
                              const void* alpha, const void* a, int lda, void* b, int ldb) {                        \
    return trsm(type, blas, side, half, operation, diagonal, m, n, alpha, a, lda, b, ldb);                          \
  }                                                                                                                 \
  int cublas##letter##gemm_v2(void* blas, int a_operation, int b_operation, int m, int n, int k, const void* alpha, \
                              const void* a, int lda, const void* b, int ldb, const void* beta, void* c, int ldc) { \
    return gemm(type, blas, a_operation, b_operation, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);                \
  }
WEFT_BLAS_OF(S, r32)
WEFT_BLAS_OF(D, r64)
WEFT_BLAS_OF(C, c32)
WEFT_BLAS_OF(Z, c64)

}  // extern "C"
// NOLINTEND(readability-identifier-naming)

}  // namespace weft::simulator
