#pragma once

// The state behind the simulated driver's functions.

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <vector>

#include "tests/runtime/gpu/simulator/execute.hpp"

namespace weft::simulator {

using Address = std::uint64_t;
using Work = std::function<void()>;

inline constexpr int invalid_value = 1, out_of_memory = 2, no_device = 100, invalid_ptx = 218, not_ready = 600,
                     launch_failed = 719;

/// From the environment.
int setting(const char* name, int usual);
void require(bool holds, const char* fault);

struct Gpu;

/// Only a GPU's first stream runs anything. The others can capture graphs.
struct Stream {
  /// Puts the work off for as long as the documentation allows, so that a missing wait shows.
  void queue(Work work);
  /// Until so many pieces of work have run.
  void finish(std::int64_t count = INT64_MAX);
  [[nodiscard]] std::int64_t queued() const { return finished + std::ssize(pending); }

  Gpu* gpu;
  std::deque<Work> pending{};
  std::int64_t finished = 0;
  std::optional<std::vector<Work>> captured{};
};

/// It is also its own context.
struct Gpu {
  explicit Gpu(int index) : memory(index) {}

  GlobalMemory memory;
  Stream stream{this};
  bool has_given_stream = false;
};

struct Machine {
  std::mutex mutex;
  bool is_initialised = false;
  std::deque<Gpu> gpus;
  std::vector<LaunchRecord> launches;
  std::int64_t sampled_blocks = 0;
  Calls calls;
};

Machine& machine();

/// The calling thread's contexts.
void push_context(Gpu& gpu);
void pop_context();
Gpu& current();
/// Expects it to be of the current context.
Stream& stream_of(void* handle);

/// Does the work under the machine's lock, and returns a status.
int attempt(const std::function<void()>& work, int failure = invalid_value);
/// Why this thread's last attempt failed.
const char* last_fault();

}  // namespace weft::simulator
