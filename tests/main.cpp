#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include <doctest/doctest.h>

#include <cstdlib>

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
