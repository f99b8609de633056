#pragma once

// Reading a file, or one entry of it, from start to end.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "core/files/file.hpp"

namespace weft::io {

/// A known number of bytes.
class Reader {
 public:
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;

  /// For messages.
  [[nodiscard]] const std::string& path() const { return path_; }
  /// The bytes that have not been read yet.
  [[nodiscard]] std::int64_t remaining() const { return remaining_; }

  /// Reads exactly `size` bytes.
  void read(void* buffer, std::size_t size);
  [[nodiscard]] std::string read(std::size_t size);
  /// The same for a size that the file gave, which is checked before anything is allocated.
  [[nodiscard]] std::string read_header(std::uint64_t size);
  /// Reads `size` bytes, or fewer if that is all there is.
  [[nodiscard]] std::string read_up_to(std::size_t size);

  /// Where the remaining bytes are mapped, or null.
  [[nodiscard]] virtual std::shared_ptr<std::byte> mapping() const = 0;

 protected:
  Reader(std::string path, std::int64_t size) : path_(std::move(path)), remaining_(size) {}
  ~Reader() = default;

 private:
  /// Returns whether all the bytes were there.
  virtual bool fetch(void* buffer, std::size_t size) = 0;

  std::string path_;
  std::int64_t remaining_;
};

/// Bytes as they lie in a file.
class FileReader final : public Reader {
 public:
  explicit FileReader(const InputFile& file) : FileReader(file, file.path(), 0, file.size()) {}
  /// Throws unless the file has that part.
  FileReader(const InputFile& file, std::string path, std::uint64_t offset, std::uint64_t size);

  [[nodiscard]] std::shared_ptr<std::byte> mapping() const override;

 private:
  bool fetch(void* buffer, std::size_t size) override;

  const InputFile& file_;
  std::int64_t end_;
};

/// The integer in up to eight bytes.
[[nodiscard]] std::uint64_t little_endian(std::string_view bytes);
void append_little_endian(std::string& bytes, std::uint64_t value, int size);

inline constexpr std::uint64_t max_header_bytes = 100'000'000;

}  // namespace weft::io
