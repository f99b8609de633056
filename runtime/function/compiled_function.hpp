#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

#include "runtime/dispatch/plan.hpp"
#include "runtime/function/trace.hpp"

namespace weft::detail {

/// What a Function points to.
struct CompiledFunction {
  runtime::Trace trace;
  std::shared_ptr<const runtime::Plan> plan;  ///< Null in a program without the compiler.
  std::uint64_t serial = runtime::new_serial();
  mutable std::atomic<std::int64_t> count = 1;
};

}  // namespace weft::detail
