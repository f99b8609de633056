#include "frontend/io/csv/outline.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <optional>
#include <ranges>
#include <set>
#include <tuple>

#include <fmt/format.h>

#include <weft/error.hpp>

#include "frontend/io/csv/cells.hpp"
#include "frontend/io/safetensors_header.hpp"

namespace weft::io::csv {
namespace {

constexpr std::size_t most_sampled = 200;
constexpr std::string_view digits = "0123456789";

struct Line {
  template <class Test>
  [[nodiscard]] std::size_t count(Test test) const {
    return static_cast<std::size_t>(std::ranges::count_if(cells, test, &Field::text));
  }
  [[nodiscard]] std::size_t empty_cells() const { return count(std::mem_fn(&std::string_view::empty)); }
  [[nodiscard]] bool is_empty() const { return empty_cells() == cells.size(); }
  /// As when it is split at the wrong delimiter.
  [[nodiscard]] bool has_broken_quotes() const {
    return std::ranges::any_of(
        cells, [](const Field& cell) { return !cell.is_quoted && cell.text.find('"') != std::string_view::npos; });
  }

  std::vector<Field> cells;
  std::string_view text, comment;
  std::int64_t number, next_number;
};
using Lines = std::vector<Line>;

bool is_digits(std::string_view text) { return !text.empty() && text.find_first_not_of(digits) == text.npos; }

/// Text that is no damaged number, date or run of numbers: it starts otherwise, or has two letters in a row.
bool is_word(std::string_view text) {
  if (text.empty() || is_value(text) || is_placeholder(text)) return false;
  const auto is_letter = [](unsigned char byte) {
    return byte >= 0x80 || ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z');
  };
  const std::size_t first = text.find_first_not_of("+-.,$\xE2\x88\x92");  // With the bytes of a minus sign.
  return first == text.npos || digits.find(text[first]) == digits.npos ||
         std::ranges::adjacent_find(text, std::logical_and(), is_letter) != text.end();
}

Lines sample_of(std::string_view text, Dialect dialect, std::int64_t first_line) {
  Lines lines;
  for (Records records(text, dialect, first_line, Records::Place::Above);
       lines.size() < most_sampled && records.next();)
    lines.push_back({records.fields(), records.text(), records.comment(), records.line(), records.next_line()});
  return lines;
}

/// The commonest count of cells among the lines with a number, or else among all. Of equals, the later wins.
std::size_t width_of(const Lines& lines) {
  const bool has_values = std::ranges::any_of(lines, [](const Line& line) { return line.count(is_value) > 0; });
  std::map<std::size_t, int> seen;
  std::size_t width = 0;
  for (const Line& line : lines) {
    const bool counts = !has_values || line.count(is_value) > 0 || line.count(is_word) == 0;
    if (counts && ++seen[line.cells.size()] >= seen[width]) width = line.cells.size();
  }
  return width;
}

/// The delimiter that leaves the most cells as numbers. A semicolon wins a tie with the commas in `1,5;2,5`.
char delimiter_of(std::string_view text, Dialect dialect) {
  char best = dialect.decimal == ',' ? ';' : ',';
  std::size_t most = 0;
  for (const char delimiter : {'\t', ';', ',', ' '}) {
    dialect.delimiter = delimiter;
    const Lines lines = sample_of(text, dialect, 1);
    const auto has_quotes = [](const Line& line) {
      return line.count(is_value) > 0 && line.text.find('"') != line.text.npos;
    };
    const std::size_t width = width_of(lines);
    if (width < 2 || (delimiter == dialect.decimal && std::ranges::none_of(lines, has_quotes))) continue;
    std::size_t values = 0;
    for (const Line& line : lines)
      values += line.cells.size() != width || line.has_broken_quotes() ? 0 : line.count(is_value);
    const std::size_t score = 2 * values + (std::ranges::any_of(lines, &Line::has_broken_quotes) ? 1 : 2);
    // Without a number, spaces are those within one column's name.
    if ((values > 0 || delimiter != ' ') && score > most) std::tie(best, most) = std::pair(delimiter, score);
  }
  return best;
}

/// Sorts the lines at the top into titles, a header and rows.
class Preamble {
 public:
  Preamble(const InputFile& file, const CsvOptions& options, Dialect dialect, const Lines& lines)
      : file_(file), options_(options), dialect_(dialect), lines_(lines), width_(width_of(lines)) {
    if (options.header != false) header_ = requested_header();
    if (header_ == nullptr) find_header();
    if (header_ != nullptr) rows_ = header_ + 1;
    if (header_ == nullptr && !options.header && has_numbers_for_names()) header_ = rows_++;
    if (!options.decimal) refuse_ambiguous_numbers();
  }

