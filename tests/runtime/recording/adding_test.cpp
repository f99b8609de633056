// WEFT_RECORD, and adding to a file that others use too.

#include <doctest/doctest.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <cstdlib>
#include <fstream>
#include <future>
#include <string>
#include <vector>

#include <fmt/format.h>
#include <weft/weft.hpp>

#include "runtime/aot/recording.hpp"
#include "tests/frontend/io/scratch.hpp"
#include "tests/support/child_process.hpp"

namespace weft::testing {
namespace {

using runtime::add_to_recording;
using runtime::read_recording;

int number() { return std::stoi(std::getenv("NUMBER")); }

CHILD_CASE("use the number as data") {
  const auto value = static_cast<float>(number());
  const Tensor<float> x = {value, 2 * value, 0, 0};
  const Tensor y = flip(clip(x * value + number(), 1, value), 0)(slice(number() % 2, number() % 2 + 2));
  CHECK(item(sum(y + full({2}, value) + linspace<float>(value, 2 * value, 2))) > 0);
}

CHILD_CASE("use the number as an extent") {
  for (const int extent : {number(), 100 + number(), 200 + number(), 1000}) {
    const std::vector<float> values(static_cast<std::size_t>(extent), 1);
    CHECK(eval(-wrap(values.data(), {extent}))(0) == -1);
  }
}

struct File {
  [[nodiscard]] Verdict records(std::string_view name, int number, std::string_view output = "") const {
    return passes_in_child(name, fmt::format("WEFT_RECORD='{}' NUMBER={}", path, number), output);
  }

  Scratch scratch;
  std::string path = scratch / "app.weft";
  std::vector<runtime::RecordedExpression> samples =
      read_recording(WEFT_SOURCE_DIR "/tests/runtime/recording/data/version1.weft");
};

TEST_CASE_FIXTURE(File, "a recording holds no tensor data, scalar value or folder") {
  REQUIRE(records("use the number as data", 31337));
  const std::string first = contents_of(path);
  fs::remove(path);
  REQUIRE(records("use the number as data", 4242));
  CHECK(contents_of(path) == first);
  CHECK(!read_recording(path).empty());
  CHECK(first.find('/') == std::string::npos);
  CHECK_MENTIONS(first, "  at \"adding_test.cpp\" ");
}

TEST_CASE_FIXTURE(File, "sixteen processes add to one file at once") {
  std::vector<std::future<Verdict>> runs(16);
  for (int extent = 2; auto& run : runs) {
    run = std::async(std::launch::async, [this, extent] { return records("use the number as an extent", extent); });
    ++extent;
  }
  for (auto& run : runs) CHECK(run.get());
  CHECK(read_recording(path).size() == 16 * 3 + 1);
  CHECK(scratch.entries() == 1);
}

TEST_CASE_FIXTURE(File, "adding what is there leaves the file alone") {
  std::ofstream(path).flush();
  add_to_recording(path, samples[0].graph);
  fs::create_hard_link(path, scratch / "before");
  const auto time = fs::last_write_time(path);
  add_to_recording(path, samples[0].graph);
  CHECK(fs::equivalent(path, scratch / "before"));
  CHECK((fs::last_write_time(path) == time));
}

TEST_CASE_FIXTURE(File, "an expression that has moved gets its new place, and only that changes the file") {
  add_to_recording(path, samples[0].graph, {"a.cpp", 1});
  add_to_recording(path, samples[0].graph, {"b.cpp", 2});
  fs::create_hard_link(path, scratch / "before");
  add_to_recording(path, samples[0].graph, {"b.cpp", 2});
  add_to_recording(path, samples[0].graph);
  CHECK(fs::equivalent(path, scratch / "before"));
  REQUIRE(read_recording(path).size() == 1);
  CHECK((read_recording(path)[0].place == runtime::Place{"b.cpp", 2}));
}

TEST_CASE_FIXTURE(File, "a link to the recording stays a link") {
  fs::create_symlink("real.weft", path);
  for (const auto& sample : samples) add_to_recording(path, sample.graph);
  CHECK(fs::is_symlink(path));
  CHECK(read_recording((scratch / "real.weft").string()).size() == samples.size());
}

TEST_CASE_FIXTURE(File, "a file that cannot be read is left as it is, with a warning") {
  for (const char* text : {"weft recording 1\n\nexpression 01", "weft recording 2\n", "int main() {}\n"}) {
    std::ofstream(path) << text;
    CHECK(records("use the number as an extent", 5, "warning: WEFT_RECORD: cannot read '" + path + "': line "));
    CHECK(contents_of(path) == text);
    CHECK(scratch.entries() == 1);
  }
}

TEST_CASE_FIXTURE(File, "a file that cannot be written is an error, which leaves nothing behind") {
  CHECK_ERROR(IoError, add_to_recording(path + "/inner", samples[0].graph), path, "No such file");
  CHECK_ERROR(IoError, add_to_recording((scratch / "").string(), samples[0].graph), "directory");
  CHECK(succeeds_after_fork([&] {
    const rlimit limit{10, 10};
    setrlimit(RLIMIT_FSIZE, &limit);
    return static_cast<bool>(fails_with<IoError>([&] { add_to_recording(path, samples[0].graph); }, {"too large"}));
  }));
  CHECK(scratch.entries() == 0);
  REQUIRE(mkfifo(path.c_str(), 0600) == 0);
  CHECK_ERROR(IoError, add_to_recording(path, samples[0].graph), "pipe");
}

}  // namespace
}  // namespace weft::testing
