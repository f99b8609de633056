// Reading a CSV file. Threads convert its pieces, so that only the result and a piece for each thread are ever in
// memory.

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstring>
#include <exception>
#include <map>

#include <fmt/format.h>

#include <weft/csv.hpp>
#include <weft/error.hpp>

#include "core/process/executor.hpp"
#include "core/process/float_mode.hpp"
#include "frontend/io/csv/cells.hpp"
#include "frontend/io/csv/outline.hpp"
#include "frontend/io/csv/pieces.hpp"

namespace weft {
namespace io::csv {
namespace {

struct Column {
  std::size_t source = 0;
  DType dtype = DType::Bool;
  std::byte* data = nullptr;
  std::int64_t stride = 0;  ///< In bytes.
};

template <class T>
bool store(std::byte* element, std::optional<T> value) {
  if (value) std::memcpy(element, &*value, sizeof(T));
  return value.has_value();
}

/// The dtypes that a column of `load_columns` tries in turn.
DType next_wider(DType dtype) {
  return dtype == DType::Bool ? DType::Int64 : dtype == DType::Int64 ? DType::UInt64 : DType::Float64;
}

class Table {
 public:
  /// With `infers`, a cell that a column's dtype cannot hold asks for a wider one, and is no error.
  Table(std::string_view path, const CsvOptions& options, bool infers)
      : file_(path), options_(options), outline_(find_outline(file_, options)), infers_(infers) {
    choose_columns();
    pieces_ = cut_into_pieces(file_, outline_, options);
  }

  [[nodiscard]] std::int64_t rows() const {
    return pieces_.empty() ? 0 : pieces_.back().first_row + pieces_.back().rows;
  }
  [[nodiscard]] const std::string& name_of(const Column& column) const { return outline_.names[column.source]; }
  [[nodiscard]] std::size_t piece_count() const { return pieces_.size(); }

  /// Fills the columns from the first pieces. False if it widened a column's dtype instead.
  bool convert(std::size_t pieces) {
    is_too_narrow_ = std::vector<std::atomic<bool>>(columns.size());
    std::vector<std::exception_ptr> errors(pieces);
    std::atomic<std::size_t> first_failed = pieces;
    runtime::share_among_threads(pieces, [&](std::size_t first, std::size_t last) {
      const runtime::StandardFloatMode mode;
      for (; first < last && first < first_failed; ++first) {
        try {
          convert(pieces_[first]);
        } catch (const IoError&) {
          errors[first] = std::current_exception();
          first_failed = first;
        }
      }
    });
    for (const std::exception_ptr& error : errors) {
      if (error) std::rethrow_exception(error);
    }
    for (std::size_t i = 0; i < columns.size(); ++i) {
      if (is_too_narrow_[i]) columns[i].dtype = next_wider(columns[i].dtype);
    }
    return std::ranges::count(is_too_narrow_, true, [](const auto& flag) { return flag.load(); }) == 0;
  }

  std::vector<Column> columns;

 private:
  void choose_columns() {
    const std::vector<std::string>& names = outline_.names;
    std::multimap<std::string_view, std::size_t> sources;
    for (std::size_t source = 0; source < names.size(); ++source) sources.emplace(names[source], source);
    for (const std::string& name : options_.columns.empty() ? names : options_.columns) {
      if (options_.columns.empty() && !infers_) {
        columns.push_back({columns.size()});
      } else if (sources.count(name) == 1) {
        columns.push_back({sources.find(name)->second});
      } else {
        throw_unreadable(file_.path(),
                         fmt::format("{} column is named {}; list_columns gives the names, and load_csv needs none",
                                     sources.contains(name) ? "more than one" : "no", excerpt(name)));
      }
    }
  }

  void convert(const Piece& piece) {
    const std::string text = read_lines(file_, piece.offset, piece.size, outline_.dialect.newline);
    Records records(text, outline_.dialect, piece.first_line);
    for (std::int64_t record = 0; record < piece.skipped; ++record) records.next();
    for (std::int64_t row = piece.first_row; row < piece.first_row + piece.rows; ++row) {
      if (!records.next()) throw_unreadable(file_.path(), "it changed while it was read");
      const std::vector<Field>& cells = cells_of_row(file_, outline_, records);
      if (row + 1 == rows() && row > 0 && !options_.skip_footer) refuse_totals(cells, records.line());
      for (std::size_t i = 0; i < columns.size(); ++i) {
        const Column& column = columns[i];
        const std::string_view cell = trimmed(cells[column.source].text);
        if (convert(cell, column.dtype, column.data + row * column.stride)) continue;
        if (!infers_ || column.dtype == DType::Float64 || !is_number_or_gap(cell))
          refuse(cell, column, row, records.line());
        is_too_narrow_[i].store(true, std::memory_order_relaxed);
      }
    }
  }

  /// Their label may be in a column that is not read.
  void refuse_totals(const std::vector<Field>& cells, std::int64_t line) const {
    const auto label = std::ranges::find_if(cells, is_total_label, &Field::text);
    if (label == cells.end()) return;
    throw_at(file_, line, static_cast<std::size_t>(label - cells.begin()) + 1,
             fmt::format("{} may mark a row of totals; pass {{.skip_footer = 1}} to leave it out, or 0 to read it",
                         excerpt(label->text)));
  }

  [[nodiscard]] bool is_gap(std::string_view cell) const {
    return cell.empty() || std::ranges::count(options_.missing, cell) > 0;
  }
  [[nodiscard]] bool is_number_or_gap(std::string_view cell) const {
    return is_gap(cell) || float_in<double>(cell, outline_.dialect.decimal);
  }

