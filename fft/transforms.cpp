#include "fft/transforms.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <vector>

#include "core/process/executor.hpp"
#include "core/storage/memory.hpp"

namespace weft::fft {
namespace {

using runtime::Workspace;
using std::int64_t;
using Turn = std::complex<double>;

/// From here on a row outgrows a core's cache, and is transformed as a matrix.
constexpr int64_t least_split_length = 1 << 17;
constexpr int64_t least_shared_elements = 1 << 14;

template <class Run>
void share(int64_t count, int64_t elements, const Run& run) {
  if (elements < least_shared_elements) return run(0, count);
  runtime::share_among_threads(static_cast<std::size_t>(count), [&](std::size_t first, std::size_t last) {
    run(static_cast<int64_t>(first), static_cast<int64_t>(last));
  });
}

/// Without the C library's care for infinities, which a transform spreads as NaN anyway.
Turn times(Turn a, Turn b) {
  return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}

/// The powers of a root of unity, each as the product of two that are stored.
class Turns {
 public:
  Turns(Direction direction, int64_t order, int64_t count)
      : shift_(std::bit_width(static_cast<std::uint64_t>(count)) / 2) {
    const auto turn = [=](int64_t power) {
      // Whole quarters are exact, and leave a small angle.
      const int64_t quarters = (8 * power + order) / (2 * order);
      Turn value = std::polar(
          1.0, std::numbers::pi / 2 * static_cast<double>(4 * power - quarters * order) / static_cast<double>(order));
      for (int64_t i = 0; i < quarters; ++i) value = {-value.imag(), value.real()};
      return direction == Direction::Forward ? conj(value) : value;
    };
    for (int64_t power = 0; power < int64_t{1} << shift_; ++power) fine_.push_back(turn(power));
    for (int64_t power = 0; power < count; power += int64_t{1} << shift_) coarse_.push_back(turn(power));
  }

  Turn operator[](int64_t power) const {
    const auto place = static_cast<std::size_t>(power);
    return times(coarse_[place >> shift_], fine_[place & (fine_.size() - 1)]);
  }

