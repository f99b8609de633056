#include "runtime/gpu/replays.hpp"

#include <algorithm>
#include <utility>

#include <weft/error.hpp>

#include "core/process/lifetime.hpp"

namespace weft::runtime::gpu {
namespace {

/// Making a graph takes as long as a few dozen launches.
constexpr std::int64_t calls_before_capture = 8;
/// The layers of a network share a plan, each with addresses of its own.
constexpr std::size_t most_calls = 128;

/// Owns something of the driver's, which `destroy` gives back.
std::shared_ptr<void> owning(Handle handle, const Gpu& gpu, int (*Driver::*destroy)(Handle)) {
  const auto give_back = [&gpu, destroy](Handle owned) {
    try {
      const Gpu::Current current(gpu);
      (driver().*destroy)(owned);
    } catch (const DeviceError&) {  // NOLINT(bugprone-empty-catch): at exit or after fork, it is gone already.
    }
  };
  return {handle, give_back};
}

/// On a stream of its own, as other threads go on using the GPU's.
std::shared_ptr<void> capture(const Gpu& gpu, const std::function<void(Handle)>& launch) {
  const Driver& functions = driver();
  Handle made = nullptr;
  check(functions.create_stream(&made, apart_from_default_stream), "make a stream");
  const std::shared_ptr<void> stream = owning(made, gpu, &Driver::destroy_stream);
  check(functions.begin_capture(stream.get(), relaxed_capture), "start a graph");
  launch(stream.get());
  check(functions.end_capture(stream.get(), &made), "finish a graph");
  const std::shared_ptr<void> graph = owning(made, gpu, &Driver::destroy_graph);
  check(functions.instantiate_graph(&made, graph.get(), 0), "prepare a graph");
  return owning(made, gpu, &Driver::destroy_instance);
}

}  // namespace

void Replays::queue(const Gpu& gpu, std::vector<std::uint64_t> words, const std::function<void(Handle)>& launch) {
  const Driver& functions = driver();
  std::shared_ptr<void> evicted;  // It is destroyed with no lock held.
  auto held = lock(Lock::Devices);
  const auto [entry, is_new] = calls_.try_emplace(std::move(words));
  Call& call = entry->second;
  call.last_use = ++clock_;
  // Under the lock, since only one thread at a time may use a graph.
  if (call.graph != nullptr) return check(functions.launch_graph(call.graph.get(), gpu.stream()), "launch a graph");
  if (is_new && calls_.size() > most_calls) {
    const auto oldest = std::ranges::min_element(calls_, {}, [](const auto& known) { return known.second.last_use; });
    evicted = std::move(calls_.extract(oldest).mapped().graph);
  }
  const bool is_due = ++call.count == calls_before_capture;
  if (is_due) words = entry->first;
  held.unlock();

  std::shared_ptr<void> graph = is_due ? capture(gpu, launch) : nullptr;
  launch(gpu.stream());
  if (!is_due) return;
  held.lock();
  if (const auto found = calls_.find(words); found != calls_.end()) evicted = std::exchange(found->second.graph, graph);
}

}  // namespace weft::runtime::gpu
