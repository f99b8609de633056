// The files that WEFT_PERF writes for perf.

#include <doctest/doctest.h>

#include <cstdint>
#include <cstring>
#include <ctime>
#include <sstream>
#include <string>

#include "tests/jit/tools/perf_support.hpp"
#include "tests/support/child_process.hpp"

namespace weft::testing {
namespace {

const Tensor<float> x = {1, 2, 3};

constexpr int product_line = __LINE__ + 1;
bool computes_product() { return eval(x * x)(1) == 4; }
bool computes_negation() { return eval(-x)(1) == -2; }

template <class T>
T field(const std::string& bytes, std::size_t offset) {
  T value{};
  REQUIRE(offset + sizeof value <= bytes.size());
  std::memcpy(&value, &bytes[offset], sizeof value);
  return value;
}

std::uint64_t monotonic_time() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return static_cast<std::uint64_t>(time.tv_sec * 1'000'000'000 + time.tv_nsec);
}

CHILD_CASE("read the files") {
  const PerfSupport perf;
  set_cache_dir((perf.scratch / "cache").string());
  const std::uint64_t before = monotonic_time();
  REQUIRE(computes_product());
  CHECK(!fs::exists(perf.scratch / "cache"));

  std::uint64_t address = 0;
  std::uint64_t size = 0;
  std::string name;
  std::istringstream(contents_of(perf_map())) >> std::hex >> address >> size >> name;
  REQUIRE(name == fmt::format("weft_perf_test_cpp_{}_a_mul_a_0", product_line));

  const std::string dump = contents_of(perf.dump());
  CHECK(field<std::uint32_t>(dump, 0) == 0x4A695444);
  CHECK(field<pid_t>(dump, 20) == getpid());
  const std::string record = dump.substr(field<std::uint32_t>(dump, 8));
  CHECK(field<std::uint32_t>(record, 0) == 0);
  CHECK(field<std::uint32_t>(record, 4) == record.size());
  CHECK(field<std::uint64_t>(record, 8) >= before);
  CHECK(field<std::uint64_t>(record, 8) <= monotonic_time());
  CHECK(field<std::uint64_t>(record, 32) == address);
  CHECK(field<std::uint64_t>(record, 40) == size);
  CHECK(record.substr(56) == name + '\0' + std::string(reinterpret_cast<const char*>(address), size));
  CHECK_MENTIONS(contents_of("/proc/self/maps"), perf.dump().filename().string());
}

TEST_CASE("the map and the dump have each kernel's name, address and code") {
  CHECK(passes_in_child("read the files"));
}

CHILD_CASE("compile with the support off") {
  const PerfSupport perf;
  set_perf_support(false);
  CHECK(computes_product());
  CHECK(!fs::exists(perf_map()));
  CHECK(perf.scratch.entries() == 0);
}

TEST_CASE("without WEFT_PERF nothing is written") { CHECK(passes_in_child("compile with the support off")); }

CHILD_CASE("compile after fork") {
  const PerfSupport perf;
  REQUIRE(computes_product());
  const std::string before = contents_of(perf_map()) + contents_of(perf.dump());
  CHECK(succeeds_after_fork([&] {
    const bool is_named = computes_negation() && contents_of(perf_map()).ends_with("_neg_a_0\n");
    return fs::remove(perf_map()) && is_named && contents_of(perf.dump()).starts_with("DTiJ");
  }));
  CHECK(contents_of(perf_map()) + contents_of(perf.dump()) == before);
}

TEST_CASE("a forked child writes files of its own") { CHECK(passes_in_child("compile after fork")); }

CHILD_CASE("compile without a folder") {
  const PerfSupport perf;
  const fs::path messages = perf.scratch / "messages";
  REQUIRE(std::freopen(messages.c_str(), "w", stderr) != nullptr);
  setenv("JITDUMPDIR", (perf.scratch / "absent").c_str(), 1);
  CHECK(computes_product());
  CHECK(computes_negation());
  std::fflush(stderr);
  const std::string said = contents_of(messages);
  CHECK_MENTIONS(said, "WEFT_PERF: cannot write");
  CHECK(said.find('\n') == said.size() - 1);
  CHECK_MENTIONS(contents_of(perf_map()), "_neg_a_0");
}

TEST_CASE("a folder that cannot be written gets one warning") { CHECK(passes_in_child("compile without a folder")); }

CHILD_CASE("compile with links in the way") {
  const PerfSupport perf;
  const fs::path other = perf.scratch.holding("precious");
  fs::create_symlink(other, perf_map());
  fs::create_hard_link(other, perf.dump());
  CHECK(computes_product());
  CHECK(contents_of(other) == "precious");
}

TEST_CASE("links are not followed") { CHECK(passes_in_child("compile with links in the way", "", "WEFT_PERF")); }

}  // namespace
}  // namespace weft::testing
