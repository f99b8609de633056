#include "core/files/temporary_file.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdio>
#include <ctime>
#include <memory>
#include <string>

#include <fmt/format.h>

namespace weft::io {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view prefix = ".weft-";
constexpr std::string_view suffix = ".tmp";

/// It is not derived from the target's name, which may already be as long as a name can be. The time keeps apart
/// containers that share a folder and a process id.
std::string new_name() {
  static std::atomic<std::uint64_t> counter{0};
  const auto now = std::chrono::system_clock::now().time_since_epoch().count();
  return fmt::format("{}{}-{:x}-{}{}", prefix, ::getpid(), now, counter++, suffix);
}

bool is_temporary_name(std::string_view name) {
  return name.starts_with(prefix) && name.ends_with(suffix) &&
         name.find_first_not_of("0123456789abcdef-", prefix.size()) == name.size() - suffix.size();
}

/// Without privileges, a file that has no name can be given one only through /proc, which a chroot may lack.
constexpr const char* open_files = "/proc/self/fd";

int open_unnamed(const fs::path& folder, mode_t mode) {
  if (::access(open_files, X_OK) != 0) return -1;
  return ::open(folder.c_str(), O_WRONLY | O_TMPFILE | O_CLOEXEC, mode);
}

}  // namespace

TemporaryFile::TemporaryFile(const fs::path& folder, mode_t mode, Naming naming)
    : path_(folder / new_name()),
      descriptor_(naming == Naming::Late ? open_unnamed(folder, mode)
                                         : ::open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode)),
      has_name_(naming == Naming::AtOnce && descriptor_.is_open()) {}

TemporaryFile::~TemporaryFile() {
  if (has_name_) ::unlink(path_.c_str());
}

bool TemporaryFile::take_name() {
  if (has_name_) return true;
  const std::string unnamed = fmt::format("{}/{}", open_files, descriptor_.get());
  has_name_ = ::linkat(AT_FDCWD, unnamed.c_str(), AT_FDCWD, path_.c_str(), AT_SYMLINK_FOLLOW) == 0;
  return has_name_;
}

bool TemporaryFile::rename_to(const fs::path& target) {
  if (::rename(path_.c_str(), target.c_str()) != 0) return false;
  has_name_ = false;
  return true;
}

// Age is the only sign that holds across machines and containers. A writer that was stopped for longer gets an error,
// and its target stays as it was.
void remove_abandoned_files(const fs::path& folder) {
  constexpr std::time_t day = 24 * 60 * 60;
  constexpr int most_listed = 1000;
  static std::atomic<std::size_t> last_folder{0};
  if (const std::size_t hash = fs::hash_value(folder); last_folder.exchange(hash) == hash) return;

  const std::unique_ptr<DIR, int (*)(DIR*)> listing(::opendir(folder.c_str()), ::closedir);
  if (listing == nullptr) return;
  const int inside = ::dirfd(listing.get());
  for (int count = 0; count < most_listed; ++count) {
    const dirent* const item = ::readdir(listing.get());
    if (item == nullptr) return;
    struct stat status{};
    if (!is_temporary_name(item->d_name) || ::fstatat(inside, item->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0)
      continue;
    if (S_ISREG(status.st_mode) && status.st_mtime < std::time(nullptr) - day) ::unlinkat(inside, item->d_name, 0);
  }
}

}  // namespace weft::io