  [[nodiscard]] const Line* header() const { return header_; }
  [[nodiscard]] const Line* first_row() const { return rows_ != end() ? rows_ : nullptr; }

  void describe(Outline& outline) const {
    outline.width = width_;
    outline.has_header = header_ != nullptr;
    std::vector<Field> names = header_ != nullptr ? header_->cells : commented_names();
    // A spreadsheet pads its lines with the columns that once were used.
    const auto is_unused = [&](std::size_t column) {
      return std::all_of(header_, end(), [=](const Line& line) {
        return column >= line.cells.size() || line.cells[column].text.empty();
      });
    };
    while (header_ != nullptr && names.size() > 1 && is_unused(names.size() - 1)) names.pop_back();
    for (const Field& name : names) {
      if (!is_utf8(name.text))
        throw_at(file_, header_ != nullptr ? header_->number : rows_->number - 1, outline.names.size() + 1,
                 "the name is not UTF-8; save the file as UTF-8");
      outline.names.push_back(unguarded(name.unescaped()));
    }
    const std::set<std::string> taken(outline.names.begin(), outline.names.end());
    for (std::size_t column = 0; column < names.size(); ++column) {
      const std::string number = std::to_string(column);
      if (outline.names[column].empty()) outline.names[column] = taken.contains(number) ? '_' + number : number;
    }
    outline.has_bare_integers = std::any_of(rows_, end(), [](const Line& line) { return line.count(is_digits) > 0; });
  }

 private:
  [[nodiscard]] const Line* end() const { return lines_.data() + lines_.size(); }

  [[nodiscard]] bool is_padded_title(const Line& line) const {
    return width_ > 1 && !line.cells[0].text.empty() && line.empty_cells() + 1 == line.cells.size() &&
           options_.header != false;
  }

  [[nodiscard]] bool has_words(const Line& line) const {
    return line.count([&](std::string_view cell) {
      return is_word(cell) && std::ranges::count(options_.missing, cell) == 0;
    }) > 0;
  }

  [[noreturn]] void refuse_width(const Line& line) const {
    throw_at(file_, line.number, 0,
             fmt::format("it has {} cells, and the rows have {}; if it is a title, pass {{.skip_lines = {}}}",
                         line.cells.size(), width_, line.next_number - 1));
  }

  [[nodiscard]] const Line* requested_header() const {
    const auto name = std::ranges::find_if_not(options_.columns, is_digits);
    const auto is_it = [&](const Field& cell) { return unguarded(cell.unescaped()) == *name; };
    const Line* above = nullptr;
    for (const Line& line : lines_) {
      if (line.is_empty()) continue;
      const bool is_full = line.cells.size() == width_;
      if (is_full && name != options_.columns.end() && std::ranges::any_of(line.cells, is_it)) return &line;
      if (is_full && name == options_.columns.end() && options_.header && !is_padded_title(line)) {
        // Numbers below a line of text are more likely a row than names.
        if (above == nullptr || line.count(is_value) == 0) return &line;
        if (above->cells.size() != width_) refuse_width(*above);
        return above;
      }
      above = &line;
    }
    return nullptr;
  }

  /// Whether it reads as a sentence that happens to have delimiters in it.
  [[nodiscard]] bool is_prose(const Line& line) const {
    if (dialect_.delimiter == ' ') return true;
    const std::string gap = width_ == 1 ? std::string(" ") : std::string{dialect_.delimiter, ' '};
    return !line.cells[0].is_quoted && trimmed(line.text).find(gap) != line.text.npos;
  }

  /// Whether a line of text shows that the one above was only a title. Otherwise it is a damaged row, or units.
  [[nodiscard]] bool displaces_header(const Line& line) const {
    if (header_->next_number != line.number) return true;
    return line.cells.size() == width_ && (line.empty_cells() < header_->empty_cells() ||
                                           (is_prose(*header_) && (dialect_.delimiter == ' ' || !is_prose(line))));
  }

  void find_header() {
    const Line* title = nullptr;
    for (const Line& line : lines_) {
      if (line.is_empty()) continue;
      const bool is_full = line.cells.size() == width_ && !is_padded_title(line);
      const bool is_text = line.count(is_value) == 0 ? has_words(line) : !is_full && is_word(line.cells[0].text);
      if (!is_text || (is_full && options_.header == false) || (header_ != nullptr && !displaces_header(line))) {
        if (title != nullptr) rows_ = &line;
        break;
      }
      header_ = is_full ? &line : nullptr;
      title = &line;
      rows_ = &line + 1;
    }
    if (header_ != nullptr || title == nullptr || options_.header == false || is_padded_title(*title)) return;
    if (rows_ == end() || (title->cells.size() > 1 && title->next_number == rows_->number && !is_prose(*title)))
      refuse_width(*title);
  }

