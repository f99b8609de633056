#pragma once

// Reading files, and replacing them atomically. Every failure is an IoError that names the file and the cause.

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

namespace weft::io {

/// Throws "cannot read 'PATH': CAUSE".
[[noreturn]] void throw_unreadable(std::string_view path, std::string_view cause);
/// Throws "cannot write 'PATH': CAUSE".
[[noreturn]] void throw_unwritable(std::string_view path, std::string_view cause);

/// Text from a file, fit for a message: in quotes, cut short, and with only printable ASCII.
[[nodiscard]] std::string excerpt(std::string_view text);

/// Owns a file descriptor. A negative one is none.
class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor();

  [[nodiscard]] int get() const { return number_; }
  [[nodiscard]] bool is_open() const { return number_ >= 0; }

 private:
  int number_;
};

/// A regular file, read from its start. Its size is known, so a reader can check a header before trusting it.
class InputFile {
 public:
  explicit InputFile(std::string_view path);

  [[nodiscard]] const std::string& path() const { return path_; }
  /// The bytes that have not been read yet.
  [[nodiscard]] std::int64_t remaining() const { return remaining_; }

  /// Reads exactly `size` bytes.
  void read(void* buffer, std::size_t size);
  /// Reads `size` bytes, or fewer if the file ends first.
  std::size_t read_up_to(void* buffer, std::size_t size);

 private:
  std::string path_;
  Descriptor descriptor_;
  std::int64_t remaining_ = 0;
};

/// All of a regular file. That includes those under /proc and /sys, whose stated size is wrong.
[[nodiscard]] std::string read_file(std::string_view path);

/// Makes the file hold these pieces, one after another. Readers see the old contents or the new and never a mixture,
/// even after a crash, and a failure leaves nothing behind. A symbolic link is followed, and an existing file keeps its
/// permissions. A pipe or a device cannot be replaced, so it is simply written.
void write_file(std::string_view path, std::initializer_list<std::string_view> pieces);

}  // namespace weft::io
