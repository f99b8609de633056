#pragma once

// What the targets share.

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <source_location>
#include <string>
#include <string_view>
#include <vector>

#include <fmt/format.h>

#include "core/files/file.hpp"
#include "tests/frontend/io/scratch.hpp"

namespace weft::testing::fuzz {

using Texts = std::vector<std::string>;

struct Target {
  std::string_view name;
  /// Catches only the errors that the parser may throw. Any other ends the run, as a failed `require` does.
  void (*check)(const std::string& input);
  Texts (*seeds)();
  /// The words of a text format that the seeds may lack.
  Texts (*words)() = nullptr;
  int quick_runs = 5000;
};

inline void require(bool holds, std::string_view property, std::source_location at = std::source_location::current()) {
  if (holds) return;
  fmt::print(stderr, "{}:{}: it is not true that {}\n", at.file_name(), at.line(), property);
  std::abort();
}

/// A message goes to a terminal or a log, whatever the input held.
inline void check_message(const std::exception& error, std::string_view mentioned) {
  const std::string_view message = error.what();
  require(message.find(mentioned) != message.npos, fmt::format("{:?} mentions {:?}", message, mentioned));
  require(std::ranges::none_of(message, [](unsigned char byte) { return byte < ' ' || byte == 0x7F; }),
          fmt::format("{:?} has no control characters", message));
}

inline const Scratch& scratch() {
  static const Scratch folder;
  return folder;
}

/// A file that is only in memory, since a disk would take most of the time, under a name with the right ending.
class MemoryFile {
 public:
  explicit MemoryFile(std::string_view name) : file_(::memfd_create("fuzz", 0)), path_(scratch() / name) {
    fs::create_symlink(fmt::format("/proc/self/fd/{}", file_.get()), path_);
  }

  [[nodiscard]] const std::string& path() const { return path_; }

  void fill(std::string_view bytes) const {
    require(::ftruncate(file_.get(), 0) == 0 && ::pwrite(file_.get(), bytes.data(), bytes.size(), 0) == ssize(bytes),
            "the input is written");
  }

 private:
  io::Descriptor file_;
  std::string path_;
};

}  // namespace weft::testing::fuzz
