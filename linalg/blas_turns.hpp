#pragma once

// What must hold while a body calls LAPACK.

#include <weft/call.hpp>

namespace weft::linalg {

/// Runs `body` on a deep stack, with no fork under way, and with as many of OpenBLAS's threads as weft can spare.
void run_in_turn(void (*body)(CallInputs, CallResults), CallInputs inputs, CallResults results);

}  // namespace weft::linalg
