#include "tokenizer.hpp"

#include <algorithm>
#include <cctype>
#include <fstream>
#include <stdexcept>

#include <fmt/format.h>
#include <utf8proc.h>

namespace embed {
namespace {

using Character = utf8proc_int32_t;

constexpr std::ptrdiff_t longest_word = 100;

/// With accents apart from their letters.
std::vector<Character> decomposed(std::string_view text) {
  std::vector<Character> characters;
  const auto decompose = [&] {
    return utf8proc_decompose(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text),
                              characters.data(), std::ssize(characters), UTF8PROC_DECOMPOSE);
  };
  const utf8proc_ssize_t count = decompose();
  if (count < 0) throw std::runtime_error("it is not valid UTF-8");
  characters.resize(static_cast<std::size_t>(count));
  decompose();
  return characters;
}

/// Punctuation, and the ideographs of Chinese.
bool is_a_word(Character character, utf8proc_category_t category) {
  const auto is_within = [character](Character first, Character last) {
    return first <= character && character <= last;
  };
  return (category >= UTF8PROC_CATEGORY_PC && category <= UTF8PROC_CATEGORY_PO) ||
         (character < 128 && std::ispunct(character) != 0) || is_within(0x3400, 0x4DBF) || is_within(0x4E00, 0x9FFF) ||
         is_within(0xF900, 0xFAFF) || is_within(0x20000, 0x2CEAF) || is_within(0x2F800, 0x2FA1F);
}

/// In lower case, with no accents or control characters.
std::vector<std::string> split_words(std::string_view text) {
  std::vector<std::string> words(1);
  for (const Character character : decomposed(text)) {
    const utf8proc_category_t category = utf8proc_category(character);
    const bool is_space = character == '\t' || character == '\n' || character == '\r' ||
                          (category >= UTF8PROC_CATEGORY_ZS && category <= UTF8PROC_CATEGORY_ZP);
    if (is_space || is_a_word(character, category)) words.emplace_back();
    if (is_space || category == UTF8PROC_CATEGORY_MN || category >= UTF8PROC_CATEGORY_CC || character == 0xFFFD)
      continue;
    utf8proc_uint8_t bytes[4];
    words.back().append(bytes, bytes + utf8proc_encode_char(utf8proc_tolower(character), bytes));
    if (is_a_word(character, category)) words.emplace_back();
  }
  return words;
}

}  // namespace

Tokenizer::Tokenizer(const std::filesystem::path& folder) {
  const std::filesystem::path path = folder / "vocab.txt";
  std::ifstream file(path);
  std::int64_t id = 0;
  for (std::string line; std::getline(file, line); ++id) ids_[line.substr(0, line.find('\r'))] = id;
  if (!ids_.contains("[CLS]") || !ids_.contains("[SEP]") || !ids_.contains("[UNK]"))
    throw std::runtime_error(
        fmt::format("cannot read a vocabulary with [CLS], [SEP] and [UNK] from '{}'", path.string()));
}

/// The longest piece that is known, again and again.
std::vector<std::int64_t> Tokenizer::pieces_of(std::string_view word) const {
  const auto starts_a_character = [](char byte) { return (byte & 0xC0) != 0x80; };
  if (std::ranges::count_if(word, starts_a_character) > longest_word) return {ids_.at("[UNK]")};
  std::vector<std::int64_t> pieces;
  while (!word.empty()) {
    std::size_t length = word.size();
    const auto piece = [&] { return (pieces.empty() ? "" : "##") + std::string(word.substr(0, length)); };
    while (length > 0 && !ids_.contains(piece())) --length;
    if (length == 0) return {ids_.at("[UNK]")};
    pieces.push_back(ids_.at(piece()));
    word.remove_prefix(length);
  }
  return pieces;
}

std::vector<std::int64_t> Tokenizer::encode(std::string_view text, std::size_t most) const {
  std::vector<std::int64_t> tokens = {ids_.at("[CLS]")};
  for (const std::string& word : split_words(text)) {
    for (const std::int64_t piece : pieces_of(word)) tokens.push_back(piece);
  }
  tokens.resize(std::min(tokens.size(), most - 1));
  tokens.push_back(ids_.at("[SEP]"));
  return tokens;
}

}  // namespace embed
