#pragma once

#include <span>

#include "runtime/calls/routine.hpp"

namespace weft::runtime {

/// `y[0] = b[0]` and `y[i] = b[i] + a[i] * y[i - 1]` for the inputs `a` and `b`, where zero times anything is zero. It
/// gives the gradient of a running product without dividing, and its own gradient is of the same form.
void run_recurrence(std::span<const Rows> inputs, const Rows& output);
[[nodiscard]] bool accepts_recurrence(std::span<const Rows> inputs, const Rows& output);

}  // namespace weft::runtime
