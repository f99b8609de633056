#pragma once

// Calls the body of a loop on stand-ins for its arguments, and checks what it returns.

#include <optional>
#include <string_view>

#include <weft/loops.hpp>

#include "frontend/loops/parts.hpp"

namespace weft::loops {

/// Lazy zeros, for an argument or a result that has no elements.
[[nodiscard]] NodeRef nothing_of(DType dtype, const Shape& shape);

struct TracedStep {
  LoopBuilder loop;
  Nodes initial{}, states{}, nexts{};  ///< For each part of the state. The empty ones are not the loop's.
  NodeRef condition{};
};

/// What a loop is made from.
struct LoopSource {
  std::string_view caller;
  detail::LoopParts state;
  std::int64_t count;
  detail::LoopBody body;
  std::optional<detail::LoopBody> condition{};
  std::vector<std::pair<NodeRef, StepAxis>> inputs{};
};

/// A C++ number in the state takes the shape that the body gives it, which costs another call of the body. Throws
/// ShapeError or TypeError if any other part changes.
[[nodiscard]] TracedStep trace_step(LoopSource source);

}  // namespace weft::loops
