// How weft loads and calls cuSOLVER and cuFFT. It needs the simulator.

#if __has_include(<cusolverDn.h>) && __has_include(<cufft.h>)
#include <cublas_v2.h>
#include <cufft.h>
#include <cusolverDn.h>
#endif

#include <cstdlib>

#include <weft/fft.hpp>
#include <weft/linalg.hpp>

#include "fft/cufft.hpp"
#include "linalg/gpu/copier.hpp"
#include "linalg/gpu/cusolver.hpp"
#include "runtime/gpu/nvidia_library.hpp"
#include "tests/runtime/gpu/declarations.hpp"
#include "tests/runtime/gpu/simulator/simulator.hpp"
#include "tests/science/gpu_support.hpp"
#include "tests/support/child_process.hpp"

namespace weft::testing {
namespace {

#ifdef CUSOLVER_VERSION
using Numbers = std::vector<int>;

#define WEFT_IS_ALIKE(ours, symbol) CHECK(are_alike(ours, static_cast<decltype(&(symbol))>(nullptr)));
#define WEFT_COMPARE(name, symbol, parameters) WEFT_IS_ALIKE(functions.name, symbol)
#define WEFT_COMPARE_EACH(name, s, d, c, z, parameters) \
  WEFT_IS_ALIKE(functions.name[0], s)                   \
  WEFT_IS_ALIKE(functions.name[1], d) WEFT_IS_ALIKE(functions.name[2], c) WEFT_IS_ALIKE(functions.name[3], z)

TEST_CASE("the declarations are those of cusolverDn.h and cublas_v2.h") {
  using namespace linalg::cusolver;
  const Functions functions{};
  WEFT_CUSOLVER_FUNCTIONS(WEFT_COMPARE)
  WEFT_CUSOLVER_TYPED_FUNCTIONS(WEFT_COMPARE_EACH)
#if CUSOLVER_VERSION >= 11701
  WEFT_CUSOLVER_LATER_FUNCTIONS(WEFT_COMPARE)
#endif
  using linalg::cusolver::Element;
  CHECK(Numbers{Element::float32, Element::float64, Element::complex64, Element::complex128} ==
        Numbers{CUDA_R_32F, CUDA_R_64F, CUDA_C_32F, CUDA_C_64F});
  CHECK(Numbers{as_it_is, as_adjoint, lower_half, upper_half, from_the_left, stored_diagonal} ==
        Numbers{CUBLAS_OP_N, CUBLAS_OP_C, CUBLAS_FILL_MODE_LOWER, CUBLAS_FILL_MODE_UPPER, CUBLAS_SIDE_LEFT,
                CUBLAS_DIAG_NON_UNIT});
  CHECK(Numbers{without_vectors, with_vectors, runtime::gpu::out_of_memory, blas_out_of_memory} ==
        Numbers{CUSOLVER_EIG_MODE_NOVECTOR, CUSOLVER_EIG_MODE_VECTOR, CUSOLVER_STATUS_ALLOC_FAILED,
                CUBLAS_STATUS_ALLOC_FAILED});
}

TEST_CASE("and those of cufft.h") {
  using namespace fft::cufft;
  const Functions functions{};
  WEFT_CUFFT_FUNCTIONS(WEFT_COMPARE)
  CHECK(Numbers{r2c, c2r, c2c, d2z, z2d, z2z} ==
        Numbers{CUFFT_R2C, CUFFT_C2R, CUFFT_C2C, CUFFT_D2Z, CUFFT_Z2D, CUFFT_Z2Z});
  CHECK(Numbers{Sign::forward, Sign::backward, runtime::gpu::out_of_memory} ==
        Numbers{CUFFT_FORWARD, CUFFT_INVERSE, CUFFT_ALLOC_FAILED});
}
#endif

TEST_CASE("ptxas takes the kernel that copies matrices" * doctest::skip(std::string_view(WEFT_PTXAS).empty())) {
  for (const char* const target : {"sm_75", "sm_90"}) {
    const std::string command = fmt::format("'{}' --warning-as-error -arch {} -o /dev/null --input-as-string '{}'",
                                            WEFT_PTXAS, target, linalg::gpu::copy_ptx);
    CHECK(std::system(command.c_str()) == 0);  // NOLINT(cert-env33-c,concurrency-mt-unsafe)
  }
}

TEST_CASE("a library that is missing, or lacks a function, is named") {
  const runtime::gpu::NvidiaLibrary missing("cuNothing", {"libweft-nothing.so.2", "libweft-nothing.so.1"});
  CHECK_ERROR(DeviceError, missing.require_for("svd"), "svd on a GPU needs cuNothing", "nothing.so.2", "nothing.so.1");
  runtime::gpu::NvidiaLibrary old("cuFFT", {"libweft-nothing.so.2", "libcufft.so.12"});
  CHECK_NOTHROW(old.require_for("fft"));
  int (*function)() = nullptr;
  old.find(function, "cufftNothing");
  CHECK_ERROR(DeviceError, old.require_for("fft"), "it has no cufftNothing");
}

CHILD_CASE("no library starts") {
  const WithLibraries on;
  Tensor x = sample({9, 9}).to(gpu);
  for (int attempt = 0; attempt < 2; ++attempt) {
    CHECK_ERROR(DeviceError, x = linalg::inv(x), "cusolverDnCreate gives status 1");
    CHECK_ERROR(DeviceError, x = real(fft::fft(x)), "of length 9: cuFFT gives status 1");
  }
  CHECK(holds(x.to(cpu), sample({9, 9})));
}

CHILD_CASE("nothing converges") {
  const WithLibraries on;
  const Tensor x = sample({5, 5}).to(gpu);
  CHECK_ERROR(LinAlgError, eval(linalg::eigh(x)), "did not converge");
  CHECK_ERROR(LinAlgError, eval(linalg::eig(x)), "did not converge");
  CHECK_ERROR(LinAlgError, eval(linalg::svd(x)), "did not converge");
  CHECK_ERROR(LinAlgError, eval(linalg::lstsq(x, x)), "did not converge");
}

TEST_CASE("a library's failure is an exception") {
  CHECK(passes_in_child("no library starts", "SIMULATOR_CUSOLVER=0 SIMULATOR_CUFFT=0"));
  CHECK(passes_in_child("nothing converges", "SIMULATOR_CONVERGES=0"));
}

TEST_CASE_FIXTURE(WithLibraries, "a transform does not wait, and neither library takes more memory as it repeats") {
  const Tensor x = sample({3, 10, 10}).to(gpu);
  const auto work = [&] { eval(linalg::svdvals(fft::irfft2(fft::rfft2(x)))); };
  work();
  const std::int64_t allocations = simulator::allocation_count();
  for (int repeat = 0; repeat < 3; ++repeat) work();
  CHECK(simulator::allocation_count() == allocations);
  static_cast<void>(simulator::take_calls());
  eval(fft::irfft2(fft::rfft2(x)));
  CHECK(simulator::take_calls().waits == 0);
}

TEST_CASE_FIXTURE(WithLibraries, "both serve a compiled function, a loop, and operands that have no device") {
  const Tensor x = sample<double>({9, 9}) + 9 * eye(9);
  const Function solved = compile([](auto a) { return linalg::inv(a); }, spec<double>({9, 9}));
  CHECK(is_near(solved(x.to(gpu)).as<double>().to(cpu), linalg::inv(x), 1e-12));
  const auto blur = [](auto u) { return fft::irfft(fft::rfft(u) * 0.9, fft::Length{9}); };
  CHECK(is_near(eval(iterate(blur, x.to(gpu), 150)).to(cpu) * 1e6, iterate(blur, x, 150) * 1e6, 1e-10));
  CHECK(is_near(to_device(linalg::inv(2 * eye(9)), gpu).to(cpu), eye(9) / 2));
}

}  // namespace
}  // namespace weft::testing
