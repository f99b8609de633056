// Complex arithmetic, against the C library's in long double.

#include <doctest/doctest.h>

#include <cmath>
#include <complex>
#include <limits>
#include <numbers>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "frontend/expression/reducing/statistic.hpp"
#include "tests/graph/math/support.hpp"
#include "tests/support/data.hpp"
#include "tests/support/settings.hpp"

namespace weft::math::test {
namespace {

using Exact = std::complex<long double>;
using Complex = std::complex<double>;
using namespace std::complex_literals;

constexpr double inf = std::numeric_limits<double>::infinity();

/// Every pair of edge values, then seeded points, then points near the unit circle.
template <class T>
Tensor<std::complex<T>> sample_points() {
  std::vector<T> edges = edge_values<T>();
  const T overflow = std::log(std::numeric_limits<T>::max());
  edges.insert(edges.end(),
               {overflow + T{0.3}, -overflow - 1, 15, -25, std::numbers::pi_v<T> / 2, std::nextafter(T{1}, T{0})});
  const Pairs<T> pairs = sample_pairs<T>(1000, edges);
  const auto count = static_cast<std::int64_t>(pairs.x.size());
  return testing::tabulate<std::complex<T>>({count + 100}, [&](std::int64_t i) {
    return i < count ? std::complex(pairs.x[i], pairs.y[i]) : std::polar(T{1}, static_cast<T>(i));
  });
}

template <class T>
bool has_nan(std::complex<T> z) {
  return std::isnan(z.real()) || std::isnan(z.imag());
}

/// Within `bound` times the rounding error of a number as large as `scale`.
template <class T>
bool is_close(T actual, long double exact, long double scale, double bound, bool has_sign) {
  using Limits = std::numeric_limits<T>;
  const auto rounded = static_cast<T>(exact);
  if (std::isnan(rounded) || std::isnan(actual)) return std::isnan(rounded) && std::isnan(actual);
  if (exact == 0 || std::isinf(rounded)) {
    if (has_sign ? is_same_value(actual, rounded) : std::abs(actual) == std::abs(rounded)) return true;
    if (std::isinf(rounded) || actual == 0) return false;
  }
  return std::abs(actual - exact) <= bound * std::max<long double>(scale * Limits::epsilon(), Limits::min());
}

enum class Measure : std::uint8_t { EachPart, Modulus };

/// A description of the first few points at which `actual` is wrong.
template <class T, class Reference>
std::string faults(const Tensor<std::complex<T>>& points, const Lazy<std::complex<T>>& formula, Reference reference,
                   Measure measure = Measure::EachPart, double bound = 8) {
  const Tensor<std::complex<T>> actual = formula;
  std::string report;
  for (std::int64_t i = 0; i < points.size() && report.size() < 600; ++i) {
    const std::complex<T> z = points.data()[i];
    const std::complex<T> value = actual.data()[i];
    const Exact exact = reference(Exact(z));
    // C leaves signs open where an angle is unknown.
    const bool has_sign = !has_nan(z) && !has_nan(exact) && !(std::isinf(z.real()) && std::isinf(z.imag()));
    const auto is_right = [&](T part, long double exact_part) {
      const bool uses_modulus = measure == Measure::Modulus && std::isfinite(std::abs(exact));
      return is_close(part, exact_part, uses_modulus ? std::abs(exact) : std::abs(exact_part), bound, has_sign);
    };
    if (is_right(value.real(), exact.real()) && is_right(value.imag(), exact.imag())) continue;
    report += fmt::format("\n({}, {}) gives ({}, {}), not ({}, {})", z.real(), z.imag(), value.real(), value.imag(),
                          static_cast<T>(exact.real()), static_cast<T>(exact.imag()));
  }
  return report;
}

template <class T>
bool are_same(const Tensor<std::complex<T>>& a, const Tensor<std::complex<T>>& b) {
  return a.shape() == b.shape() && std::equal(a.begin(), a.end(), b.begin(), [](auto x, auto y) {
           return is_same_value(x.real(), y.real()) && is_same_value(x.imag(), y.imag());
         });
}

bool equals(const Tensor<Complex>& a, const Tensor<Complex>& b) {
  return a.shape() == b.shape() && std::equal(a.begin(), a.end(), b.begin());
}

TEST_CASE_TEMPLATE("complex functions are accurate in each part, and keep C's special values", T, float, double) {
  const testing::SavedSettings saved;
  set_backend(Backend::interpreter);
  const Tensor<std::complex<T>> z = sample_points<T>();
#define CHECK_FUNCTION(name) CHECK(faults<T>(z, name(z), [](Exact w) { return std::name(w); }) == "")
  CHECK_FUNCTION(sqrt);
  CHECK_FUNCTION(exp);
  CHECK_FUNCTION(log);
  CHECK_FUNCTION(log10);
  CHECK_FUNCTION(sin);
  CHECK_FUNCTION(cos);
  CHECK_FUNCTION(tan);
  CHECK_FUNCTION(sinh);
  CHECK_FUNCTION(cosh);
  CHECK_FUNCTION(tanh);
  CHECK_FUNCTION(asin);
  CHECK_FUNCTION(acos);
  CHECK_FUNCTION(atan);
  CHECK_FUNCTION(asinh);
  CHECK_FUNCTION(acosh);
  CHECK_FUNCTION(atanh);
#undef CHECK_FUNCTION
  CHECK(faults<T>(z, log2(z), [](Exact w) { return std::log(w) / std::numbers::ln2_v<long double>; }) == "");
  CHECK(faults<T>(z, abs(z), [](Exact w) { return Exact(std::abs(w)); }) == "");
}

TEST_CASE_TEMPLATE("expm1 and log1p keep the digits of a small complex number", T, float, double) {
  const testing::SavedSettings saved;
  set_backend(Backend::interpreter);
  const Tensor<std::complex<T>> z = testing::tabulate<std::complex<T>>(
      {400}, [](std::int64_t i) { return std::polar(std::pow(0.9, i - 30), static_cast<double>(i)); });
  const auto series = [](Exact w, auto ratio) {
    Exact sum = 0;
    for (int n = 40; n > 0; --n) sum = w * (1.0L + sum * ratio(n));
    return sum;
  };
  const auto exact_expm1 = [&](Exact w) {
    return std::abs(w) > 0.25 ? std::exp(w) - 1.0L : series(w, [](int n) { return 1.0L / (n + 1); });
  };
  const auto exact_log1p = [&](Exact w) {
    return std::abs(w) > 0.25 ? std::log(w + 1.0L) : series(w, [](int n) { return -1.0L * n / (n + 1); });
  };
  CHECK(faults<T>(z, expm1(z), exact_expm1, Measure::Modulus) == "");
  CHECK(faults<T>(z, log1p(z), exact_log1p, Measure::Modulus) == "");
  const std::complex<T> w(0.75, -1.5);
  CHECK(faults<T>(z, pow(z, w), [&](Exact base) { return std::pow(base, Exact(w)); }, Measure::Modulus, 100) == "");
  CHECK(faults<T>(z, w / z, [&](Exact divisor) { return Exact(w) / divisor; }, Measure::Modulus) == "");
  CHECK(faults<T>(
            z, reciprocal(z), [](Exact divisor) { return std::conj(divisor) / std::norm(divisor); },
            Measure::Modulus) == "");
}

TEST_CASE("compiled complex formulas give the interpreter's bits") {
  const testing::SavedSettings saved;
  const Tensor<std::complex<float>> z = sample_points<float>();
  const auto compute = [&] { return eval(z * conj(flip(z)) / (z + 2), exp(z), sqrt(z), log(z)); };
  const auto [quotient, exponential, root, logarithm] = compute();
  set_backend(Backend::interpreter);
  const auto [same_quotient, same_exponential, same_root, same_logarithm] = compute();
  CHECK(are_same(quotient, same_quotient));
  CHECK(are_same(exponential, same_exponential));
  CHECK(are_same(root, same_root));
  CHECK(are_same(logarithm, same_logarithm));
}

TEST_CASE("complex quotients, signs and powers have NumPy's edge cases") {
  const testing::SavedSettings saved;
  set_backend(Backend::interpreter);
  const Tensor<Complex> huge = {Complex(3e307, 4e307)};
  CHECK(std::abs(item(huge / huge) - 1.0) < 1e-15);
  CHECK(are_same<double>(Tensor<Complex>{1.0 - 2i, 1.0} / 0, {Complex(inf, -inf), Complex(inf, NAN)}));

  const Tensor<Complex> z = {3.0 - 4i,
                             0.0,
                             Complex(-inf, 5),
                             Complex(inf, inf),
                             Complex(0x3p-1074, 0x4p-1074),
                             Complex(0x1.5p1023, 0x1.cp1023)};
  CHECK(are_same<double>(sign(z), {0.6 - 0.8i, 0.0, -1.0, Complex(NAN, NAN), 0.6 + 0.8i, 0.6 + 0.8i}));

  const Tensor<Complex> bases = {1i, 1i, 1.0 + 1i, 1.0 + 1i, 0.0, 0.0, 0.0, Complex(inf, 0)};
  const Tensor<Complex> exponents = {4.0, 99.0, 10.0, -2.0, 0.0, 2.0 + 1i, -1.0, 1.0};
  const Tensor<Complex> powers = pow(bases, exponents);
  CHECK(equals(powers(slice(0, 6)), {1.0, -1i, 32i, -0.5i, 1.0, 0.0}));
  CHECK(has_nan(powers(6)));
  CHECK(powers(7) == Complex(inf, 0));
}

TEST_CASE("complex numbers mix with real ones, in place too") {
  const Tensor<double> x = {1, 2, 3};
  Tensor<Complex> z = x + 2i;
  CHECK(equals(z, {1.0 + 2i, 2.0 + 2i, 3.0 + 2i}));
  z *= z;
  CHECK(equals(z, {-3.0 + 4i, 8i, 5.0 + 12i}));
  z = make_complex(imag(z), real(z));
  CHECK(equals(z, {4.0 - 3i, 8.0, 12.0 + 5i}));
  z = flip(z);
  CHECK(equals(where(z == 8 || !isfinite(z), x, round(z / 4)), {3.0 + 1i, 2.0, 1.0 - 1i}));
  CHECK(equals(astype<Complex>(astype<int>(z)), {12.0, 8.0, 4.0}));
  CHECK(explain(abs(z * z + x)).kernels == 1);
  CHECK(explain(z * z + x).kernels == 1);
}

TEST_CASE("reductions take complex numbers") {
  const Tensor<Complex> z = {{1.0 + 1i, 2i, 3.0}, {-1.0 - 1i, 4.0, 0.0}};
  CHECK(equals(sum(z, 0), {0.0, 4.0 + 2i, 3.0}));
  CHECK(equals(mean(z, 0), {0.0, 2.0 + 1i, 1.5}));
  CHECK(equals(prod(z, 0), {-2i, 8i, 0.0}));
  CHECK(equals(prod(z, 1, keepdims), reshape(Tensor<Complex>{-6.0 + 6i, 0.0}, {2, 1})));
  CHECK(item(prod(z(_, slice(0, 2)))) == 16.0);
  CHECK(equals(prod(empty<Complex>({0, 2}), 0), {1.0, 1.0}));
  CHECK(prod(empty<Complex>({0, 2}), 1).size() == 0);
  CHECK(equals(Lazy<Complex>(detail::complex_products(detail::to_node(z), 0)), {{1.0 + 1i, 2i, 3.0}, {-2i, 8i, 0.0}}));
  CHECK(equals(var(z, 0), {2.0, 5.0, 2.25}));
  CHECK(item(stddev(z(_, 2))) == 1.5);
  CHECK(item(norm(z)) == std::sqrt(33.0));
  CHECK(item(count_nonzero(z)) == 5);
  CHECK(item(all(z[0])));
  CHECK_FALSE(item(all(z)));
  CHECK(item(any(z(0, slice(1, 2)))));
}

TEST_CASE("the sign of a NaN reaches no number") {
  constexpr double huge = std::numeric_limits<double>::infinity();
  const auto signs_with = [](double missing) {
    const Tensor<Complex> z = {Complex(missing, huge), Complex(huge, missing), Complex(-huge, missing)};
    const Tensor w = stack({atanh(z), atan(z), asin(z), acos(z), asinh(z), acosh(z), exp(z), tanh(z), weft::sqrt(z)});
    const Tensor parts = stack({real(w), imag(w)});
    return eval(signbit(parts) && !isnan(parts));
  };
  constexpr double missing = std::numeric_limits<double>::quiet_NaN();
  CHECK(array_equal(signs_with(missing), signs_with(-missing)));
}

}  // namespace
}  // namespace weft::math::test
