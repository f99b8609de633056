#include "core/files/file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <filesystem>
#include <system_error>

#include <fmt/format.h>

#include <weft/error.hpp>

#include "core/files/temporary_file.hpp"

namespace weft::io {
namespace {

namespace fs = std::filesystem;

std::string last_error() { return std::generic_category().message(errno); }

/// A NUL would end the message early, and other control characters would reach a terminal.
std::string escape(std::string_view text, bool keep_unicode) {
  std::string escaped;
  for (const char character : text) {
    const auto byte = static_cast<unsigned char>(character);
    const bool is_printable = byte >= 0x80 ? keep_unicode : byte >= 0x20 && byte != 0x7F;
    escaped += is_printable ? std::string(1, character) : fmt::format("\\x{:02x}", byte);
  }
  return escaped;
}

[[noreturn]] void throw_about(std::string_view verb, std::string_view path, std::string_view cause) {
  throw IoError(fmt::format("cannot {} '{}': {}", verb, escape(path, true), cause));
}

/// The system would stop at a NUL, and so use another file.
std::string checked_path(std::string_view verb, std::string_view path) {
  if (path.empty()) throw_about(verb, path, "the path is empty");
  if (path.find('\0') != std::string_view::npos) throw_about(verb, path, "the path contains a NUL character");
  return std::string(path);
}

/// Where a chain of symbolic links ends. Unlike with fs::canonical, there need be no file there yet.
fs::path follow_links(fs::path path) {
  constexpr int max_links = 40;  // The kernel's own limit.
  std::error_code is_no_link;
  for (int links = 0; links < max_links; ++links) {
    const fs::path next = fs::read_symlink(path, is_no_link);
    if (is_no_link) break;
    path = path.parent_path() / next;
  }
  return path;
}

fs::path folder_of(const fs::path& file) { return file.parent_path() / "."; }

/// Only root may give a file away, and some file systems have no modes, so none of this is an error if it fails.
void copy_permissions(const struct stat& from, const Descriptor& to) {
  [[maybe_unused]] const bool kept_group =
      ::fchown(to.get(), from.st_uid, from.st_gid) == 0 || ::fchown(to.get(), static_cast<uid_t>(-1), from.st_gid) == 0;
  ::fchmod(to.get(), from.st_mode & 0777);
}

/// Makes a rename last through a power cut. By now the file is in place, so nothing may throw or be reported.
void sync_rename(const Descriptor& file, const fs::path& folder) noexcept {
  ::fsync(file.get());  // Its count of links has changed.
  const Descriptor directory(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (directory.is_open()) ::fsync(directory.get());
}

/// Returns false if the file system cannot name a file late.
bool replace_through(TemporaryFile::Naming naming, const std::string& path, const struct stat* old,
                     const std::function<void(const TemporaryFile&)>& write_contents) {
  const fs::path target = follow_links(path);
  const fs::path folder = folder_of(target);
  // New contents for a private file must not be readable even for a moment.
  TemporaryFile temporary(folder, old != nullptr ? 0600 : 0666, naming);
  const Descriptor& file = temporary.descriptor();
  if (!file.is_open() && naming == TemporaryFile::Naming::Late) return false;
  if (!file.is_open()) throw_unwritable(path, errno);
  if (old != nullptr) copy_permissions(*old, file);
  write_contents(temporary);
  // EINVAL comes from a file system that has no way to sync.
  if (::fsync(file.get()) != 0 && errno != EINVAL) throw_unwritable(path, errno);
  if (!temporary.take_name()) return false;
  if (!temporary.rename_to(target)) throw_unwritable(path, errno);
  sync_rename(file, folder);
  return true;
}

/// `old` is null if there is no such file yet.
void replace(const std::string& path, const struct stat* old, const std::function<void(Output&)>& write_contents) {
  remove_abandoned_files(folder_of(follow_links(path)));
  const auto write = [&](const TemporaryFile& temporary) {
    Output output(temporary.descriptor(), path);
    write_contents(output);
  };
  if (replace_through(TemporaryFile::Naming::Late, path, old, write)) return;
  replace_through(TemporaryFile::Naming::AtOnce, path, old, write);
}

/// Whether there is a file. Throws if it may not be replaced.
bool find_old(const std::string& path, struct stat& old) {
  if (::stat(path.c_str(), &old) != 0) {
    if (errno != ENOENT) throw_unwritable(path, errno);
    return false;
  }
  // A rename needs only the folder's permission, and would get past a file that was made read-only.
  if (S_ISREG(old.st_mode) && ::faccessat(AT_FDCWD, path.c_str(), W_OK, AT_EACCESS) != 0) throw_unwritable(path, errno);
  return true;
}

/// Whether the path is one such as /dev/fd/3, for a file that was deleted or is only in memory. The link then holds a
/// description, and following it would make a new file of that name.
bool has_no_name(const std::string& path, const struct stat& status) {
  return status.st_nlink == 0 && ::access(follow_links(path).c_str(), F_OK) != 0;
}

bool is_regular(const Descriptor& file) {
  struct stat status{};
  return ::fstat(file.get(), &status) == 0 && S_ISREG(status.st_mode);
}

/// A file's time advances in ticks of up to 10 ms, or of 2 seconds on a file system that keeps no fractions.
std::optional<FileVersion> version_of(const struct stat& status, std::chrono::system_clock::time_point now) {
  using namespace std::chrono_literals;
  const timespec changed = status.st_ctim;
  const std::chrono::duration<double> since_epoch(static_cast<double>(changed.tv_sec) +
                                                  static_cast<double>(changed.tv_nsec) * 1e-9);
  if (now.time_since_epoch() - since_epoch < (changed.tv_nsec == 0 ? 2030ms : 30ms)) return std::nullopt;
  return FileVersion{status.st_dev, status.st_ino, status.st_size, changed.tv_sec, changed.tv_nsec};
}

}  // namespace

void throw_unreadable(std::string_view path, std::string_view cause) { throw_about("read", path, cause); }
void throw_unwritable(std::string_view path, std::string_view cause) { throw_about("write", path, cause); }
void throw_unwritable(std::string_view path, int error) {
  throw_unwritable(path, std::generic_category().message(error));
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t max_length = 40;
  return fmt::format("\"{}\"{}", escape(text.substr(0, max_length), false), text.size() > max_length ? "..." : "");
}

std::string printable(std::string_view text) { return escape(text, true); }

bool has_extension(std::string_view path, std::string_view extension) {
  // Not std::tolower, which follows the locale.
  const auto lower = [](char letter) { return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter; };
  return path.size() >= extension.size() &&
         std::ranges::equal(path.substr(path.size() - extension.size()), extension, {}, lower);
}

std::string entry_path(std::string_view path, std::string_view name) {
  constexpr std::size_t max_length = 200;
  return fmt::format("{}[\"{}\"{}]", path, name.substr(0, max_length), name.size() > max_length ? "..." : "");
}

Descriptor::~Descriptor() {
  if (is_open()) ::close(number_);
}

// Without O_NONBLOCK, opening a pipe would wait for a writer before it could be refused.
InputFile::InputFile(std::string_view path)
    : path_(checked_path("read", path)), descriptor_(::open(path_.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC)) {
  const auto now = std::chrono::system_clock::now();
  struct stat status{};
  if (!descriptor_.is_open() || ::fstat(descriptor_.get(), &status) != 0) throw_unreadable(path_, last_error());
  if (S_ISDIR(status.st_mode)) throw_unreadable(path_, "it is a directory");
  if (!S_ISREG(status.st_mode)) throw_unreadable(path_, "it is a pipe or a device, not a regular file");
  size_ = status.st_size;
  version_ = version_of(status, now);
}

std::size_t InputFile::read_at(std::int64_t offset, void* buffer, std::size_t size) const {
  std::size_t total = 0;
  while (total < size) {
    const ssize_t count = ::pread(descriptor_.get(), static_cast<char*>(buffer) + total, size - total,
                                  offset + static_cast<std::int64_t>(total));
    if (count == 0) break;
    if (count < 0 && errno != EINTR) throw_unreadable(path_, last_error());
    if (count > 0) total += static_cast<std::size_t>(count);
  }
  return total;
}

void InputFile::map() {
  const auto bytes = static_cast<std::size_t>(size_);
  // Without MAP_NORESERVE, a file that is larger than memory would be refused in case every page is written to.
  void* const start = ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, descriptor_.get(), 0);
  if (start == MAP_FAILED) return;
  mapping_.reset(static_cast<std::byte*>(start), [bytes](std::byte* mapped) { ::munmap(mapped, bytes); });
}

std::uint64_t file_size_limit() {
  rlimit limit{};
  return ::getrlimit(RLIMIT_FSIZE, &limit) == 0 ? limit.rlim_cur : RLIM_INFINITY;
}

Output::Output(const Descriptor& file, std::string_view path)
    : file_(file), path_(path), limit_(is_regular(file) ? file_size_limit() : RLIM_INFINITY) {}

void Output::write(std::string_view bytes) {
  size_ += bytes.size();
  if (size_ > limit_) throw_unwritable(path_, EFBIG);
  while (!bytes.empty()) {
    const ssize_t written = ::write(file_.get(), bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) throw_unwritable(path_, errno);
    if (written > 0) bytes.remove_prefix(static_cast<std::size_t>(written));
  }
}

std::string read_file(std::string_view path) {
  const InputFile file(path);
  std::string contents;
  // Asking for more than is expected finds the end in the same step.
  for (std::size_t wanted = static_cast<std::size_t>(file.size()) + 4096;; wanted = contents.size()) {
    const std::size_t start = contents.size();
    contents.resize(start + wanted);
    const std::size_t count = file.read_at(static_cast<std::int64_t>(start), contents.data() + start, wanted);
    contents.resize(start + count);
    if (count < wanted) return contents;
  }
}

void write_file(std::string_view path, std::initializer_list<std::string_view> pieces) {
  stream_file(path, [pieces](Output& output) {
    for (const std::string_view piece : pieces) output.write(piece);
  });
}

void stream_file(std::string_view path, const std::function<void(Output&)>& write_contents) {
  const std::string name = checked_path("write", path);
  struct stat old{};
  if (!find_old(name, old)) {
    replace(name, nullptr, write_contents);
  } else if (S_ISREG(old.st_mode) && !has_no_name(name, old)) {
    replace(name, &old, write_contents);
  } else {
    const Descriptor stream(::open(name.c_str(), O_WRONLY | O_TRUNC | O_NOCTTY | O_CLOEXEC));
    if (!stream.is_open()) throw_unwritable(name, errno);
    Output output(stream, name);
    write_contents(output);
  }
}

void share_file(std::string_view path, const std::function<void(const std::string& name)>& write_contents) {
  const std::string name = checked_path("write", path);
  struct stat old{};
  const bool has_old = find_old(name, old);
  if (has_old && (!S_ISREG(old.st_mode) || has_no_name(name, old)))
    throw_unwritable(name, "several processes can write only to a regular file");
  remove_abandoned_files(folder_of(follow_links(name)));
  replace_through(TemporaryFile::Naming::AtOnce, name, has_old ? &old : nullptr,
                  [&](const TemporaryFile& temporary) { write_contents(fs::absolute(temporary.path())); });
}

}  // namespace weft::io
