// Reading a CSV file. One pass counts the rows and cuts the file into pieces, which threads then convert, so that only
// the result and a piece for each thread are ever in memory.

#include <algorithm>
#include <atomic>
#include <bit>
#include <cmath>
#include <cstring>
#include <deque>
#include <exception>
#include <map>

#include <fmt/format.h>

#include <weft/csv.hpp>
#include <weft/error.hpp>

#include "core/process/executor.hpp"
#include "core/process/float_mode.hpp"
#include "frontend/io/csv/cells.hpp"
#include "frontend/io/csv/outline.hpp"

namespace weft {
namespace io::csv {
namespace {

constexpr std::int64_t piece_bytes = 1 << 18;

struct Piece {
  std::int64_t offset, size, first_line, first_row, rows;
};

struct ShortRow {
  std::int64_t row, line;
  std::string text;
};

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
    cut_into_pieces();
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

  /// A spreadsheet pads its file with lines of delimiters, for the rows that once were used.
  [[nodiscard]] bool is_padding(std::string_view record) const {
    const auto is_filler = [&](char character) { return character == outline_.dialect.delimiter || character == '\r'; };
    return std::ranges::all_of(record, is_filler) && std::ranges::count(options_.missing, "") == 0;
  }

  void cut_into_pieces() {
    // After each of the last records that are no padding, the rows so far. All but the first are the footer's.
    std::deque<std::int64_t> ends = {0};
    std::optional<ShortRow> first_short;
    Piece piece{outline_.offset, 0, outline_.first_line, 0, 0};
    for (std::int64_t size = piece_bytes; piece.offset < file_.size();) {
      const std::string text = read_lines(file_, piece.offset, size, outline_.dialect.newline);
      Records records(text, outline_.dialect, piece.first_line);
      for (; records.next(); ++piece.rows) {
        const std::int64_t row = piece.first_row + piece.rows;
        if (!is_padding(records.text())) ends.push_back(row + 1);
        if (std::ssize(ends) - 1 > options_.skip_footer.value_or(0)) ends.pop_front();
        // Or short lines could claim far more memory than the file has bytes.
        if (records.text().size() + 1 < outline_.width && !first_short)
          first_short = {row, records.line(), std::string(records.text())};
      }
      piece.size = records.rest().begin() - text.data();
      if (piece.size > 0) {
        pieces_.push_back(piece);
        piece = {piece.offset + piece.size, 0, records.next_line(), piece.first_row + piece.rows, 0};
        size = piece_bytes;
      } else if (piece.offset + size >= file_.size() || size >= longest_record) {
        throw_at(file_, piece.first_line, 0, text.empty() ? "it is longer than 256 MiB" : "a quote is not closed");
      } else {
        size *= 4;
      }
    }
    while (!pieces_.empty() && pieces_.back().first_row >= ends.front()) pieces_.pop_back();
    if (!pieces_.empty()) pieces_.back().rows = ends.front() - pieces_.back().first_row;
    if (!first_short || first_short->row >= rows()) return;
    Records again(first_short->text, outline_.dialect, first_short->line);
    again.next();
    require_width(again);
  }

  void convert(const Piece& piece) {
    const std::string text = read_lines(file_, piece.offset, piece.size, outline_.dialect.newline);
    Records records(text, outline_.dialect, piece.first_line);
    for (std::int64_t row = piece.first_row; row < piece.first_row + piece.rows; ++row) {
      if (!records.next()) throw_unreadable(file_.path(), "it changed while it was read");
      const std::vector<Field>& cells = require_width(records);
      if (row + 1 == rows() && row > 0 && !options_.skip_footer) refuse_totals(cells, records.line());
      for (std::size_t i = 0; i < columns.size(); ++i) {
        const Column& column = columns[i];
        const std::string_view cell = trimmed(cells[column.source].text);
        if (convert(cell, column.dtype, column.data + row * column.stride)) continue;
        if (!infers_ || column.dtype == DType::Float64 || !is_number_or_gap(cell)) refuse(cell, column, records.line());
        is_too_narrow_[i].store(true, std::memory_order_relaxed);
      }
    }
  }

  const std::vector<Field>& require_width(Records& records) const {
    const std::vector<Field>& cells = records.fields();
    const auto unused = cells.begin() + static_cast<std::ptrdiff_t>(std::min(cells.size(), outline_.names.size()));
    if (cells.size() == outline_.width &&
        std::all_of(unused, cells.end(), [](const Field& cell) { return cell.text.empty(); }))
      return cells;
    throw_at(file_, records.line(), std::min(cells.size(), outline_.names.size()) + 1,
             fmt::format("{} has {} cells, and the table has {}; if the file was misjudged, pass .delimiter, .decimal, "
                         ".skip_lines or .skip_footer",
                         excerpt(trimmed(records.text())), cells.size(), outline_.names.size()));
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
    if (!infers_ || cell.size() < 16) return false;
    const std::optional<std::uint64_t> size = integer_in(cell.substr(cell[0] == '-' ? 1 : 0), DType::UInt64);
    return size && *size != 0 && std::bit_width(*size) - std::countr_zero(*size) > 53;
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

  [[nodiscard]] std::string advice_on(std::string_view cell, DType dtype, std::int64_t line) const {
    if (is_gap(cell)) return fmt::format("is missing, and {} has no NaN; load floats", weft::name_of(dtype));
    if (loses_digits(cell)) return "would lose digits among the column's floats; load_csv<double> rounds it";
    if (is_number_or_gap(cell)) return fmt::format("does not fit {}", weft::name_of(dtype));
    if (is_value(cell) && outline_.dialect.decimal == ',') return "has a point, and the decimal mark is a comma";
    if (is_value(cell))
      return "is no number; if its comma is the decimal mark, and groups no thousands, pass {.decimal = ','}";
    std::string advice = fmt::format(
        "is no number; to read it as NaN, pass {{.missing = {{{}}}}}; to leave its column out, name the others in "
        ".columns",
        excerpt(cell));
    if (line != outline_.first_line) return advice;
    if (!outline_.has_header) advice += "; to take the line for names, pass {.header = true}";
    return advice + fmt::format("; to skip all up to here, {{.skip_lines = {}}}", line);
  }

  [[noreturn]] void refuse(std::string_view cell, const Column& column, std::int64_t line) const {
    throw_at(file_, line, column.source + 1,
             fmt::format("{}{} {}", excerpt(cell),
                         outline_.has_header ? fmt::format(", under {},", excerpt(name_of(column))) : "",
                         advice_on(cell, column.dtype, line)));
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
