#include <algorithm>
#include <cstdint>
#include <cstring>
#include <ostream>
#include <string>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include <weft/print.hpp>

#include "core/process/float_mode.hpp"
#include "frontend/io/float_text.hpp"
#include "frontend/io/typeset.hpp"
#include "frontend/tensor/stored.hpp"
#include "graph/index_map.hpp"

namespace weft::detail {
namespace {

using Words = std::vector<std::string>;
using Elements = std::vector<const std::byte*>;

double read_float(DType dtype, const void* element) {
  if (dtype == DType::Float16) return *static_cast<const float16*>(element);
  if (dtype == DType::BFloat16) return *static_cast<const bfloat16*>(element);
  return dtype == DType::Float32 ? *static_cast<const float*>(element) : *static_cast<const double*>(element);
}

/// The float at `offset` bytes into each element.
std::vector<double> read_floats(DType dtype, const Elements& elements, int offset = 0) {
  std::vector<double> values;
  for (const std::byte* element : elements) values.push_back(read_float(dtype, element + offset));
  return values;
}

/// The real parts line up, and so do the imaginary.
Words format_complex(DType part, const Elements& elements, const PrintOptions& options) {
  Words words = io::format_floats(read_floats(part, elements), part, options);
  Words imaginary = io::format_floats(read_floats(part, elements, size_of(part)), part, options, true);
  for (std::size_t i = 0; i < words.size(); ++i) {
    words[i] += imaginary[i].insert(imaginary[i].find_last_not_of(' ') + 1, "j");
  }
  return words;
}

std::string format_complex(DType part, const std::byte* element) {
  const std::string real = io::format_float(read_float(part, element), part);
  const std::string imaginary = io::format_float(read_float(part, element + size_of(part)), part);
  if (real == "0") return imaginary + "j";
  return fmt::format("({}{}{}j)", real, imaginary.starts_with('-') ? "" : "+", imaginary);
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

Words format_together(DType dtype, const Elements& elements, const PrintOptions& options) {
  if (is_complex(dtype)) return format_complex(real_dtype(dtype), elements, options);
  if (is_float(dtype)) return io::format_floats(read_floats(dtype, elements), dtype, options);
  return format_integers(dtype, elements);
}

/// A view of the elements that are shown. An axis with a gap starts at its last few, and wraps around to its first.
NodeRef without_gaps(const Argument& array, const io::Selection& selection, std::int64_t edge_items) {
  const Shape& shape = array.layout->shape;
  runtime::IndexMap map;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    map.keep(shape, axis);
    if (!selection.has_gap(axis)) continue;
    map.shape[axis] = 2 * edge_items;
    map.axes[axis].start = edge_items;
    map.axes[axis].edge = runtime::Edge::Wrap;
  }
  return runtime::remap(array, map);
}

/// Where each shown element lies in a row-major copy of that view.
std::vector<std::int64_t> offsets_without_gaps(const Shape& shape, const io::Selection& selection) {
  std::vector<std::int64_t> offsets = {0};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const std::int64_t extent = shape[axis];
    const std::int64_t first = selection.has_gap(axis) ? extent / 2 : 0;
    for (const std::int64_t outer : std::exchange(offsets, {})) {
      for (std::int64_t i = 0; i < extent; ++i) offsets.push_back(outer * extent + (first + i) % extent);
    }
  }
  return offsets;
}

/// The elements that are shown, in order. `storage` keeps them alive.
Elements find_shown(const Argument& array, const io::Selection& selection, const PrintOptions& options, Site site,
                    NodeRef& storage) {
  std::vector<std::int64_t> offsets;
  if ((runtime::is_stored(array) && device_of(array).is_cpu()) || selection.count_gaps() == 0) {
    storage = runtime::stored_elements(array, site);
    offsets = selection.offsets(storage->layout->strides);
  } else {
    storage = runtime::contiguous_elements(without_gaps(array, selection, options.edge_items), array.dtype(), site);
    offsets = offsets_without_gaps(storage->layout->shape, selection);
  }
  const auto* const data = static_cast<const std::byte*>(runtime::data_of(*storage));
  Elements elements;
  for (const std::int64_t offset : offsets) elements.push_back(data + offset * size_of(array.dtype()));
  return elements;
}

}  // namespace

std::string format_scalar(DType dtype, const void* element) {
  const runtime::StandardFloatMode mode;
  if (dtype == DType::Bool) return *static_cast<const bool*>(element) ? "True" : "False";
  if (is_complex(dtype)) return format_complex(real_dtype(dtype), static_cast<const std::byte*>(element));
  if (is_float(dtype)) {
    const std::string text = io::format_float(read_float(dtype, element), dtype);
    return text.find_first_not_of("-0123456789") == std::string::npos ? text + ".0" : text;
  }
  return visit_dtype(dtype,
                     [element]<class T>(T /*zero*/) { return fmt::format("{}", +*static_cast<const T*>(element)); });
}

std::string format_array(const Argument& array, Site site, const PrintOptions& options) {
  if (array.layout->size == 0) return "[]";
  const runtime::StandardFloatMode mode;
  const io::Selection selection(array.layout->shape, options);
  NodeRef storage;
  const Elements elements = find_shown(array, selection, options, site, storage);
  if (array.layout->shape.empty()) return format_scalar(array.dtype(), elements[0]);
  return selection.typeset(format_together(array.dtype(), elements, options));
}

std::ostream& print_array(Printer printer, const Argument& array) {
  return printer.out << format_array(array, printer.site);
}

}  // namespace weft::detail
