#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace gpt2 {

/// The token that separates documents.
inline constexpr std::string_view end_of_text = "<|endoftext|>";

/// GPT-2's byte-level byte-pair encoding, from a folder's vocab.json and merges.txt.
class Tokenizer {
 public:
  explicit Tokenizer(const std::filesystem::path& folder);

  /// Throws unless the text is UTF-8.
  [[nodiscard]] std::vector<std::int64_t> encode(std::string_view text) const;
  /// A token's bytes, which may be part of a character.
  [[nodiscard]] std::string decode(std::int64_t token) const;

 private:
  [[nodiscard]] std::vector<std::string> merge(std::string_view word) const;
  [[nodiscard]] std::int64_t id_of(const std::string& piece) const;

  // Pieces are spelled as in the files, with a printable character for each byte.
  std::unordered_map<std::string, std::int64_t> ids_;
  std::unordered_map<std::int64_t, std::string> pieces_;
  std::unordered_map<std::string, std::size_t> merge_ranks_;  ///< By "LEFT RIGHT".
};

}  // namespace gpt2
