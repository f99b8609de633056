#include "frontend/io/float_text.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <string_view>

#include <fmt/format.h>

namespace weft::io {
namespace {

using std::chars_format;

/// With no `digits`, the shortest text that reads back as `value`. There are never more digits than in that.
template <class T, class... Digits>
std::string to_text(T value, chars_format notation, Digits... digits) {
  char buffer[400];  // The smallest double has 324 digits after the point.
  return {buffer, std::to_chars(std::begin(buffer), std::end(buffer), value, notation, digits...).ptr};
}

double round_to(DType dtype, double value) {
  if (dtype == DType::Float16) return float16(value);
  if (dtype == DType::BFloat16) return bfloat16(value);
  return dtype == DType::Float32 ? static_cast<float>(value) : value;
}

double round_to_digits(double value, int digits_after_point) {
  const std::string text = to_text(value, chars_format::scientific, digits_after_point);
  std::from_chars(text.data(), text.data() + text.size(), value);
  return value;
}

/// The number with the fewest digits that rounds to this 16-bit float.
double shortest_decimal(double value, DType dtype) {
  for (int digits = 0;; ++digits) {
    // The floats below a power of two are closer together, so there the nearest may fail where the next succeeds.
    const double nearest = round_to_digits(value, digits);
    if (round_to(dtype, nearest) == value) return nearest;
    const double unit = std::pow(10.0, std::floor(std::log10(std::abs(value))) - digits);
    const double next = round_to_digits(nearest + std::copysign(unit, value), digits);
    if (round_to(dtype, next) == value) return next;
  }
}

std::string shortest_text(double value, DType dtype, chars_format notation) {
  if (dtype == DType::Float32) return to_text(static_cast<float>(value), notation);
  return to_text(is_half(dtype) ? shortest_decimal(value, dtype) : value, notation);
}

/// From here on a float would print digits that it does not have.
double positional_limit(DType dtype) {
  if (is_half(dtype)) return 1e3;
  return dtype == DType::Float32 ? 1e6 : 1e16;
}

std::string_view name_of_nonfinite(double value) {
  if (std::isnan(value)) return "nan";
  return value < 0 ? "-inf" : "inf";
}

chars_format choose_notation(const std::vector<double>& values, DType dtype, bool suppress) {
  double largest = 0;
  double smallest = std::numeric_limits<double>::infinity();
  for (const double value : values) {
    if (!std::isfinite(value) || value == 0) continue;
    largest = std::max(largest, std::abs(value));
    smallest = std::min(smallest, std::abs(value));
  }
  const bool has_small = smallest < round_to(dtype, 1e-4) || round_to(dtype, largest / smallest) > 1000;
  const bool has_large = largest >= std::min(positional_limit(dtype), 1e8);
  return has_large || (has_small && !suppress) ? chars_format::scientific : chars_format::fixed;
}

/// A finite number, in the parts that are aligned separately: "-1", "25" and "+07" for -1.25e+07.
struct Parts {
  explicit Parts(std::string_view text) {
    const std::string_view mantissa = text.substr(0, text.find('e'));
    whole = mantissa.substr(0, mantissa.find('.'));
    if (whole.size() < mantissa.size()) fraction = mantissa.substr(whole.size() + 1);
    if (mantissa.size() < text.size()) exponent = text.substr(mantissa.size() + 1);
  }
  std::string whole, fraction, exponent;
};

/// What the values of one array share: a notation, and the widest of each part.
class Column {
 public:
  Column(const std::vector<double>& values, DType dtype, const PrintOptions& options, bool always_signed)
      : dtype_(dtype),
        notation_(choose_notation(values, dtype, options.suppress)),
        precision_(options.precision),
        always_signed_(always_signed) {
    for (const double value : values) measure(value);
  }

  [[nodiscard]] std::string format(double value) const {
    const std::size_t width = std::max(whole_ + 1 + fraction_ + (exponent_ != 0 ? 1 + exponent_ : 0), nonfinite_);
    return fmt::format("{:>{}}", with_sign(std::isfinite(value) ? digits(value) : name_of_nonfinite(value)), width);
  }

 private:
  [[nodiscard]] std::string with_sign(std::string_view text) const {
    return std::string(always_signed_ && !text.starts_with('-') ? "+" : "").append(text);
  }

  void measure(double value) {
    if (std::isfinite(value)) {
      const Parts parts = parts_of(value);
      whole_ = std::max(whole_, with_sign(parts.whole).size());
      fraction_ = std::max(fraction_, parts.fraction.size());
      exponent_ = std::max(exponent_, parts.exponent.size());
    } else {
      nonfinite_ = std::max(nonfinite_, with_sign(name_of_nonfinite(value)).size());
    }
  }

  /// The shortest digits that identify the value, rounded if there are too many.
  [[nodiscard]] Parts parts_of(double value) const {
    Parts parts(shortest_text(value, dtype_, notation_));
    if (std::cmp_less_equal(parts.fraction.size(), precision_)) return parts;
    parts = Parts(to_text(value, notation_, precision_));
    parts.fraction.erase(parts.fraction.find_last_not_of('0') + 1);
    return parts;
  }

  /// Pads on the right of the point only.
  [[nodiscard]] std::string digits(double value) const {
    Parts parts = parts_of(value);
    if (notation_ == chars_format::fixed) {
      return fmt::format("{}.{}{}", parts.whole, parts.fraction, std::string(fraction_ - parts.fraction.size(), ' '));
    }
    // A short fraction is filled with the value's true digits, not zeros: 0.1F can print as 1.00000001e-01.
    if (parts.fraction.size() < fraction_) parts = Parts(to_text(value, notation_, static_cast<int>(fraction_)));
    return fmt::format("{}.{}e{}{:0>{}}", parts.whole, parts.fraction, parts.exponent.front(), parts.exponent.substr(1),
                       exponent_ - 1);
  }

  DType dtype_;
  chars_format notation_;
  int precision_;
  bool always_signed_;
  std::size_t whole_ = 0, fraction_ = 0, exponent_ = 0, nonfinite_ = 0;
};

}  // namespace

std::vector<std::string> format_floats(const std::vector<double>& values, DType dtype, const PrintOptions& options,
                                       bool always_signed) {
  const Column column(values, dtype, options, always_signed);
  std::vector<std::string> words;
  words.reserve(values.size());
  for (const double value : values) words.push_back(column.format(value));
  return words;
}

std::string format_float(double value, DType dtype) {
  if (!std::isfinite(value)) return std::string(name_of_nonfinite(value));
  const bool is_extreme = value != 0 && (std::abs(value) < 1e-4 || std::abs(value) >= positional_limit(dtype));
  return shortest_text(value, dtype, is_extreme ? chars_format::scientific : chars_format::fixed);
}

}  // namespace weft::io
