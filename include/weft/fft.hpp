#pragma once

// The array API's fft extension, in the library weft::fft. All is lazy, and the other axes are a batch. Integers are
// worked as double, and 16-bit floats as float.

#include <concepts>
#include <cstdint>
#include <optional>

#include <weft/weft.hpp>

namespace weft {

/// The number of samples along each transformed axis. The input is cut to it, or padded with zeros.
struct Length {
  template <detail::Integral... Extents>
  explicit Length(Extents... extents) : value{extents...} {}
  explicit Length(const Shape& extents) : value(extents) {}
  Shape value;
};

/// Which direction divides by the length, or that both divide by its root.
enum class Norm : std::uint8_t { backward, ortho, forward };

namespace detail {

/// The kinds of signal: complex, real, or with a real spectrum.
enum class Signal : std::uint8_t { Any, Real, Hermitian };

struct TransformOptions {
  void set(const Length& given) { length = given.value; }
  void set(const Axes& given) { axes = given; }
  void set(Norm given) { norm = given; }

  const char* caller;
  Signal signal;
  bool is_inverse;
  int rank;  ///< How many axes it takes, or 0 for any number.
  std::optional<Shape> length{};
  std::optional<Axes> axes{};
  Norm norm = Norm::backward;
};

template <class Option>
concept TransformOption =
    std::same_as<Option, Length> || std::same_as<Option, Axes> || std::same_as<Option, Norm> || Integral<Option>;

constexpr DType spectrum_dtype(DType x) { return is_inexact(x) ? complex_dtype(x) : DType::Complex128; }
constexpr DType samples_dtype(DType x) { return real_dtype(spectrum_dtype(x)); }
constexpr DType filtered_dtype(DType a, DType b) {
  const DType both = result_type(a, b);
  return is_complex(both) ? both : samples_dtype(both);
}

NodeRef make_transform(const Argument& x, const TransformOptions& options);
NodeRef make_frequencies(DType dtype, std::int64_t count, double spacing, bool is_half_spectrum);
NodeRef make_shift(const Argument& x, const Axes* axes, bool is_inverse);
NodeRef make_fft_convolution(const Argument& a, const Argument& b, ConvolveMode mode, const Axes& axes);

}  // namespace detail

namespace fft {

using weft::Length, weft::Norm;

#define WEFT_TRANSFORM(name, signal, is_inverse, rank, result)                                \
  template <Expression X, detail::TransformOption... Options>                                 \
  auto name(const X& x, const Options&... options) {                                          \
    const detail::TransformOptions defaults{#name, detail::Signal::signal, is_inverse, rank}; \
    return detail::lazy_by_t<detail::result, X>(                                              \
        detail::make_transform(x, detail::with_options(defaults, options...)));               \
  }

// The options are a Length, Axes or a plain integer for one axis, and a Norm, in any order.

/// Along the last axis, the last two, or all.
WEFT_TRANSFORM(fft, Any, false, 1, spectrum_dtype)
WEFT_TRANSFORM(fft2, Any, false, 2, spectrum_dtype)
WEFT_TRANSFORM(fftn, Any, false, 0, spectrum_dtype)
WEFT_TRANSFORM(ifft, Any, true, 1, spectrum_dtype)
WEFT_TRANSFORM(ifft2, Any, true, 2, spectrum_dtype)
WEFT_TRANSFORM(ifftn, Any, true, 0, spectrum_dtype)
/// Of real numbers. The last transformed axis keeps its `n / 2 + 1` frequencies from 0 up.
WEFT_TRANSFORM(rfft, Real, false, 1, spectrum_dtype)
WEFT_TRANSFORM(rfft2, Real, false, 2, spectrum_dtype)
WEFT_TRANSFORM(rfftn, Real, false, 0, spectrum_dtype)
/// Their inverses. Without a Length, that axis gets an even one.
WEFT_TRANSFORM(irfft, Real, true, 1, samples_dtype)
WEFT_TRANSFORM(irfft2, Real, true, 2, samples_dtype)
WEFT_TRANSFORM(irfftn, Real, true, 0, samples_dtype)
/// The real spectrum of a Hermitian signal, of which `x` is the first half, and its inverse.
WEFT_TRANSFORM(hfft, Hermitian, false, 1, samples_dtype)
WEFT_TRANSFORM(ihfft, Hermitian, true, 1, spectrum_dtype)

#undef WEFT_TRANSFORM

/// The frequency of each element of `fft`'s result, in cycles for each unit of the samples' spacing.
template <std::floating_point T = double>
Lazy<T> fftfreq(detail::Integer count, double spacing = 1) {
  return Lazy<T>(detail::make_frequencies(dtype_of<T>, count.value, spacing, false));
}

template <std::floating_point T = double>
Lazy<T> rfftfreq(detail::Integer count, double spacing = 1) {
  return Lazy<T>(detail::make_frequencies(dtype_of<T>, count.value, spacing, true));
}

#define WEFT_SHIFT(name, is_inverse)                                      \
  template <Expression X>                                                 \
  auto name(const X& x) {                                                 \
    return detail::lazy_t<X>(detail::make_shift(x, nullptr, is_inverse)); \
  }                                                                       \
  template <Expression X>                                                 \
  auto name(const X& x, const Axes& axes) {                               \
    return detail::lazy_t<X>(detail::make_shift(x, &axes, is_inverse));   \
  }

/// Moves the frequency 0 to the middle of those axes, or of all, and back.
WEFT_SHIFT(fftshift, false)
WEFT_SHIFT(ifftshift, true)

#undef WEFT_SHIFT

/// The convolution along those axes, by transforms, which is quicker than `convolve` for a long filter. The other axes
/// broadcast. With `same`, the result has the extents of `a`.
template <Expression A, Expression B>
auto fftconvolve(const A& a, const B& b, ConvolveMode mode = ConvolveMode::full, const Axes& axes = -1) {
  return detail::lazy_by_t<detail::filtered_dtype, A, B>(detail::make_fft_convolution(a, b, mode, axes));
}

}  // namespace fft
}  // namespace weft
