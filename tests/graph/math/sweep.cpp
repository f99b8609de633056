#include "tests/graph/math/sweep.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <vector>

#include <boost/math/special_functions/digamma.hpp>
#include <boost/math/special_functions/erf.hpp>

#include <weft/detail/compose.hpp>
#include <weft/wrap.hpp>

// Several times as fast as the C library's on huge arguments, which are nearly half of all floats.
extern "C" double Sleef_sin_u35(double), Sleef_cos_u35(double);

namespace weft::math::test {
namespace {

using detail::Op;

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// Far enough out to overflow or underflow a float, and short of the C library's slow paths for errors.
double tamed(double x) { return std::clamp(x, -200.0, 200.0); }

double slope_of_lgamma(double x) {
  if (x == 0) return -1 / x;
  return std::isnan(x) || (x < 0 && x == std::floor(x)) ? not_a_number : std::isinf(x) ? x : boost::math::digamma(x);
}

constexpr Swept functions[] = {
    {Op::Exp, [](double x) { return std::exp(tamed(x)); }, Parity::None},
    {Op::Log, [](double x) { return x < 0 ? not_a_number : std::log(x); }, Parity::None},
    {Op::Sin, Sleef_sin_u35, Parity::Odd},
    {Op::Cos, Sleef_cos_u35, Parity::Even},
    {Op::Tanh, std::tanh, Parity::Odd},
    {Op::Erf, std::erf, Parity::Odd},
    {Op::Erfc, std::erfc, Parity::None},
    {Op::Erfinv, inverse_of_erf, Parity::Odd},
    {Op::Cbrt, std::cbrt, Parity::Odd},
    {Op::Exp2, [](double x) { return std::exp2(tamed(x)); }, Parity::None},
    {Op::Gamma, std::tgamma, Parity::None},
    {Op::Lgamma, std::lgamma, Parity::None},
    {Op::Digamma, slope_of_lgamma, Parity::None},
    {Op::Sigmoid, [](double x) { return 1 / (1 + std::exp(tamed(-x))); }, Parity::None},
    {Op::Rsqrt, [](double x) { return x < 0 ? not_a_number : 1 / std::sqrt(x); }, Parity::None},
    {Op::Tan, std::tan, Parity::Odd},
    {Op::Asin, std::asin, Parity::Odd},
    {Op::Acos, std::acos, Parity::None},
    {Op::Atan, std::atan, Parity::Odd},
    {Op::Sinh, [](double x) { return std::sinh(tamed(x)); }, Parity::Odd},
    {Op::Cosh, [](double x) { return std::cosh(tamed(x)); }, Parity::Even},
    {Op::Asinh, std::asinh, Parity::Odd},
    {Op::Acosh, std::acosh, Parity::None},
    {Op::Atanh, std::atanh, Parity::Odd},
    {Op::Expm1, [](double x) { return std::expm1(tamed(x)); }, Parity::None},
    {Op::Log1p, std::log1p, Parity::None},
    {Op::Log2, std::log2, Parity::None},
    {Op::Log10, std::log10, Parity::None},
};

/// Without branches, so that a loop of these is vectorised.
int differ(float a, float b) {
  return int{std::bit_cast<std::uint32_t>(a) != std::bit_cast<std::uint32_t>(b)} & (int{a == a} | int{b == b});
}

double error_in_ulps(float actual, double exact) {
  const auto nearest = static_cast<float>(exact);
  if (!std::isfinite(nearest) || !std::isfinite(actual) || std::signbit(actual) != std::signbit(nearest))
    return HUGE_VAL;
  const double size = std::max<double>(std::abs(exact), std::numeric_limits<float>::min());
  const auto power_of_two = std::bit_cast<double>(std::bit_cast<std::uint64_t>(size) >> 52 << 52);
  return std::abs(exact - actual) / (power_of_two * std::numeric_limits<float>::epsilon());
}

/// Neighbouring floats of a run have one exponent, and so are evenly spaced.
constexpr int run_length = 256;
using Run = std::array<double, run_length>;

/// Most floats are so small or so large that a function is a straight line across their run, to 2^-33 of its value.
bool fill_if_straight(Run& exact, double (*reference)(double), const float* inputs) {
  constexpr int last = run_length - 1, middle = run_length / 2;
  const double start = reference(inputs[0]), centre = reference(inputs[middle]), end = reference(inputs[last]);
  if (start == end ? centre == start : std::isnan(start) && std::isnan(centre) && std::isnan(end)) {
    // An infinity or a NaN among the inputs would not be between its neighbours.
    if (!std::isfinite(inputs[0])) return false;
    exact.fill(start);
    return true;
  }
  const double slope = (end - start) / last;
  const bool is_straight =
      std::abs(start + slope * middle - centre) < 0x1p-33 * std::min(std::abs(start), std::abs(end));
  for (int i = 0; i < run_length; ++i) exact[i] = start + slope * i;
  return is_straight;
}

void compare_run(const float* inputs, const float* outputs, const Run& exact, Extremes& extremes) {
  int differences = 0;
  for (int i = 0; i < run_length; ++i) differences |= differ(outputs[i], static_cast<float>(exact[i]));
  if (differences == 0) return;
  for (int i = 0; i < run_length; ++i) {
    if (differ(outputs[i], static_cast<float>(exact[i])) == 0) continue;
    extremes.largest_output = std::max(extremes.largest_output, std::abs(outputs[i]));
    const double ulps = error_in_ulps(outputs[i], exact[i]);
    if (ulps > extremes.ulps) extremes = {ulps, inputs[i], outputs[i], extremes.largest_output};
  }
}

/// Takes a run of positive inputs, and then the same negated.
void compare_runs(const Swept& function, bool is_dense, const float* inputs, const float* outputs, Extremes& extremes) {
  Run exact;
  for (const int first : {0, run_length}) {
    if (first == 0 || function.parity == Parity::None) {
      if (!is_dense || !fill_if_straight(exact, function.reference, inputs + first)) {
        std::transform(inputs + first, inputs + first + run_length, exact.begin(), function.reference);
      }
    } else if (function.parity == Parity::Odd) {
      for (double& value : exact) value = -value;
    }
    compare_run(inputs + first, outputs + first, exact, extremes);
  }
}

}  // namespace

double inverse_of_erf(double x) {
  if (x == 0) return x;
  return std::abs(x) < 1 ? boost::math::erf_inv(x) : std::abs(x) == 1 ? x * HUGE_VAL : not_a_number;
}

std::span<const Swept> swept_functions() { return functions; }

Extremes sweep(const Swept& function, std::uint32_t stride) {
  constexpr int block_length = 1 << 16;
  std::vector<float> inputs(block_length), outputs(block_length);
  const Lazy<float> expression(detail::compose(function.op, {wrap(inputs)}));
  Extremes extremes;
  for (std::uint32_t bits = 0; bits <= INT32_MAX;) {
    for (int first = 0; first < block_length; first += 2 * run_length) {
      for (int i = 0; i < run_length; ++i, bits += stride) {
        inputs[first + i] = std::bit_cast<float>(bits);
        inputs[first + run_length + i] = -std::bit_cast<float>(bits);
      }
    }
    wrap(outputs) = expression;
    for (int first = 0; first < block_length; first += 2 * run_length) {
      compare_runs(function, stride == 1, &inputs[first], &outputs[first], extremes);
    }
  }
  return extremes;
}

}  // namespace weft::math::test
