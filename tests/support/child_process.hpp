#pragma once

// Test cases that need a process of their own: a fresh library, another environment, or an exit to observe.

#include <doctest/doctest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <string>
#include <string_view>

#include <fmt/format.h>

#include "tests/support/checks.hpp"

/// A test case that runs only through `passes_in_child`. Its name has no commas or quotes.
#define CHILD_CASE(name) TEST_CASE((name) * doctest::skip())

namespace weft::testing {

/// Long enough for any machine. It only turns a hang into a failure.
inline constexpr unsigned hang_seconds = 300;

/// Runs a CHILD_CASE of this program, with weft's variables as `environment` gives them ("NAME=value ...") and
/// otherwise unset, but for a disk cache that is off. It must exit with status 0, having printed `expected_output`.
inline Verdict passes_in_child(std::string_view name, std::string_view environment = "",
                               std::string_view expected_output = "") {
  const std::string command = fmt::format(
      "timeout {} env -u WEFT_NUM_THREADS -u WEFT_TARGET -u WEFT_BACKEND -u WEFT_CACHE_LIMIT -u WEFT_RECORD "
      "-u WEFT_FALLBACK WEFT_TEST_IS_CHILD=1 WEFT_CACHE_DIR=off {} '{}' --no-skip --test-case='{}' 2>&1",
      hang_seconds, environment, std::filesystem::read_symlink("/proc/self/exe").string(), name);
  std::FILE* const pipe = popen(command.c_str(), "r");  // NOLINT(cert-env33-c)
  if (pipe == nullptr) return {"cannot run " + command};
  std::string output;
  for (int letter = std::fgetc(pipe); letter != EOF; letter = std::fgetc(pipe)) output += static_cast<char>(letter);
  const int status = pclose(pipe);
  const bool has_run = output.find("1 passed") != std::string::npos;
  if (status == 0 && has_run && output.find(expected_output) != std::string::npos) return {};
  return {fmt::format("{} ended with wait status {}:\n{}", command, status, output)};
}

/// Whether `work` returns true in a forked copy of this process.
template <class Work>
Verdict succeeds_after_fork(Work work) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(hang_seconds);
    try {
      _exit(work() ? 0 : 1);
    } catch (...) {
      _exit(2);
    }
  }
  int status = -1;
  if (child > 0) waitpid(child, &status, 0);
  return {status == 0 ? "" : fmt::format("the child ended with wait status {}", status)};
}

}  // namespace weft::testing
