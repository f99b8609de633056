// Small matrices, quantiles and rejection on the simulated GPU.

#include <weft/fft.hpp>
#include <weft/linalg.hpp>

#include "tests/runtime/gpu/support.hpp"

namespace weft::testing {
namespace {

TEST_CASE("small matrices have the CPU's bits") {
  for (const int n : {1, 3, 8}) {
    const Tensor a = sample({2, 37, n, n});
    AGREES((auto m, auto b), linalg::solve(m, b), a, sample({n, 2}));
    AGREES((auto m), linalg::det(m), a);
    AGREES((auto m), linalg::inv(m[0][0]), a);
    AGREES((auto m), linalg::cholesky(m + 20 * eye<float>(n)), a);
  }
  AGREES((auto x, auto y), linalg::inv(make_complex(x, y)), sample({9, 2, 2}), sample({2}));
  AGREES((auto m), grad(sum(linalg::det(m)), m), sample<double>({9, 3, 3}));
}

TEST_CASE("a singular matrix is named, and what needs a library names the option") {
  Tensor a = sample({40, 3, 3});
  a[17] = 1;
  Tensor moved = a.to(gpu);
  CHECK_ERROR(LinAlgError, moved = linalg::inv(moved), "matrix 17 of the batch");
  CHECK(holds(moved.to(cpu), a));
  CHECK_ERROR(DeviceError, eval(linalg::svdvals(moved)), "svdvals on a GPU needs cuSOLVER", ".libraries = true");
  CHECK_ERROR(DeviceError, eval(fft::rfft(moved)), "needs cuFFT", "WEFT_GPU_LIBRARIES=1");
}

TEST_CASE("quantiles, interpolation and counts") {
  AGREES((auto x), quantile(x, {0.1, 0.5}, 1), sample({3, 2500}));
  AGREES((auto x), nanmedian(where(x > 1, nan32, x), 0), sample({30, 7}));
  AGREES((auto x), interp(x, sort(x[0]), x[1]), sample({4, 20}));
  AGREES((auto x), erfc(x) + erfinv(x / 2) + cbrt(x) + exp2(x) + lgamma(x) + digamma(x), sample({300}));
  AGREES((auto x), Generator(3).poisson({100}, 10 * abs(x)), sample({100}));
}

}  // namespace
}  // namespace weft::testing
