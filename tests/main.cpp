#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include <cstdlib>

#include "tests/support/skip.hpp"

namespace {

/// Keeps a test that is run by hand away from the user's cache and recording. It runs before any static object can
/// evaluate. A child's environment is what its test chose.
[[gnu::constructor(101)]] void isolate_from_user() {
  if (std::getenv("WEFT_TEST_IS_CHILD") != nullptr) return;
  setenv("WEFT_CACHE_DIR", "off", 1);
  for (const char* name :
       {"WEFT_CACHE_LIMIT", "WEFT_RECORD", "WEFT_FALLBACK", "WEFT_TF32", "WEFT_ATOMIC_SUMS", "WEFT_GPU_LIBRARIES"})
    unsetenv(name);
}

}  // namespace

int main(int argc, char** argv) {
  constexpr int skipped = 77;  // CTest's SKIP_RETURN_CODE.
  const int status = doctest::Context(argc, argv).run();
  return status == 0 && weft::testing::has_skipped ? skipped : status;
}
