#pragma once

#include <functional>

namespace weft::runtime {

/// Runs `work`, and throws what it throws. If little of this thread's stack is left, or the caller is a coroutine on a
/// stack of unknown size, it runs on a new thread while this one waits.
void run_on_deep_stack(const std::function<void()>& work);

}  // namespace weft::runtime