  /// pandas names the columns of an array 0, 1, 2 and so on, leaves the name of its index empty, and writes a point in
  /// every float. R quotes every name.
  [[nodiscard]] bool has_numbers_for_names() const {
    if (end() - rows_ < 2 || rows_->cells.size() != width_ || rows_->is_empty()) return false;
    const auto all_below = [&](auto test) { return std::all_of(rows_ + 1, end(), test); };
    const bool has_index = rows_->cells[0].text.empty() && rows_->empty_cells() == 1 &&
                           all_below([](const Line& line) { return !line.cells[0].text.empty(); });
    const auto is_counted = [&](const Line& line) { return line.cells[0].text == std::to_string(&line - rows_ - 1); };
    if (has_index && all_below(is_counted)) return true;
    if (std::ranges::all_of(rows_->cells, &Field::is_quoted) &&
        all_below([](const Line& line) { return !std::ranges::all_of(line.cells, &Field::is_quoted); }))
      return true;

    const std::size_t first = has_index ? 1 : 0;
    bool are_positions = true;
    for (std::size_t column = first; column < width_; ++column)
      are_positions &= rows_->cells[column].text == std::to_string(column - first);
    if (has_index && are_positions && width_ > 2) return true;
    for (std::size_t column = first; are_positions && width_ > 3 && column < width_; ++column) {
      const auto has_a_point = [&](const Line& line) {
        return column < line.cells.size() && line.cells[column].text.find(dialect_.decimal) != std::string_view::npos;
      };
      if (all_below(has_a_point)) return true;
    }
    const auto has_only_floats = [&](const Line& line) {
      return std::ranges::none_of(line.cells | std::views::drop(first), is_digits, &Field::text);
    };
    const auto has_no_point = [&](const Line& line) { return line.text.find(dialect_.decimal) == line.text.npos; };
    const bool may_be_names = are_positions || (has_index && rows_->count(is_digits) + 1 == width_);
    if (!may_be_names || !all_below(has_only_floats) || all_below(has_no_point)) return false;
    if (are_positions && width_ > 3) return true;
    throw_at(file_, rows_->number, 0,
             fmt::format(
                 "{} may be names, as pandas writes them, or numbers; pass {{.header = true}} or {{.header = false}}",
                 excerpt(trimmed(rows_->text))));
  }

  void refuse_ambiguous_numbers() const {
    const auto is_one_number = [](const Line& line) { return float_in<double>(trimmed(line.text), ',').has_value(); };
    if (!options_.delimiter && dialect_.delimiter == ',' && width_ == 2 && header_ == nullptr &&
        rows_ != lines_.data() && rows_ != end() && rows_[-1].cells.size() == 1 &&
        std::all_of(rows_, end(), is_one_number)) {
      throw_at(file_, rows_->number, 1,
               fmt::format("{} may be one number or two; pass {{.decimal = ','}} or {{.delimiter = ','}}",
                           excerpt(trimmed(rows_->text))));
    }
    if (dialect_.delimiter != ';') return;
    // Where semicolons part the cells, a point may group thousands.
    std::optional<std::pair<const Line*, std::size_t>> suspect;
    for (const Line* line = rows_; line != end(); ++line) {
      for (std::size_t column = 0; column < line->cells.size(); ++column) {
        const std::string_view cell = line->cells[column].text, text = cell.substr(cell.starts_with('-') ? 1 : 0);
        const std::size_t point = text.find('.');
        if (point == text.npos || !is_value(text)) continue;
        if (point == 0 || point > 3 || text[0] == '0' || text.size() != point + 4) return;
        if (!suspect) suspect = {line, column};
      }
    }
    if (!suspect) return;
    const auto [line, column] = *suspect;
    throw_at(file_, line->number, column + 1,
             fmt::format("the point in {} may group thousands; if it is a decimal point, pass {{.decimal = '.'}}",
                         excerpt(line->cells[column].text)));
  }

