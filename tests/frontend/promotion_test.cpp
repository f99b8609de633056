#include <doctest/doctest.h>

#include <cstdint>
#include <type_traits>
#include <utility>

#include <weft/weft.hpp>

#include "tests/support/checks.hpp"

namespace weft::testing {
namespace {

using std::int16_t, std::int32_t, std::int64_t, std::int8_t, std::uint16_t, std::uint32_t, std::uint64_t, std::uint8_t;

template <class T>
const Tensor<T>& array();

#define GIVES(T, ...) static_assert(std::is_same_v<decltype(__VA_ARGS__)::value_type, T>)

// Two arrays.
GIVES(bool, array<bool>() + array<bool>());
GIVES(uint8_t, array<bool>() * array<uint8_t>());
GIVES(int32_t, array<int8_t>() + array<int32_t>());
GIVES(int16_t, array<int8_t>() + array<uint8_t>());
GIVES(int64_t, array<int32_t>() + array<uint32_t>());
GIVES(double, array<int64_t>() + array<uint64_t>());
GIVES(float, array<int16_t>() + array<float>());
GIVES(double, array<int32_t>() + array<float>());
GIVES(double, array<float>() + array<double>());

// A scalar is weak.
GIVES(float, 0.5 * array<float>());
GIVES(float, array<float>() + int64_t{1});
GIVES(uint8_t, array<uint8_t>() + 100);
GIVES(double, array<uint8_t>() * 0.5F);
GIVES(int64_t, array<bool>() + 1);
GIVES(float, where(array<bool>(), array<float>(), 0.0));
GIVES(float, pow(array<float>(), 2.0));
GIVES(int16_t, clip(array<int16_t>(), 0, 255));

// The op has its say.
GIVES(double, array<int8_t>() / array<int8_t>());
GIVES(int8_t, floor_divide(array<int8_t>(), 2));
GIVES(int32_t, floor(array<int32_t>()));
GIVES(float, exp(array<uint8_t>()));
GIVES(float, sqrt(array<int16_t>()));
GIVES(double, sin(array<int32_t>()));
GIVES(bool, array<float>() < array<int64_t>());
GIVES(bool, array<float>() && array<int8_t>());
GIVES(bool, isnan(array<double>()));
GIVES(uint16_t, astype<uint16_t>(array<double>()));

// Reductions.
GIVES(int64_t, sum(array<bool>()));
GIVES(int64_t, prod(array<int8_t>()));
GIVES(uint64_t, sum(array<uint8_t>()));
GIVES(float, sum(array<float>()));
GIVES(double, mean(array<int8_t>()));
GIVES(float, var(array<float>()));
GIVES(uint8_t, max(array<uint8_t>()));
GIVES(int64_t, argmin(array<float>()));
GIVES(int64_t, count_nonzero(array<float>()));
GIVES(bool, any(array<double>()));

TEST_CASE("an expression and its result have the promoted dtype") {
  const Tensor<int8_t> a = {-100};
  const Tensor<uint8_t> b = {200};
  CHECK((a - b).dtype() == DType::Int16);
  const Tensor c = a - b;
  static_assert(std::is_same_v<decltype(c), const Tensor<int16_t>>);
  CHECK(c(0) == -300);
}

TEST_CASE("a weak scalar takes the array's dtype, and must fit it") {
  const Tensor<uint8_t> pixels = {200, 1};
  CHECK(holds(pixels + 100, {44, 101}));
  CHECK_ERROR(TypeError, pixels + 300, "add", "300", "uint8");
  CHECK_ERROR(TypeError, pixels * -1, "multiply", "-1", "uint8");
  CHECK(item(0.1 * Tensor<float>{9}) == 0.1F * 9.0F);
}

TEST_CASE("integers compare exactly") {
  const Tensor<uint8_t> pixels = {255, 44};
  CHECK(holds(pixels < 300, {true, true}));
  CHECK(holds(pixels == 300, {false, false}));
  CHECK(holds(pixels == -1, {false, false}));
  CHECK(holds(Tensor<int64_t>{-1, INT64_MAX} < Tensor<uint64_t>{UINT64_MAX, uint64_t{1} << 63}, {true, true}));
}

TEST_CASE("assignment converts within a kind and upwards") {
  const Tensor<float> narrowed = Tensor<double>{0.1, 1e300};
  CHECK(holds(narrowed, {0.1F, inf32}));
  const Tensor<int8_t> wrapped = Tensor<int32_t>{200, -1};
  CHECK(holds(wrapped, {-56, -1}));
  Tensor raised = zeros<double>({2});
  raised(ellipsis) = wrapped < -1;
  raised += wrapped;
  CHECK(holds(raised, {-55, -1}));
}

}  // namespace
}  // namespace weft::testing
