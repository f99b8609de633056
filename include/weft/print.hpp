#pragma once

// Tensors and expressions as text, laid out as by NumPy's print(). Neither the locale nor a stream's precision and
// flags change it.

#include <cstdint>
#include <iosfwd>
#include <string>

#include <weft/any_tensor.hpp>

namespace weft {

/// The options of numpy.set_printoptions, with its defaults.
struct PrintOptions {
  int precision = 8;              ///< The most digits after the point.
  std::int64_t threshold = 1000;  ///< A tensor of more elements is shown in short.
  std::int64_t edge_items = 3;    ///< How many positions that shows at each end of an axis.
  std::int64_t line_width = 75;
  bool suppress = false;  ///< Small numbers do not bring scientific notation, and so may print as zero.
};

/// Those that `<<` uses, and `to_string` unless it is given others.
[[nodiscard]] PrintOptions print_options();
/// For the whole process. Throws Error for a negative option, or no edge items.
void set_print_options(const PrintOptions& options);

namespace detail {

/// The left side of `<<`. Operators take no default arguments, so the conversion to it learns the caller's line.
struct Printer {
  Printer(std::ostream& stream, Site caller = Site::current()) : out(stream), site(caller) {}
  std::ostream& out;
  Site site;
};

/// Borrows a function from a row-major position to the text of the element there.
struct ElementText {
  template <class Function>
  ElementText(const Function& text_at)
      : function(&text_at), call([](const void* erased, std::int64_t position) -> std::string {
          return (*static_cast<const Function*>(erased))(position);
        }) {}
  const void* function;
  std::string (*call)(const void* erased, std::int64_t position);
};

/// Sets the texts in nested brackets, unpadded. Asks only for those that are shown, once each and in order.
std::string lay_out(const Shape& shape, ElementText text_at, const PrintOptions& options = print_options());

/// One element on its own, as Python's str() writes it.
std::string format_scalar(DType dtype, const void* element);

std::string format_array(const Argument& array, Site site, const PrintOptions& options = print_options());
std::ostream& print_array(Printer printer, const Argument& array);

}  // namespace detail

/// Evaluates the elements of `x` that are shown.
template <Expression X>
[[nodiscard]] std::string to_string(const X& x, detail::Site site = detail::Site::current()) {
  return detail::format_array(x, site);
}

/// `to_string(x, {.precision = 3})`.
template <Expression X>
[[nodiscard]] std::string to_string(const X& x, const PrintOptions& options,
                                    detail::Site site = detail::Site::current()) {
  return detail::format_array(x, site, options);
}

[[nodiscard]] inline std::string to_string(const AnyTensor& x, const PrintOptions& options = print_options()) {
  return detail::format_array(node_of(x), {}, options);
}

template <Expression X>
std::ostream& operator<<(detail::Printer printer, const X& x) {
  return detail::print_array(printer, x);
}

inline std::ostream& operator<<(detail::Printer printer, const AnyTensor& x) {
  return detail::print_array(printer, node_of(x));
}

}  // namespace weft
