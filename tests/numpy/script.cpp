#include "tests/numpy/script.hpp"

#include <algorithm>
#include <stdexcept>

namespace weft::script {
namespace {

Value parse_atom(const std::string& token) {
  if (token.starts_with('$')) {
    // One node for each name, so that the results of a batch share their operands.
    static std::map<std::string, AnyTensor> arrays;
    if (!arrays.contains(token)) arrays[token] = load(token.substr(1) + ".npy");
    return node_of(arrays[token]);
  }
  if (token == "True" || token == "False") return detail::Number(token == "True");
  if (token.find_first_of("-0123456789") != 0 && token != "inf" && token != "nan") return token;
  if (token.find_first_of(".en") != std::string::npos) return detail::Number(std::strtod(token.c_str(), nullptr));
  if (token.starts_with('-') || std::stoull(token) <= INT64_MAX) return detail::Number(std::stoll(token));
  return detail::Number(std::stoull(token));
}

class Parser {
 public:
  Parser(std::string_view line, const Functions& functions) : rest_(line), functions_(functions) {}

  Value parse_value() {
    if (accept('[')) {
      Axes integers;
      for (const Value& value : parse_values_until(']')) integers.push_back(integer(value));
      return integers;
    }
    if (accept('\'')) {
      std::string text(rest_.substr(0, rest_.find('\'')));
      rest_.remove_prefix(text.size() + 1);
      return text;
    }
    const std::string token(rest_.substr(0, rest_.find_first_of("(),]")));
    if (token.empty()) throw std::invalid_argument("expected a value");
    rest_.remove_prefix(token.size());
    if (!accept('(')) return parse_atom(token);
    if (!functions_.contains(token)) throw std::invalid_argument("there is no function " + token);
    return functions_.at(token)(parse_values_until(')'));
  }

 private:
  bool accept(char character) {
    while (rest_.starts_with(' ')) rest_.remove_prefix(1);
    if (!rest_.starts_with(character)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  Values parse_values_until(char closer) {
    Values values;
    while (!accept(closer)) {
      values.push_back(parse_value());
      accept(',');
    }
    return values;
  }

  std::string_view rest_;
  const Functions& functions_;
};

}  // namespace

DType dtype(const Value& value) {
  for (std::size_t i = 0; i < std::size(detail::dtype_table); ++i) {
    if (name_of(static_cast<DType>(i)) == word(value)) return static_cast<DType>(i);
  }
  throw std::invalid_argument("there is no dtype " + word(value));
}

Value run(std::string_view line, const Functions& functions) { return Parser(line, functions).parse_value(); }

}  // namespace weft::script
