#pragma once

// Where a file's new contents are written before they take its place.

#include <sys/types.h>

#include <cstdint>
#include <filesystem>

#include "core/files/file.hpp"

namespace weft::io {

/// A file in a folder, which is deleted unless it is renamed. Where something fails, `errno` says why.
class TemporaryFile {
 public:
  /// The system frees a file without a name when its process is killed. Some file systems, such as NFS, have none.
  enum class Naming : std::uint8_t { Late, AtOnce };

  TemporaryFile(const std::filesystem::path& folder, mode_t mode, Naming naming);
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;
  ~TemporaryFile();

  /// Not open if the file could not be made.
  [[nodiscard]] const Descriptor& descriptor() const { return descriptor_; }
  /// Where it is once it has a name.
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  /// Gives it a temporary name, unless it has one.
  [[nodiscard]] bool take_name();
  /// Needs a name.
  [[nodiscard]] bool rename_to(const std::filesystem::path& target);

 private:
  std::filesystem::path path_;
  Descriptor descriptor_;
  bool has_name_;
};

/// Deletes the temporary files that killed processes left in a folder over a day ago. It costs little however often it
/// is called and however large the folder is, and so may miss some.
void remove_abandoned_files(const std::filesystem::path& folder);

}  // namespace weft::io
