// cuSOLVER's dense routines, through LAPACK. They destroy all that the real ones may, and refuse a matrix that is not
// finite, on which those cannot be relied. With SIMULATOR_CONVERGES=0, no iteration converges.

#include <algorithm>
#include <complex>

#define lapack_complex_float std::complex<float>
#define lapack_complex_double std::complex<double>
#include <lapack.h>

#include "tests/runtime/gpu/simulator/libraries/arrays.hpp"

namespace weft::simulator {
namespace {

using std::int64_t;
using std::size_t;

/// LAPACK's workspaces, which are ample for a test's matrices.
struct Scratch {
  int size = 1 << 15;
  Numbers numbers = Numbers(size);
  std::vector<double> reals = std::vector<double>(size);
};

constexpr size_t wanted_on_host = 24;
size_t wanted_on_device(int64_t n) { return 64 * static_cast<size_t>(n); }

int give_sizes(int64_t n, size_t* device_bytes, size_t* host_bytes) {
  *device_bytes = wanted_on_device(n);
  *host_bytes = wanted_on_host;
  return 0;
}

/// A routine's last arguments.
struct Room {
  void* on_gpu;
  size_t device_bytes;
  void* on_host;
  size_t host_bytes;
  int* info;
};

/// `work` returns the info. Both workspaces are written when it runs.
void queue_routine(void* solver, int64_t n, const Room& room, const std::function<int()>& work) {
  require(room.device_bytes >= wanted_on_device(n) && room.host_bytes >= wanted_on_host, "too small a workspace");
  std::byte* const workspace = on_device(static_cast<std::byte*>(room.on_gpu), room.device_bytes);
  handle_at(solver).queue([=, info = on_device(room.info)] {
    std::memset(workspace, 0xFF, room.device_bytes);
    std::memset(room.on_host, 0xFF, room.host_bytes);
    *info = work();
  });
}

Numbers finite(Numbers numbers) {
  require(std::ranges::all_of(numbers, [](Number z) { return std::isfinite(z.real()) && std::isfinite(z.imag()); }),
          "a matrix that is not finite");
  return numbers;
}

/// Overwrites what is not in that half.
Numbers outside_of(int half, Numbers a, int n, Number value) {
  for (int j = 0; j < n; ++j) {
    for (int i = 0; i < n; ++i) a[j * n + i] = (half == 0 ? i < j : i > j) ? value : a[j * n + i];
  }
  return a;
}

Numbers hermitian_half(int half, const DeviceArray& matrix, int n) {
  Numbers a = finite(outside_of(half, matrix.read(), n, 0));
  for (int i = 0; i < n; ++i) require(a[i * n + i].imag() == 0, "a diagonal that is not real");
  return a;
}

int unless_diverging(int info) { return setting("SIMULATOR_CONVERGES", 1) != 0 ? info : 1; }

int orgqr(int type, void* solver, int m, int n, int k, void* a, int lda, const void* tau, void* room, int size,
          int* info) {
  return attempt([&] {
    require(m >= n && n >= k && size >= 3 * n, "orgqr's extents");
    const DeviceArray matrix(type, a, m, n, lda), scales(type, tau, k), workspace(type, room, size);
    handle_at(solver).queue([=, verdict = on_device(info)] {
      Numbers q = matrix.read(), t = scales.read();
      Scratch scratch;
      LAPACK_zungqr(&m, &n, &k, q.data(), &m, t.data(), scratch.numbers.data(), &scratch.size, verdict);
      workspace.spoil();
      matrix.write(q);
    });
  });
}

/// Of a real matrix, whose vectors stay packed.
int real_geev(const char* job, int n, const Numbers& a, Numbers& values, Numbers& vectors) {
  std::vector<double> matrix, parts(2 * values.size()), packed(vectors.size());
  for (const Number z : a) matrix.push_back(z.real());
  Scratch scratch;
  int info = 0;
  LAPACK_dgeev("N", job, &n, matrix.data(), &n, parts.data(), parts.data() + n, nullptr, &n, packed.data(), &n,
               scratch.reals.data(), &scratch.size, &info);
  for (int i = 0; i < n; ++i) values[i] = {parts[i], parts[n + i]};
  std::ranges::copy(packed, vectors.begin());
  return info;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming,readability-named-parameter,readability-non-const-parameter)
extern "C" {

#define WEFT_SIZES size_t *device_bytes, size_t *host_bytes
#define WEFT_LAST void *on_gpu, size_t device_bytes, void *on_host, size_t host_bytes, int *info_on_gpu
#define WEFT_GIVEN_ROOM \
  Room { on_gpu, device_bytes, on_host, host_bytes, info_on_gpu }

int cusolverDnCreate(void** solver) {
  return attempt([&] {
    require(setting("SIMULATOR_CUSOLVER", 1) != 0, "the library cannot start");
    *solver = new LibraryHandle();
  });
}

int cusolverDnSetStream(void* solver, void* stream) {
  return attempt([&] { handle_at(solver).stream = &stream_of(stream); });
}

int cusolverDnCreateParams(void** options) {
  return attempt([&] { *options = &machine(); });
}

int cusolverDnXgetrf_bufferSize(void*, void*, int64_t, int64_t n, int, const void*, int64_t, int, WEFT_SIZES) {
  return give_sizes(n, device_bytes, host_bytes);
}

int cusolverDnXgetrf(void* solver, void*, int64_t m, int64_t n, int type, void* a, int64_t lda, int64_t* pivots,
                     int compute, WEFT_LAST) {
  return attempt([&] {
    require(m == n && compute == type, "getrf's arguments");
    const DeviceArray matrix(type, a, n, n, lda);
    queue_routine(solver, n, WEFT_GIVEN_ROOM, [matrix, order = static_cast<int>(n), rows = on_device(pivots, n)] {
      Numbers lu = finite(matrix.read());
      std::vector<int> exchanges(order);
      int info = 0;
      LAPACK_zgetrf(&order, &order, lu.data(), &order, exchanges.data(), &info);
      std::ranges::copy(exchanges, rows);
      info == 0 ? matrix.write(lu) : matrix.spoil();
      return info;
    });
  });
}

int cusolverDnXgetrs(void* solver, void*, int operation, int64_t n, int64_t columns, int type, const void* a,
                     int64_t lda, const int64_t* pivots, int b_type, void* b, int64_t ldb, int* info) {
  return attempt([&] {
    require(b_type == type, "getrs's types");
    const DeviceArray matrix(type, a, n, n, lda), sides(type, b, n, columns, ldb);
    handle_at(solver).queue([=, rows = on_device(pivots, n), verdict = on_device(info)] {
      const int order = static_cast<int>(n), count = static_cast<int>(columns);
      const std::vector<int> exchanges(rows, rows + n);
      require(std::ranges::min(exchanges) >= 1 && std::ranges::max(exchanges) <= n, "pivots count from 1");
      Numbers lu = matrix.read(), x = sides.read();
      LAPACK_zgetrs(&"NTC"[operation], &order, &count, lu.data(), &order, exchanges.data(), x.data(), &order, verdict);
      sides.write(x);
    });
  });
}

int cusolverDnXpotrf_bufferSize(void*, void*, int, int64_t n, int, const void*, int64_t, int, WEFT_SIZES) {
  return give_sizes(n, device_bytes, host_bytes);
}

int cusolverDnXpotrf(void* solver, void*, int half, int64_t n, int type, void* a, int64_t lda, int compute, WEFT_LAST) {
  return attempt([&] {
    require(compute == type, "potrf's types");
    const DeviceArray matrix(type, a, n, n, lda);
    queue_routine(solver, n, WEFT_GIVEN_ROOM, [=, order = static_cast<int>(n)] {
      Numbers factor = hermitian_half(half, matrix, order);
      int info = 0;
      LAPACK_zpotrf(&"LU"[half], &order, factor.data(), &order, &info);
      matrix.write(outside_of(half, factor, order, NAN));
      return info;
    });
  });
}

int cusolverDnXsyevd_bufferSize(void*, void*, int, int, int64_t n, int, const void*, int64_t, int, const void*, int,
                                WEFT_SIZES) {
  return give_sizes(n, device_bytes, host_bytes);
}

int cusolverDnXsyevd(void* solver, void*, int job, int half, int64_t n, int type, void* a, int64_t lda, int w_type,
                     void* w, int compute, WEFT_LAST) {
  return attempt([&] {
    require(compute == type && w_type == real_type(type), "syevd's types");
    const DeviceArray matrix(type, a, n, n, lda), values(w_type, w, n);
    queue_routine(solver, n, WEFT_GIVEN_ROOM, [=, order = static_cast<int>(n)] {
      Numbers vectors = hermitian_half(half, matrix, order);
      std::vector<double> found(order);
      Scratch scratch;
      int info = 0;
      LAPACK_zheev(&"NV"[job], &"LU"[half], &order, vectors.data(), &order, found.data(), scratch.numbers.data(),
                   &scratch.size, scratch.reals.data(), &info);
      values.write({found.begin(), found.end()});
      job != 0 ? matrix.write(vectors) : matrix.spoil();
      return unless_diverging(info);
    });
  });
}

int cusolverDnXgeev_bufferSize(void*, void*, int, int, int64_t n, int, const void*, int64_t, int, const void*, int,
                               const void*, int64_t, int, const void*, int64_t, int, WEFT_SIZES) {
  return give_sizes(n, device_bytes, host_bytes);
}

int cusolverDnXgeev(void* solver, void*, int left_job, int job, int64_t n, int type, void* a, int64_t lda, int w_type,
                    void* w, int left_type, void*, int64_t ld_left, int right_type, void* right, int64_t ld_right,
                    int compute, WEFT_LAST) {
  return attempt([&] {
    require(left_job == 0 && ld_left >= 1, "geev gives no left vectors");
    require(compute == type && left_type == type && right_type == type && w_type == complex_type(type), "geev's types");
    const DeviceArray matrix(type, a, n, n, lda), values(w_type, w, n);
    const DeviceArray vectors = job != 0 ? DeviceArray(type, right, n, n, ld_right) : matrix;
    queue_routine(solver, n, WEFT_GIVEN_ROOM, [=, order = static_cast<int>(n)] {
      Numbers given = finite(matrix.read()), found(order), columns(given.size());
      Scratch scratch;
      int info = 0;
      if (type < c32) {
        info = real_geev(&"NV"[job], order, given, found, columns);
      } else {
        LAPACK_zgeev("N", &"NV"[job], &order, given.data(), &order, found.data(), nullptr, &order, columns.data(),
                     &order, scratch.numbers.data(), &scratch.size, scratch.reals.data(), &info);
      }
      values.write(found);
      vectors.write(columns);
      matrix.spoil();
      return unless_diverging(info);
    });
  });
}

int cusolverDnXgeqrf_bufferSize(void*, void*, int64_t, int64_t n, int, const void*, int64_t, int, const void*, int,
                                WEFT_SIZES) {
  return give_sizes(n, device_bytes, host_bytes);
}

int cusolverDnXgeqrf(void* solver, void*, int64_t m, int64_t n, int type, void* a, int64_t lda, int tau_type, void* tau,
                     int compute, WEFT_LAST) {
  return attempt([&] {
    require(compute == type && tau_type == type, "geqrf's types");
    const DeviceArray matrix(type, a, m, n, lda), scales(type, tau, std::min(m, n));
    queue_routine(solver, n, WEFT_GIVEN_ROOM, [=, rows = static_cast<int>(m), columns = static_cast<int>(n)] {
      Numbers factors = finite(matrix.read()), found(std::min(rows, columns));
      Scratch scratch;
      int info = 0;
      LAPACK_zgeqrf(&rows, &columns, factors.data(), &rows, found.data(), scratch.numbers.data(), &scratch.size, &info);
      matrix.write(factors);
      scales.write(found);
      return info;
    });
  });
}

#define WEFT_ORGQR_OF(name, type)                                                                                  \
  int cusolverDn##name##_bufferSize(void*, int, int n, int, const void*, int, const void*, int* size) {            \
    *size = 3 * n;                                                                                                 \
    return 0;                                                                                                      \
  }                                                                                                                \
  int cusolverDn##name(void* solver, int m, int n, int k, void* a, int lda, const void* tau, void* room, int size, \
                       int* info) {                                                                                \
    return orgqr(type, solver, m, n, k, a, lda, tau, room, size, info);                                            \
  }
WEFT_ORGQR_OF(Sorgqr, r32)
WEFT_ORGQR_OF(Dorgqr, r64)
WEFT_ORGQR_OF(Cungqr, c32)
WEFT_ORGQR_OF(Zungqr, c64)

int cusolverDnXgesvd_bufferSize(void*, void*, signed char, signed char, int64_t, int64_t n, int, const void*, int64_t,
                                int, const void*, int, const void*, int64_t, int, const void*, int64_t, int,
                                WEFT_SIZES) {
  return give_sizes(n, device_bytes, host_bytes);
}

int cusolverDnXgesvd(void* solver, void*, signed char u_job, signed char vh_job, int64_t m, int64_t n, int type,
                     void* a, int64_t lda, int s_type, void* s, int u_type, void* u, int64_t ldu, int vh_type, void* vh,
                     int64_t ldvh, int compute, WEFT_LAST) {
  return attempt([&] {
    require(m >= n, "gesvd takes no wide matrix");
    require(compute == type && u_type == type && vh_type == type && s_type == real_type(type), "gesvd's types");
    require(u_job == vh_job && (u_job == 'A' || u_job == 'S' || u_job == 'N') && ldu >= m && ldvh >= n, "gesvd's jobs");
    const char job = static_cast<char>(u_job);
    const DeviceArray matrix(type, a, m, n, lda), values(s_type, s, n);
    const DeviceArray left = job != 'N' ? DeviceArray(type, u, m, job == 'A' ? m : n, ldu) : matrix;
    const DeviceArray right = job != 'N' ? DeviceArray(type, vh, n, n, ldvh) : matrix;
    queue_routine(solver, n, WEFT_GIVEN_ROOM, [=, rows = static_cast<int>(m), columns = static_cast<int>(n)] {
      Numbers given = finite(matrix.read()), us(m * m), vhs(m * n);
      std::vector<double> found(columns);
      Scratch scratch;
      int info = 0;
      LAPACK_zgesvd(&job, &job, &rows, &columns, given.data(), &rows, found.data(), us.data(), &rows, vhs.data(),
                    &columns, scratch.numbers.data(), &scratch.size, scratch.reals.data(), &info);
      values.write({found.begin(), found.end()});
      left.write(us);
      right.write(vhs);
      matrix.spoil();
      return unless_diverging(info);
    });
  });
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming,readability-named-parameter,readability-non-const-parameter)

}  // namespace weft::simulator
