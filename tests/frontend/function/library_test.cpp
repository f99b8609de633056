// The names that a Library takes, and the files that it writes.

#include <doctest/doctest.h>
#include <elf.h>

#include <cmath>
#include <cstring>
#include <string>
#include <vector>

#include "tests/runtime/precompiled/toolchain.hpp"
#include "tests/support/checks.hpp"

namespace weft::testing {
namespace {

Function difference() {
  return compile([](const auto& x) { return x(slice(1, _)) - x(slice(_, -1)); }, spec<float>({-1, 3}));
}

Library small_library() {
  Library library;
  library.add("difference", difference());
  return library;
}

void check_compiles(const fs::path& header, const Scratch& scratch) {
  fs::copy_file(header, scratch / "copy.h", fs::copy_options::overwrite_existing);
  write_text(scratch / "user.c", "#include \"copy.h\"\n#include \"copy.h\"\nint main(void) { return WEFT_OK; }\n");
  for (const char* compiler : {"cc -std=c99", "c++ -x c++ -std=c++11"}) {
    CHECK_NOTHROW(
        build(fmt::format("{} -Wall -Wextra -Werror -pedantic -fsyntax-only {}", compiler, quote(scratch / "user.c"))));
  }
}

int machine_of(const std::string& archive) {
  Elf64_Ehdr header{};
  std::memcpy(&header, &archive.at(archive.find(ELFMAG)), sizeof header);
  return header.e_machine;
}

TEST_CASE("a name must be a free C identifier") {
  Library library = small_library();
  const Function function = difference();
  const auto refuses = [&](const std::vector<std::string>& names, std::string_view cause) {
    for (const std::string& name : names) {
      CAPTURE(name);
      CHECK_ERROR(Error, library.add(name, function), "Library::add", cause);
    }
  };
  refuses({"", "2x", "a b", "a-b", "a::b", "f(void); int g", "a\n", "größe", std::string("a\0b", 3)},
          "not a C identifier");
  refuses({"int", "restrict", "class", "xor", "main", "NULL"}, "keyword");
  refuses({"_Bool", "__x", "int64_t", "weft_last_error", "WEFT_OK", "Sleef_expf"}, "reserved");
  refuses({"exp", "free", "printf", "read"}, "C library");
  refuses({"difference"}, "already");
  for (const char* name : {"x", "Difference", "rms_norm2", "integer", "wefty"})
    CHECK_NOTHROW(library.add(name, function));
}

TEST_CASE("the macros of <stdint.h>, which the header includes, are not free") {
  for (const char* name : {"INT32_MAX", "SIZE_MAX", "UINT64_C"})
    CHECK_ERROR(Error, Library().add(name, difference()), name);
}

TEST_CASE("the header is plain C and C++, and gives the shapes and the libraries") {
  const Scratch scratch;
  small_library().write(scratch / "kernels");
  CHECK(scratch.entries() == 2);
  const std::string header = contents_of(scratch / "kernels.h");
  for (const char* part : {"int difference(const weft_input* in0, const weft_output* out0);", "float32 (n0, 3)",
                           "float32 (n0 - 1, 3)", "from 2 up", "kernels.a", "-lweft-runtime -lsleef -lm"}) {
    CHECK_MENTIONS(header, part);
  }
  check_compiles(scratch / "kernels.h", scratch);
}

TEST_CASE("an odd file name stays within the header's comment") {
  const Scratch scratch;
  for (const std::string stem : {"my kernels-1.2", "a*", "*", "x\n#error here", "tail\\", "what?\?", "größe\"{}"}) {
    CAPTURE(stem);
    Library().write(scratch / stem);
    CHECK(fs::exists(scratch / (stem + ".a")));
    check_compiles(scratch / (stem + ".h"), scratch);
  }
}

TEST_CASE("writing twice gives the same bytes") {
  const Scratch first, second;
  small_library().write(first / "kernels");
  small_library().write(second / "kernels");
  for (const char* name : {"kernels.a", "kernels.h"}) CHECK((contents_of(first / name) == contents_of(second / name)));
}

TEST_CASE("the targets choose the architecture") {
  const Scratch scratch;
  const Library library = small_library();
  library.write(scratch / "arm", {"aarch64"});
  library.write(scratch / "x86", {"x86-64-v3"});
  CHECK(contents_of(scratch / "arm.a").starts_with("!<arch>\n"));
  CHECK(machine_of(contents_of(scratch / "arm.a")) == EM_AARCH64);
  CHECK(machine_of(contents_of(scratch / "x86.a")) == EM_X86_64);
}

TEST_CASE("what is not one formula for all its shapes is refused, with the cause") {
  const Scratch scratch;
  const auto write = [&](const auto& function, const Shape& shape) {
    Library library;
    library.add("candidate", compile(function, spec<float>(shape)));
    library.write(scratch / "kernels");
  };
  const auto refuses = [&](const auto& function, const Shape& shape, std::string_view cause) {
    CHECK_ERROR(ShapeError, write(function, shape), "Library::write: candidate", cause, "in the spec");
  };
  const std::string_view reads = "reads an extent that is not known";
  refuses([](const auto& x) { return x * (x.shape(0) == 100 ? 2 : 1); }, {-1}, reads);
  refuses([](const auto& x) { return x + zeros_like(x); }, {-1}, reads);
  refuses([](const auto& x) { return x(slice(_, _, 2)) + 1; }, {-1}, "a slice with a step");
  refuses([](const auto& x) { return sliding_window(x, 3, Step{2}) + 1; }, {-1}, "sliding_window with a step");
  refuses([](const auto& x) { return trace(x); }, {-1, -1}, "diagonal or trace");
  refuses([](const auto& x) { return median(x); }, {-1}, "median");
  refuses([](const auto& x) { return reshape(x, {-1, 4}); }, {-1}, "reshape");
  refuses([](const auto& x) { return split(x, 2)[0]; }, {-1}, "split");
  CHECK(scratch.entries() == 0);

  write([](const auto& x) { return x(_, slice(_, _, 2)) / std::sqrt(x.shape(1)); }, {-1, 4});
  CHECK_MENTIONS(contents_of(scratch / "kernels.h"), "float32 (n0, 2)");
}

TEST_CASE("bad targets and paths are refused, and nothing is written") {
  const Scratch scratch;
  const Library library = small_library();
  CHECK_ERROR(Error, library.write(scratch / "kernels", {"riscv"}), "riscv");
  CHECK_ERROR(Error, library.write(scratch / "kernels", {"aarch64", "x86-64"}), "both x86-64 and aarch64");
  CHECK_ERROR(IoError, library.write(scratch / "missing/kernels"), "missing/kernels.a");
  CHECK_ERROR(IoError, library.write(scratch / ""), "without its ending");
  CHECK(scratch.entries() == 0);
}

}  // namespace
}  // namespace weft::testing
