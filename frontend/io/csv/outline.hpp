#pragma once

// What the start of a CSV file says of the rest. docs/reference/csv.md has the rules.

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <weft/csv.hpp>

#include "core/files/file.hpp"
#include "frontend/io/csv/records.hpp"

namespace weft::io::csv {

struct Outline {
  Dialect dialect;
  std::int64_t offset = 0, first_line = 1;  ///< Where the rows of numbers start.
  std::size_t width = 0;                    ///< The cells of each record.
  /// One for each column. Any further cells have no name, and must be empty.
  std::vector<std::string> names;
  bool has_header = false;
  bool has_bare_integers = false;  ///< Then it is not a table of floats from pandas, which writes a point in each.
};

[[nodiscard]] Outline find_outline(const InputFile& file, const CsvOptions& options);

/// Up to `size` bytes, cut after the last line's end unless the file ends with them.
[[nodiscard]] std::string read_lines(const InputFile& file, std::int64_t offset, std::int64_t size, char newline);

/// Throws IoError. A column counts from 1, and 0 is none.
[[noreturn]] void throw_at(const InputFile& file, std::int64_t line, std::size_t column, std::string_view cause);

/// No record may be longer.
inline constexpr std::int64_t longest_record = std::int64_t{1} << 28;

}  // namespace weft::io::csv