  /// An integer that a double would round, in a column that was taken for floats.
  [[nodiscard]] bool loses_digits(std::string_view cell) const {
    if (!infers_ || cell.size() < 16 || cell.find_first_not_of("0123456789", 1) != cell.npos) return false;
    const std::optional<double> number = float_in<double>(cell, '.');
    return number && std::abs(*number) >= 0x1p53 &&
           fmt::format("{:.0f}", std::abs(*number)) != cell.substr(cell.find_first_not_of("+-0"));
  }

  bool convert(std::string_view cell, DType dtype, std::byte* element) const {
    const char decimal = outline_.dialect.decimal;
    if (is_gap(cell)) {
      if (!is_float(dtype)) return false;
      cell = "nan";
    }
    if (dtype == DType::Float64 && store(element, float_in<double>(cell, decimal))) return !loses_digits(cell);
    if (dtype == DType::Float32 && store(element, float_in<float>(cell, decimal))) return true;
    std::optional<std::uint64_t> bits =
        is_float(dtype) || (infers_ && dtype == DType::Bool) ? std::nullopt : integer_in(cell, dtype);
    if (const std::optional<bool> flag = bits ? std::nullopt : bool_in(cell)) {
      if (is_float(dtype)) return convert(*flag ? "1" : "0", dtype, element);
      bits = *flag;
    }
    if (const auto number = bits || infers_ || is_float(dtype) ? std::nullopt : float_in<double>(cell, decimal)) {
      // As numpy.savetxt writes an integer.
      if (*number == std::trunc(*number) && std::abs(*number) < 0x1p53)
        bits = integer_in(std::to_string(static_cast<std::int64_t>(*number)), dtype);
    }
    if (bits) std::memcpy(element, &*bits, static_cast<std::size_t>(size_of(dtype)));
    return bits.has_value();
  }

  [[nodiscard]] std::string advice_on(std::string_view cell, DType dtype, std::int64_t row) const {
    if (is_gap(cell)) return fmt::format("is missing, and {} has no NaN; load floats", weft::name_of(dtype));
    if (loses_digits(cell)) return "would lose digits among the column's floats; load_csv<double> rounds it";
    if (is_number_or_gap(cell)) return fmt::format("does not fit {}", weft::name_of(dtype));
    if (is_value(cell) && outline_.dialect.decimal == ',') return "has a point, and the decimal mark is a comma";
    if (is_value(cell))
      return "is no number; if its comma is the decimal mark, and groups no thousands, pass {.decimal = ','}";
    std::string advice = fmt::format(
        "is no number; to leave its column out, name the others in .columns; to read it as NaN, pass "
        "{{.missing = {{{}}}}}",
        excerpt(cell));
    if (row > 0) return advice;
    if (!outline_.has_header) advice += "; to take the line for names, {.header = true}";
    return advice + fmt::format("; to skip the line, {{.skip_rows = {}}}", options_.skip_rows + 1);
  }

  [[noreturn]] void refuse(std::string_view cell, const Column& column, std::int64_t row, std::int64_t line) const {
    throw_at(file_, line, column.source + 1,
             fmt::format("{}{} {}", excerpt(cell),
                         outline_.has_header ? fmt::format(", under {},", excerpt(name_of(column))) : "",
                         advice_on(cell, column.dtype, row)));
  }

  InputFile file_;
  const CsvOptions& options_;
  Outline outline_;
  bool infers_;
  std::vector<Piece> pieces_;
  std::vector<std::atomic<bool>> is_too_narrow_;  ///< By column.
};

}  // namespace
}  // namespace io::csv

detail::NodeRef detail::load_table(Path path, DType dtype, const CsvOptions& options, Site site) {
  io::csv::Table table(path.text, options, false);
  const DType read = is_half(dtype) ? DType::Float64 : dtype;
  const std::int64_t width = std::ssize(table.columns);
  NodeRef matrix = allocate(read, {table.rows(), width});
  if (matrix->layout->size > 0) {
    auto* next = static_cast<std::byte*>(data_of(*matrix));
    for (io::csv::Column& column : table.columns) {
      column = {column.source, read, next, width * size_of(read)};
      next += size_of(read);
    }
  }
  table.convert(table.piece_count());
  return read == dtype ? std::move(matrix) : evaluate_as(dtype, Argument(matrix), site);
}

std::map<std::string, AnyTensor> load_columns(detail::Path path, const CsvOptions& options) {
  io::csv::Table table(path.text, options, true);
  std::map<std::string, AnyTensor> vectors;
  for (io::csv::Column& column : table.columns) column.dtype = table.rows() > 0 ? DType::Bool : DType::Float64;
  // The first piece nearly always settles the dtypes.
  for (const std::size_t pieces : {std::min<std::size_t>(1, table.piece_count()), table.piece_count()}) {
    do {
      for (io::csv::Column& column : table.columns) {
        AnyTensor& vector = vectors[table.name_of(column)];
        if (vector.dtype() != column.dtype || vector.size() != table.rows())
          vector = AnyTensor(detail::allocate(column.dtype, table.rows()));
        column.data = table.rows() > 0 ? static_cast<std::byte*>(vector.data()) : nullptr;
        column.stride = size_of(column.dtype);
      }
    } while (!table.convert(pieces));
  }
  return vectors;
}

std::vector<std::string> list_columns(detail::Path path, const CsvOptions& options) {
  return io::csv::find_outline(io::InputFile(path.text), options).names;
}

}  // namespace weft
