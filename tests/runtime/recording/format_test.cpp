// Reading and writing the text of a recording.

#include <doctest/doctest.h>

#include <algorithm>
#include <deque>
#include <fstream>
#include <sstream>
#include <string>

#include <fmt/format.h>

#include "graph/parse.hpp"
#include "runtime/aot/recording.hpp"
#include "runtime/aot/recording_text.hpp"
#include "runtime/plan/signature.hpp"
#include "tests/frontend/io/scratch.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/child_process.hpp"
#include "tests/support/memory_cap.hpp"
#include "tests/support/random/generate.hpp"

namespace weft::testing {
namespace {

using runtime::read_recording;

/// Written by the first release that had recordings. It is never to be written again.
const char* const version1 = WEFT_SOURCE_DIR "/tests/runtime/recording/data/version1.weft";

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

struct File {
  auto read(std::string_view text) const {
    std::ofstream(path, std::ios::binary) << text;
    return read_recording(path);
  }

  /// A recording of one expression, with the right checksum.
  auto read_expression(const std::string& body) const {
    std::uint64_t id = 0xCBF29CE484222325;
    for (const char byte : body) id = (id ^ static_cast<unsigned char>(byte)) * 0x100000001B3;
    return read(fmt::format("weft recording 1\nexpression {0:016x}\n{1}end {0:016x}\nend of recording\n", id, body));
  }

