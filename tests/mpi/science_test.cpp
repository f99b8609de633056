#include <complex>

#include <weft/fft.hpp>
#include <weft/linalg.hpp>

#include "tests/mpi/support.hpp"

namespace weft::testing {
namespace {

TEST_CASE("transforms and solvers get whole rows, whichever axis is split") {
  const Tensor x = Generator(1).normal({12, 7, 7});
  on_each_group([&](Device group) {
    for (const std::int64_t axis : {0, 1, 2}) {
      CAPTURE(axis);
      const Tensor split = mpi::place(x, group, SplitAxis{axis});
      CHECK(allclose(fft::fft(split, 0), fft::fft(x, 0)));
      CHECK(allclose(fft::fftn(split), fft::fftn(x)));
      CHECK(allclose(fft::irfft2(fft::rfft2(split), Length{7, 7}), x));
      CHECK(allclose(linalg::inv(split), linalg::inv(x)));
    }
  });
}

TEST_CASE("one vector or matrix that is split is refused, and a singular one throws on all") {
  const Device group = mpi::world();
  Tensor x = Generator(1).normal({12, 7, 7}).to(group);
  CHECK_THROWS_WITH_AS(Tensor(fft::fft(x(_, 0, 0))), doctest::Contains("FFT of a vector"), DeviceError);
  CHECK_THROWS_WITH_AS(Tensor(linalg::inv(x(slice(7), 0))), doctest::Contains("has no form"), DeviceError);
  x[11] = 0;
  CHECK_THROWS_WITH_AS(Tensor(linalg::inv(x)), doctest::Contains("matrix 11 of the batch"), LinAlgError);
}

}  // namespace
}  // namespace weft::testing
