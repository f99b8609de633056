#pragma once

#include <string>
#include <string_view>

#include "runtime/plan/plan.hpp"

namespace weft::jit {

/// Links an object into this process with ORC, and gives the plan its functions, one for each launch. The code is
/// freed with the plan. If it `is_announced`, perf and gdb are told about it.
void load(runtime::Plan& plan, const std::string& object, std::string_view plan_name, bool is_announced);

}  // namespace weft::jit
