// The disk cache as a store of bytes: damage, privacy and the bound.

#include <doctest/doctest.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <string>
#include <thread>

#include <fmt/format.h>

#include "jit/disk_cache.hpp"
#include "tests/jit/cache/support.hpp"
#include "tests/support/child_process.hpp"

namespace weft::testing {
namespace {

using jit::DiskCache;
using namespace std::chrono_literals;

constexpr std::int64_t plenty = 1 << 20;
constexpr uid_t nobody = 65534;

struct OneEntry {
  OneEntry() {
    cache.store("key", "contents");
    entry = entries_in(folder).at(0);
  }

  void check_is_rebuilt() const {
    CHECK(!cache.load("key"));
    cache.store("key", "contents");
    CHECK(cache.load("key") == "contents");
  }

  Scratch scratch;
  fs::path folder = scratch / "cache" / "weft";
  DiskCache cache{folder, plenty};
  fs::path entry;
};

TEST_CASE_FIXTURE(OneEntry, "an entry is found by its key alone") {
  CHECK(cache.load("key") == "contents");
  CHECK(!cache.load("key "));
  cache.store("", "");
  CHECK(cache.load("") == "");
}

TEST_CASE_FIXTURE(OneEntry, "a sealed entry that is no plan is a miss") {
  runtime::Program program;
  std::string object = "old";
  CHECK(!cache.load_plan("key", program, object));
  CHECK(object == "old");
  cache.store_plan("key", program, "object");
  CHECK(cache.load_plan("key", program, object));
  CHECK(object == "object");
}

TEST_CASE("loading makes no folder") {
  const Scratch scratch;
  CHECK(!DiskCache(scratch / "cache", plenty).load("key"));
  CHECK(scratch.entries() == 0);
}

TEST_CASE_FIXTURE(OneEntry, "an entry that is cut short or has a flipped bit is rebuilt") {
  const std::string whole = contents_of(entry);
  for (std::size_t at = 0; at < whole.size(); ++at) {
    overwrite(entry, whole.substr(0, at));
    check_is_rebuilt();
    std::string flipped = whole;
    flipped[at] = static_cast<char>(flipped[at] ^ (1 << at % 8));
    overwrite(entry, flipped);
    check_is_rebuilt();
  }
}

TEST_CASE_FIXTURE(OneEntry, "anything else in an entry's place is replaced") {
  const std::string whole = contents_of(entry);
  fs::remove(entry);
  SUBCASE("another entry") {
    cache.store("other", "contents");
    fs::rename(entries_in(folder).at(0), entry);
  }
  SUBCASE("a pipe") { REQUIRE(mkfifo(entry.c_str(), 0600) == 0); }
  SUBCASE("an empty folder") { fs::create_directory(entry); }
  SUBCASE("a full folder") { fs::create_directories(entry / "inner"); }
  SUBCASE("a link") {
    overwrite(scratch / "elsewhere", whole);
    fs::create_symlink(scratch / "elsewhere", entry);
  }
  SUBCASE("a huge file") {
    cache.store("key", "contents");
    fs::resize_file(entry, std::int64_t{1} << 36);
  }
  check_is_rebuilt();
}

TEST_CASE_FIXTURE(OneEntry, "a damaged count of the usage is made again") {
  const fs::path usage = folder / "weft-usage";
  REQUIRE(fs::remove(usage));
  SUBCASE("absent") {}
  SUBCASE("other bytes") { overwrite(usage, std::string(100, 'x')); }
  SUBCASE("a pipe") { REQUIRE(mkfifo(usage.c_str(), 0600) == 0); }
  SUBCASE("a folder") { fs::create_directory(usage); }
  fs::remove(entry);
  check_is_rebuilt();
}

TEST_CASE_FIXTURE(OneEntry, "the folders and files are private") {
  CHECK(fs::status(folder).permissions() == fs::perms::owner_all);
  CHECK(fs::status(folder.parent_path()).permissions() == fs::perms::owner_all);
  for (const fs::directory_entry& file : fs::directory_iterator(folder)) {
    CHECK(file.status().permissions() == (fs::perms::owner_read | fs::perms::owner_write));
  }
}

TEST_CASE_FIXTURE(OneEntry, "an entry that another user could have written is not loaded") {
  for (const fs::perms permission : {fs::perms::group_write, fs::perms::others_write}) {
    fs::permissions(entry, permission, fs::perm_options::add);
    check_is_rebuilt();
  }
  if (geteuid() == 0 && chown(entry.c_str(), nobody, nobody) == 0) check_is_rebuilt();
}

TEST_CASE_FIXTURE(OneEntry, "in a shared folder, each user has a private one") {
  fs::permissions(folder, fs::perms::all);
  const fs::path own = folder / fmt::format("user-{}", geteuid());
  check_is_rebuilt();
  CHECK(entries_in(own).size() == 1);
  CHECK(fs::status(own).permissions() == fs::perms::owner_all);

  SUBCASE("which must not be shared too") { fs::permissions(own, fs::perms::all); }
  SUBCASE("which must not be a link") {
    fs::rename(own, scratch / "moved");
    fs::create_directory_symlink(scratch / "moved", own);
  }
  cache.store("other", "contents");
  CHECK(!cache.load("key"));
  CHECK(entries_in(own).size() == 1);
}

TEST_CASE("a read-only folder is read, and not written") {
  const Scratch scratch;
  CHECK(succeeds_after_fork([&] {
    // Permissions mean nothing to root.
    if (geteuid() == 0 && (chown((scratch / "").c_str(), nobody, nobody) != 0 || setuid(nobody) != 0)) return true;
    const DiskCache cache(scratch / "", plenty);
    cache.store("key", "contents");
    fs::permissions(scratch / "", fs::perms::owner_read | fs::perms::owner_exec);
    cache.store("other", "contents");
    const bool is_right = cache.load("key") == "contents" && !cache.load("other");
    fs::permissions(scratch / "", fs::perms::owner_all);
    return is_right;
  }));
}

TEST_CASE_FIXTURE(OneEntry, "a folder that cannot be made is a miss") {
  const DiskCache under_a_file(entry / "cache", plenty);
  under_a_file.store("key", "contents");
  CHECK(!under_a_file.load("key"));
}

TEST_CASE_FIXTURE(OneEntry, "a limit on the size of files raises no signal, and leaves nothing behind") {
  for (const rlim_t bytes : {0, 10, 100}) {
    CHECK(succeeds_after_fork([&] {
      const rlimit limit{bytes, bytes};
      std::signal(SIGXFSZ, SIG_DFL);
      setrlimit(RLIMIT_FSIZE, &limit);
      cache.store("other", std::string(1000, 'x'));
      return !cache.load("other") && cache.load("key") == "contents";
    }));
  }
  CHECK(std::distance(fs::directory_iterator(folder), {}) == 2);
}

TEST_CASE("the folder never passes its limit, and keeps what is in use") {
  const Scratch scratch;
  constexpr std::int64_t limit = 100'000;
  const DiskCache cache(scratch / "", limit);
  cache.store("favourite", "contents");
  for (int key = 0; key < 60; ++key) {
    cache.store(std::to_string(key), std::string(200 * static_cast<std::size_t>(key), 'x'));
    REQUIRE(bytes_in(scratch / "") <= limit);
    REQUIRE(cache.load(std::to_string(key)));
    for (const fs::path& entry : entries_in(scratch / ""))
      fs::last_write_time(entry, fs::last_write_time(entry) - 1min);
    REQUIRE(cache.load("favourite"));
  }
  CHECK(!cache.load("0"));
  CHECK(cache.load("58"));

  cache.store("too large", std::string(limit, 'x'));
  CHECK(!cache.load("too large"));
  CHECK(cache.load("favourite"));

  DiskCache(scratch / "", 0).store("key", "contents");
  CHECK(entries_in(scratch / "").empty());
}

TEST_CASE("the limit holds for many writers at once") {
  const Scratch scratch;
  const DiskCache cache(scratch / "", 100'000);
  {
    std::vector<std::jthread> writers;
    for (int writer = 0; writer < 16; ++writer) {
      writers.emplace_back([&cache, writer] {
        for (int key = 0; key < 30; ++key) cache.store(fmt::format("{} {}", writer, key), std::string(8000, 'x'));
      });
    }
  }
  CHECK(bytes_in(scratch / "") <= 100'000);
  CHECK(!entries_in(scratch / "").empty());
}

TEST_CASE("only weft's own files are deleted") {
  const Scratch scratch;
  const fs::path stale = scratch / fmt::format("stale{}", jit::temporary_suffix);
  for (const fs::path& old : {scratch / "notes.txt", stale}) {
    overwrite(old, std::string(100, 'x'));
    fs::last_write_time(old, fs::last_write_time(old) - 24h);
  }
  const DiskCache cache(scratch / "", 20'000);
  cache.store("key", "contents");
  CHECK(!fs::exists(stale));
  for (int key = 0; key < 20; ++key) cache.store(std::to_string(key), "contents");
  CHECK(fs::exists(scratch / "notes.txt"));
}

}  // namespace
}  // namespace weft::testing
