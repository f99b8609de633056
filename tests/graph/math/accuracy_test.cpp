// The functions whose results are not exact, against MPFR.
//
// In its long form, the sweep tries every float in each function that is computed inline, or in those that
// WEFT_TEST_FUNCTIONS names, as in "tan,log2".

#include <doctest/doctest.h>
#include <mpfr.h>

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <numbers>
#include <set>

#include <fmt/format.h>

#include "tests/graph/math/support.hpp"
#include "tests/graph/math/sweep.hpp"
#include "tests/support/settings.hpp"
#include "tests/support/soak.hpp"

namespace weft::math::test {
namespace {

class Real {
 public:
  explicit Real(double value = 0) {
    mpfr_init2(value_, 96);
    mpfr_set_d(value_, value, MPFR_RNDN);
  }
  Real(const Real&) = delete;
  Real& operator=(const Real&) = delete;
  ~Real() { mpfr_clear(value_); }

  mpfr_ptr get() { return value_; }

 private:
  mpfr_t value_;
};

using Reference = int (*)(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t);

template <int (*function)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t)>
int unary(mpfr_ptr result, mpfr_srcptr x, mpfr_srcptr, mpfr_rnd_t rounding) {
  return function(result, x, rounding);
}

// MPFR's own gives +inf for -0.
int reference_rsqrt(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding) {
  mpfr_sqrt(result, x, rounding);
  return mpfr_ui_div(result, 1, result, rounding);
}

int reference_sigmoid(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding) {
  mpfr_neg(result, x, rounding);
  mpfr_exp(result, result, rounding);
  mpfr_add_ui(result, result, 1, rounding);
  return mpfr_ui_div(result, 1, result, rounding);
}

int reference_logaddexp(mpfr_ptr result, mpfr_srcptr x, mpfr_srcptr y, mpfr_rnd_t rounding) {
  if (mpfr_less_p(x, y)) std::swap(x, y);
  if (mpfr_inf_p(x) && !mpfr_nan_p(y)) return mpfr_set(result, x, rounding);
  mpfr_sub(result, y, x, rounding);
  mpfr_exp(result, result, rounding);
  mpfr_log1p(result, result, rounding);
  return mpfr_add(result, result, x, rounding);
}

int reference_lgamma(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding) {
  int sign = 0;
  return mpfr_lgamma(result, &sign, x, rounding);
}

// A step of Newton's method from a double's digits. Near 1, erf itself would have lost them.
int reference_erfinv(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding) {
  const double given = mpfr_get_d(x, rounding), guess = inverse_of_erf(given);
  mpfr_set_d(result, guess, rounding);
  if (!std::isfinite(guess) || guess == 0) return 0;
  Real excess;
  if (std::abs(given) < 0.5) {
    mpfr_erf(excess.get(), result, rounding);
    mpfr_sub(excess.get(), excess.get(), x, rounding);
  } else {
    mpfr_erfc(excess.get(), Real(std::abs(guess)).get(), rounding);
    mpfr_d_sub(excess.get(), 1 - std::abs(given), excess.get(), rounding);
    mpfr_mul_d(excess.get(), excess.get(), std::copysign(1, given), rounding);
  }
  mpfr_mul_d(excess.get(), excess.get(), std::exp(guess * guess) / (2 * std::numbers::inv_sqrtpi), rounding);
  return mpfr_sub(result, result, excess.get(), rounding);
}

struct Promise {
  Op op;
  Reference reference;
  double ulps;
};

constexpr Promise promises[] = {
    {Op::Exp, unary<mpfr_exp>, 3.5},
    {Op::Log, unary<mpfr_log>, 3.5},
    {Op::Tanh, unary<mpfr_tanh>, 3.5},
    {Op::Erf, unary<mpfr_erf>, 3.5},
    {Op::Sin, unary<mpfr_sin>, 3.5},
    {Op::Cos, unary<mpfr_cos>, 3.5},
    {Op::Tan, unary<mpfr_tan>, 3.5},
    {Op::Asin, unary<mpfr_asin>, 3.5},
    {Op::Acos, unary<mpfr_acos>, 3.5},
    {Op::Atan, unary<mpfr_atan>, 3.5},
    {Op::Atan2, mpfr_atan2, 3.5},
    {Op::Sinh, unary<mpfr_sinh>, 3.5},
    {Op::Cosh, unary<mpfr_cosh>, 3.5},
    {Op::Asinh, unary<mpfr_asinh>, 1.5},
    {Op::Acosh, unary<mpfr_acosh>, 1.5},
    {Op::Atanh, unary<mpfr_atanh>, 1.5},
    {Op::Expm1, unary<mpfr_expm1>, 1.5},
    {Op::Log1p, unary<mpfr_log1p>, 1.5},
    {Op::Log2, unary<mpfr_log2>, 1.5},
    {Op::Log10, unary<mpfr_log10>, 1.5},
    {Op::Pow, mpfr_pow, 3.5},
    {Op::Hypot, mpfr_hypot, 1.5},
    {Op::Rsqrt, unary<reference_rsqrt>, 1.5},
    {Op::Sigmoid, unary<reference_sigmoid>, 5},
    {Op::Cbrt, unary<mpfr_cbrt>, 1},
    {Op::Exp2, unary<mpfr_exp2>, 3.5},
    {Op::Erfc, unary<mpfr_erfc>, 7},
    {Op::Erfinv, unary<reference_erfinv>, 5},
    {Op::Gamma, unary<mpfr_gamma>, 10},
    {Op::Lgamma, unary<reference_lgamma>, 8},
    {Op::Digamma, unary<mpfr_digamma>, 8},
    {Op::LogAddExp, reference_logaddexp, 5},
};

/// The error in ULPs of `exact`, or of `scale` if that is larger. A wrong sign, NaN or infinity is infinitely wrong.
template <class T>
double error_in_ulps(T actual, Real& exact, double scale) {
  using Limits = std::numeric_limits<T>;
  const T nearest =
      sizeof(T) == 4 ? mpfr_get_flt(exact.get(), MPFR_RNDN) : static_cast<T>(mpfr_get_d(exact.get(), MPFR_RNDN));
  if (is_same_value(actual, nearest)) return 0;
  const bool has_wrong_sign = scale == 0 && std::signbit(actual) != std::signbit(nearest);
  if (!std::isfinite(nearest) || !std::isfinite(actual) || has_wrong_sign) return HUGE_VAL;
  const double size = std::max({std::abs(mpfr_get_d(exact.get(), MPFR_RNDZ)), scale, double{Limits::min()}});
  Real error;
  mpfr_sub_d(error.get(), exact.get(), actual, MPFR_RNDN);
  mpfr_mul_2si(error.get(), error.get(), Limits::digits - 1 - std::ilogb(size), MPFR_RNDN);
  return std::abs(mpfr_get_d(error.get(), MPFR_RNDN));
}

/// Where results overflow or turn subnormal, where a recipe changes its method, and the zeros of sin and cos.
template <class T>
std::vector<T> hard_values() {
  using Limits = std::numeric_limits<T>;
  const double log_max = std::log(double{Limits::max()});
  std::vector<double> centres{1,
                              log_max,
                              log_max - 1,
                              log_max + std::numbers::ln2,
                              std::log(double{Limits::min()}),
                              std::log(double{Limits::denorm_min()}),
                              Limits::min(),
                              Limits::max(),
                              Limits::max() / 1024,
                              std::sqrt(Limits::max()) / 2,
                              0x1p12,
                              0x1p17,
                              0x1p20,
                              0x1p40};
  for (double multiple = 1; multiple < 0x1p42; multiple = std::ceil(multiple * 1.3)) {
    centres.push_back(multiple * std::numbers::pi / 2);
  }
  std::vector<T> values = edge_values<T>();
  for (const double centre : centres) {
    for (const double ulps : {0.0, 1.0, 2.0, 1e2, 1e4, 1e6}) {
      const auto step = static_cast<T>(centre * (ulps * Limits::epsilon()));
      for (const T value : {static_cast<T>(centre) - step, static_cast<T>(centre) + step}) {
        values.insert(values.end(), {value, -value});
      }
    }
  }
  return values;
}

template <class T>
Pairs<T> inputs_for(Op op) {
  constexpr std::size_t count = 12'000;
  const bool is_binary = detail::info_of(op).arity == 2;
  Pairs<T> inputs = is_binary ? sample_pairs<T>(count) : sample_pairs<T>(count, {});
  std::size_t i = inputs.x.size();
  for (const T value : hard_values<T>()) {
    // For pow and hypot, it is the result that comes near the hard value.
    inputs.x[--i] = op == Op::Pow ? std::sqrt(value) : value;
    inputs.y[i] = op == Op::Pow ? 2 : value / 4096;
  }
  return inputs;
}

/// logaddexp adds a positive term to the larger operand. If that is negative, the two can cancel.
double scale_of_terms(Op op, double x, double y) {
  // So can the terms of a reflection, and digamma's near its root.
  if ((op == Op::Lgamma && x < 0) || (op == Op::Digamma && x < 2)) return std::max(4.0, std::log(std::abs(x)));
  if (op != Op::LogAddExp) return 0;
  // The difference is rounded before exp sees it, and its error is multiplied by exp's result.
  const double difference = std::abs(x - y);
  return std::max(std::abs(std::max(x, y)), difference < 1e3 ? difference * std::exp(-difference) : 0);
}

template <class T>
void check_promise(const Promise& promise) {
  const Pairs<T> inputs = inputs_for<T>(promise.op);
  const Array<T>& x = inputs.x;
  const Array<T>& y = inputs.y;
  std::vector<Real> exact(x.size());
  for (std::size_t i = 0; i < x.size(); ++i)
    promise.reference(exact[i].get(), Real(x[i]).get(), Real(y[i]).get(), MPFR_RNDN);

  for (const bool has_fma : fma_settings()) {
    const bool is_binary = detail::info_of(promise.op).arity == 2;
    const Array<T> actual = is_binary ? apply_to<T>(promise.op, has_fma, x, y) : apply_to<T>(promise.op, has_fma, x);
    std::vector<double> errors(x.size());
    for (std::size_t i = 0; i < x.size(); ++i) {
      errors[i] = error_in_ulps(actual[i], exact[i], scale_of_terms(promise.op, x[i], y[i]));
    }
    const auto worst = static_cast<std::size_t>(std::ranges::max_element(errors) - errors.begin());
    INFO(name_of(promise.op), " with has_fma = ", has_fma, ": ", describe(x[worst]), ", ", describe(y[worst]),
         " gives ", describe(actual[worst]));
    CHECK(errors[worst] <= promise.ulps);
  }
}

TEST_CASE_TEMPLATE("math functions keep their bounds over the whole range", T, float, double) {
  for (const Promise& promise : promises) check_promise<T>(promise);
}

bool is_inline(Op op) {
  const Recipe& recipe = *recipe_for({op, DType::Float32, DType::Float32}, true);
  return std::ranges::count(recipe.steps, RecipeStep::Kind::Call, &RecipeStep::kind) == 0;
}

bool is_chosen(Op op) {
  const char* const names = std::getenv("WEFT_TEST_FUNCTIONS");
  if (names == nullptr) return !testing::is_soak() || is_inline(op);
  return fmt::format(",{},", names).find(fmt::format(",{},", name_of(op))) != std::string::npos;
}

void check_extremes(const Promise& promise, const std::string& target, const Extremes& found) {
  const std::string report = fmt::format("{} on {}: {:.3f} ULP of {} at {} ({:a}), which gives {}", name_of(promise.op),
                                         target, found.ulps, promise.ulps, found.input, found.input, found.output);
  if (testing::is_soak()) std::cout << report << std::endl;
  INFO(report);
  CHECK(found.ulps + sweep_precision <= promise.ulps);
  Real exact;
  promise.reference(exact.get(), Real(found.input).get(), nullptr, MPFR_RNDN);
  if (found.ulps > 0) CHECK(std::abs(error_in_ulps(found.output, exact, 0) - found.ulps) <= sweep_precision);
  for (const Op bounded : {Op::Sin, Op::Cos, Op::Tanh, Op::Erf, Op::Sigmoid}) {
    if (promise.op == bounded) CHECK(found.largest_output <= 1);
  }
}

TEST_CASE("a sweep of the floats through kernels keeps the bounds") {
  const testing::SavedSettings saved;
  set_num_threads(1);
  // The oldest target has no FMA, and all that have it give the same bits.
  const std::vector<std::string> targets = testing::available_targets();
  int swept = 0;
  for (const std::string& target : std::set{targets.back(), targets.front()}) {
    set_target(target);
    for (const Promise& promise : promises) {
      if (info_of(promise.op).arity != 1 || !is_chosen(promise.op)) continue;
      const auto function = std::ranges::find(swept_functions(), promise.op, &Swept::op);
      REQUIRE_MESSAGE(function != swept_functions().end(), "sweep.cpp has no reference for ", name_of(promise.op));
      check_extremes(promise, target, sweep(*function, testing::is_soak() ? 1 : 4099));
      ++swept;
    }
  }
  CHECK(swept > 0);
}

TEST_CASE_TEMPLATE("math functions are exact where users expect it", T, float, double) {
  constexpr T infinity = std::numeric_limits<T>::infinity();
  for (const bool has_fma : fma_settings()) {
    CAPTURE(has_fma);
    const auto value = [=](Op op, auto... operands) { return apply_once(op, has_fma, static_cast<T>(operands)...); };
    CHECK(value(Op::Exp, 0) == 1);
    CHECK(value(Op::Exp, -infinity) == 0);
    CHECK(value(Op::Log, 1) == 0);
    CHECK(value(Op::Cos, 0) == 1);
    CHECK(value(Op::Cos, std::numbers::pi) == -1);
    CHECK(value(Op::Sin, std::numbers::pi / 2) == 1);
    CHECK(value(Op::Sigmoid, 0) == 0.5);
    CHECK(value(Op::Sigmoid, 50) == 1);
    CHECK(value(Op::Log2, 8) == 3);
    CHECK(value(Op::Log10, 1000) == 3);
    CHECK(value(Op::Hypot, 3, 4) == 5);
    CHECK(value(Op::Erfc, 0) == 1);
    CHECK(value(Op::Lgamma, 2) == 0);
    for (int n = 1; n < 200; ++n) {
      CHECK(value(Op::Cbrt, -n * n * n) == static_cast<T>(-n));
      CHECK(value(Op::Exp2, 50 - n) == std::ldexp(T{1}, 50 - n));
    }
    for (int n = 1, factorial = 1; n < 12; factorial *= n++) CHECK(value(Op::Gamma, n) == static_cast<T>(factorial));
    CHECK(value(Op::Pow, 3, 4) == 81);
    CHECK(value(Op::LogAddExp, -infinity, 2) == 2);
    for (const T far : {T{20}, T{1e30F}, infinity}) {
      for (const Op op : {Op::Tanh, Op::Erf}) {
        CHECK(value(op, far) == 1);
        CHECK(value(op, -far) == -1);
      }
    }
  }
}

TEST_CASE_TEMPLATE("tanh, erf, sin and cos stay within [-1, 1]", T, float, double) {
  const auto check_range = [](Op op, double start, double step) {
    Array<T> x(50'000);
    for (std::size_t i = 0; i < x.size(); ++i) x[i] = static_cast<T>(start + step * static_cast<double>(i));
    for (const bool has_fma : fma_settings()) {
      INFO(name_of(op), " with has_fma = ", has_fma);
      const Array<T> y = apply_to<T>(op, has_fma, x);
      CHECK(Array<T>(std::abs(y)).max() <= 1);
    }
  };
  check_range(Op::Tanh, 0, 5e-4);
  check_range(Op::Erf, 0, 2e-4);
  // In float32, these steps reach every reduced argument near the peak.
  const double step = sizeof(T) == 4 ? 0x1p-24 : 0x1p-40;
  check_range(Op::Sin, std::numbers::pi / 2 - 25'000 * step, step);
  check_range(Op::Cos, 0, step);
}

}  // namespace
}  // namespace weft::math::test
