#pragma once

// The threads that share a launch: oneTBB's, or in a forked child new ones.

namespace weft::runtime {

using WorkerTask = void (*)(void* context, int number) noexcept;

/// Has another thread, out of a pool of `pool_size` with the caller, call `task` once it is free. It does not wait.
/// False if there is none to be had.
[[nodiscard]] bool start_worker(WorkerTask task, void* context, int number, int pool_size) noexcept;

}  // namespace weft::runtime
