#include "tests/runtime/gpu/simulator/machine.hpp"

#include <array>
#include <cstdlib>
#include <cstring>
#include <string>
#include <utility>

namespace weft::simulator {
namespace {

// Without destructors, since weft may call in after them.
thread_local std::array<Gpu*, 16> contexts;
thread_local std::size_t context_count = 0;
thread_local std::array<char, 1024> fault_text;

}  // namespace

int setting(const char* name, int usual) {
  const char* const text = std::getenv(name);
  return text != nullptr ? std::stoi(text) : usual;
}

void require(bool holds, const char* fault) {
  if (!holds) throw std::runtime_error(fault);
}

void Stream::queue(Work work) {
  if (captured) return captured->push_back(std::move(work));
  require(this == &gpu->stream, "work on a second stream");
  pending.push_back(std::move(work));
  constexpr std::size_t longest_queue = 256;
  if (pending.size() > longest_queue) finish();
}

void Stream::finish(std::int64_t count) try {
  for (; finished < count && !pending.empty(); ++finished) {
    pending.front()();
    pending.pop_front();
  }
} catch (...) {
  finished += std::ssize(std::exchange(pending, {}));
  throw;
}

Machine& machine() {
  static auto* const only = new Machine();
  return *only;
}

void push_context(Gpu& gpu) { contexts.at(context_count++) = &gpu; }

void pop_context() { --context_count; }

Gpu& current() {
  require(context_count > 0, "no context is current");
  return *contexts[context_count - 1];
}

Stream& stream_of(void* handle) {
  Stream& stream = *static_cast<Stream*>(handle);
  require(stream.gpu == &current(), "the stream is of another context");
  return stream;
}

int attempt(const std::function<void()>& work, int failure) {
  const std::lock_guard held(machine().mutex);
  try {
    require(machine().is_initialised, "cuInit was not called");
    work();
    return 0;
  } catch (const std::exception& error) {
    std::strncpy(fault_text.data(), error.what(), fault_text.size() - 1);
    return failure;
  }
}

const char* last_fault() { return fault_text.data(); }

std::vector<LaunchRecord> take_launches() {
  const std::lock_guard held(machine().mutex);
  return std::exchange(machine().launches, {});
}

Calls take_calls() {
  const std::lock_guard held(machine().mutex);
  return std::exchange(machine().calls, {});
}

void sample_blocks(std::int64_t count) {
  const std::lock_guard held(machine().mutex);
  machine().sampled_blocks = count;
}

std::int64_t allocation_count() {
  const std::lock_guard held(machine().mutex);
  std::size_t count = 0;
  for (const Gpu& gpu : machine().gpus) count += gpu.memory.block_count();
  return static_cast<std::int64_t>(count);
}

}  // namespace weft::simulator
