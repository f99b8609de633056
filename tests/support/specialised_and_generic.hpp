#pragma once

#include <doctest/doctest.h>

#include "tests/support/settings.hpp"

namespace weft::testing {

/// Runs the check on plans for its own shapes, and then on generic ones.
template <class Check>
void specialised_and_generic(const Check& check) {
  const SavedSettings saved;
  for (const Specialization choice : {Specialization::always, Specialization::never}) {
    CAPTURE(choice == Specialization::never);
    set_specialization(choice);
    check();
  }
}

}  // namespace weft::testing
