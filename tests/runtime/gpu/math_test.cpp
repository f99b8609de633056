// The functions that have formulas of their own on a GPU, against the C library's in long double.

#include <bit>
#include <cmath>
#include <limits>
#include <string>
#include <vector>

#include "tests/runtime/gpu/support.hpp"
#include "tests/support/random/seeds.hpp"

namespace weft::testing {
namespace {

using Exact = long double;

template <class T>
std::vector<T> edges() {
  using Limits = std::numeric_limits<T>;
  std::vector<T> values = {Limits::quiet_NaN()};
  for (const T x : {T{0}, T{1}, T{2}, T{3}, T{10}, T{0.5}, Limits::infinity(), Limits::max(), Limits::min(),
                    Limits::denorm_min(), 1 + Limits::epsilon(), 1 - Limits::epsilon() / 2, std::log(Limits::max()),
                    static_cast<T>(std::min<double>(0x1.6ac5b262ca1ffp+849, Limits::max()))}) {  // The hardest angle.
    values.insert(values.end(), {x, -x});
  }
  return values;
}

/// Every pair of edges, and then numbers of any size, of a moderate one, and near 1.
template <class T>
std::pair<Tensor<T>, Tensor<T>> operands() {
  std::vector<T> x, y;
  for (const T first : edges<T>()) {
    for (const T second : edges<T>()) {
      x.push_back(first);
      y.push_back(second);
    }
  }
  Dice dice(first_seed());
  const auto draw = [&]() -> T {
    using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
    switch (dice.below(5)) {
      case 0: return std::bit_cast<T>(static_cast<Bits>(dice.bits()));
      case 1: return static_cast<T>(dice.real(-1, 1));
      case 2: return static_cast<T>(dice.real(-750, 750));
      case 3: return static_cast<T>(1 + std::ldexp(dice.real(-1, 1), -static_cast<int>(dice.below(40))));
      default: return static_cast<T>(std::ldexp(dice.real(-1, 1), static_cast<int>(dice.between(-30, 30))));
    }
  };
  for (std::uint64_t i = 0; i < 10 * program_count_or(1000); ++i) {
    x.push_back(draw());
    y.push_back(draw());
  }
  return {from_values(x), from_values(y)};
}

template <class T>
double ulps_between(T got, Exact exact) {
  const auto rounded = static_cast<T>(exact);
  if (std::isnan(exact) || std::isnan(got)) return std::isnan(exact) && std::isnan(got) ? 0 : INFINITY;
  if (std::signbit(got) != std::signbit(exact)) return INFINITY;
  if (got == rounded && (std::isinf(got) || got == 0)) return 0;
  using Limits = std::numeric_limits<T>;
  const int exponent = std::ilogb(std::clamp(std::abs(rounded), Limits::min(), Limits::max()));
  const Exact finite = std::isinf(got) ? std::copysign(std::ldexp(Exact{1}, Limits::max_exponent), Exact{got}) : got;
  return static_cast<double>(std::abs(finite - exact) / std::ldexp(Exact{Limits::epsilon()}, exponent));
}

template <class T>
void check_bound(const char* name, double bound, auto formula, auto exact) {
  static const auto* const inputs = new auto(operands<T>());
  const auto& [x, y] = *inputs;
  const Tensor<T> got = to_device(formula(x.to(gpu), y.to(gpu)), cpu);
  double worst = 0;
  std::int64_t at = 0;
  for (std::int64_t i = 0; i < x.size(); ++i) {
    const double error = ulps_between(got(i), exact(x(i), y(i)));
    if (error > worst) std::tie(worst, at) = std::pair(error, i);
  }
  CHECK_MESSAGE(worst <= bound, fmt::format("{} of {:a} and {:a} is {:a}", name, x(at), y(at), got(at)));
}

#define BOUND_UNARY(name, bound) \
  check_bound<T>(#name, bound, [](auto x, auto) { return name(x); }, [](Exact x, Exact) { return std::name(x); })
#define BOUND_BINARY(name, bound) \
  check_bound<T>(                 \
      #name, bound, [](auto x, auto y) { return name(x, y); }, [](Exact x, Exact y) { return std::name(x, y); })

TEST_CASE_TEMPLATE("the bounds of docs/numbers.md hold on a GPU", T, float, double) {
  BOUND_UNARY(exp, 3.5);
  BOUND_UNARY(log, 3.5);
  BOUND_UNARY(sin, 3.5);
  BOUND_UNARY(cos, 3.5);
  BOUND_UNARY(tan, 3.5);
  BOUND_UNARY(asin, 3.5);
  BOUND_UNARY(acos, 3.5);
  BOUND_UNARY(atan, 3.5);
  BOUND_UNARY(sinh, 3.5);
  BOUND_UNARY(cosh, 3.5);
  BOUND_BINARY(atan2, 3.5);
  BOUND_BINARY(pow, 3.5);
  BOUND_UNARY(asinh, 1.5);
  BOUND_UNARY(acosh, 1.5);
  BOUND_UNARY(atanh, 1.5);
  BOUND_UNARY(expm1, 1.5);
  BOUND_UNARY(log1p, 1.5);
  BOUND_UNARY(log2, 1.5);
  BOUND_UNARY(log10, 1.5);
  BOUND_BINARY(hypot, 1.5);
}

TEST_CASE_TEMPLATE("remainders are exact for any quotient", T, float, double) {
  const auto [x, y] = operands<T>();
  CHECK(agrees([](auto& a, auto& b) { return a % b; }, x, y));
  CHECK(agrees([](auto& a, auto& b) { return floor_divide(a, b); }, x, y));
}

TEST_CASE("results that a double holds are exact") {
  const Tensor<double> bases = {2, 10, 3, -2, 0.5, 9}, powers = {10, 15, 4, 3, -3, 0.5};
  CHECK(holds(to_device(pow(bases.to(gpu), powers.to(gpu)), cpu), {1024, 1e15, 81, -8, 8, 3}));
  CHECK(holds(to_device(log10(Tensor<double>{1, 1000, 1e22}.to(gpu)), cpu), {0, 3, 22}));
  CHECK(holds(to_device(log2(Tensor<double>{8, 0x1p-1074}.to(gpu)), cpu), {3, -1074}));
}

TEST_CASE("results that a float holds are exact") {
  const Tensor<float> bases = {2, 10, 10, 3, -2, 0.5f, 9, 2}, powers = {10, 3, 10, 4, 3, -3, 0.5f, -149};
  CHECK(holds(to_device(pow(bases.to(gpu), powers.to(gpu)), cpu), {1024, 1000, 1e10f, 81, -8, 8, 3, 0x1p-149f}));
  CHECK(holds(to_device(log10(Tensor<float>{1, 10, 1000, 1e10f}.to(gpu)), cpu), {0, 1, 3, 10}));
  CHECK(holds(to_device(log2(Tensor<float>{1, 8, 0x1p127f, 0x1p-149f}.to(gpu)), cpu), {0, 3, 127, -149}));
  const Tensor<float> runs = {3, 5, 0x3p-149f, 0x3p125f}, rises = {4, -12, 0x4p-149f, 0x4p125f};
  CHECK(holds(to_device(hypot(runs.to(gpu), rises.to(gpu)), cpu), {5, 13, 0x5p-149f, 0x5p125f}));

  const Tensor<float> x = operands<float>().first;
  const Tensor<float> ones = from_values(std::vector<float>(static_cast<std::size_t>(x.size()), 1));
  const Tensor<float> first_powers = to_device(pow(x.to(gpu), ones.to(gpu)), cpu);
  double worst = 0;
  for (std::int64_t i = 0; i < x.size(); ++i) worst = std::max(worst, ulps_between(first_powers(i), x(i)));
  CHECK(worst == 0);
}

/// The dot matters: a float register can be named %f64.
bool uses_double(const auto& expression) { return explain(expression).assembly().find(".f64") != std::string::npos; }

// sin, cos, tan and the remainders keep double for huge arguments, behind a branch.
TEST_CASE("the functions of floats use no double arithmetic") {
  const View x = empty(spec<float>({1024}, gpu)), y = empty(spec<float>({1024}, gpu));
  CHECK_FALSE(uses_double(exp(x) + expm1(x) + pow(x, y)));
  CHECK_FALSE(uses_double(log(x) + log1p(x) + log2(x) + log10(x)));
  CHECK_FALSE(uses_double(sinh(x) + cosh(x) + asinh(x) + acosh(x) + atanh(x)));
  CHECK_FALSE(uses_double(asin(x) + acos(x) + atan(x) + atan2(x, y) + hypot(x, y)));
  CHECK(uses_double(log2(astype<double>(x))));
}

}  // namespace
}  // namespace weft::testing
