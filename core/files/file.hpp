#pragma once

// Reading files, and replacing them atomically. Every failure is an IoError that names the file and the cause.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace weft::io {

/// Throws "cannot read 'PATH': CAUSE".
[[noreturn]] void throw_unreadable(std::string_view path, std::string_view cause);
/// Throws "cannot write 'PATH': CAUSE".
[[noreturn]] void throw_unwritable(std::string_view path, std::string_view cause);
/// The same, with a value of `errno` as the cause.
[[noreturn]] void throw_unwritable(std::string_view path, int error);

/// Text from a file, fit for a message: in quotes, cut short, and with only printable ASCII.
[[nodiscard]] std::string excerpt(std::string_view text);
/// A path or a name, fit for a message: with no control characters.
[[nodiscard]] std::string printable(std::string_view text);
/// What messages call one entry of a file that holds several: PATH["NAME"].
[[nodiscard]] std::string entry_path(std::string_view path, std::string_view name);

/// In any case of letters. The extension is in lower case, with its dot.
[[nodiscard]] bool has_extension(std::string_view path, std::string_view extension);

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

/// Differs after any write to a file, and between two files.
struct FileVersion {
  std::uint64_t device, inode;
  std::int64_t size, seconds, nanoseconds;  ///< The time is of the last change, which no program can set.

  friend bool operator==(const FileVersion&, const FileVersion&) = default;
};

/// A regular file. Its size is known, so a reader can check a header before trusting it.
class InputFile {
 public:
  explicit InputFile(std::string_view path);

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::int64_t size() const { return size_; }
  /// As it was opened. Nothing if it had changed so lately that another write might get the same time.
  [[nodiscard]] const std::optional<FileVersion>& version() const { return version_; }

  /// Reads `size` bytes, or fewer if the file ends first.
  std::size_t read_at(std::int64_t offset, void* buffer, std::size_t size) const;

  /// Maps the whole file, copy-on-write, if the system can.
  void map();
  /// Null unless that succeeded. The mapping lasts as long as any copy of this.
  [[nodiscard]] const std::shared_ptr<std::byte>& mapping() const { return mapping_; }

 private:
  std::string path_;
  Descriptor descriptor_;
  std::int64_t size_ = 0;
  std::optional<FileVersion> version_;
  std::shared_ptr<std::byte> mapping_;
};

/// The size that this process may give a file. A write past it raises SIGXFSZ, which ends the process.
[[nodiscard]] std::uint64_t file_size_limit();

/// Appends to a file that starts empty, or to a pipe or a device.
class Output {
 public:
  Output(const Descriptor& file, std::string_view path);

  void write(std::string_view bytes);
  /// The bytes written so far.
  [[nodiscard]] std::uint64_t size() const { return size_; }

 private:
  const Descriptor& file_;
  std::string_view path_;
  std::uint64_t limit_;
  std::uint64_t size_ = 0;
};

/// All of a regular file. That includes those under /proc and /sys, whose stated size is wrong.
[[nodiscard]] std::string read_file(std::string_view path);

/// Makes the file hold these pieces, one after another. Readers see the old contents or the new and never a mixture,
/// even after a crash, and a failure leaves nothing behind. A symbolic link is followed, and an existing file keeps its
/// permissions. What cannot be replaced is simply written: a pipe, a device, or an open file that has no name.
void write_file(std::string_view path, std::initializer_list<std::string_view> pieces);
/// The same for what `write_contents` writes. It may throw, and may be called again with another Output.
void stream_file(std::string_view path, const std::function<void(Output&)>& write_contents);
/// The same where other processes write too. They can open the new contents under `name` until it returns.
void share_file(std::string_view path, const std::function<void(const std::string& name)>& write_contents);

}  // namespace weft::io
