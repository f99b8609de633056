#pragma once

// The part of cuSOLVER that weft uses, and of cuBLAS, which that brings along. They are loaded at run time, where they
// are installed. tests/science/simulated_libraries_test.cpp compares these declarations with their headers.

#include <array>
#include <cstddef>
#include <cstdint>

#include "core/devices/driver.hpp"

namespace weft::linalg::cusolver {

using runtime::gpu::Handle;
using std::int64_t;
using std::size_t;

// NOLINTBEGIN(performance-enum-size)
enum Element : int { float32 = 0, float64 = 1, complex64 = 4, complex128 = 5 };
enum Operation : int { as_it_is = 0, as_adjoint = 2 };
enum Half : int { lower_half = 0, upper_half = 1 };
enum Vectors : int { without_vectors = 0, with_vectors = 1 };
enum Side : int { from_the_left = 0 };
enum Diagonal : int { stored_diagonal = 0 };
/// cuSOLVER's number for this is the driver's.
enum BlasStatus : int { blas_out_of_memory = 3 };
// NOLINTEND(performance-enum-size)

// clang-format off
#define WEFT_ROOM_SIZES size_t* device_bytes, size_t* host_bytes
#define WEFT_ROOM void* device_room, size_t device_bytes, void* host_room, size_t host_bytes, int* info

// As in core/devices/driver.hpp.
#define WEFT_CUSOLVER_FUNCTIONS(ROW) \
  ROW(create, cusolverDnCreate, (Handle* solver)) \
  ROW(set_stream, cusolverDnSetStream, (Handle solver, Handle stream)) \
  ROW(create_options, cusolverDnCreateParams, (Handle* options)) \
  ROW(create_blas, cublasCreate_v2, (Handle* blas)) \
  ROW(set_blas_stream, cublasSetStream_v2, (Handle blas, Handle stream)) \
  ROW(getrf_sizes, cusolverDnXgetrf_bufferSize, (Handle solver, Handle options, int64_t m, int64_t n, int a_type, \
      const void* a, int64_t lda, int compute, WEFT_ROOM_SIZES)) \
  ROW(getrf, cusolverDnXgetrf, (Handle solver, Handle options, int64_t m, int64_t n, int a_type, void* a, int64_t lda, \
      int64_t* pivots, int compute, WEFT_ROOM)) \
  ROW(getrs, cusolverDnXgetrs, (Handle solver, Handle options, int operation, int64_t n, int64_t columns, int a_type, \
      const void* a, int64_t lda, const int64_t* pivots, int b_type, void* b, int64_t ldb, int* info)) \
  ROW(potrf_sizes, cusolverDnXpotrf_bufferSize, (Handle solver, Handle options, int half, int64_t n, int a_type, \
      const void* a, int64_t lda, int compute, WEFT_ROOM_SIZES)) \
  ROW(potrf, cusolverDnXpotrf, (Handle solver, Handle options, int half, int64_t n, int a_type, void* a, int64_t lda, \
      int compute, WEFT_ROOM)) \
  ROW(syevd_sizes, cusolverDnXsyevd_bufferSize, (Handle solver, Handle options, int job, int half, int64_t n, \
      int a_type, const void* a, int64_t lda, int w_type, const void* w, int compute, WEFT_ROOM_SIZES)) \
  ROW(syevd, cusolverDnXsyevd, (Handle solver, Handle options, int job, int half, int64_t n, int a_type, void* a, \
      int64_t lda, int w_type, void* w, int compute, WEFT_ROOM)) \
  ROW(geqrf_sizes, cusolverDnXgeqrf_bufferSize, (Handle solver, Handle options, int64_t m, int64_t n, int a_type, \
      const void* a, int64_t lda, int tau_type, const void* tau, int compute, WEFT_ROOM_SIZES)) \
  ROW(geqrf, cusolverDnXgeqrf, (Handle solver, Handle options, int64_t m, int64_t n, int a_type, void* a, int64_t lda, \
      int tau_type, void* tau, int compute, WEFT_ROOM)) \
  ROW(gesvd_sizes, cusolverDnXgesvd_bufferSize, (Handle solver, Handle options, signed char u_job, signed char vh_job, \
      int64_t m, int64_t n, int a_type, const void* a, int64_t lda, int s_type, const void* s, int u_type, \
      const void* u, int64_t ldu, int vh_type, const void* vh, int64_t ldvh, int compute, WEFT_ROOM_SIZES)) \
  ROW(gesvd, cusolverDnXgesvd, (Handle solver, Handle options, signed char u_job, signed char vh_job, int64_t m, \
      int64_t n, int a_type, void* a, int64_t lda, int s_type, void* s, int u_type, void* u, int64_t ldu, int vh_type, \
      void* vh, int64_t ldvh, int compute, WEFT_ROOM))

// An older cuSOLVER lacks these.
#define WEFT_CUSOLVER_LATER_FUNCTIONS(ROW) \
  ROW(geev_sizes, cusolverDnXgeev_bufferSize, (Handle solver, Handle options, int left_job, int right_job, int64_t n, \
      int a_type, const void* a, int64_t lda, int w_type, const void* w, int left_type, const void* left, \
      int64_t ld_left, int right_type, const void* right, int64_t ld_right, int compute, WEFT_ROOM_SIZES)) \
  ROW(geev, cusolverDnXgeev, (Handle solver, Handle options, int left_job, int right_job, int64_t n, int a_type, \
      void* a, int64_t lda, int w_type, void* w, int left_type, void* left, int64_t ld_left, int right_type, \
      void* right, int64_t ld_right, int compute, WEFT_ROOM))

// These have a symbol for each Element, in that order.
#define WEFT_CUSOLVER_TYPED_FUNCTIONS(ROW) \
  ROW(orgqr_size, cusolverDnSorgqr_bufferSize, cusolverDnDorgqr_bufferSize, cusolverDnCungqr_bufferSize, \
      cusolverDnZungqr_bufferSize, (Handle solver, int m, int n, int k, const void* a, int lda, const void* tau, \
      int* room_elements)) \
  ROW(orgqr, cusolverDnSorgqr, cusolverDnDorgqr, cusolverDnCungqr, cusolverDnZungqr, (Handle solver, int m, int n, \
      int k, void* a, int lda, const void* tau, void* room, int room_elements, int* info)) \
  ROW(trsm, cublasStrsm_v2, cublasDtrsm_v2, cublasCtrsm_v2, cublasZtrsm_v2, (Handle blas, int side, int half, \
      int operation, int diagonal, int m, int n, const void* alpha, const void* a, int lda, void* b, int ldb)) \
  ROW(gemm, cublasSgemm_v2, cublasDgemm_v2, cublasCgemm_v2, cublasZgemm_v2, (Handle blas, int a_operation, \
      int b_operation, int m, int n, int k, const void* alpha, const void* a, int lda, const void* b, int ldb, \
      const void* beta, void* c, int ldc))
// clang-format on

struct Functions {
  // NOLINTBEGIN(bugprone-macro-parentheses)
#define WEFT_MEMBER(name, symbol, parameters) int(*name) parameters;
#define WEFT_MEMBERS(name, s, d, c, z, parameters) std::array<int(*) parameters, 4> name;
  // NOLINTEND(bugprone-macro-parentheses)
  WEFT_CUSOLVER_FUNCTIONS(WEFT_MEMBER)
  WEFT_CUSOLVER_LATER_FUNCTIONS(WEFT_MEMBER)
  WEFT_CUSOLVER_TYPED_FUNCTIONS(WEFT_MEMBERS)
#undef WEFT_MEMBER
#undef WEFT_MEMBERS
};

}  // namespace weft::linalg::cusolver
