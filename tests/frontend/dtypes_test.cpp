// The 16-bit floats and complex numbers as C++ values, scalars and dtypes.

#include <complex>
#include <cstdint>
#include <sstream>
#include <vector>

#include "tests/support/checks.hpp"

namespace weft::testing {
namespace {

using Complex64 = std::complex<float>;
using Complex128 = std::complex<double>;

template <class T, class X>
constexpr bool is_of = std::is_same_v<element_t<X>, T>;

template <Expression X>
std::vector<element_t<X>> elements(const X& x) {
  const auto stored = eval(x);
  return {stored.begin(), stored.end()};
}

/// The finite values that do not come back from float, or next to which a double rounds the wrong way.
template <class Half>
int count_rounding_faults() {
  int faults = 0;
  for (unsigned bits = 0; bits + 1 < Half::infinity_bits; ++bits) {
    const double low = Half::from_bits(bits);
    const double high = Half::from_bits(bits + 1);
    const double tie = (low + high) / 2;
    const bool is_right = low < high && Half(low).bits == bits && Half(-low).bits == (bits | 0x8000) &&
                          Half(std::nextafter(tie, low)).bits == bits && Half(tie).bits == bits + bits % 2 &&
                          Half(std::nextafter(tie, high)).bits == bits + 1;
    faults += is_right ? 0 : 1;
  }
  return faults;
}

TEST_CASE("16-bit floats round once, to nearest and ties to even") {
  static_assert(sizeof(float16) == 2 && std::is_trivially_copyable_v<bfloat16>);
  CHECK(count_rounding_faults<float16>() == 0);
  CHECK(count_rounding_faults<bfloat16>() == 0);
  CHECK(float16(1).bits == 0x3C00);
  CHECK(bfloat16(-2).bits == 0xC000);
  CHECK(float16(65519.9) == 65504);
  CHECK(float16(65520) == inf32);
  CHECK(bfloat16(-1e300) == -inf32);
  CHECK(float16(inf32) == inf32);
  CHECK(float16(1e-300).bits == 0);
  CHECK(std::isnan(float16(nan32)));
  CHECK(std::isnan(bfloat16(nan32)));
  // By way of double, the 1 would be lost and the rest would be a tie.
  CHECK(bfloat16((std::int64_t{257} << 54) + 1) == 0x1.02p62);
  CHECK(bfloat16(INT64_MIN) == -0x1p63);
}

TEST_CASE("16-bit floats have limits, arithmetic and text") {
  CHECK(std::numeric_limits<float16>::max() == 65504);
  CHECK(std::numeric_limits<float16>::denorm_min() == 0x1p-24);
  CHECK(std::numeric_limits<bfloat16>::epsilon() == 0x1p-7);
  CHECK(std::numeric_limits<bfloat16>::min() == std::numeric_limits<float>::min());
  float16 value = 1.5;
  value += 1;
  std::ostringstream text;
  text << value << ' ' << -value << ' ' << value * value;
  CHECK(text.str() == "2.5 -2.5 6.25");
}

TEST_CASE("the new dtypes promote as in NumPy 2") {
  using enum DType;
  static_assert(result_type(Float16, UInt8) == Float16 && result_type(Int16, Float16) == Float32);
  static_assert(result_type(Float16, Int32) == Float64 && result_type(Float16, BFloat16) == Float32);
  static_assert(result_type(BFloat16, Int8) == BFloat16 && result_type(Float64, BFloat16) == Float64);
  static_assert(result_type(DType::Complex64, Int16) == DType::Complex64);
  static_assert(result_type(DType::Complex64, Int32) == DType::Complex128);
  static_assert(result_type(Float64, DType::Complex64) == DType::Complex128);

  const Tensor<bfloat16> brain;
  const Tensor<float16> half;
  const Tensor<std::int8_t> bytes;
  const Tensor<std::complex<float>> z;
  static_assert(is_of<bfloat16, decltype(0.5 * brain)> && is_of<float16, decltype(exp(half))>);
  static_assert(is_of<float, decltype(exp(bytes))> && is_of<float16, decltype(hypot(half, bytes))>);
  static_assert(is_of<std::complex<float>, decltype(half * std::complex<double>())>);
  static_assert(is_of<std::complex<double>, decltype(bytes + std::complex<float>())>);
  static_assert(is_of<float, decltype(abs(z))> && is_of<float, decltype(angle(z))> && is_of<bool, decltype(z == 1)>);
  static_assert(is_of<float, decltype(var(z))> && is_of<std::complex<float>, decltype(mean(z))>);
  static_assert(is_of<float16, decltype(sum(half))> && is_of<std::complex<float>, decltype(make_complex(half, 1.0))>);
  CHECK((brain + half).dtype() == Float32);
}

TEST_CASE("visit_dtype keeps to the built-in types") {
  const auto bytes = []<class T>(T) { return sizeof(T); };
  CHECK_ERROR(TypeError, visit_dtype(DType::Float16, bytes), "visit_dtype", "float16");
  CHECK(visit_real_dtype(DType::BFloat16, bytes) == 2);
  CHECK(visit_any_dtype(DType::Complex128, bytes) == 16);
}

TEST_CASE("complex scalars are stored, assigned and captured") {
  Tensor<Complex64> z = {Complex128(1, 2), 3, 0.5};
  CHECK(elements(z) == std::vector<Complex64>{{1, 2}, {3, 0}, {0.5, 0}});
  CHECK(elements(z * Complex128(0, 1) + 2) == std::vector<Complex64>{{0, 1}, {2, 3}, {2, 0.5}});
  CHECK(elements(conj(z) + make_complex(imag(z), real(z))) == std::vector<Complex64>{{3, -1}, {3, 3}, {0.5, 0.5}});
  CHECK(holds(astype<float>(z), {1, 3, 0.5}));
  CHECK(is_near(angle(z), {std::atan2(2.0, 1.0), 0, 0}));
  CHECK(holds(isclose(z, Complex64(1, 2.000001F)), {true, false, false}));
  assign(into(z), Complex64(4, 5));
  z(slice(1, _)) = 7;
  CHECK(elements(z) == std::vector<Complex64>{{4, 5}, {7, 0}, {7, 0}});
  CHECK(item(z[0]) == Complex64(4, 5));
}

TEST_CASE("tensors and sequences are made in the new dtypes") {
  CHECK(elements(full({2}, Complex128(1, -1))) == std::vector<Complex128>(2, {1, -1}));
  CHECK(elements(ones<Complex64>({2})) == std::vector<Complex64>(2, 1));
  CHECK(elements(linspace(Complex64(0, 2), 1, 3)) == std::vector<Complex128>{{0, 2}, {0.5, 1}, {1, 0}});
  CHECK(elements(arange<Complex64>(2)) == std::vector<Complex64>{0, 1});
  CHECK(holds(astype<float>(from_values<float16>(std::vector{2049.0, 1e5})), {2048, inf32}));
  CHECK(holds(astype<float>(arange<bfloat16>(255, 259)), {255, 256, 256, 258}));
  CHECK(holds(astype<float>(eye<float16>(2) * float16(3)), {{3, 0}, {0, 3}}));
}

}  // namespace
}  // namespace weft::testing
