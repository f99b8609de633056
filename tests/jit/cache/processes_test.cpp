// The disk cache as programs meet it.

#include <dlfcn.h>
#include <doctest/doctest.h>

#include <cstdlib>
#include <future>
#include <iostream>
#include <string>
#include <vector>

#include <fmt/format.h>
#include <weft/weft.hpp>

#include "jit/build_identity.hpp"
#include "tests/jit/cache/support.hpp"
#include "tests/support/child_process.hpp"
#include "tests/support/settings.hpp"

namespace weft::testing {
namespace {

void print_counts() { std::cout << "[" << stats().compiled << " compiled, " << stats().loaded << " loaded]\n"; }

constexpr std::string_view compiled = "[1 compiled, 0 loaded]";
constexpr std::string_view loaded = "[0 compiled, 1 loaded]";

CHILD_CASE("add one") {
  CHECK(holds(Tensor<float>{1, 2} + 1, {2, 3}));
  print_counts();
}

CHILD_CASE("near twins") {
  const Tensor<float> a = {7}, b = {2};
  const Lazy<float> p = a + b, q = a - b;
  CHECK(holds(p * q + p, {54}));
  CHECK(holds(p * q + q, {50}));
  CHECK(holds(astype<float>(Tensor<std::uint8_t>{200, 1}) + 1, {201, 2}));
  CHECK(holds(astype<float>(Tensor<std::int8_t>{-56, 1}) + 1, {-55, 2}));
  print_counts();
}

/// Plans with several launches, temporaries, calls to SLEEF and, after enough shapes, symbols.
CHILD_CASE("match the interpreter") {
  for (std::int64_t rows = 100; rows < 120; ++rows) {
    const Tensor x = reshape(linspace<float>(-5, 5, rows * 300), {rows, 300});
    const auto e = exp(sin(x) - max(x, -1, keepdims));
    const auto formula = e / sum(e, 0) - mean(x);
    const Tensor<float> actual = formula;
    const SavedSettings saved;
    set_backend(Backend::interpreter);
    CHECK(holds(formula, actual));
  }
  std::cout << (stats().compiled == 0 && stats().loaded > 0 ? "all were loaded" : "some were compiled");
}

struct Cache {
  [[nodiscard]] Verdict gives(std::string_view name, std::string_view output, std::string_view more = "") const {
    return passes_in_child(name, fmt::format("WEFT_CACHE_DIR='{}' {}", folder.string(), more), output);
  }

  Scratch scratch;
  fs::path folder = scratch / "cache";
};

TEST_CASE_FIXTURE(Cache, "a second process compiles nothing, and gets the same bits") {
  CHECK(gives("match the interpreter", "some were compiled"));
  CHECK(gives("match the interpreter", "all were loaded"));
  CHECK(gives("match the interpreter", "all were loaded", "WEFT_NUM_THREADS=3"));
}

TEST_CASE_FIXTURE(Cache, "other wiring or another dtype is another entry") {
  CHECK(gives("near twins", "[4 compiled, 0 loaded]"));
  CHECK(gives("near twins", "[0 compiled, 4 loaded]"));
}

TEST_CASE_FIXTURE(Cache, "another target is another entry") {
  const std::vector<std::string> targets = available_targets();
  for (const std::string& target : targets) CHECK(gives("add one", compiled, "WEFT_TARGET=" + target));
  for (const std::string& target : targets) CHECK(gives("add one", loaded, "WEFT_TARGET=" + target));
}

TEST_CASE_FIXTURE(Cache, "another build of weft is another entry") {
  Dl_info library{};
  REQUIRE(dladdr(reinterpret_cast<const void*>(&jit::build_identity), &library) != 0);
  std::string bytes = contents_of(library.dli_fname);
  const std::size_t build_id = bytes.find(jit::build_identity().value().substr(0, 16));
  REQUIRE(build_id != std::string::npos);
  ++bytes[build_id];
  overwrite(scratch / "other.so", bytes);

  // LD_LIBRARY_PATH would lose to an RPATH, which conda-forge's linker writes.
  const std::string other_build = fmt::format("LD_PRELOAD='{}'", (scratch / "other.so").string());
  CHECK(gives("add one", compiled));
  CHECK(gives("add one", compiled, other_build));
  CHECK(gives("add one", loaded, other_build));
}

TEST_CASE_FIXTURE(Cache, "an entry that is emptied or halved is rebuilt") {
  REQUIRE(gives("add one", compiled));
  const fs::path entry = entries_in(folder).at(0);
  for (const std::uintmax_t size : {std::uintmax_t{0}, fs::file_size(entry) / 2}) {
    fs::resize_file(entry, size);
    CHECK(gives("add one", compiled));
    CHECK(gives("add one", loaded));
  }
}

TEST_CASE_FIXTURE(Cache, "sixteen processes start on one empty cache") {
  std::vector<std::future<Verdict>> runs(16);
  for (auto& run : runs) run = std::async(std::launch::async, [this] { return gives("add one", ""); });
  for (auto& run : runs) CHECK(run.get());
  CHECK(gives("add one", loaded));
  CHECK(std::distance(fs::directory_iterator(folder), {}) == 2);
}

TEST_CASE_FIXTURE(Cache, "a cache that cannot be written costs only the compile") {
  overwrite(folder, "a file");
  CHECK(gives("add one", compiled));
  CHECK(gives("add one", compiled));
}

TEST_CASE_FIXTURE(Cache, "WEFT_CACHE_LIMIT bounds the folder") {
  CHECK(gives("match the interpreter", "", "WEFT_CACHE_LIMIT=40000"));
  CHECK(bytes_in(folder) <= 40'000);
}

TEST_CASE_FIXTURE(Cache, "the cache is on by default, in the XDG folder") {
  const std::string home = fmt::format("HOME='{}' XDG_CACHE_HOME= ", folder.string());
  CHECK(passes_in_child("add one", home, compiled));
  CHECK(!fs::exists(folder));
  CHECK(passes_in_child("add one", home + "WEFT_CACHE_DIR=", compiled));
  CHECK(entries_in(folder / ".cache/weft").size() == 1);
  CHECK(passes_in_child("add one", fmt::format("WEFT_CACHE_DIR= XDG_CACHE_HOME='{}/.cache'", folder.string()), loaded));
}

TEST_CASE("the tests themselves use no cache") { CHECK(cache_dir() == "off"); }

}  // namespace
}  // namespace weft::testing
