#pragma once

// cuSOLVER's and cuBLAS's routines, on whole matrices. The only file that calls those libraries is solver.cpp.

#include <list>
#include <string_view>

#include "linalg/gpu/copier.hpp"

namespace weft::linalg::gpu {

/// For one thread at a time, with the GPU current. Each routine overwrites its first matrix, as LAPACK's do. Those that
/// return whether they succeeded wait for the GPU. If a library refuses, they throw DeviceError.
class Solver : public Copier {
 public:
  explicit Solver(Gpu& gpu) : Copier(gpu), info_(gpu, DType::Int32, 1) {}

  /// Fails if a pivot is 0, and the factors are then undefined. `pivots` is of int64, and counts from 1.
  [[nodiscard]] bool factor_lu(const Matrix& a, const Matrix& pivots) const;
  void solve_by_lu(const Matrix& b, const Matrix& lu, const Matrix& pivots) const;
  void solve_by_triangle(const Matrix& b, const Matrix& triangle, Part half) const;
  /// These two read the lower triangle. The first leaves the rest undefined.
  [[nodiscard]] bool factor_cholesky(const Matrix& a) const;
  [[nodiscard]] bool decompose_hermitian(const Matrix& a, const Matrix& values, bool has_vectors) const;
  /// The values are complex. Real vectors hold the parts of a conjugate pair in two columns.
  [[nodiscard]] bool decompose_general(const Matrix& a, const Matrix& values, const Matrix* vectors) const;
  /// Both work on that many of the first columns.
  void factor_qr(const Matrix& a, std::int64_t columns, const Matrix& scales) const;
  void form_q(const Matrix& a, std::int64_t columns, const Matrix& scales) const;
  /// `a` is not wider than it is tall. Both factors may be null.
  [[nodiscard]] bool decompose_singular(const Matrix& a, const Matrix& values, const Matrix* u, const Matrix* vh) const;
  /// `product` becomes the adjoint of `a`, times `b`.
  void multiply_adjoint(const Matrix& product, const Matrix& a, const Matrix& b) const;

 private:
  friend class SolverLoan;

  /// Makes the handles that it still lacks.
  void start();
  template <class Sizes, class Run>
  bool run_with_room(const char* routine, const Sizes& sizes, const Run& run) const;
  [[nodiscard]] int* info() const { return static_cast<int*>(info_.data()); }
  [[nodiscard]] bool has_succeeded(const char* routine) const;

  runtime::gpu::Handle solver_ = nullptr, options_ = nullptr, blas_ = nullptr;
  Matrix info_;
};

/// Borrows a Solver. They are slow to make, and so are kept: as many as threads have used at once.
class SolverLoan {
 public:
  /// Throws DeviceError, which names `caller`, if the option `libraries` is off or cuSOLVER is missing.
  SolverLoan(std::string_view caller, void* stream);
  SolverLoan(const SolverLoan&) = delete;
  SolverLoan& operator=(const SolverLoan&) = delete;
  ~SolverLoan();

  [[nodiscard]] const Solver& operator*() const { return borrowed_.front(); }

 private:
  void give_back();

  std::list<Solver> borrowed_;  ///< One, in a list so that giving it back takes no memory.
};

}  // namespace weft::linalg::gpu
