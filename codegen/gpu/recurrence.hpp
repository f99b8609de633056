#pragma once

#include "codegen/stages/stage.hpp"

namespace weft::codegen::gpu {

/// A loop whose states fit registers, with a thread for each of their elements.
[[nodiscard]] Nest schedule_recurrence(Stage stage, Staging& staging);

}  // namespace weft::codegen::gpu
