#pragma once

// The threads that share a launch: oneTBB's, or in a forked child new ones.

namespace weft::runtime {

using WorkerTask = void (*)(void* context, int number) noexcept;

/// Calls `task` with each number in [0, count), on up to `count` threads out of a pool of `pool_size`, and waits for
/// them. The calls may run one after another, and the caller may or may not make some.
void run_on_workers(WorkerTask task, void* context, int count, int pool_size);

}  // namespace weft::runtime
