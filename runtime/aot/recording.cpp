#include "runtime/aot/recording.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <system_error>
#include <utility>

#include "core/files/file.hpp"
#include "core/files/reader.hpp"
#include "graph/parse.hpp"
#include "runtime/aot/recording_text.hpp"

namespace weft::runtime {
namespace {

/// The right to replace a file, which is made, empty, if it is absent. The lock is on the file itself, so that there is
/// no other to leave behind.
class FileLock {
 public:
  explicit FileLock(const std::string& path)
      : file_(::open(path.c_str(), O_RDWR | O_CREAT | O_NONBLOCK | O_NOCTTY | O_CLOEXEC, 0666)) {
    if (!file_.is_open()) io::throw_unwritable(path, errno);
    while (::flock(file_.get(), LOCK_EX) != 0) {
      if (errno != EINTR) io::throw_unwritable(path, errno);
    }
  }
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  // Closing the file would not release the lock if a fork had copied the descriptor.
  ~FileLock() { ::flock(file_.get(), LOCK_UN); }

  /// False if the file was replaced during the wait, which leaves this lock on the old one.
  [[nodiscard]] bool is_for(const std::string& path) const {
    struct stat locked{};
    struct stat named{};
    if (::fstat(file_.get(), &locked) != 0 || ::stat(path.c_str(), &named) != 0) return false;
    return locked.st_dev == named.st_dev && locked.st_ino == named.st_ino;
  }

 private:
  io::Descriptor file_;
};

/// Looks at the start first, since a path that was given by mistake may be that of a file larger than memory.
std::string read_text(std::string_view path) {
  constexpr std::size_t start_bytes = 4096;
  const io::InputFile file(path);
  check_opening(io::FileReader(file).read_up_to(start_bytes), path);
  return io::read_file(path);
}

std::vector<RecordingEntry> entries_in(const std::string& path) {
  const std::string text = read_text(path);
  return is_blank(text) ? std::vector<RecordingEntry>() : split_recording(text, path);
}

bool holds(const std::vector<RecordingEntry>& entries, const RecordingEntry& entry) {
  const auto found = std::ranges::find(entries, entry.body, &RecordingEntry::body);
  return found != entries.end() && (!entry.place.is_known() || found->place == entry.place);
}

void add_in_turn(const std::string& path, const RecordingEntry& entry) {
  std::vector<RecordingEntry> entries = entries_in(path);
  if (holds(entries, entry)) return;
  std::erase_if(entries, [&entry](const RecordingEntry& old) { return old.body == entry.body; });
  entries.push_back(entry);
  io::write_file(path, {join_recording(std::move(entries))});
}

void remove_if_empty(const std::string& path) {
  std::error_code ignored;
  if (std::filesystem::file_size(path, ignored) != 0) return;
  std::filesystem::remove(std::filesystem::canonical(path, ignored), ignored);
}

}  // namespace

std::vector<RecordedExpression> read_recording(std::string_view path) {
  std::vector<RecordedExpression> expressions;
  for (const RecordingEntry& entry : split_recording(read_text(path), path)) {
    expressions.push_back({entry.id, graph_of(entry, path), entry.place});
  }
  return expressions;
}

void add_to_recording(std::string_view path, const graph::Graph& graph, const Place& place) {
  if (path.find('\0') != std::string_view::npos) io::throw_unwritable(path, "the path contains a NUL character");
  try {
    verify_exact(graph);  // One entry that could not be read back would spoil the whole file.
  } catch (const graph::BadGraph& error) {
    io::throw_unwritable(path, std::string("an expression cannot be recorded: ") + error.what());
  }
  const RecordingEntry entry = entry_of(graph, place);
  const std::string name(path);
  // The file is only ever replaced whole, so looking needs neither a turn nor the permission to write.
  const bool existed = ::access(name.c_str(), F_OK) == 0;
  if (existed && holds(entries_in(name), entry)) return;
  for (;;) {
    const FileLock turn(name);
    if (!turn.is_for(name)) continue;
    try {
      return add_in_turn(name, entry);
    } catch (...) {
      if (!existed) remove_if_empty(name);
      throw;
    }
  }
}

}  // namespace weft::runtime
