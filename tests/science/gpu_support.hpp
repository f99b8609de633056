#pragma once

// For the tests of cuSOLVER and cuFFT. They also run on a real GPU, so they expect no more than NVIDIA promises.

#include <complex>
#include <functional>

#include <fmt/format.h>

#include "tests/runtime/gpu/support.hpp"
#include "tests/support/settings.hpp"

namespace weft::testing {

using Formula = std::function<AnyLazy(const AnyLazy& a, const AnyLazy& b)>;

inline constexpr DType inexact_dtypes[] = {DType::Float32, DType::Float64, DType::Complex64, DType::Complex128};

struct WithLibraries {
  WithLibraries() { set_gpu_options({.libraries = true}); }
  SavedSettings saved;
};

inline AnyTensor noise_of(DType dtype, const Shape& shape, std::uint64_t seed = 0) {
  const Tensor x = sample<double>(shape, seed), y = sample<double>(shape, seed + 1000);
  return eval(astype(is_complex(dtype) ? AnyLazy(make_complex(x, y)) : AnyLazy(x), dtype));
}

/// Whether `formula` gives on the GPU the CPU's dtype, shape, NaNs and infinities, and its other values within a share
/// of the largest.
inline Verdict is_as_on_cpu(const Formula& formula, const AnyTensor& a, const AnyTensor& b) {
  const AnyTensor found = eval(formula(AnyLazy(a.to(gpu)), AnyLazy(b.to(gpu))));
  const AnyTensor expected = eval(formula(AnyLazy(a), AnyLazy(b)));
  if (found.device() != gpu || found.dtype() != expected.dtype() || found.shape() != expected.shape())
    return {"the device, the dtype or the shape differs"};
  using Number = std::complex<double>;
  const Tensor<Number> ours = astype<Number>(AnyLazy(found.to(cpu))), theirs = astype<Number>(AnyLazy(expected));
  double largest = 0;
  for (const Number z : theirs) largest = std::isfinite(std::abs(z)) ? std::max(largest, std::abs(z)) : largest;
  const double tolerance = largest * (real_dtype(found.dtype()) == DType::Float32 ? 2e-4 : 1e-11);
  for (std::int64_t i = 0; i < ours.size(); ++i) {
    const Number x = ours.data()[i], y = theirs.data()[i];
    if (x == y || std::abs(x - y) <= tolerance || (std::isnan(std::abs(x)) && std::isnan(std::abs(y)))) continue;
    return {fmt::format("element {} is ({}, {}), not ({}, {})", i, x.real(), x.imag(), y.real(), y.imag())};
  }
  return {};
}

inline Verdict is_as_on_cpu(const Formula& formula, const AnyTensor& a) { return is_as_on_cpu(formula, a, a); }

/// The formula is of `a`, and of `b` if there are two operands.
#define AS_ON_CPU(formula, ...)                                                                               \
  CHECK(is_as_on_cpu([&](const AnyLazy& a, [[maybe_unused]] const AnyLazy& b) -> AnyLazy { return formula; }, \
                     __VA_ARGS__))

}  // namespace weft::testing