  /// numpy.savetxt writes its header as a comment, whose names need not have the delimiter of the rows.
  [[nodiscard]] std::vector<Field> commented_names() const {
    for (const char delimiter : {dialect_.delimiter, ',', ' '}) {
      if (rows_ == end() || options_.header == false) break;
      const Lines names = sample_of(rows_->comment, {delimiter, dialect_.newline}, 1);
      const bool has_commas = delimiter == ' ' && rows_->comment.find(',') != std::string_view::npos;
      if (!names.empty() && names[0].cells.size() == width_ && !has_commas && is_utf8(rows_->comment))
        return names[0].cells;
    }
    return std::vector<Field>(width_);
  }

  const InputFile& file_;
  const CsvOptions& options_;
  Dialect dialect_;
  const Lines& lines_;
  std::size_t width_;
  const Line* header_ = nullptr;
  const Line* rows_ = lines_.data();
};

void check_options(const CsvOptions& options) {
  constexpr std::string_view reserved("\"#\r\n\0", 5);
  if (options.delimiter && reserved.find(*options.delimiter) != reserved.npos)
    throw Error("CsvOptions: a quote, a #, a line's end or a NUL cannot be the delimiter");
  if (options.decimal && options.decimal != '.' && options.decimal != ',')
    throw Error("CsvOptions: decimal is '.' or ','");
  if (options.skip_lines < 0 || options.skip_rows < 0 || options.skip_footer.value_or(0) < 0)
    throw Error("CsvOptions: skip_lines, skip_rows and skip_footer cannot be negative");
}

char newline_of(const InputFile& file) {
  std::string start(std::size_t{1} << 16, '\0');
  start.resize(file.read_at(0, start.data(), start.size()));
  if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF") || start.find('\0') != start.npos)
    throw_unreadable(file.path(), "it is not text in UTF-8; save it as CSV in UTF-8");
  const std::size_t carriage_return = start.find('\r');
  return start.find('\n') == start.npos && carriage_return != start.npos && carriage_return + 1 < start.size() ? '\r'
                                                                                                               : '\n';
}

}  // namespace

void throw_at(const InputFile& file, std::int64_t line, std::size_t column, std::string_view cause) {
  throw_unreadable(file.path(), column == 0 ? fmt::format("line {}: {}", line, cause)
                                            : fmt::format("line {}, column {}: {}", line, column, cause));
}

std::string read_lines(const InputFile& file, std::int64_t offset, std::int64_t size, char newline) {
  std::string text(static_cast<std::size_t>(std::min(size, file.size() - offset)), '\0');
  if (file.read_at(offset, text.data(), text.size()) != text.size())
    throw_unreadable(file.path(), "it changed while it was read");
  if (offset + size < file.size()) text.resize(text.rfind(newline) + 1);
  return text;
}

Outline find_outline(const InputFile& file, const CsvOptions& options) {
  check_options(options);
  Outline outline;
  outline.dialect = {options.delimiter.value_or(','), newline_of(file), options.decimal.value_or('.')};
  Dialect& dialect = outline.dialect;
  for (std::int64_t size = 1 << 16;; size *= 4) {
    const std::string start = read_lines(file, 0, size, dialect.newline);
    std::string_view text = std::string_view(start).substr(start.starts_with("\xEF\xBB\xBF") ? 3 : 0);
    for (outline.first_line = 1; outline.first_line <= options.skip_lines && !text.empty(); ++outline.first_line)
      text.remove_prefix(std::min(text.find(dialect.newline), text.size() - 1) + 1);
    if (!options.delimiter) dialect.delimiter = delimiter_of(text, dialect);
    const Lines lines = sample_of(text, dialect, outline.first_line);
    const auto rows = std::ranges::count_if(lines, [](const Line& line) { return line.count(is_value) > 0; });
    if (size < file.size() && lines.size() < most_sampled && rows < (size < 1 << 20 ? 20 : 3)) {
      if (size < longest_record) continue;
      if (lines.empty()) throw_unreadable(file.path(), "no row ends within its first 256 MiB");
    }
    const Preamble preamble(file, options, dialect, lines);
    preamble.describe(outline);
    // Reading goes on after the header, as a row may start with #. With neither, it goes on after the last line that
    // was understood, and meets whatever stopped the sample.
    const Line* const row = preamble.header() == nullptr ? preamble.first_row() : nullptr;
    const Line* const passed = preamble.header() != nullptr ? preamble.header()
                               : lines.empty()              ? nullptr
                                                            : &lines.back();
    outline.offset = (row != nullptr      ? row->text.begin()
                      : passed != nullptr ? passed->text.end()
                                          : text.begin()) -
                     start.data();
    if (passed != nullptr) outline.first_line = row != nullptr ? row->number : passed->next_number - 1;
    return outline;
  }
}

}  // namespace weft::io::csv
