#pragma once

// What the bodies on a GPU share. Each is written for one position in the batch, as on the CPU.

#include <complex>
#include <limits>
#include <string_view>

#include "linalg/bodies.hpp"
#include "linalg/gpu/solver.hpp"

namespace weft::linalg::gpu {

/// One position in a Call's batch.
struct Problem {
  [[nodiscard]] Block input(std::size_t i) const { return Block::of(inputs[i], position); }
  [[nodiscard]] Block result(std::size_t i) const { return Block::of(results[i], position); }
  [[nodiscard]] Gpu& gpu() const { return solver.gpu(); }

  /// As on the CPU: NaN in every float, and no failure. cuSOLVER does not always pass a NaN on, so it is given none.
  void give_nans() const {
    for (std::size_t i = 0; i < results.size(); ++i) {
      const Block block = result(i);
      is_float(real_dtype(block.dtype)) ? solver.fill(block, std::numeric_limits<double>::quiet_NaN())
                                        : gpu().clear(block.address, block.bytes());
    }
  }
  void fail() const {
    give_nans();
    solver.write(result(0), true);
  }

  /// Returns whether it is finite. As LAPACK does, it takes the diagonal for real.
  [[nodiscard]] bool load_hermitian(const Matrix& a) const {
    if (!solver.copy_and_test(a, input(0), Part::lower)) return false;
    if (is_complex(a.dtype)) solver.fill(a.diagonal().imag(), 0);
    return true;
  }

  const Solver& solver;
  CallInputs inputs;
  CallResults results;
  std::int64_t position;
};

/// Runs a lambda that is a template over the first input's element type. No problem has failed until it says so.
template <class Solve>
void for_each_problem(std::string_view caller, CallInputs inputs, CallResults results, std::int64_t count, void* stream,
                      const Solve& solve) {
  const SolverLoan solver(caller, stream);
  if (results[0].dtype == DType::Bool)
    (*solver).gpu().clear(std::bit_cast<Address>(results[0].data), static_cast<std::size_t>(count));
  for (std::int64_t position = 0; position < count; ++position) {
    const Problem problem{*solver, inputs, results, position};
    switch (inputs[0].dtype) {
      case DType::Float32: solve.template operator()<float>(problem); break;
      case DType::Float64: solve.template operator()<double>(problem); break;
      case DType::Complex64: solve.template operator()<std::complex<float>>(problem); break;
      default: solve.template operator()<std::complex<double>>(problem);
    }
  }
}

}  // namespace weft::linalg::gpu
