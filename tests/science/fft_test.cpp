// What weft::fft promises beside its values, which tests/numpy/spectra.py checks.

#include <doctest/doctest.h>

#include <complex>
#include <thread>

#include <weft/fft.hpp>

#include "tests/runtime/precompiled/kernels.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/specialised_and_generic.hpp"

namespace weft::testing {
namespace {

using Complex = std::complex<double>;

template <class T = double>
Tensor<std::complex<T>> noise(const Shape& shape) {
  Generator rng(7);
  return make_complex(rng.normal<T>(shape), rng.normal<T>(shape));
}

template <Expression A, Expression B>
bool is_close(const A& a, const B& b) {
  return a.shape() == b.shape() && allclose(a, b, 1e-9, 1e-9);
}

TEST_CASE("the bits depend on neither the threads nor the alignment") {
  const SavedSettings saved;
  const Tensor z = noise<float>({(1 << 18) + 1});
  const Tensor moved = z(slice(1, _));
  set_num_threads(1);
  const Tensor row = fft::fft(moved), plane = fft::rfft2(reshape(real(moved), {512, 512})),
               brief = fft::fft(moved(slice(64)));
  set_num_threads(5);
  CHECK(array_equal(fft::fft(z(slice(1, _))), row));
  CHECK(array_equal(fft::rfft2(reshape(real(moved), {512, 512})), plane));
  CHECK(array_equal(fft::fft(z(slice(1, 65))), brief));
}

TEST_CASE("stored complex numbers are transformed where they lie, into their target") {
  specialised_and_generic([] {
    Tensor z = noise({40, 64});
    CHECK(explain(fft::fft(z)).temporary_bytes == 0);
    CHECK(explain(fft::fft2(z)).temporary_bytes == z.nbytes());
    const Tensor before = z, expected = fft::fft(z);
    CHECK(is_close(fft::ifft(fft::fft(z) + z), z + fft::ifft(z)));
    CHECK(is_close(transpose(fft::fft(transpose(z), 0)), expected));
    Tensor wide = zeros<Complex>({40, 128});
    wide(_, slice(_, _, 2)) = fft::fft(z);
    CHECK(array_equal(wide(_, slice(_, _, 2)), expected));
    z = fft::fft(z);
    CHECK(array_equal(z, expected));
    assign(into(z, wide(_, slice(64))), before * 2, fft::ifft(z));
    CHECK(is_close(wide(_, slice(64)), before));
  });
}

TEST_CASE("transforms work in loops and on the tape") {
  const Tensor z = noise({6, 16}), filter = noise({16});
  const auto step = [&](const auto& w) { return fft::ifft(fft::fft(w) * fft::fft(filter, Norm::forward)); };
  CHECK(is_close(iterate(step, z, 2), step(step(z))));
  CHECK(is_close(vmap(step)(z), step(z)));

  Tensor<double> x = real(z);
  const auto energy = [](const auto& spectrum) { return sum(square(abs(spectrum))); };
  CHECK(is_near(grad(energy(fft::fft(x, Norm::ortho)), x), 2 * x));
  const Tensor expected = grad(energy(step(step(x))), x);
  CHECK(is_near(grad(energy(iterate(step, astype<Complex>(x), 2)), x), expected));
  x.set_requires_grad(true);
  Tensor stored = step(x);
  stored(slice(3)) = step(stored(slice(3)));
  stored(slice(3, _)) = step(stored(slice(3, _)));
  backward(energy(stored));
  CHECK(is_near(x.grad(), expected));
}

TEST_CASE("transforms are precompiled, for other lengths too") {
  const auto round_trip = [](const Tensor<Complex>& z) {
    return eval(fft::ifft2(fft::fft2(z)), fft::irfft(fft::rfft(real(z))));
  };
  const Tensor recorded = noise({10, 12}), other = noise({21, 34});
  const Kernels kernels(record([&] { round_trip(recorded); }));
  for (const Tensor<Complex>& z : {recorded, other}) {
    Tensor<Complex> whole;
    Tensor<double> part;
    CHECK(counted([&] { std::tie(whole, part) = round_trip(z); }).precompiled == 1);
    CHECK(is_close(whole, z));
    CHECK(is_close(part, real(z)));
  }
}

TEST_CASE("many threads make and drop more plans than are kept") {
  const Tensor z = noise({200});
  std::atomic<int> wrong = 0;
  {
    std::vector<std::jthread> threads;
    for (int first = 0; first < 6; ++first) {
      threads.emplace_back([&, first] {
        for (int n = 2 + first; n < 200; n += 2)
          wrong += is_close(fft::ifft(fft::fft(z(slice(n)))), z(slice(n))) ? 0 : 1;
      });
    }
  }
  CHECK(wrong == 0);
}

}  // namespace
}  // namespace weft::testing
