#pragma once

// For a test case that finds, as it runs, that it cannot check anything here. Unless another case fails, CTest then
// lists the program as skipped and not as passed. What is known at compile time goes in doctest::skip.

#include <doctest/doctest.h>

#include <cstdlib>
#include <string>

namespace weft::testing {

inline bool has_skipped = false;

/// For a limit of the machine. The case should return next.
inline void skip_because(const std::string& reason) {
  MESSAGE("Skipped: ", reason);
  has_skipped = true;
}

/// For something that ./dev installs, so that under ./dev its absence is a failure.
inline void skip_for_want_of(const std::string& what) {
  if (std::getenv("WEFT_TEST_HAS_PACKAGES") != nullptr)
    FAIL("cannot find ", what, ", which ./dev should have installed");
  skip_because("cannot find " + what);
}

}  // namespace weft::testing
