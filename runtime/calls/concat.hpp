#pragma once

#include "runtime/calls/routine.hpp"

namespace weft::runtime {

/// Copies the inputs one after another. The compiler uses it where a loop for each piece would be too much code.
void concat_rows(std::span<const Rows> inputs, const Rows& output);
[[nodiscard]] bool accepts_concat_rows(std::span<const Rows> inputs, const Rows& output);

}  // namespace weft::runtime
