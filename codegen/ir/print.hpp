#pragma once

#include <string>

#include "codegen/ir/loops.hpp"

namespace weft::codegen {

/// The name by which printed loops refer to an array.
[[nodiscard]] std::string name_of_array(const LoopPlan& plan, ArrayId array);

/// A nest as indented pseudo-code.
[[nodiscard]] std::string to_string(const LoopPlan& plan, const Nest& nest);

}  // namespace weft::codegen
