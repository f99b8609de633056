#pragma once

// Tables of numbers in text files, as spreadsheets, pandas and numpy.savetxt write them. What is ambiguous or is no
// number throws an IoError that names the line, the column and the option to pass.

#include <cstdint>
#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <weft/io.hpp>

namespace weft {

/// What is left out is found from the file.
struct CsvOptions {
  std::optional<char> delimiter{};     ///< A space stands for any run of spaces and tabs.
  std::optional<char> decimal{};       ///< '.' or ','.
  std::optional<bool> header{};        ///< Whether the first line that is no comment has the columns' names.
  std::int64_t skip_lines = 0;         ///< At the start of the file.
  std::vector<std::string> columns{};  ///< The names of those to read, in that order. The others may hold any text.
  std::vector<std::string> missing{};  ///< Texts that stand for NaN, as an empty cell does.
  std::int64_t skip_rows = 0;          ///< After the header, such as a row of units.
  std::optional<std::int64_t> skip_footer{};  ///< How many lines, other than blank ones, to leave out at the end.
};

namespace detail {

NodeRef load_table(Path path, DType dtype, const CsvOptions& options, Site site);
void save_table(Path path, const Argument& x, const std::vector<std::string>& names, Site site);
void save_columns(Path path, const Named* columns, std::size_t count, Site site);

}  // namespace detail

/// A matrix, with a row for each line of numbers.
template <Element T = double>
[[nodiscard]] Tensor<T> load_csv(detail::Path path, const CsvOptions& options = {},
                                 detail::Site site = detail::Site::current()) {
  static_assert(!detail::ComplexElement<T>, "weft: a CSV file holds real numbers; join two columns with make_complex");
  return Tensor<T>(detail::load_table(path, dtype_of<T>, options, site));
}

/// A vector for each column, of bool, int64, uint64 or double: the first that holds all its cells. A column with no
/// name has its number for one, from "0".
[[nodiscard]] std::map<std::string, AnyTensor> load_columns(detail::Path path, const CsvOptions& options = {});

/// The columns' names, in the file's order.
[[nodiscard]] std::vector<std::string> list_columns(detail::Path path, const CsvOptions& options = {});

/// Writes a matrix, or a vector as one column, in the fewest digits that read back to the same bits. It is atomic.
template <Expression X>
void save_csv(detail::Path path, const X& x, const std::vector<std::string>& names = {},
              detail::Site site = detail::Site::current()) {
  detail::save_table(path, x, names, site);
}

/// Writes vectors of one length, each in its own dtype: `save_csv(path, {{"time", t}, {"count", n}})`.
inline void save_csv(detail::Path path, std::initializer_list<detail::Named> columns,
                     detail::Site site = detail::Site::current()) {
  detail::save_columns(path, columns.begin(), columns.size(), site);
}

/// The same from a map, or any other range of pairs.
template <detail::PairRange Range>
void save_csv(detail::Path path, const Range& pairs, detail::Site site = detail::Site::current()) {
  const std::vector<detail::Named> columns = detail::entries_of(pairs);
  detail::save_columns(path, columns.data(), columns.size(), site);
}

}  // namespace weft
