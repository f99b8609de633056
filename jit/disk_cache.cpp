#include "jit/disk_cache.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm-c/blake3.h>

#include <weft/error.hpp>

#include "core/process/bytes.hpp"
#include "core/process/warn.hpp"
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
    const auto* const bytes = reinterpret_cast<const unsigned char*>(digest_.data());
    return fmt::format("{:02x}{}", fmt::join(bytes, bytes + 16, ""), suffix);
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

bool rename_over(const io::Descriptor& folder, const std::string& from, const std::string& to) {
  const auto rename = [&] { return ::renameat(folder.get(), from.c_str(), folder.get(), to.c_str()) == 0; };
  if (rename()) return true;
  if (errno != EISDIR) return false;
  clear_name(folder, to);
  return rename();
}

/// Nothing is synced: what a power cut leaves of an entry fails its seal.
void publish(const io::Descriptor& folder, std::string_view path, const FullKey& key, std::string_view contents) {
  // The time keeps apart containers that share a folder and a process id.
  const auto now = std::chrono::system_clock::now().time_since_epoch().count();
  const std::string temporary = key.file_name(fmt::format("-{}-{:x}{}", ::getpid(), now, temporary_suffix));
  const io::Descriptor file(::openat(folder.get(), temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!file.is_open()) io::throw_unwritable(path, errno);
  try {
    const Header header{key.seal(contents), std::ssize(contents)};
    io::Output output(file, path);
    output.write({reinterpret_cast<const char*>(&header), sizeof header});
    output.write(contents);
    if (!rename_over(folder, temporary, key.file_name(entry_suffix))) io::throw_unwritable(path, errno);
  } catch (...) {
    ::unlinkat(folder.get(), temporary.c_str(), 0);
    throw;
  }
}

/// Throws IoError if the folder cannot be written, and not if it is only full or busy.
void add_entry(const std::string& path, std::int64_t limit_bytes, const FullKey& key, std::string_view contents) {
  const std::int64_t bytes = std::int64_t{sizeof(Header)} + std::ssize(contents);
  if (std::cmp_greater(bytes, io::file_size_limit())) io::throw_unwritable(path, EFBIG);
  const bool fits = bytes <= largest_entry && CacheBudget::could_hold(bytes, limit_bytes);
  const io::Descriptor folder = open_private_folder(path, fits ? IfAbsent::Create : IfAbsent::Fail);
  if (!folder.is_open() && fits) io::throw_unwritable(path, errno);
  if (!folder.is_open()) return;
  // Even if this entry is too large, the folder may have to shrink to a limit that was lowered.
  CacheBudget budget(folder, limit_bytes);
  if (budget.reserve(fits ? bytes : 0) && fits) publish(folder, path, key, contents);
  if (budget.error() != 0 && fits) io::throw_unwritable(path, budget.error());
}

/// Nobody asked for the default folder, which is often read-only in a container, so its failures are not reported.
void warn_if_chosen(std::string_view folder, const IoError& error) {
  static std::atomic<bool> has_warned = false;
  const char* const chosen = ::secure_getenv("WEFT_CACHE_DIR");
  if (chosen == nullptr || *chosen == '\0' || !folder.ends_with(chosen) || has_warned.exchange(true)) return;
  runtime::warn(fmt::format("WEFT_CACHE_DIR: {}; what is compiled is not kept", error.what()));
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

void DiskCache::store(std::string_view key, std::string_view contents) const try {
  if (const std::optional<FullKey> full_key = FullKey::of(key)) add_entry(folder_, limit_bytes_, *full_key, contents);
} catch (const IoError& error) {
  warn_if_chosen(folder_, error);
}

bool DiskCache::load_plan(std::string_view key, runtime::Program& program, std::string& object) const {
  const std::optional<std::string> contents = load(key);
  if (!contents) return false;
  runtime::Program stored_program;
  std::string stored_object;
  try {
    runtime::from_bytes(*contents, stored_program, stored_object);
  } catch (const InternalError&) {
    return false;  // Another build has this one's id. The entry would otherwise fail in every run.
  }
  program = std::move(stored_program);
  object = std::move(stored_object);
  return true;
}

void DiskCache::store_plan(std::string_view key, const runtime::Program& program, const std::string& object) const {
  store(key, runtime::to_bytes(program, object));
}

}  // namespace weft::jit
