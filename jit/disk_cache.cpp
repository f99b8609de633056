#include "jit/disk_cache.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <cstdio>
#include <utility>

#include <fmt/format.h>
#include <llvm-c/blake3.h>

#include "jit/build_identity.hpp"
#include "jit/cache_budget.hpp"
#include "jit/cache_folder.hpp"

namespace weft::jit {
namespace {

constexpr std::int64_t largest_entry = std::int64_t{256} << 20;

using Digest = std::array<char, LLVM_BLAKE3_OUT_LEN>;

/// An entry is this, then the contents.
struct Header {
  Digest seal;  ///< Of the key and the contents together, so an entry under another's name is refused too.
  std::int64_t size;
};

Digest digest_of(std::string_view first, std::string_view second) {
  llvm_blake3_hasher hasher;
  llvm_blake3_hasher_init(&hasher);
  llvm_blake3_hasher_update(&hasher, first.data(), first.size());
  llvm_blake3_hasher_update(&hasher, second.data(), second.size());
  Digest digest;
  llvm_blake3_hasher_finalize(&hasher, reinterpret_cast<std::uint8_t*>(digest.data()), digest.size());
  return digest;
}

/// The caller's key together with the build.
class FullKey {
 public:
  static std::optional<FullKey> of(std::string_view key) {
    // Never destroyed, since a static object's destructor may evaluate.
    static const auto* const build = new std::optional<std::string>(build_identity());
    if (!*build) return std::nullopt;
    return FullKey(digest_of(**build, key));
  }

  [[nodiscard]] std::string file_name(std::string_view suffix) const {
    std::string name;
    for (const char byte : std::string_view(digest_.data(), 16)) {
      for (const int shift : {4, 0}) name += "0123456789abcdef"[(byte >> shift) & 0xF];
    }
    return name.append(suffix);
  }

  [[nodiscard]] Digest seal(std::string_view contents) const {
    return digest_of({digest_.data(), digest_.size()}, contents);
  }

 private:
  explicit FullKey(const Digest& digest) : digest_(digest) {}

  Digest digest_;
};

bool read_whole(const io::Descriptor& file, void* buffer, std::size_t size) {
  return std::cmp_equal(::read(file.get(), buffer, size), size);
}

/// A short write to a regular file means a full disk, so the rest is not tried.
bool write_whole(const io::Descriptor& file, const void* buffer, std::size_t size) {
  return std::cmp_equal(::write(file.get(), buffer, size), size);
}

/// A write past the limit would raise SIGXFSZ, which ends the process.
bool may_write(std::int64_t bytes) {
  rlimit limit{};
  return ::getrlimit(RLIMIT_FSIZE, &limit) == 0 && std::cmp_less_equal(bytes, limit.rlim_cur);
}

bool rename_over(const io::Descriptor& folder, const std::string& from, const std::string& to) {
  const auto rename = [&] { return ::renameat(folder.get(), from.c_str(), folder.get(), to.c_str()) == 0; };
  if (rename()) return true;
  if (errno != EISDIR) return false;
  clear_name(folder, to);
  return rename();
}

/// Nothing is synced: what a power cut leaves of an entry fails its seal.
void publish(const io::Descriptor& folder, const FullKey& key, std::string_view contents) {
  // The time keeps apart containers that share a folder and a process id.
  const auto now = std::chrono::system_clock::now().time_since_epoch().count();
  const std::string temporary = key.file_name(fmt::format("-{}-{:x}{}", ::getpid(), now, temporary_suffix));
  const io::Descriptor file(::openat(folder.get(), temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!file.is_open()) return;
  const Header header{key.seal(contents), std::ssize(contents)};
  const bool is_published = write_whole(file, &header, sizeof header) &&
                            write_whole(file, contents.data(), contents.size()) &&
                            rename_over(folder, temporary, key.file_name(entry_suffix));
  if (!is_published) ::unlinkat(folder.get(), temporary.c_str(), 0);
}

}  // namespace

DiskCache::DiskCache(std::string folder, std::int64_t limit_bytes)
    : folder_(std::move(folder)), limit_bytes_(limit_bytes) {}

std::optional<std::string> DiskCache::load(std::string_view key) const {
  const io::Descriptor folder = open_private_folder(folder_, IfAbsent::Fail);
  const std::optional<FullKey> full_key = FullKey::of(key);
  if (!folder.is_open() || !full_key) return std::nullopt;

  // Without O_NONBLOCK, opening a pipe would wait for a writer.
  const io::Descriptor file(::openat(folder.get(), full_key->file_name(entry_suffix).c_str(),
                                     O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
  struct stat status{};
  if (!is_private_file(file, status) || status.st_size > largest_entry) return std::nullopt;
  Header header{};
  const std::int64_t size = status.st_size - std::int64_t{sizeof header};
  if (size < 0 || !read_whole(file, &header, sizeof header) || header.size != size) return std::nullopt;
  std::string contents(static_cast<std::size_t>(size), '\0');
  if (!read_whole(file, contents.data(), contents.size()) || full_key->seal(contents) != header.seal) {
    return std::nullopt;
  }
  // The time of the last use, for eviction. Many mounts do not keep access times.
  ::futimens(file.get(), nullptr);
  return contents;
}

void DiskCache::store(std::string_view key, std::string_view contents) const {
  const std::int64_t bytes = std::int64_t{sizeof(Header)} + std::ssize(contents);
  const std::optional<FullKey> full_key = FullKey::of(key);
  if (!full_key || !may_write(bytes)) return;
  const bool fits = bytes <= largest_entry && CacheBudget::could_hold(bytes, limit_bytes_);
  const io::Descriptor folder = open_private_folder(folder_, fits ? IfAbsent::Create : IfAbsent::Fail);
  if (!folder.is_open()) return;
  // Even if this entry is too large, the folder may have to shrink to a limit that was lowered.
  CacheBudget budget(folder, limit_bytes_);
  if (budget.reserve(fits ? bytes : 0) && fits) publish(folder, *full_key, contents);
}

}  // namespace weft::jit