  Scratch scratch;
  std::string path = scratch / "app.weft";
  std::string sample = contents_of(version1);
};

TEST_CASE_FIXTURE(File, "the graphs of random programs come back as they were") {
  for (std::uint64_t seed = 0; seed < 2000; ++seed) {
    if (is_large_seed(seed) && seed > 300) continue;
    const graph::Graph graph = generate_program(seed).graph();
    if (graph.results.empty()) continue;
    const std::string text = runtime::join_recording({runtime::entry_of(graph)});
    INFO("seed ", seed, ":\n", text);
    CHECK(encode(runtime::graph_of(runtime::split_recording(text, path).at(0), path)) == encode(graph));
  }
}

TEST_CASE_FIXTURE(File, "version 1 is read, and written again byte for byte in any order") {
  auto expressions = read_recording(version1);
  CHECK(expressions.size() >= 10);
  std::ranges::reverse(expressions);
  for (const auto& expression : expressions) runtime::add_to_recording(path, expression.graph, expression.place);
  CHECK(contents_of(path) == sample);
}

TEST_CASE("every name of version 1 is still known") {
  const auto check_each = [](const char* names, std::string_view line) {
    std::istringstream words(names);
    for (std::string name; words >> name;) {
      graph::Graph graph;
      CHECK_NOTHROW(parse_line(replaced(std::string(line), "NAME", name), graph));
    }
  };
  check_each("bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float32 float64", "%0 NAME [] = scalar $0");
  check_each("sum prod min max argmin argmax", "%0 bool [] = reduce NAME %0 axis 0");
  check_each(
      "add subtract multiply divide floor_divide remainder pow negative positive abs sign square reciprocal maximum "
      "minimum fma floor ceil trunc round bitwise_and bitwise_or bitwise_xor bitwise_invert bitwise_left_shift "
      "bitwise_right_shift equal not_equal less less_equal greater greater_equal logical_and logical_or logical_xor "
      "logical_not where isfinite isinf isnan signbit copysign nextafter sqrt rsqrt hypot exp expm1 log log1p log2 "
      "log10 logaddexp sigmoid erf sin cos tan asin acos atan atan2 sinh cosh tanh asinh acosh atanh astype "
      "saturate ",
      "%0 bool [] = NAME %0");
}

TEST_CASE("a version 1 recording of indexing, borders, products, scans and routines still reads") {
  const char* const path = WEFT_SOURCE_DIR "/tests/runtime/recording/data/version1_structures.weft";
  const std::string sample = replaced(contents_of(path), "\n  ", "\n");
  const auto recorded = read_recording(path);
  CHECK(recorded.size() == 3);
  for (const auto& expression : recorded) CHECK(sample.find(to_string(expression.graph)) != std::string::npos);
}

TEST_CASE("a version 1 recording of a gradient still reads") {
  const auto recorded = read_recording(WEFT_SOURCE_DIR "/tests/runtime/recording/data/version1_gradient.weft");
  REQUIRE(recorded.size() == 1);
  for (const char* name : {"chain", "recurrence"}) CHECK(to_string(recorded[0].graph).find(name) != std::string::npos);
}

TEST_CASE_FIXTURE(File, "what editors and merges do to a file is accepted") {
  const std::size_t count = read(sample).size();
  CHECK(read("\xEF\xBB\xBF" + replaced(sample, "\n", "\r\n")).size() == count);
  CHECK(read("\n" + replaced(sample, "\n", " \n\n")).size() == count);
  CHECK(read(replaced(sample, "  ", "\t")).size() == count);
  CHECK(read(sample.substr(0, sample.size() - 1)).size() == count);
  const std::string twice = replaced(sample, "end of recording\n", "") + replaced(sample, "weft recording 1\n", "");
  CHECK(read(twice).size() == count);
}

TEST_CASE_FIXTURE(File, "truncation is seen at every length") {
  CHECK_ERROR(IoError, read_recording(path), path, "No such file");
  CHECK_ERROR(IoError, read(""), path, "empty");
  for (std::size_t length = 1; length + 1 < sample.size(); ++length) {
    CHECK_ERROR(IoError, runtime::split_recording(sample.substr(0, length), path), path, "line ", "truncated");
  }
}

TEST_CASE_FIXTURE(File, "a change to any character outside a place is seen") {
  for (std::size_t at = 0; at < sample.size(); ++at) {
    if (sample.compare(sample.rfind('\n', at) + 1, 5, "  at ") == 0) continue;
    std::string changed = sample;
    changed[at] = changed[at] == '7' ? '8' : '7';
    CHECK_ERROR(IoError, runtime::split_recording(changed, path), path, "line ");
  }
}

TEST_CASE_FIXTURE(File, "a place is optional and outside the checksum, and any name comes back") {
  const auto with = [&](std::string_view line) {
    return read(replaced(sample, "at \"sample.cpp\" 12", line))[0].place;
  };
  CHECK(!with("").is_known());
  CHECK(with("at \"b.cpp\" 1\nat \"a.cpp\" 2").file == "a.cpp");
  runtime::Place odd{"", 7};
  for (int byte = 1; byte < 256; ++byte) odd.file += static_cast<char>(byte);
  CHECK((with(to_string(odd)) == odd));
  for (const char* line : {"at a.cpp 1", "at \"a.cpp 1", "at \"a\" 0", "at \"a\" 1x", "at \"\\x", "at \"\\xzz\" 1"}) {
    CHECK_ERROR(IoError, with(line), path, "line 4", "in quotes");
  }
}

TEST_CASE_FIXTURE(File, "a refusal names the file, the line and the cause") {
  CHECK_ERROR(IoError, read("weft recording 2\nanything"), path, "line 1", "version 2", "newer weft");
  CHECK_ERROR(IoError, read("\x1B[2J" + std::string(1000, 'x')), path, "not a weft recording", "\\x1b[2J", "x\"...");
  CHECK_ERROR(IoError, read(replaced(sample, "1\n\nexp", "1\n\n<<<<<<< HEAD\nexp")), "line 3", "merge conflict");
  CHECK_ERROR(IoError, read(replaced(sample, "slots ", "slots 1")), "line 3", "checksum");
  CHECK_ERROR(IoError, read(sample + sample), "follows the closing line");
  CHECK_ERROR(IoError, read_expression("slots 1\n%0 float8 [] = iota\n"), "line 4", "\"float8\"", "newer weft");
}

TEST_CASE_FIXTURE(File, "a graph that no evaluation gives is refused, though its checksum is right") {
  const auto with = [&](std::string_view node, std::string_view store = "$1 strides [1]") {
    return read_expression(
        fmt::format("slots 3\n%0 int32 [6] = load $0 strides [1]\n%1 {}\nstore %1 {}\n", node, store));
  };
  CHECK(with("int32 [3] = view %0 at [$2+-2*i0]").size() == 1);
  CHECK_ERROR(IoError, with("int32 [4] = view %0 at [$2+2*i0]"), path, "out of bounds");
  CHECK_ERROR(IoError, with("int32 [4] = view %0 at [$2+0*i0]"), "step");
  CHECK_ERROR(IoError, with("int32 [6] = view %0 at [1+1*i0]"), "offset");
  CHECK_ERROR(IoError, with("int32 [6] = view %0 at [0]"), "drops an axis");
  CHECK_ERROR(IoError, with("int32 [5] = reshape %0 groups [1:1]"), "number of elements");
  CHECK_ERROR(IoError, with("int32 [n0] = abs %0"), "expected a number");
  CHECK_ERROR(IoError, with("int32 [6] = abs %1"), "before its input");
  CHECK_ERROR(IoError, with("int32 [6] = add %0"), "number of inputs");
  CHECK_ERROR(IoError, with("int32 [6] = sqrt %0"), "dtype");
  CHECK_ERROR(IoError, with("int32 [6] = pick_less %0,%0"), "compiler's own");
  CHECK_ERROR(IoError, with("int32 [6] = reduce sum %0 axis 0 blocks"), "end of the line");
  CHECK_ERROR(IoError, with("int64 [6] = iota"), "not used");
  CHECK_ERROR(IoError, with("int8 [] = constant 0x100", "$1 strides []"), "does not fit");
  CHECK_ERROR(IoError, with("int32 [6] = abs %0", "$0 strides [1]"), "used twice");
  CHECK_ERROR(IoError, with("int32 [6] = abs %0", "$1 strides [1] is $3"), "out of range");
  CHECK_ERROR(IoError, with("int32 [6] = abs %0", "$1 strides [1000000000000000000]"), "overflows");
  CHECK_ERROR(IoError, with("int32 [6,4000000000,4000000000] = view %0 at [0+1*i0]", "$1 strides [0,0,0]"),
              "overflows");
  const std::string ones = replaced(std::string(32, 'x'), "x", ",1");
  CHECK_ERROR(IoError, with("int32 [6" + ones + "] = view %0 at [0+1*i0]", "$1 strides [1" + ones + "]"), "32 axes");
  CHECK_ERROR(IoError, read_expression("slots 1\n"), "stores nothing");
  for (const char* dtype : {"complex64", "complex128"}) {
    const auto only = [&](std::string_view node) {
      return read_expression(fmt::format("slots 2\n%0 {} [] = {}\nstore %0 $1 strides []\n", dtype, node));
    };
    CHECK(only("constant 0x0").size() == 1);
    CHECK_ERROR(IoError, only("constant 0x1"), "does not fit");
    CHECK_ERROR(IoError, only("scalar $0"), "a scalar is complex");
  }
}

CHILD_CASE("refuse huge recordings") {
  const MemoryCap cap(1'000'000'000);
  const File file;
  const auto with = [&](std::string_view slots, std::string_view shape, std::string_view node) {
    return file.read_expression(
        fmt::format("slots {}\n%0 int8 [{}] = load $0 strides [1]\n%1 int8 [{}] = {}\nstore %1 $1 strides [1]\n", slots,
                    shape, shape, node));
  };
  CHECK(with("2", "4000000000000", "abs %0").size() == 1);
  CHECK_ERROR(IoError, with("2000000000", "1", "abs %0"), "too many slots");
  CHECK_ERROR(IoError, with("2", "99999999999999999999", "abs %0"), "within range");
  CHECK_ERROR(IoError, with("2", "1", "abs %2000000000"), "before its input");
  CHECK_ERROR(IoError, with("2", "1", "reshape %0 groups [2000000000:2000000000]"), "axes");
  CHECK_ERROR(IoError, with("2", "1", "routine sort %0 axis 2000000000"), "out of range");

  // A model's weights, named by mistake.
  std::ofstream(file.path) << "weights";
  fs::resize_file(file.path, 5'000'000'000);
  CHECK_ERROR(IoError, read_recording(file.path), file.path, "not a weft recording");
  CHECK_ERROR(IoError, runtime::add_to_recording(file.path, read_recording(version1)[0].graph), "not a weft recording");
}

TEST_CASE("huge counts and files are refused within 1 GB of memory" * doctest::skip(!can_cap_memory)) {
  CHECK(passes_in_child("refuse huge recordings"));
}

}  // namespace
}  // namespace weft::testing
