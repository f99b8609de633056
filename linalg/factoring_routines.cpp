// The Calls that factor a square matrix into triangles.

#include <numbers>

#include "linalg/gradients.hpp"
#include "linalg/lapack.hpp"
#include "linalg/routines.hpp"

namespace weft::linalg::routines {
namespace {

constexpr int cost = 100;

/// With partial pivoting. A zero pivot does not stop it.
template <class T>
struct Factors {
  explicit Factors(const CallArray& matrix) : lu(matrix), pivots(static_cast<std::size_t>(lu.rows)) {
    WEFT_LAPACK(getrf, &lu.rows, &lu.rows, lu.data(), &lu.rows, pivots.data(), &info);
  }

  /// The determinant is `fraction * 2^exponent`, so that no partial product overflows.
  struct Determinant {
    [[nodiscard]] T value() const {
      const auto scaled = [this](double part) {
        return static_cast<RealOf<T>>(
            std::ldexp(part, static_cast<int>(std::clamp<std::int64_t>(exponent, -9999, 9999))) + 0.0);
      };
      if constexpr (is_complex(dtype_of<T>))
        return T(scaled(fraction.real()), scaled(fraction.imag()));
      else
        return scaled(fraction);
    }

    std::conditional_t<is_complex(dtype_of<T>), std::complex<double>, double> fraction = 1;
    std::int64_t exponent = 0;
  };

  [[nodiscard]] Determinant determinant() const {
    Determinant product;
    const auto normalised = [&](decltype(product.fraction) number) {
      int power = 0;
      if (std::isfinite(std::abs(number))) std::frexp(std::abs(number), &power);
      product.exponent += power;
      return number * std::ldexp(1.0, -power / 2) * std::ldexp(1.0, power / 2 - power);
    };
    for (Int i = 0; i < lu.rows; ++i)
      product.fraction = normalised(product.fraction * normalised(pivots.data()[i] == i + 1 ? lu(i, i) : -lu(i, i)));
    return product;
  }

  BlasThreads threads;
  Columns<T> lu;
  Workspace<Int> pivots;
  Int info = 0;
};

constexpr auto solve_body = []<class T>(CallInputs inputs, CallResults results) {
  Factors<T> a(inputs[0]);
  set_failure(results, a.info != 0);
  const Columns<T> x(inputs[1]);
  WEFT_LAPACK(getrs, "N", &x.rows, &x.columns, a.lu.data(), &x.rows, a.pivots.data(), x.data(), &x.rows, &a.info);
  x.copy_to(results[1]);
};

// To LAPACK, a row-major triangle is the other one, transposed.
template <bool is_lower>
constexpr auto triangular_body = []<class T>(CallInputs inputs, CallResults results) {
  const BlasThreads threads;
  const Columns<T> x(inputs[1]);
  Int info = 0;
  WEFT_LAPACK(trtrs, is_lower ? "U" : "L", "T", "N", &x.rows, &x.columns, inputs[0].as<T>().data(), &x.rows, x.data(),
              &x.rows, &info);
  if (info != 0) fill_with_nans(results);
  if (info == 0) x.copy_to(results[1]);
  set_failure(results, info != 0);
};

constexpr auto inverse_body = []<class T>(CallInputs inputs, CallResults results) {
  using Limits = std::numeric_limits<RealOf<T>>;
  Factors<T> a(inputs[0]);
  const Int n = a.lu.rows;
  set_failure(results, a.info != 0);
  if (a.info != 0) {
    RealOf<T> size = 0;
    for (const T element : inputs[0].as<T>()) size = std::max(size, std::abs(element));
    const RealOf<T> tiny = size > 0 ? size * Limits::epsilon() : std::sqrt(Limits::min());
    for (Int i = 0; i < n; ++i) a.lu(i, i) = a.lu(i, i) == T(0) ? T(tiny) : a.lu(i, i);
  }
  results[2].as<T>()[0] = a.determinant().value();
  with_workspace<T>(
      [&](T* work, Int* size) { WEFT_LAPACK(getri, &n, a.lu.data(), &n, a.pivots.data(), work, size, &a.info); });
  a.lu.copy_to(results[1]);
};

constexpr auto determinant_body = []<class T>(CallInputs inputs, CallResults results) {
  results[0].as<T>()[0] = Factors<T>(inputs[0]).determinant().value();
};

constexpr auto slogdet_body = []<class T>(CallInputs inputs, CallResults results) {
  const auto [fraction, exponent] = Factors<T>(inputs[0]).determinant();
  const double size = std::abs(fraction);
  results[0].as<T>()[0] = size == 0 ? T(0) : static_cast<T>(fraction / size);
  // Near 1, the two terms must not cancel.
  const auto near = static_cast<int>(std::clamp<std::int64_t>(exponent, -100, 100));
  results[1].as<RealOf<T>>()[0] = static_cast<RealOf<T>>(std::log(std::ldexp(size, near)) +
                                                         static_cast<double>(exponent - near) * std::numbers::ln2);
};

constexpr auto cholesky_body = []<class T>(CallInputs inputs, CallResults results) {
  if (!is_finite<T>(inputs[0], true)) return fill_with_nans(results);
  const BlasThreads threads;
  const auto n = static_cast<Int>(inputs[0].shape[0]);
  T* const factor = results[1].as<T>().data();
  for (std::int64_t row = 0; row < n; ++row)
    std::fill(std::copy_n(inputs[0].as<T>().data() + row * n, row + 1, factor + row * n), factor + (row + 1) * n, T(0));
  Int info = 0;
  WEFT_LAPACK(potrf, "U", &n, factor, &n, &info);
  set_failure(results, info != 0);
};

/// A failure, an array like the last input, and then single numbers.
void factor_shapes(CallInputs inputs, std::span<CallArray> results) {
  std::ranges::fill(results, numbers_like(inputs));
  results[0] = failure;
  results[1] = numbers_like(inputs, inputs.back().shape);
}

void determinant_shapes(CallInputs inputs, std::span<CallArray> results) {
  results.back() = reals_like(inputs);
  results[0] = numbers_like(inputs);
}

}  // namespace

const Call solve(
    {"linalg.solve", {2, 2}, 2, factor_shapes, for_each_dtype<solve_body>, nullptr, gradients::solve, cost});
const Call solve_lower({"linalg.solve_lower",
                        {2, 2},
                        2,
                        factor_shapes,
                        for_each_dtype<triangular_body<true>>,
                        nullptr,
                        gradients::solve_lower});
const Call solve_upper({"linalg.solve_upper",
                        {2, 2},
                        2,
                        factor_shapes,
                        for_each_dtype<triangular_body<false>>,
                        nullptr,
                        gradients::solve_upper});
const Call inverse(
    {"linalg.inv", {2}, 3, factor_shapes, for_each_dtype<inverse_body>, nullptr, gradients::inverse, cost});
const Call determinant({"linalg.det",
                        {2},
                        1,
                        determinant_shapes,
                        for_each_dtype<determinant_body>,
                        nullptr,
                        gradients::determinant,
                        cost});
const Call slogdet(
    {"linalg.slogdet", {2}, 2, determinant_shapes, for_each_dtype<slogdet_body>, nullptr, gradients::slogdet, cost});
const Call cholesky(
    {"linalg.cholesky", {2}, 2, factor_shapes, for_each_dtype<cholesky_body>, nullptr, gradients::cholesky, cost});

}  // namespace weft::linalg::routines
