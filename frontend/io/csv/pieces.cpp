#include "frontend/io/csv/pieces.hpp"

#include <algorithm>
#include <deque>
#include <optional>
#include <string>

#include <fmt/format.h>

#include "frontend/io/csv/cells.hpp"

namespace weft::io::csv {
namespace {

constexpr std::int64_t piece_bytes = 1 << 18;

/// Is shown each record in turn, and finds where the table ends.
class RowCount {
 public:
  RowCount(const InputFile& file, const Outline& outline, const CsvOptions& options)
      : file_(file),
        outline_(outline),
        options_(options),
        keeps_padding_(std::ranges::count(options.missing, "") > 0) {}

  void add(const Records& record, std::int64_t row) {
    const auto is_filler = [&](char character) { return character == outline_.dialect.delimiter || character == '\r'; };
    if (keeps_padding_ || !std::ranges::all_of(record.text(), is_filler)) {
      padding_line_ = 0;
      ends_.push_back(row + 1);
      if (std::ssize(ends_) - 1 > options_.skip_footer.value_or(0)) ends_.pop_front();
    } else if (padding_line_ == 0) {
      padding_line_ = record.line();
    }
    if (record.text().size() + 1 < outline_.width && !first_short_)
      first_short_ = {row, record.line(), std::string(record.text())};
  }

  [[nodiscard]] std::int64_t total() const {
    const std::int64_t rows = ends_.front();
    if (padding_line_ != 0 && !outline_.has_bare_integers && !options_.skip_footer && rows > 0) {
      throw_at(file_, padding_line_, 0,
               "the empty cells at the end may be missing values or a spreadsheet's padding; pass "
               R"({.missing = {""}} to read them as NaN, or {.skip_footer = 0} to drop them)");
    }
    // Or short lines could claim far more memory than the file has bytes.
    if (first_short_ && first_short_->row < rows) {
      Records again(first_short_->text, outline_.dialect, first_short_->line);
      again.next();
      cells_of_row(file_, outline_, again);
    }
    return rows;
  }

 private:
  struct ShortRow {
    std::int64_t row, line;
    std::string text;
  };

  const InputFile& file_;
  const Outline& outline_;
  const CsvOptions& options_;
  bool keeps_padding_;
  /// The rows so far, after each of the last records that are no padding. All but the first are the footer's.
  std::deque<std::int64_t> ends_ = {0};
  std::int64_t padding_line_ = 0;  ///< Where the latest run of padding starts, if nothing has followed it.
  std::optional<ShortRow> first_short_;
};

}  // namespace

std::vector<Piece> cut_into_pieces(const InputFile& file, const Outline& outline, const CsvOptions& options) {
  std::vector<Piece> pieces;
  RowCount count(file, outline, options);
  Piece piece{.offset = outline.offset, .first_line = outline.first_line};
  for (std::int64_t size = piece_bytes, to_skip = options.skip_rows; piece.offset < file.size();) {
    const std::string text = read_lines(file, piece.offset, size, outline.dialect.newline);
    Records records(text, outline.dialect, piece.first_line);
    for (; to_skip > 0 && records.next(); --to_skip) ++piece.skipped;
    for (; records.next(); ++piece.rows) count.add(records, piece.first_row + piece.rows);
    piece.size = records.rest().begin() - text.data();
    if (piece.size > 0) {
      pieces.push_back(piece);
      piece = {.offset = piece.offset + piece.size,
               .first_line = records.next_line(),
               .first_row = piece.first_row + piece.rows};
      size = piece_bytes;
    } else if (piece.offset + size >= file.size() || size >= longest_record) {
      throw_at(file, piece.first_line, 0, text.empty() ? "it is longer than 256 MiB" : "a quote is not closed");
    } else {
      size *= 4;
    }
  }
  const std::int64_t rows = count.total();
  while (!pieces.empty() && pieces.back().first_row >= rows) pieces.pop_back();
  if (!pieces.empty()) pieces.back().rows = rows - pieces.back().first_row;
  return pieces;
}

const std::vector<Field>& cells_of_row(const InputFile& file, const Outline& outline, Records& records) {
  const std::vector<Field>& cells = records.fields();
  const std::size_t named = std::min(cells.size(), outline.names.size());
  if (cells.size() == outline.width && std::all_of(cells.begin() + static_cast<std::ptrdiff_t>(named), cells.end(),
                                                   [](const Field& cell) { return cell.text.empty(); }))
    return cells;
  throw_at(file, records.line(), named + 1,
           fmt::format("{} has {} cells, and the table has {}; if the file was misjudged, pass .delimiter, .decimal, "
                       ".skip_lines or .skip_footer",
                       excerpt(trimmed(records.text())), cells.size(), outline.names.size()));
}

}  // namespace weft::io::csv
