#pragma once

// The folder of the disk cache. It holds machine code that this process will run, so nobody else may write to it.

#include <sys/stat.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "core/files/file.hpp"

namespace weft::jit {

/// The endings of weft's own files. No other file is ever deleted.
inline constexpr std::string_view entry_suffix = ".weft-plan";
inline constexpr std::string_view temporary_suffix = ".weft-partial";

enum class IfAbsent : std::uint8_t { Fail, Create };

/// The folder itself if it is this user's alone, or else its subfolder user-UID. If neither will do, it is not
/// open, and `errno` says why.
[[nodiscard]] io::Descriptor open_private_folder(const std::string& path, IfAbsent if_absent);

/// Whether `file` is a regular file that only this user can have written. Fills in `status`.
[[nodiscard]] bool is_private_file(const io::Descriptor& file, struct stat& status);

/// Frees a name that one of weft's files should have. A folder with contents is moved aside.
void clear_name(const io::Descriptor& folder, const std::string& name);

}  // namespace weft::jit
