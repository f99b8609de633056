#pragma once

// From the text of a CSV file to records and their fields.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace weft::io::csv {

struct Dialect {
  char delimiter = ',';  ///< A space stands for any run of spaces and tabs.
  char newline = '\n';   ///< A carriage return before a line feed counts as a space.
  char decimal = '.';
};

struct Field {
  /// With its doubled quotes made single.
  [[nodiscard]] std::string unescaped() const;

  std::string_view text;  ///< Without the quotes or the spaces around it.
  bool is_quoted = false;
};

/// Walks over text that ends where a line does, past blank lines and comments.
class Records {
 public:
  /// Above the table, any line that starts with # is a comment. Within it a space must follow, or it could be a cell.
  enum class Place : bool { Above, Within };

  Records(std::string_view text, Dialect dialect, std::int64_t first_line, Place place = Place::Within)
      : rest_(text), dialect_(dialect), place_(place), next_line_(first_line) {}

  /// Moves to the next record. False at the end, and at a record with a quote that the text does not close.
  bool next();
  [[nodiscard]] const std::vector<Field>& fields();

  [[nodiscard]] std::string_view text() const { return record_; }
  [[nodiscard]] std::int64_t line() const { return line_; }
  /// The last comment since the record before this one, without its #.
  [[nodiscard]] std::string_view comment() const { return comment_; }

  /// What has not been passed, and the line on which that starts.
  [[nodiscard]] std::string_view rest() const { return rest_; }
  [[nodiscard]] std::int64_t next_line() const { return next_line_; }

 private:
  /// Takes the fields off the front of `text`, up to a line's end.
  bool split(std::string_view& text);
  [[nodiscard]] bool is_comment(std::string_view line) const;

  std::string_view rest_, record_, comment_;
  Dialect dialect_;
  Place place_;
  std::int64_t line_ = 0, next_line_;
  std::vector<Field> fields_;
  bool is_split_ = false;
};

}  // namespace weft::io::csv
