// Writing a CSV file, with commas, line feeds and no byte-order mark.

#include <algorithm>
#include <charconv>
#include <cstring>
#include <set>
#include <span>

#include <fmt/format.h>

#include <weft/csv.hpp>
#include <weft/error.hpp>

#include "core/process/float_mode.hpp"
#include "frontend/expression/compose.hpp"
#include "frontend/io/csv/cells.hpp"
#include "frontend/io/safetensors_header.hpp"
#include "frontend/tensor/stored.hpp"

namespace weft::detail {
namespace {

/// A column's elements on the host.
struct Cells {
  DType dtype;
  const std::byte* first;
  std::int64_t stride;  ///< In bytes.
};

template <class T>
void append_number(std::string& text, const std::byte* element) {
  T value{};
  std::memcpy(&value, element, sizeof value);
  char digits[32];
  const std::string_view written(digits, std::to_chars(digits, std::end(digits), value).ptr);
  text += written;
  // So that it reads back as a float.
  if (std::is_floating_point_v<T> && written.find_first_of(".en") == written.npos) text += ".0";
}

void append_cell(std::string& text, DType dtype, const std::byte* element) {
  if (dtype == DType::Float64) return append_number<double>(text, element);
  if (dtype == DType::Float32) return append_number<float>(text, element);
  if (dtype == DType::Int64) return append_number<std::int64_t>(text, element);
  if (dtype == DType::UInt64) return append_number<std::uint64_t>(text, element);
  text += *element != std::byte{0} ? "True" : "False";
}

/// In one of the five dtypes above.
NodeRef elements_to_write(const Argument& x, Site site) {
  const DType dtype = x.dtype();
  if (is_complex(dtype))
    throw TypeError("save_csv: a CSV file holds real numbers; save real(x) and imag(x) as two columns");
  const DType wide = is_integer(dtype) ? integer_dtype(8, is_signed(dtype)) : working_dtype(dtype);
  return runtime::stored_elements(wide == dtype ? to_node(x) : to_node(x, wide), site);
}

Cells cells_of(const Node& stored, std::int64_t column) {
  if (stored.layout->size == 0) return {stored.dtype, nullptr, 0};
  const Strides& strides = stored.layout->strides;
  const std::int64_t size = size_of(stored.dtype);
  return {stored.dtype, static_cast<const std::byte*>(data_of(stored)) + column * strides.back() * size,
          strides[0] * size};
}

std::string header_of(std::string_view path, const std::vector<std::string>& names) {
  std::string header;
  std::set<std::string_view> seen;
  for (const std::string& name : names) {
    if (name.empty() || !io::is_utf8(name) || name.find('\0') != name.npos || !seen.insert(name).second)
      io::throw_unwritable(path, fmt::format("the name {} is empty, repeated or not UTF-8 text", io::excerpt(name)));
    const std::string_view quote = name.find_first_of(",;\t \"\r\n") != name.npos ? "\"" : "";
    header.append(header.empty() ? "" : ",").append(quote);
    for (const char character : io::csv::guarded(name)) header.append(character == '"' ? 2 : 1, character);
    header += quote;
  }
  return header.empty() ? header : header + '\n';
}

void write_table(std::string_view path, const std::vector<std::string>& names, std::span<const Cells> columns,
                 std::int64_t rows) {
  const std::string header = header_of(path, names);
  io::stream_file(path, [&](io::Output& output) {
    const runtime::StandardFloatMode mode;
    std::string text = header;
    for (std::int64_t row = 0; row < rows && !columns.empty(); ++row) {
      for (const Cells& column : columns) {
        append_cell(text, column.dtype, column.first + row * column.stride);
        text += &column == &columns.back() ? '\n' : ',';
      }
      if (text.size() < 1 << 18) continue;
      output.write(text);
      text.clear();
    }
    output.write(text);
  });
}

}  // namespace

void save_table(Path path, const Argument& x, const std::vector<std::string>& names, Site site) {
  const Shape& shape = x.layout->shape;
  if (shape.empty() || shape.size() > 2)
    throw ShapeError(fmt::format("save_csv: expected a vector or a matrix, got shape {}", to_string(shape)));
  const std::int64_t width = shape.size() == 2 ? shape[1] : 1;
  if (!names.empty() && std::ssize(names) != width)
    throw ShapeError(fmt::format("save_csv: there are {} names for {} columns", names.size(), width));
  const NodeRef stored = elements_to_write(x, site);
  std::vector<Cells> columns;
  while (shape[0] > 0 && std::ssize(columns) < width) columns.push_back(cells_of(*stored, std::ssize(columns)));
  write_table(path.text, names, columns, shape[0]);
}

void save_columns(Path path, const Named* columns, std::size_t count, Site site) {
  std::vector<std::string> names;
  std::vector<NodeRef> stored;
  std::vector<Cells> cells;
  for (const Named& column : std::span(columns, count)) {
    const Shape& shape = column.array->layout->shape;
    if (shape.size() != 1 || shape != columns[0].array->layout->shape) {
      throw ShapeError(fmt::format("save_csv: the columns must be vectors of one length, and {} has shape {}",
                                   io::excerpt(column.name), to_string(shape)));
    }
    names.push_back(column.name);
    cells.push_back(cells_of(*stored.emplace_back(elements_to_write(column.array, site)), 0));
  }
  write_table(path.text, names, cells, count > 0 ? columns[0].array->layout->size : 0);
}

}  // namespace weft::detail
