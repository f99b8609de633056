// Devices on any machine. tests/runtime/gpu has the rest.

#include <doctest/doctest.h>

#include "tests/support/checks.hpp"

namespace weft::testing {
namespace {

TEST_CASE("the CPU is a device") {
  Tensor<float> x = {1, 2};
  const Tensor copy = x.to(Device::cpu());
  x(0) = 5;
  CHECK(holds(copy, {1, 2}));
  CHECK(devices().front() == copy.device());
  CHECK((x + 1).is_host_accessible());
  CHECK(holds(to_device(x + 1, Device::cpu()), {6, 3}));
  synchronize();
}

TEST_CASE("a GPU that is not listed says why") {
  const Device missing = Device::cuda(devices().back().is_cpu() ? 0 : 63);
  CHECK_ERROR(DeviceError, Tensor{1.0}.to(missing), to_string(missing) + " is not available: ");
  CHECK_ERROR(DeviceError, synchronize(missing), "is not available");
}

}  // namespace
}  // namespace weft::testing
