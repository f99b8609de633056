#pragma once

// Counting a CSV file's rows, and cutting it between them into pieces that threads can read apart.

#include <cstdint>
#include <vector>

#include "frontend/io/csv/outline.hpp"

namespace weft::io::csv {

struct Piece {
  std::int64_t offset = 0, size = 0, first_line = 0;
  std::int64_t first_row = 0, rows = 0;
  std::int64_t skipped = 0;  ///< Records before its rows.
};

/// Without the footer, or the lines of delimiters with which a spreadsheet pads the rows that once were used.
[[nodiscard]] std::vector<Piece> cut_into_pieces(const InputFile& file, const Outline& outline,
                                                 const CsvOptions& options);

/// The cells of the current record. Throws IoError unless they are as many as the table's.
const std::vector<Field>& cells_of_row(const InputFile& file, const Outline& outline, Records& records);

}  // namespace weft::io::csv
