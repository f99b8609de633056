#pragma once

// Tensors and expressions as text, laid out as by NumPy's print(). Neither the locale nor a stream's precision and
// flags change it.

#include <iosfwd>
#include <string>

#include <weft/any_tensor.hpp>

namespace weft {

namespace detail {

/// The left side of `<<`. Operators take no default arguments, so the conversion to it learns the caller's line.
struct Printer {
  Printer(std::ostream& stream, Site caller = Site::current()) : out(stream), site(caller) {}
  std::ostream& out;
  Site site;
};

std::string format_array(const Argument& array, Site site);
std::ostream& print_array(Printer printer, const Argument& array);

}  // namespace detail

/// Evaluates `x`. Past 1000 elements, only the first and last three along each axis are shown.
template <Expression X>
[[nodiscard]] std::string to_string(const X& x, detail::Site site = detail::Site::current()) {
  return detail::format_array(x, site);
}

[[nodiscard]] inline std::string to_string(const AnyTensor& x) { return detail::format_array(node_of(x), {}); }

template <Expression X>
std::ostream& operator<<(detail::Printer printer, const X& x) {
  return detail::print_array(printer, x);
}

inline std::ostream& operator<<(detail::Printer printer, const AnyTensor& x) {
  return detail::print_array(printer, node_of(x));
}

}  // namespace weft
