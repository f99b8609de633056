// What a program without the compiler does. A plain compiler cannot link a sanitized runtime, so that build skips this.

#include <doctest/doctest.h>

#include <algorithm>
#include <string>

#include "runtime/aot/precompiled.hpp"
#include "tests/runtime/precompiled/kernels.hpp"
#include "tests/support/sanitizer.hpp"

namespace weft::testing {
namespace {

constexpr const char* source = WEFT_SOURCE_DIR "/tests/runtime/precompiled/runtime_only_program.cpp";

fs::path library_of(const char* symbol) {
  Dl_info found{};
  if (dladdr(dlsym(RTLD_DEFAULT, symbol), &found) == 0) throw std::runtime_error(fmt::format("no {}", symbol));
  return fs::absolute(found.dli_fname);
}

/// runtime_only_program.cpp, with the kernels of its scene "recorded".
class Deployed {
 public:
  Deployed() {
    const fs::path folder = library_of("weft_register_kernels").parent_path();
    const std::string object = quote(scratch_ / "program.o");
    const auto link = [&](std::string_view name, std::string_view inputs) {
      build(fmt::format("c++ {0} -L{1} -Wl,-rpath,{1} {2} -lweft-runtime -lsleef -o {3}", object, quote(folder), inputs,
                        quote(scratch_ / name)));
    };
    build(fmt::format("c++ -std=c++20 -I{} -c {} -o {}", quote(WEFT_SOURCE_DIR "/include"), quote(source), object));
    link("with_jit", "-lweft");
    const fs::path recording = scratch_ / "program.weft";
    for (const char* scene : {"recorded", "functions"}) run(scene, "WEFT_RECORD=" + quote(recording), "with_jit");

    Graphs graphs;
    for (const auto& found : runtime::read_recording(recording.string())) graphs.push_back(found.graph);
    std::string kernels = precompile(graphs);
    write_text(scratch_ / "kernels.o", kernels);
    link("deployed", quote(scratch_ / "kernels.o"));
    kernels.at(kernels.find(runtime::kernel_version())) = '9';
    write_text(scratch_ / "stale.o", kernels);
    link("stale", quote(scratch_ / "stale.o"));
  }

  std::string run(std::string_view scene, std::string_view environment = "",  // NOLINT(modernize-use-nodiscard)
                  std::string_view program = "deployed") const {
    const Finished finished = run_command(
        fmt::format("env -u WEFT_BACKEND -u WEFT_TARGET {} {} {}", environment, quote(scratch_ / program), scene));
    if (finished.status != 0) throw std::runtime_error(finished.output);
    return finished.output;
  }

 private:
  Scratch scratch_;
};

const Deployed& deployed() {
  static const Deployed once;
  return once;
}

std::string named_place() {
  const std::string text = contents_of(source);
  const std::string_view before = std::string_view(text).substr(0, text.find("// The line that is named."));
  return fmt::format("runtime_only_program.cpp:{} ", std::ranges::count(before, '\n') + 1);
}

TEST_SUITE("without the compiler" * doctest::skip(WEFT_TEST_HAS_ASAN != 0)) {
  TEST_CASE("what was recorded runs in silence, on any extents") {
    CHECK(deployed().run("recorded") == "1 3 5 7 \ncompiler 0, interpreted 0\n");
    CHECK(deployed().run("longer") == "1 3 5 7 9 11 \ncompiler 0, interpreted 0\n");
    CHECK(deployed().run("single") == "1 \ncompiler 0, interpreted 0\n");
  }

  TEST_CASE("a Function finds the recorded kernels, whether it is one formula or is traced for each shape") {
    CHECK(deployed().run("longer_functions", "WEFT_FALLBACK=error") ==
          "-2 -1 0 1 2 \n5 7 9 \ncompiler 0, interpreted 0\n");
  }

  TEST_CASE("a target that newly overlaps an operand still gets the kernel, and the right result") {
    CHECK(deployed().run("overlapping", "WEFT_FALLBACK=error") ==
          "1 3 5 7 9 \n0 1 3 5 7 \n9 7 5 3 1 \ncompiler 0, interpreted 0\n");
  }

  TEST_CASE("an expression that was not recorded is interpreted, with one warning that names its line") {
    const std::string output = deployed().run("unrecorded");
    CHECK(occurrences(output, "weft: warning") == 1);
    CHECK_MENTIONS(output, named_place());
    CHECK_MENTIONS(output, "WEFT_RECORD");
    CHECK_MENTIONS(output, "0 0 2 \n0 0 2 \n0 0 2 6 \ncompiler 0, interpreted 3\n");
  }

  TEST_CASE("under WEFT_FALLBACK=error it throws every time, and the target is unchanged") {
    const std::string output = deployed().run("unrecorded", "WEFT_FALLBACK=error");
    CHECK(occurrences(output, "weft: warning") == 0);
    CHECK(occurrences(output, "threw: ") == 3);
    CHECK(occurrences(output, named_place()) == 3);
    CHECK(occurrences(output, "\n0 1 2 \n") == 2);
    CHECK_MENTIONS(output, "\n0 1 2 3 \ncompiler 0, interpreted 0\n");
  }

  TEST_CASE("asking for the interpreter is no fallback") {
    CHECK(deployed().run("unrecorded", "WEFT_BACKEND=interpreter WEFT_FALLBACK=error").starts_with("0 0 2 \n"));
  }

  TEST_CASE("empty extents neither warn nor throw") {
    CHECK(deployed().run("empty").starts_with("\n0 0 \ncompiler 0"));
    CHECK(deployed().run("empty", "WEFT_FALLBACK=error").starts_with("\n0 0 \ncompiler 0"));
  }

  TEST_CASE("with kernels of another version, the warning gives that as the cause") {
    const std::string output = deployed().run("recorded", "", "stale");
    CHECK_MENTIONS(output, "is interpreted; the kernels in \"test_kernels.o\" are from weft 9");
    CHECK_MENTIONS(output, "1 3 5 7 \ncompiler 0, interpreted 1\n");
  }
}

}  // namespace
}  // namespace weft::testing
