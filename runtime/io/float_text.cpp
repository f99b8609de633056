#include "runtime/io/float_text.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <string_view>
#include <type_traits>

#include <fmt/format.h>

namespace weft::io {
namespace {

/// The most digits after the point.
constexpr std::size_t precision = 8;

/// From here on a float would print digits that it does not have.
constexpr float float32_positional_limit = 1e6F;

/// With no `digits`, the shortest text that reads back as `value`.
template <class T, class... Digits>
std::string to_text(T value, std::chars_format notation, Digits... digits) {
  char buffer[64];
  return {buffer, std::to_chars(std::begin(buffer), std::end(buffer), value, notation, digits...).ptr};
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

/// The shortest digits that identify the value, rounded if there are too many.
template <class T>
Parts parts_of(T value, std::chars_format notation) {
  Parts parts(to_text(value, notation));
  if (parts.fraction.size() <= precision) return parts;
  parts = Parts(to_text(value, notation, static_cast<int>(precision)));
  parts.fraction.erase(parts.fraction.find_last_not_of('0') + 1);
  return parts;
}

template <class T>
std::string_view name_of_nonfinite(T value) {
  if (std::isnan(value)) return "nan";
  return value < 0 ? "-inf" : "inf";
}

template <class T>
std::chars_format choose_notation(const std::vector<T>& values) {
  T largest = 0;
  T smallest = std::numeric_limits<T>::infinity();
  for (const T value : values) {
    if (!std::isfinite(value) || value == 0) continue;
    largest = std::max(largest, std::abs(value));
    smallest = std::min(smallest, std::abs(value));
  }
  const T limit = std::is_same_v<T, float> ? float32_positional_limit : 1e8F;
  const bool is_wide = largest >= limit || smallest < static_cast<T>(1e-4) || largest / smallest > 1000;
  return is_wide ? std::chars_format::scientific : std::chars_format::fixed;
}

/// The widest of each part, among all the values.
struct Widths {
  std::size_t whole = 0, fraction = 0, exponent = 0, nonfinite = 0;

  [[nodiscard]] std::size_t total() const {
    return std::max(whole + 1 + fraction + (exponent != 0 ? 1 + exponent : 0), nonfinite);
  }
};

template <class T>
Widths measure(const std::vector<T>& values, std::chars_format notation) {
  Widths widths;
  for (const T value : values) {
    if (std::isfinite(value)) {
      const Parts parts = parts_of(value, notation);
      widths.whole = std::max(widths.whole, parts.whole.size());
      widths.fraction = std::max(widths.fraction, parts.fraction.size());
      widths.exponent = std::max(widths.exponent, parts.exponent.size());
    } else {
      widths.nonfinite = std::max(widths.nonfinite, name_of_nonfinite(value).size());
    }
  }
  return widths;
}

/// Pads on the right of the point only.
template <class T>
std::string format_element(T value, std::chars_format notation, const Widths& widths) {
  if (!std::isfinite(value)) return std::string(name_of_nonfinite(value));
  Parts parts = parts_of(value, notation);
  if (notation == std::chars_format::fixed) {
    return fmt::format("{}.{}{}", parts.whole, parts.fraction,
                       std::string(widths.fraction - parts.fraction.size(), ' '));
  }
  // A short fraction is filled with the value's true digits, not zeros: 0.1F can print as 1.00000001e-01.
  if (parts.fraction.size() < widths.fraction) {
    parts = Parts(to_text(value, notation, static_cast<int>(widths.fraction)));
  }
  return fmt::format("{}.{}e{}{:0>{}}", parts.whole, parts.fraction, parts.exponent.front(), parts.exponent.substr(1),
                     widths.exponent - 1);
}

}  // namespace

template <class T>
std::vector<std::string> format_floats(const std::vector<T>& values) {
  const std::chars_format notation = choose_notation(values);
  const Widths widths = measure(values, notation);
  std::vector<std::string> words;
  words.reserve(values.size());
  for (const T value : values) {
    words.push_back(fmt::format("{:>{}}", format_element(value, notation, widths), widths.total()));
  }
  return words;
}

template <class T>
std::string format_float(T value) {
  if (!std::isfinite(value)) return std::string(name_of_nonfinite(value));
  const double magnitude = std::abs(static_cast<double>(value));
  const double limit = std::is_same_v<T, float> ? static_cast<double>(float32_positional_limit) : 1e16;
  if (magnitude != 0 && (magnitude < 1e-4 || magnitude >= limit)) return to_text(value, std::chars_format::scientific);
  const std::string text = to_text(value, std::chars_format::fixed);
  return text.find('.') == std::string::npos ? text + ".0" : text;
}

template std::vector<std::string> format_floats(const std::vector<float>& values);
template std::vector<std::string> format_floats(const std::vector<double>& values);
template std::string format_float(float value);
template std::string format_float(double value);

}  // namespace weft::io
