// Statistics, samples and sets, and the two libraries beside the runtime, through the public functions.

#include <algorithm>
#include <optional>

#include "tests/numpy/script.hpp"

#ifdef WEFT_TEST_HAS_EXTENSIONS
#include <weft/fft.hpp>
#include <weft/linalg.hpp>
#endif

namespace weft::script {
namespace {

/// `function` of a number or an array.
template <class Function>
AnyLazy of_operand(const Value& value, Function function) {
  return holds<detail::Number>(value) ? AnyLazy(function(real_number(value))) : AnyLazy(function(array(value)));
}

std::optional<double> optional_real(const Values& v, std::size_t i) {
  return is_given(v, i) ? std::optional(real_number(v[i])) : std::nullopt;
}

QuantileMethod quantile_method(const Value& name) {
  const std::vector<std::string> names = {"linear", "lower", "higher", "nearest", "midpoint"};
  return static_cast<QuantileMethod>(std::ranges::find(names, word(name)) - names.begin());
}

// The operand, its axes or `_`, whether they are kept, and other options.
#define OVER_AXES(name, ...)                                                                                        \
  FUNCTION(name, is_given(v, 1) ? name(array(v[0]), list(v[1]), KeepDims(flag(v.at(2))) __VA_OPT__(, ) __VA_ARGS__) \
                                : name(array(v[0]), KeepDims(flag(v.at(2))) __VA_OPT__(, ) __VA_ARGS__))
#define QUANTILE(name)                                                                                        \
  FUNCTION(name, of_operand(v.at(1), [&](const auto& q) {                                                     \
             return is_given(v, 2)                                                                            \
                        ? name(array(v[0]), q, list(v[2]), KeepDims(flag(v.at(3))), quantile_method(v.at(4))) \
                        : name(array(v[0]), q, KeepDims(flag(v.at(3))), quantile_method(v.at(4)));            \
           }))
#define COVARIANCE(name)                                                                                         \
  FUNCTION(name, is_given(v, 1)                                                                                  \
                     ? name(array(v[0]), array(v[1]), RowVariables(flag(v.at(2))), Correction(integer(v.at(3)))) \
                     : name(array(v[0]), RowVariables(flag(v.at(2))), Correction(integer(v.at(3)))))
#define OF_TWO(name) FUNCTION(name, name(array(v.at(0)), array(v.at(1))))

void add_statistics(Functions& functions) {
  functions.insert({
      QUANTILE(quantile),
      QUANTILE(percentile),
      QUANTILE(nanquantile),
      QUANTILE(nanpercentile),
      OVER_AXES(nansum),
      OVER_AXES(nanprod),
      OVER_AXES(nanmean),
      OVER_AXES(nanmin),
      OVER_AXES(nanmax),
      OVER_AXES(nanargmin),
      OVER_AXES(nanargmax),
      OVER_AXES(nanmedian),
      OVER_AXES(nanvar, Correction(integer(v.at(3)))),
      OVER_AXES(nanstd, Correction(integer(v.at(3)))),
      FUNCTION(nancumsum, nancumsum(array(v.at(0)), bound(v.at(1)))),
      FUNCTION(nancumprod, nancumprod(array(v.at(0)), bound(v.at(1)))),
      COVARIANCE(cov),
      COVARIANCE(corrcoef),
      FUNCTION(partition, partition(array(v.at(0)), shape(v.at(1)), integer(v.at(2)))),
      FUNCTION(argpartition, argpartition(array(v.at(0)), shape(v.at(1)), integer(v.at(2)))),
      FUNCTION(lexsort, holds<Arrays>(v.at(0)) ? lexsort(arrays(v[0]), integer(v.at(1)))
                                               : lexsort(array(v[0]), integer(v.at(1)))),
      OF_TWO(isin),
      OF_TWO(intersect1d),
      OF_TWO(union1d),
      OF_TWO(setdiff1d),
      OF_TWO(setxor1d),
      OF_TWO(polyval),
      FUNCTION(interp, interp(array(v.at(0)), array(v.at(1)), array(v.at(2)),
                              {optional_real(v, 3), optional_real(v, 4), optional_real(v, 5)})),
      FUNCTION(gradient, of_operand(v.at(1),
                                    [&](const auto& spacing) {
                                      return gradient(array(v[0]), spacing, bound(v.at(2)),
                                                      EdgeOrder(static_cast<int>(integer(v.at(3)))));
                                    })),
      FUNCTION(
          trapezoid,
          of_operand(v.at(1), [&](const auto& spacing) { return trapezoid(array(v[0]), spacing, integer(v.at(2))); })),
      FUNCTION(member, arrays(v.at(0)).at(static_cast<std::size_t>(integer(v.at(1))))),
  });
}

#ifdef WEFT_TEST_HAS_EXTENSIONS

linalg::Triangle triangle(const Values& v, std::size_t i) {
  return is_given(v, i) && flag(v[i]) ? linalg::upper : linalg::lower;
}

linalg::Order order_named(const Value& name) {
  if (holds<std::string>(name)) return word(name) == "fro" ? linalg::frobenius : linalg::nuclear;
  return linalg::Order(real_number(name));
}

template <class Transform>
AnyLazy transformed(const Values& v, Transform transform) {
  const Norm norm = word(v.at(3)) == "ortho" ? Norm::ortho : word(v[3]) == "forward" ? Norm::forward : Norm::backward;
  const auto with_axes = [&](const auto&... length) {
    return is_given(v, 2) ? transform(array(v[0]), list(v[2]), length..., norm)
                          : transform(array(v[0]), norm, length...);
  };
  return is_given(v, 1) ? with_axes(Length(shape(v[1]))) : with_axes();
}

#define OF_MATRIX(name, ...) FUNCTION(name, linalg::name(array(v.at(0)) __VA_OPT__(, ) __VA_ARGS__))
#define MEMBERS(name, call, ...)         \
  {#name, [](const Values& v) -> Value { \
     const auto [__VA_ARGS__] = call;    \
     return Arrays{__VA_ARGS__};         \
   }}
#define TRANSFORM(name) FUNCTION(name, transformed(v, [](const auto&... arguments) { return fft::name(arguments...); }))

void add_extensions(Functions& functions) {
  using linalg::FullMatrices;
  functions.insert({
      OF_MATRIX(solve, array(v.at(1))),
      OF_MATRIX(inv),
      OF_MATRIX(det),
      OF_MATRIX(pinv),
      OF_MATRIX(matrix_rank),
      OF_MATRIX(solve_triangular, array(v.at(1)), triangle(v, 2), linalg::UnitDiagonal(flag(v.at(3)))),
      OF_MATRIX(cholesky, triangle(v, 1)),
      OF_MATRIX(eigvalsh, triangle(v, 1)),
      OF_MATRIX(eigvals),
      OF_MATRIX(svdvals),
      OF_MATRIX(matrix_power, integer(v.at(1))),
      OF_MATRIX(cross, array(v.at(1)), integer(v.at(2))),
      OF_MATRIX(matrix_norm, order_named(v.at(1)), KeepDims(flag(v.at(2)))),
      OF_MATRIX(vector_norm, list(v.at(1)), KeepDims(flag(v.at(2))), order_named(v.at(3))),
      MEMBERS(slogdet, linalg::slogdet(array(v.at(0))), factor, logarithm),
      MEMBERS(eigh, linalg::eigh(array(v.at(0)), triangle(v, 1)), values, vectors),
      MEMBERS(eig, linalg::eig(array(v.at(0))), values, vectors),
      MEMBERS(qr, linalg::qr(array(v.at(0)), FullMatrices(flag(v.at(1)))), q, r),
      MEMBERS(svd, linalg::svd(array(v.at(0)), FullMatrices(flag(v.at(1)))), u, s, vh),
      MEMBERS(lstsq, linalg::lstsq(array(v.at(0)), array(v.at(1))), x, rest, rank, s),
      TRANSFORM(fft),
      TRANSFORM(ifft),
      TRANSFORM(fft2),
      TRANSFORM(ifft2),
      TRANSFORM(fftn),
      TRANSFORM(ifftn),
      TRANSFORM(rfft),
      TRANSFORM(irfft),
      TRANSFORM(rfft2),
      TRANSFORM(irfft2),
      TRANSFORM(rfftn),
      TRANSFORM(irfftn),
      TRANSFORM(hfft),
      TRANSFORM(ihfft),
      FUNCTION(fftfreq, fft::fftfreq(integer(v.at(0)), real_number(v.at(1)))),
      FUNCTION(rfftfreq, fft::rfftfreq(integer(v.at(0)), real_number(v.at(1)))),
      FUNCTION(fftshift, is_given(v, 1) ? fft::fftshift(array(v[0]), list(v[1])) : fft::fftshift(array(v[0]))),
      FUNCTION(ifftshift, is_given(v, 1) ? fft::ifftshift(array(v[0]), list(v[1])) : fft::ifftshift(array(v[0]))),
      FUNCTION(fftconvolve, fft::fftconvolve(array(v.at(0)), array(v.at(1)),
                                             word(v.at(2)) == "full" ? ConvolveMode::full
                                             : word(v[2]) == "same"  ? ConvolveMode::same
                                                                     : ConvolveMode::valid,
                                             list(v.at(3)))),
  });
}

#endif

}  // namespace

void add_science_functions(Functions& functions) {
  add_statistics(functions);
#ifdef WEFT_TEST_HAS_EXTENSIONS
  add_extensions(functions);
#endif
}

}  // namespace weft::script