 private:
  int shift_;
  std::vector<Turn> fine_, coarse_;
};

/// Gathers a few columns at a time into rows, and transforms those. `finish(first, count, rows, pitch)` takes them.
template <class Real, class Finish>
void for_blocks_of_columns(Direction direction, const std::complex<Real>* input, int64_t length, int64_t columns,
                           const Finish& finish) {
  using Number = std::complex<Real>;
  constexpr int64_t line = 64 / sizeof(Number), bytes_of_a_block = 1 << 18;
  // The odd count of lines keeps the rows in different sets of the cache.
  const int64_t pitch = ((length + line - 1) / line | 1) * line;
  const int64_t width = std::min(columns, std::clamp<int64_t>(bytes_of_a_block / 64 / length * line, line, 4 * line));
  const auto plan = Plan<Real>::of(direction, length);
  share((columns + width - 1) / width, length * columns, [&](int64_t first_block, int64_t last_block) {
    const Workspace<Number> room(static_cast<std::size_t>((width + 1) * pitch));
    Number* const rows = room.data();
    for (int64_t first = first_block * width; first < std::min(last_block * width, columns); first += width) {
      const int64_t count = std::min(width, columns - first);
      for (int64_t i = 0; i < length; ++i) {
        const Number* const from = input + i * columns + first;
        for (int64_t j = 0; j < count && i + 8 < length; j += line) __builtin_prefetch(from + 8 * columns + j);
        for (int64_t j = 0; j < count; ++j) rows[(j + 1) * pitch + i] = from[j];
      }
      for (int64_t j = 0; j < count; ++j)
        plan->run(reinterpret_cast<Real*>(rows + (j + 1) * pitch), reinterpret_cast<Real*>(rows + j * pitch));
      finish(first, count, rows, pitch);
    }
  });
}

/// The arrays may be the same.
template <class Real>
void by_columns(Direction direction, const std::complex<Real>* input, std::complex<Real>* output, int64_t length,
                int64_t columns) {
  for_blocks_of_columns(direction, input, length, columns,
                        [=](int64_t first, int64_t count, const std::complex<Real>* rows, int64_t pitch) {
                          for (int64_t i = 0; i < length; ++i) {
                            for (int64_t j = 0; j < count; ++j) output[i * columns + first + j] = rows[j * pitch + i];
                          }
                        });
}

/// The factor of a long length that is nearest below its root, or 0 if that is too small to help.
int64_t split_of(int64_t length) {
  constexpr int64_t least_factor = 32;
  if (length < least_split_length) return 0;
  for (auto factor = static_cast<int64_t>(std::sqrt(length)); factor >= least_factor; --factor) {
    if (length % factor == 0) return factor;
  }
  return 0;
}

// Bailey's way with a long row: as a matrix, by columns, then times the twiddles and transposed, and by columns again.
template <class Real>
void transform_row(Direction direction, const std::complex<Real>* input, std::complex<Real>* output, int64_t length) {
  const int64_t height = split_of(length);
  if (height == 0)
    return Plan<Real>::for_one_row(direction, length)
        .run(reinterpret_cast<const Real*>(input), reinterpret_cast<Real*>(output));
  const Turns turns(direction, length, length);
  const auto twiddle = [&](int64_t first, int64_t count, const std::complex<Real>* rows, int64_t pitch) {
    for (int64_t j = 0; j < count; ++j) {
      std::complex<Real>* const to = output + (first + j) * height;
      for (int64_t i = 0; i < height; ++i)
        to[i] = std::complex<Real>(times(rows[j * pitch + i], turns[i * (first + j)]));
    }
  };
  for_blocks_of_columns(direction, input, height, length / height, twiddle);
  by_columns(direction, output, output, length / height, height);
}

/// Real numbers in pairs are a complex row of half the length. This turns its spectrum into theirs, or back.
template <class Real>
void untangle(Direction direction, const std::complex<Real>* input, std::complex<Real>* output, int64_t half) {
  const bool is_forward = direction == Direction::Forward;
  const Turns turns(direction, 2 * half, half / 2 + 1);
  share(half / 2, half, [&](int64_t first, int64_t last) {
    for (int64_t k = first + 1; k <= last; ++k) {
      const Turn low = input[k], high = conj(Turn(input[half - k]));
      const Turn even = (low + high) * (is_forward ? 0.5 : 1);
      const Turn odd = times(times(low - high, turns[k]), {0, is_forward ? -0.5 : 1});
      output[k] = std::complex<Real>(even + odd);
      output[half - k] = std::complex<Real>(conj(even - odd));
    }
  });
}

/// The library's real transforms of such lengths are slower than its complex ones.
bool is_quicker_as_complex(int64_t length) {
  if (length % 2 == 0 || length < 2048) return false;
  int64_t rest = length;
  for (const int prime : {3, 5, 7, 11, 13}) {
    while (rest % prime == 0) rest /= prime;
  }
  return rest > 64 || split_of(length) != 0;
}

bool is_split_in_pairs(int64_t length) { return length % 2 == 0 && split_of(length / 2) != 0; }

}  // namespace

template <class Real>
void transform_columns(Direction direction, const std::complex<Real>* input, std::complex<Real>* output, int64_t length,
                       int64_t columns) {
  columns == 1 ? transform_row(direction, input, output, length)
               : by_columns(direction, input, output, length, columns);
}

template <class Real>
void transform_from_real(const Real* input, std::complex<Real>* output, int64_t length) {
  const int64_t half = length / 2;
  if (is_split_in_pairs(length)) {
    transform_row(Direction::Forward, reinterpret_cast<const std::complex<Real>*>(input), output, half);
    output[half] = output[0].real() - output[0].imag();
    output[0] = output[0].real() + output[0].imag();
    untangle(Direction::Forward, output, output, half);
  } else if (is_quicker_as_complex(length)) {
    const Workspace<std::complex<Real>> signal(static_cast<std::size_t>(length)),
        spectrum(static_cast<std::size_t>(length));
    std::copy_n(input, length, signal.data());
    transform_row(Direction::Forward, signal.data(), spectrum.data(), length);
    std::copy_n(spectrum.data(), half + 1, output);
    output[0].imag(0);
  } else {
    Plan<Real>::for_one_row(Direction::FromReal, length).run(input, reinterpret_cast<Real*>(output));
  }
}

template <class Real>
void transform_to_real(const std::complex<Real>* input, Real* output, int64_t length) {
  const int64_t half = length / 2;
  if (is_split_in_pairs(length)) {
    const Workspace<std::complex<Real>> spectrum(static_cast<std::size_t>(half));
    spectrum.data()[0] = {input[0].real() + input[half].real(), input[0].real() - input[half].real()};
    untangle(Direction::Backward, input, spectrum.data(), half);
    transform_row(Direction::Backward, spectrum.data(), reinterpret_cast<std::complex<Real>*>(output), half);
  } else if (is_quicker_as_complex(length)) {
    const Workspace<std::complex<Real>> spectrum(static_cast<std::size_t>(length)),
        signal(static_cast<std::size_t>(length));
    spectrum.data()[0] = input[0].real();
    for (int64_t k = 1; k <= half; ++k) spectrum.data()[length - k] = conj(spectrum.data()[k] = input[k]);
    transform_row(Direction::Backward, spectrum.data(), signal.data(), length);
    std::ranges::transform(signal.items(), output, [](std::complex<Real> z) { return z.real(); });
  } else {
    Plan<Real>::for_one_row(Direction::ToReal, length).run(reinterpret_cast<const Real*>(input), output);
  }
}

#define WEFT_TRANSFORMS_OF(Real)                                                                                \
  template void transform_columns(Direction, const std::complex<Real>*, std::complex<Real>*, int64_t, int64_t); \
  template void transform_from_real(const Real*, std::complex<Real>*, int64_t);                                 \
  template void transform_to_real(const std::complex<Real>*, Real*, int64_t);

WEFT_TRANSFORMS_OF(float)
WEFT_TRANSFORMS_OF(double)

}  // namespace weft::fft
