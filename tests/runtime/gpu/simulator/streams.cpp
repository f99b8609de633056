// The driver's streams, events and graphs.

#include <utility>

#include "tests/runtime/gpu/simulator/machine.hpp"

namespace weft::simulator {
namespace {

struct Event {
  Stream* stream = nullptr;
  std::int64_t position = 0;
};

using Graph = std::vector<Work>;

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

int cuStreamCreate(void** stream, unsigned /*flags*/) {
  return attempt(
      [&] { *stream = std::exchange(current().has_given_stream, true) ? new Stream{&current()} : &current().stream; });
}

int cuStreamDestroy_v2(void* stream) {
  return attempt([&] {
    require(&stream_of(stream) != &current().stream, "the first stream is destroyed");
    delete &stream_of(stream);
  });
}

int cuStreamSynchronize(void* stream) {
  return attempt(
      [&] {
        ++machine().calls.waits;
        stream_of(stream).finish();
      },
      launch_failed);
}

int cuEventCreate(void** event, unsigned /*flags*/) {
  return attempt([&] { *event = new Event{&current().stream}; });
}

int cuEventDestroy_v2(void* event) {
  return attempt([&] { delete static_cast<Event*>(event); });
}

int cuEventRecord(void* event, void* stream) {
  return attempt([&] { *static_cast<Event*>(event) = {&stream_of(stream), stream_of(stream).queued()}; });
}

int cuEventQuery(void* event) {
  const Event& asked = *static_cast<Event*>(event);
  return attempt([&] { require(asked.stream->finished >= asked.position, "not ready"); }, not_ready);
}

int cuEventSynchronize(void* event) {
  const Event& awaited = *static_cast<Event*>(event);
  return attempt(
      [&] {
        machine().calls.waits += awaited.stream->finished < awaited.position ? 1 : 0;
        awaited.stream->finish(awaited.position);
      },
      launch_failed);
}

int cuStreamBeginCapture_v2(void* stream, int /*mode*/) {
  return attempt([&] {
    require(&stream_of(stream) != &current().stream, "a capture would take in other threads' work");
    stream_of(stream).captured.emplace();
  });
}

int cuStreamEndCapture(void* stream, void** graph) {
  return attempt([&] { *graph = new Graph(std::exchange(stream_of(stream).captured, std::nullopt).value()); });
}

int cuGraphInstantiateWithFlags(void** instance, void* graph, unsigned long long /*flags*/) {
  return attempt([&] { *instance = new Graph(*static_cast<Graph*>(graph)); });
}

int cuGraphLaunch(void* instance, void* stream) {
  return attempt([&] {
    ++machine().calls.graphs;
    for (const Work& work : *static_cast<Graph*>(instance)) stream_of(stream).queue(work);
  });
}

int cuGraphDestroy(void* graph) {
  return attempt([&] { delete static_cast<Graph*>(graph); });
}

int cuGraphExecDestroy(void* instance) { return cuGraphDestroy(instance); }

}  // extern "C"
// NOLINTEND(readability-identifier-naming)

}  // namespace weft::simulator
