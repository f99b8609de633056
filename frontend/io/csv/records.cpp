#include "frontend/io/csv/records.hpp"

#include <algorithm>

#include <boost/spirit/home/x3.hpp>

#include "frontend/io/csv/cells.hpp"

namespace weft::io::csv {

std::string Field::unescaped() const {
  std::string plain;
  for (std::size_t at = 0; at < text.size(); at += is_quoted && text[at] == '"' ? 2 : 1) plain += text[at];
  return plain;
}

[[gnu::flatten]] bool Records::split(std::string_view& text) {
  namespace x3 = boost::spirit::x3;
  const bool has_runs = dialect_.delimiter == ' ';
  const auto line_end = x3::lit(dialect_.newline);
  const auto delimiter = x3::lit(dialect_.delimiter) | x3::lit(has_runs ? '\t' : dialect_.delimiter);
  const auto padding = *((x3::lit(' ') | '\t' | '\r') - line_end - x3::lit(has_runs ? '\0' : dialect_.delimiter));
  const auto quoted = '"' >> *(~x3::char_('"') | "\"\"") >> '"';
  const auto bare = *(x3::char_ - delimiter - line_end);

  const char* next = text.begin();
  const auto take = [&](const auto& parser) { return x3::parse(next, text.end(), parser); };
  fields_.clear();
  do {
    take(padding);
    if (has_runs && take(&(line_end | x3::eoi))) break;
    const char* const start = next;
    if (take(&x3::lit('"')) && !take(quoted)) return false;
    const char* const past_quotes = next;
    take(bare);
    const std::string_view field = trimmed({start, next});
    const bool is_quoted = past_quotes != start && past_quotes == field.end();
    Field& added = fields_.emplace_back();
    added.text = is_quoted ? field.substr(1, field.size() - 2) : field;
    added.is_quoted = is_quoted;
  } while (take(delimiter));
  text = {next, text.end()};
  return is_split_ = true;
}

bool Records::is_comment(std::string_view line) const {
  if (line[0] != '#') return false;
  if (line.size() == 1 || line[1] == ' ') return true;
  return place_ == Place::Above && !is_placeholder(line.substr(0, line.find_first_of(",;\t ")));
}

bool Records::next() {
  comment_ = {};
  while (!rest_.empty()) {
    std::string_view after = rest_.substr(std::min(rest_.find(dialect_.newline), rest_.size()));
    const std::string_view line(rest_.begin(), after.begin());
    const std::string_view bare = trimmed(line);
    const bool is_record =
        bare.empty() ? dialect_.delimiter == '\t' && line.find('\t') != line.npos : !is_comment(bare);
    if (!is_record && !bare.empty()) comment_ = bare.substr(1);
    line_ = next_line_;
    is_split_ = false;
    // Only a quote can carry a record past its line.
    if (is_record && line.find('"') != line.npos) {
      if (!split(after = rest_)) return false;
      next_line_ += std::count(rest_.begin(), after.begin(), dialect_.newline);
    }
    record_ = {rest_.begin(), after.begin()};
    rest_ = after.substr(after.empty() ? 0 : 1);
    ++next_line_;
    if (is_record) return true;
  }
  return false;
}

const std::vector<Field>& Records::fields() {
  if (std::string_view text = record_; !is_split_) split(text);
  return fields_;
}

}  // namespace weft::io::csv
