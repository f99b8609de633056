// weft::fft on a GPU, against the CPU.

#include <weft/fft.hpp>

#include "tests/science/gpu_support.hpp"

namespace weft::testing {
namespace {

using fft::Length;

TEST_CASE_FIXTURE(WithLibraries, "each transform of rows has the CPU's values") {
  for (const DType dtype : inexact_dtypes) {
    for (const int length : {1, 2, 16, 37}) {
      CAPTURE(name_of(dtype));
      CAPTURE(length);
      const AnyTensor x = noise_of(dtype, {3, length});
      AS_ON_CPU(fft::fft(a), x);
      AS_ON_CPU(fft::ifft(a), x);
      AS_ON_CPU(fft::rfft(real(a)), x);
      AS_ON_CPU(fft::ihfft(real(a)), x);
      // These spectra are not Hermitian.
      AS_ON_CPU(fft::irfft(a, Length{2 * length - 1}), x);
      AS_ON_CPU(fft::hfft(a, Length{2 * length}), x);
    }
  }
}

TEST_CASE_FIXTURE(WithLibraries, "transforms take any axes, lengths and norms") {
  for (const DType dtype : {DType::Complex64, DType::Complex128}) {
    const AnyTensor x = noise_of(dtype, {2, 7, 3, 4, 2});
    for (const int axis : {0, 1, 2, 3}) AS_ON_CPU(fft::fft(a, axis), x);
    AS_ON_CPU(fft::ifftn(a, fft::Norm::ortho), x);
    AS_ON_CPU(fft::fft2(a, Length{3, 5}), x);
    AS_ON_CPU(fft::rfftn(imag(a), Axes{3, 1}), x);
    AS_ON_CPU(fft::irfft2(a, Axes{0, 2}, fft::Norm::forward), x);
    AS_ON_CPU(fft::fftshift(fft::fft(flip(a, 1)(_, slice(0, 7, 2)), 1)), x);
  }
  AS_ON_CPU(fft::fftconvolve(a, b), noise_of(DType::Float32, {3, 50}), noise_of(DType::Float32, {11}));
  for (const DType dtype : {DType::Float16, DType::BFloat16, DType::Int32})
    AS_ON_CPU(fft::rfft(a), noise_of(dtype, {12}));
  AS_ON_CPU(fft::fft(a), noise_of(DType::Complex64, {0, 5}));
}

TEST_CASE_FIXTURE(WithLibraries, "a transform leaves its operand as it was, and may replace it") {
  const Tensor z = make_complex(sample({4, 9}), sample({4, 9}, 1));
  Tensor moved = z.to(gpu);
  CHECK(is_near(eval(fft::irfft(moved)).to(cpu), fft::irfft(z), 1e-5));
  CHECK(item(all(moved.to(cpu) == z)));
  moved = fft::fft(moved);
  CHECK(item(max(abs(moved.to(cpu) - fft::fft(z)))) < 1e-4);
}

TEST_CASE_FIXTURE(WithLibraries, "a statement with a transform writes no target if it throws") {
  const Tensor z = make_complex(sample({4}), sample({4}, 1));
  const Tensor x = z.to(gpu);
  const Tensor ids = Tensor<std::int64_t>{0, 1, 9, 2}.to(gpu);
  Tensor target = x, other = x;
  CHECK_ERROR(IndexError, target = fft::fft(x(ids)), "index 9");
  set_gpu_options({.libraries = false});
  CHECK_ERROR(DeviceError, assign(into(other, target), x * 3, fft::fft(x)), "cuFFT");
  CHECK(item(all(target == x && other == x)));
}

TEST_CASE_FIXTURE(WithLibraries, "real rows may start at an odd element") {
  const Tensor x = sample({17});
  Tensor moved = x.to(gpu);
  const Tensor spectrum = fft::rfft(moved(slice(1, _)));
  CHECK(item(max(abs(spectrum.to(cpu) - fft::rfft(x(slice(1, _)))))) < 1e-4);
  moved(slice(1, _)) = 0;
  moved(slice(1, _)) = fft::irfft(spectrum, fft::Norm::forward);
  CHECK(is_near(moved.to(cpu) / where(arange(17) == 0, 1.0F, 16.0F), x, 1e-5));
}

TEST_CASE_FIXTURE(WithLibraries, "transforms have the CPU's gradients") {
  const Tensor x = sample<double>({3, 10}), w = sample<double>({3, 6});
  const auto gradient = [](const Tensor<double>& signal, const Tensor<double>& weights) {
    return eval(grad(sum(pow(fft::irfft(fft::rfft(signal) * weights), 2)) + sum(abs(fft::fft2(signal))), signal));
  };
  CHECK(is_near(gradient(x.to(gpu), w.to(gpu)).to(cpu), gradient(x, w), 1e-10));
}

TEST_CASE_FIXTURE(WithLibraries, "there may be more lengths than plans are kept") {
  const AnyTensor x = noise_of(DType::Complex64, {130});
  for (int length = 10; length < 130; ++length) AS_ON_CPU(fft::fft(a(slice(length))), x);
}

}  // namespace
}  // namespace weft::testing
