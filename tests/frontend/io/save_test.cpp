#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <locale>
#include <thread>

#include <doctest/doctest.h>

#include <weft/weft.hpp>

#include "core/files/file.hpp"
#include "tests/frontend/io/scratch.hpp"

namespace weft::testing {
namespace {

struct GroupsDigits : std::numpunct<char> {
  [[nodiscard]] std::string do_grouping() const override { return "\3"; }
};

/// A write past `bytes` would end the process.
class FileSizeLimit {
 public:
  explicit FileSizeLimit(rlim_t bytes) {
    ::getrlimit(RLIMIT_FSIZE, &old_limit_);
    const rlimit limit{bytes, old_limit_.rlim_max};
    ::setrlimit(RLIMIT_FSIZE, &limit);
  }
  FileSizeLimit(const FileSizeLimit&) = delete;
  FileSizeLimit& operator=(const FileSizeLimit&) = delete;
  ~FileSizeLimit() { ::setrlimit(RLIMIT_FSIZE, &old_limit_); }

 private:
  rlimit old_limit_{};
};

}  // namespace

TEST_CASE("the bytes are those that NumPy writes") {
  const Scratch scratch;
  save(scratch / "a.npy", Tensor<std::int16_t>{{0, 1, 2}, {3, 4, 5}});
  CHECK(contents_of(scratch / "a.npy") == contents_of(WEFT_SOURCE_DIR "/tests/frontend/io/data/version1.npy"));
  CHECK(scratch.entries() == 1);
}

TEST_CASE("views and expressions are saved as their values") {
  const Scratch scratch;
  const Tensor<int> a = {{0, 1, 2}, {3, 4, 5}};
  const auto survives = [&](const auto& x, const Tensor<int>& expected) {
    save(scratch / "a.npy", x);
    const Tensor loaded = load<int>(scratch / "a.npy");
    return loaded.shape() == expected.shape() && std::ranges::equal(loaded, expected);
  };
  CHECK(survives(transpose(a), {{0, 3}, {1, 4}, {2, 5}}));
  CHECK(survives(AnyTensor(transpose(a)), {{0, 3}, {1, 4}, {2, 5}}));
  CHECK(survives(a(_, slice(_, _, -2)), {{2, 0}, {5, 3}}));
  CHECK(survives(broadcast_to(a(_, 1), {2, 2}), {{1, 4}, {1, 4}}));
  CHECK(survives(2 * a[1] + 1, {7, 9, 11}));
  CHECK(survives(max(a), full<int>({}, 5)));
  CHECK(survives(a(slice(0)) + 1, zeros<int>({0, 3})));
}

TEST_CASE("the locale has no say") {
  const Scratch scratch;
  const std::locale old = std::locale::global(std::locale(std::locale::classic(), new GroupsDigits));
  save(scratch / "a.npy", zeros({1200, 3}));
  const AnyTensor loaded = load(scratch / "a.npy");
  std::locale::global(old);
  CHECK_MENTIONS(contents_of(scratch / "a.npy").substr(0, 128), "'shape': (1200, 3)");
  CHECK(loaded.shape() == Shape{1200, 3});
}

TEST_CASE("a path that cannot be written is refused, and nothing is left") {
  const Scratch scratch;
  for (const auto& [name, cause] : {std::pair{"a.npz", ".npz files hold named arrays"},
                                    {"a.safetensors", ".safetensors files hold named arrays"},
                                    {"missing/a.npy", "No such file"},
                                    {"missing/", "No such file"},
                                    {".", "directory"}}) {
    const fs::path path = scratch / name;
    const std::string message = message_of([&] { save(path, zeros(3)); });
    CHECK_MENTIONS(message, path.string());
    CHECK_MENTIONS(message, cause);
  }
  CHECK(scratch.entries() == 0);
}

TEST_CASE("a save past the limit on file sizes raises no signal, and leaves the old file and no other") {
  const Scratch scratch;
  const fs::path path = scratch.holding("old");
  const std::string message = message_of([&] {
    const FileSizeLimit limit(1000);
    save(path, zeros(1000));
  });
  CHECK_MENTIONS(message, "too large");
  CHECK(contents_of(path) == "old");
  CHECK(scratch.entries() == 1);
}

TEST_CASE("a reader never sees a mixture of two saves") {
  const Scratch scratch;
  const fs::path path = scratch / "a.npy";
  save(path, zeros<int>(10'000));
  const auto keep_saving = [&](int value) {
    for (int round = 0; round < 10; ++round) save(path, full<int>(10'000, value));
  };
  const std::jthread first(keep_saving, 1);
  const std::jthread second(keep_saving, 2);
  for (int round = 0; round < 100; ++round) {
    const Tensor loaded = load<int>(path);
    CHECK(std::ranges::count(loaded, loaded(0)) == 10'000);
  }
}

TEST_CASE("an old file keeps its permissions, and a new one follows the umask") {
  const Scratch scratch;
  const fs::path old = scratch.holding("old");
  fs::permissions(old, fs::perms(0664));
  const mode_t old_mask = ::umask(027);
  save(old, zeros(3));
  save(scratch / "new.npy", zeros(3));
  ::umask(old_mask);
  CHECK(fs::status(old).permissions() == fs::perms(0664));
  CHECK(fs::status(scratch / "new.npy").permissions() == fs::perms(0640));
}

TEST_CASE("a read-only file is not replaced" * doctest::skip(::geteuid() == 0)) {
  const Scratch scratch;
  const fs::path path = scratch.holding("old");
  fs::permissions(path, fs::perms::owner_read);
  CHECK_MENTIONS(message_of([&] { save(path, zeros(3)); }), "Permission denied");
  CHECK(contents_of(path) == "old");
}

TEST_CASE("symbolic links are followed, to a file that need not exist") {
  const Scratch scratch;
  fs::create_directory(scratch / "inner");
  fs::create_symlink("inner/link", scratch / "link");
  fs::create_symlink("../a.npy", scratch / "inner/link");
  for (const int size : {2, 3}) {
    save(scratch / "link", zeros(size));
    CHECK(fs::is_symlink(scratch / "link"));
    CHECK(load(scratch / "a.npy").size() == size);
  }
  fs::create_symlink("loop", scratch / "loop");
  CHECK_MENTIONS(message_of([&] { save(scratch / "loop", zeros(3)); }), "symbolic links");
}

TEST_CASE("a pipe is written, not replaced") {
  const Scratch scratch;
  REQUIRE(::mkfifo((scratch / "pipe").c_str(), 0600) == 0);
  const io::Descriptor reader(::open((scratch / "pipe").c_str(), O_RDONLY | O_NONBLOCK));
  save(scratch / "pipe", zeros<float>(3));
  char buffer[200];
  CHECK(::read(reader.get(), buffer, sizeof(buffer)) == 128 + 12);
  CHECK(fs::is_fifo(scratch / "pipe"));
}

TEST_CASE("an open file that has no name is written in place") {
  const Scratch scratch;
  const io::Descriptor deleted(::open(scratch.holding(std::string(1000, 'x')).c_str(), O_RDWR));
  fs::remove(scratch / "array.npy");
  const io::Descriptor in_memory(::memfd_create("array", 0));
  for (const io::Descriptor* file : {&deleted, &in_memory}) {
    const std::string path = "/proc/self/fd/" + std::to_string(file->get());
    save(path, zeros<float>(3));
    CHECK(fs::file_size(path) == 128 + 12);
    CHECK(load(path).size() == 3);
  }
  CHECK(scratch.entries() == 0);
}

TEST_CASE("the longest name can be saved") {
  const Scratch scratch;
  save(scratch / std::string(255, 'x'), zeros(3));
  CHECK(load(scratch / std::string(255, 'x')).size() == 3);
}

TEST_CASE("whole files are written and read back") {
  const Scratch scratch;
  const std::string path = scratch / "text";
  for (const std::size_t size : {0U, 1U, 4096U, 100'000U}) {
    const std::string half(size, 'x');
    io::write_file(path, {half, "", half});
    CHECK(io::read_file(path) == half + half);
  }
  CHECK_MENTIONS(io::read_file("/proc/self/status"), "Pid:");
}

}  // namespace weft::testing
