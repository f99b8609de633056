#include <algorithm>
#include <cstdint>
#include <cstring>
#include <ostream>
#include <string>
#include <vector>

#include <fmt/format.h>

#include <weft/print.hpp>

#include "runtime/io/float_text.hpp"
#include "runtime/io/stored.hpp"
#include "runtime/io/typeset.hpp"

namespace weft::detail {
namespace {

using Words = std::vector<std::string>;
using Elements = std::vector<const std::byte*>;

double read_float(DType dtype, const void* element) {
  return dtype == DType::Float32 ? *static_cast<const float*>(element) : *static_cast<const double*>(element);
}

Words format_floats(DType dtype, const Elements& elements, const PrintOptions& options) {
  std::vector<double> values;
  for (const std::byte* element : elements) values.push_back(read_float(dtype, element));
  return io::format_floats(values, dtype, options);
}

Words format_integers(DType dtype, const Elements& elements) {
  Words words;
  std::size_t width = dtype == DType::Bool ? std::strlen("False") : 0;
  for (const std::byte* element : elements) {
    words.push_back(format_scalar(dtype, element));
    width = std::max(width, words.back().size());
  }
  for (std::string& word : words) word.insert(0, width - word.size(), ' ');
  return words;
}

}  // namespace

std::string format_scalar(DType dtype, const void* element) {
  if (dtype == DType::Bool) return *static_cast<const bool*>(element) ? "True" : "False";
  if (is_float(dtype)) {
    const std::string text = io::format_float(read_float(dtype, element), dtype);
    return text.find_first_not_of("-0123456789") == std::string::npos ? text + ".0" : text;
  }
  return visit_dtype(dtype, [element]<class T>(T value) {
    if constexpr (std::is_integral_v<T>) {
      std::memcpy(&value, element, sizeof value);
      return fmt::to_string(+value);
    }
    return std::string();
  });
}

std::string format_array(const Argument& array, Site site, const PrintOptions& options) {
  if (array.layout->size == 0) return "[]";
  const io::Selection selection(array.layout->shape, options);
  const NodeRef stored = io::stored_elements(array, site);
  const DType dtype = stored->dtype;
  const auto* const data = static_cast<const std::byte*>(runtime::data_of(*stored));
  if (array.layout->shape.empty()) return format_scalar(dtype, data);
  Elements elements;
  for (const std::int64_t offset : selection.offsets(stored->layout->strides)) {
    elements.push_back(data + offset * size_of(dtype));
  }
  return selection.typeset(is_float(dtype) ? format_floats(dtype, elements, options)
                                           : format_integers(dtype, elements));
}

std::ostream& print_array(Printer printer, const Argument& array) {
  return printer.out << format_array(array, printer.site);
}

}  // namespace weft::detail
