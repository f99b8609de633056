// A parser for the part of Python's literal syntax that a .npy header uses.

#include <algorithm>
#include <charconv>
#include <optional>
#include <utility>

#include <fmt/format.h>

#include "frontend/io/npy_header.hpp"

namespace weft::io {
namespace {

class DictParser {
 public:
  DictParser(std::string_view text, std::string_view path) : rest_(text), path_(path) {}

  NpyHeader parse() {
    std::optional<std::string_view> descr;
    std::optional<bool> is_column_major;
    std::optional<Shape> shape;
    expect("{");
    while (!accept("}")) {
      const std::string_view key = parse_string();
      expect(":");
      if (key == "descr") {
        descr = is_next("[") || is_next("(") || is_next("{") ? parse_fields() : parse_string();
      } else if (key == "fortran_order") {
        is_column_major = parse_bool();
      } else if (key == "shape") {
        shape = parse_shape();
      } else {
        fail(fmt::format("the header has the unknown key {}", excerpt(key)));
      }
      if (!accept(",") && !is_next("}")) fail_expecting("',' or '}'");
    }
    skip_space();
    if (!rest_.empty()) fail_expecting("only padding after the dict");
    if (!descr) fail("the header lacks 'descr'");
    if (!is_column_major) fail("the header lacks 'fortran_order'");
    if (!shape) fail("the header lacks 'shape'");
    return {std::string(*descr), parse_descr(*descr), *is_column_major, *shape};
  }

 private:
  [[noreturn]] void fail(std::string_view cause) const { throw_unreadable(path_, cause); }

  [[noreturn]] void fail_expecting(std::string_view expected) const {
    fail(fmt::format("the header is damaged: expected {} at {}", expected, rest_.empty() ? "its end" : excerpt(rest_)));
  }

  void skip_to(std::size_t position) { rest_.remove_prefix(std::min(position, rest_.size())); }

  /// Skips comments too, and the NULs with which some writers pad.
  void skip_space() {
    using namespace std::string_view_literals;
    while (true) {
      skip_to(rest_.find_first_not_of(" \t\n\r\f\0"sv));
      if (!rest_.starts_with('#')) return;
      skip_to(rest_.find('\n'));
    }
  }

  bool is_next(std::string_view token) {
    skip_space();
    return rest_.starts_with(token);
  }

  bool accept(std::string_view token) {
    if (!is_next(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) fail_expecting(fmt::format("'{}'", token));
  }

  /// No key or dtype has a character that needs escaping, so escapes are left as they are.
  std::string_view parse_string() {
    skip_space();
    const std::size_t prefix = rest_.find_first_of("uUrR") == 0 ? 1 : 0;
    for (const std::string_view quote : {"'''", R"(""")", "'", "\""}) {
      if (!rest_.substr(prefix).starts_with(quote)) continue;
      const std::size_t start = prefix + quote.size();
      const std::size_t end = rest_.find(quote, start);
      if (end == std::string_view::npos) break;
      const std::string_view text = rest_.substr(start, end - start);
      skip_to(end + quote.size());
      return text;
    }
    fail_expecting("a string");
  }

  /// The text of a structured dtype, up to its closing bracket. The names of its fields may hold brackets and escapes.
  std::string_view parse_fields() {
    std::int64_t depth = 0;
    char quote = '\0';
    for (std::size_t end = 0; end < rest_.size(); ++end) {
      const char next = rest_[end];
      if (quote != '\0') {
        if (next == '\\') ++end;
        if (next == quote) quote = '\0';
      } else if (next == '\'' || next == '"') {
        quote = next;
      } else if (next == '[' || next == '(' || next == '{') {
        ++depth;
      } else if ((next == ']' || next == ')' || next == '}') && --depth == 0) {
        return std::exchange(rest_, rest_.substr(end + 1)).substr(0, end + 1);
      }
    }
    fail_expecting("a structured dtype whose brackets close");
  }

  bool parse_bool() {
    if (accept("True")) return true;
    if (accept("False")) return false;
    fail_expecting("True or False");
  }

  std::int64_t parse_extent() {
    accept("+");
    std::int64_t extent = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), extent);
    if (error == std::errc::invalid_argument) fail_expecting("an extent of the shape");
    const std::string_view digits(rest_.data(), end);
    if (error != std::errc())
      fail(fmt::format("the shape has the extent {}, which overflows 63 bits", excerpt(digits)));
    if (extent < 0) fail(fmt::format("the shape has the negative extent {}", extent));
    skip_to(digits.size());
    accept("L");  // Python 2 wrote its long integers so.
    return extent;
  }

  Shape parse_shape() {
    Shape shape;
    expect("(");
    while (!accept(")")) {
      const std::int64_t extent = parse_extent();
      if (shape.size() == max_rank) fail(fmt::format("the shape's rank is over the limit of {}", max_rank));
      shape.push_back(extent);
      if (!accept(",") && !is_next(")")) fail_expecting("',' or ')'");
    }
    return shape;
  }

  std::string_view rest_;
  std::string_view path_;
};

}  // namespace

NpyHeader parse_npy_dict(std::string_view text, std::string_view path) { return DictParser(text, path).parse(); }

}  // namespace weft::io
