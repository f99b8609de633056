#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "graph/graph.hpp"

namespace weft::graph {

/// One line of a graph's text, which is being written or else read. Each function writes its argument or reads into it,
/// so that a text form is described once for both. Reading throws BadGraph.
class Spelling {
 public:
  Spelling() = default;
  explicit Spelling(std::string_view line) : is_reading_(true), rest_(line) {}

  [[nodiscard]] bool is_reading() const { return is_reading_; }
  [[nodiscard]] const std::string& written() const { return written_; }

  void literal(std::string_view text);
  /// Whether the text is there: it is written if `is_present`, and read if it comes next.
  bool optional(std::string_view text, bool is_present);
  /// Up to the next space.
  void word(std::string_view& word);
  void number(std::int64_t& value);
  void hexadecimal(std::uint64_t& bits);
  void dim(Dim& dim);
  void memory(Memory& memory);
  /// The inputs of the node that is being spelled.
  void inputs();

  /// A number that is not negative, after a mark that tells what it counts.
  template <class T>
  void marked(std::string_view mark, T& value) {
    value = static_cast<T>(marked_number(mark, static_cast<std::int64_t>(value),
                                         sizeof(T) < sizeof(int) ? std::numeric_limits<T>::max() : INT32_MAX));
  }

  /// A value of an enumeration whose last is `last`, by its name.
  template <class Enum>
  void named(std::string_view what, Enum& value, Enum last) {
    std::string_view name = name_of(value);
    word(name);
    for (int number = 0; name_of(value) != name; ++number) {
      if (number > static_cast<int>(last)) throw_unknown(what, name);
      value = static_cast<Enum>(number);
    }
  }
  [[noreturn]] static void throw_unknown(std::string_view what, std::string_view name);

  /// In square brackets.
  template <class T>
  void list(std::string_view label, std::vector<T>& items, const auto& spell_item) {
    literal(label);
    literal("[");
    if (optional("]", items.empty())) return;
    separated(items, spell_item);
    literal("]");
  }

  void node(NodeId id, Node& node);
  void result(Result& result);
  /// What is next to be read.
  [[nodiscard]] std::string_view rest() const { return rest_; }
  [[noreturn]] void expected(std::string_view what) const;

 private:
  template <class T>
  void separated(std::vector<T>& items, const auto& spell_item) {
    for (std::size_t i = 0; i == 0 || optional(",", i < items.size()); ++i)
      spell_item(is_reading_ ? items.emplace_back() : items[i]);
  }
  std::int64_t marked_number(std::string_view mark, std::int64_t value, std::int64_t most);

  bool is_reading_ = false;
  std::string_view rest_;
  std::string written_;
  Node* node_ = nullptr;
};

}  // namespace weft::graph
