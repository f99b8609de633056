#include <sys/stat.h>

#include <algorithm>
#include <utility>
#include <vector>

#include <doctest/doctest.h>

#include <weft/weft.hpp>

#include "tests/frontend/io/scratch.hpp"

namespace weft::testing {

using namespace std::string_literals;

namespace {

void check_refused(const fs::path& path, const std::string& cause) {
  CAPTURE(cause);
  for (const std::string& message :
       {message_of([&] { return load(path); }), message_of([&] { return load<double>(path); })}) {
    CHECK_MENTIONS(message, path.string());
    CHECK_MENTIONS(message, cause);
  }
}

void check_bytes_refused(const std::string& bytes, const std::string& cause) {
  const Scratch scratch;
  check_refused(scratch.holding(bytes), cause);
}

}  // namespace

TEST_CASE("a path that is no file") {
  const Scratch scratch;
  check_refused(scratch / "missing.npy", "No such file");
  check_refused(scratch / ".", "directory");
  check_refused("", "empty");
  REQUIRE(::mkfifo((scratch / "pipe").c_str(), 0600) == 0);
  check_refused(scratch / "pipe", "not a regular file");
  const std::string good = scratch.holding(npy(dict("|u1", "()"), "\1"));
  CHECK_MENTIONS(message_of([&] { return load(good + "\0.old"s); }), "NUL");
}

TEST_CASE("a file of another format") {
  check_bytes_refused("", "empty");
  check_bytes_refused("1,2,3\n4,5,6\n", "not a .npy file");
  check_bytes_refused("PK\3\4 and so on", ".npz");
  check_bytes_refused("\x80\4 and so on", "pickle");
  check_bytes_refused(npy(dict("|u1", "()"), "\1", 4), "version 4.0");
  check_bytes_refused(npy(dict("|u1", "()"), "\1", 0), "version 0.0");
}

TEST_CASE("a Git LFS pointer, whatever its name") {
  const Scratch scratch;
  for (const char* name : {"a.npy", "a.npz", "a.safetensors"}) {
    fs::rename(scratch.holding("version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n"), scratch / name);
    check_refused(scratch / name, "Git LFS pointer");
    CHECK_MENTIONS(message_of([&] { return load_all(scratch / name); }), "git lfs pull");
  }
}

TEST_CASE("a file that is cut short at any length") {
  const Scratch scratch;
  for (const int version : {1, 2, 3}) {
    const std::string whole = npy(dict("<i4", "(2, 2)"), "abcdefghijklmnop", version);
    CHECK(load(scratch.holding(whole)).size() == 4);
    for (std::size_t length = 1; length < whole.size(); ++length) {
      check_refused(scratch.holding(whole.substr(0, length)), "truncated");
    }
  }
}

TEST_CASE("a dict that is cut short at any length") {
  const Scratch scratch;
  const std::string whole = dict("<i4", "(2, 2)");
  for (std::size_t length = 0; length <= whole.find('}'); ++length) {
    check_refused(scratch.holding(npy(whole.substr(0, length), "abcdefghijklmnop")), "header is damaged");
  }
}

TEST_CASE("a changed byte gives an array or an IoError") {
  const Scratch scratch;
  const std::string whole = npy(dict("<i4", "(2, 2)"), "abcdefghijklmnop");
  for (std::size_t position = 0; position < whole.size(); ++position) {
    for (const char replacement : "\xFF\n #'(),-9:{}") {
      std::string changed = whole;
      changed[position] = replacement;
      CHECK_NOTHROW(message_of([&] { return load(scratch.holding(changed)); }));
    }
  }
}

TEST_CASE("a damaged dict") {
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {"{'fortran_order': False, 'shape': ()}", "lacks 'descr'"},
           {"{'descr': '|u1', 'shape': ()}", "lacks 'fortran_order'"},
           {"{'descr': '|u1', 'fortran_order': False}", "lacks 'shape'"},
           {"{'descr': '|u1', 'strides': (1,)}", "unknown key \"strides\""},
           {"{'descr': '|u1' 'shape': ()}", "expected ',' or '}'"},
           {dict("|u1", "()", "1"), "True or False"},
           {dict("|u1", "3"), "expected '('"},
           {dict("|u1", "(1.5,)"), "expected ',' or ')'"},
           {dict("|u1", "(None,)"), "extent"},
           {dict("|u1", "(-1,)"), "negative extent -1"},
           {dict("|u1", "()") + "x", "padding"},
           {dict("<i3", "()"), "\"<i3\" is unknown"},
           {dict("", "()"), "unknown"},
       }) {
    check_bytes_refused(npy(text, "abcdefgh"), cause);
  }
}

TEST_CASE("a dtype that weft lacks is refused by name") {
  for (const auto& [descr, name] : std::vector<std::pair<std::string, std::string>>{{"<c32", "complex long double"},
                                                                                    {"<f16", "long double"},
                                                                                    {"|O", "pickled"},
                                                                                    {"<U3", "string"},
                                                                                    {"|S3", "string"},
                                                                                    {"<M8[ns]", "datetime64"},
                                                                                    {"<m8[s]", "timedelta64"},
                                                                                    {"|V3", "raw bytes"},
                                                                                    {"i4,f4", "structured"}}) {
    check_bytes_refused(npy(dict(descr, "(1,)"), std::string(16, '\0')), name);
  }
  check_bytes_refused(npy("{'descr': [('x', '<f4')], 'fortran_order': False, 'shape': (1,), }", "abcd"), "structured");
}

TEST_CASE("limits are met before anything is allocated") {
  check_bytes_refused("\x93NUMPY\2\0\xFF\xFF\xFF\xFF"s, "100 MB");
  check_bytes_refused("\x93NUMPY\2\0\x01\xE1\xF5\x05"s, "100 MB");
  check_bytes_refused("\x93NUMPY\2\0\x00\xE1\xF5\x05"s, "header needs 100000000 bytes");
  check_bytes_refused(npy(dict("<f8", "(1000000000, 1000000000)")), "needs 8000000000000000000 bytes");
  check_bytes_refused(npy(dict("|u1", "(4294967296, 4294967296)")), "overflows 63 bits");
  check_bytes_refused(npy(dict("<f8", "(1152921504606846976,)")), "overflows 63 bits");
  check_bytes_refused(npy(dict("|u1", "(0, 4294967296, 4294967296)")), "overflows 63 bits");
  check_bytes_refused(npy(dict("|u1", "(9223372036854775808,)")), "overflows 63 bits");
  std::string shape = "(";
  for (int axis = 0; axis <= max_rank; ++axis) shape += "1, ";
  check_bytes_refused(npy(dict("|u1", shape + ")"), "\1"), "rank is over the limit of 32");
}

TEST_CASE("a message quotes little of a file, and only printable characters") {
  const Scratch scratch;
  const std::string noise = "\x1B[2J\0\xFF\n"s + std::string(50'000, 'x');
  for (const std::string& bytes : {noise, npy(noise), npy(dict(noise, "()")), npy("{'" + noise + "': 1}")}) {
    const fs::path path = scratch.holding(bytes);
    const std::string message = message_of([&] { return load(path); }).substr(path.native().size());
    CHECK_MENTIONS(message, "\\x1b[2J\\x00\\xff");
    CHECK(message.size() < 200);
    CHECK(std::ranges::all_of(message, [](char character) { return character >= ' ' && character <= '~'; }));
  }
}

}  // namespace weft::testing
