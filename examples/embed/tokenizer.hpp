#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace embed {

/// The WordPiece tokens of an uncased BERT, from a folder's vocab.txt.
class Tokenizer {
 public:
  explicit Tokenizer(const std::filesystem::path& folder);

  /// Between [CLS] and [SEP], and cut short to `most` in all. Throws unless the text is UTF-8.
  [[nodiscard]] std::vector<std::int64_t> encode(std::string_view text, std::size_t most) const;

 private:
  [[nodiscard]] std::vector<std::int64_t> pieces_of(std::string_view word) const;

  std::unordered_map<std::string, std::int64_t> ids_;
};

}  // namespace embed
