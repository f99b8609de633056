#include "runtime/aot/recorder.hpp"

#include <string>
#include <unordered_map>
#include <unordered_set>

#include <weft/error.hpp>

#include "core/process/lifetime.hpp"
#include "core/process/warn.hpp"
#include "graph/generalize.hpp"
#include "runtime/aot/recording.hpp"

namespace weft::runtime {
namespace {

/// For each expression: the shapes that are always recorded, and the most that are.
constexpr std::size_t first_shapes = 8;
constexpr std::size_t most_shapes = 32;

struct Shapes {
  std::unordered_set<std::string> exact, orders;
};

/// What this process has added to one file. Needs Lock::Recording.
struct Recorder {
  std::string file;
  bool has_failed = false;
  std::unordered_map<std::string, Shapes> by_structure;
};

}  // namespace

bool is_recording() {
  static thread_local std::uint64_t seen_epoch = 0;
  static thread_local bool has_file = false;
  if (const std::uint64_t now = epoch.load(std::memory_order_acquire); seen_epoch != now) {
    has_file = !current_settings().record_file.empty();
    seen_epoch = now;
  }
  return has_file;
}

void record(const graph::Graph& exact, const Settings& settings, bool is_hot, detail::Site site) {
  if (settings.record_file.empty()) return;
  const auto held = lock(Lock::Recording);
  auto& recorder = immortal<Recorder>();
  if (recorder.file != settings.record_file) recorder = {settings.record_file, false, {}};
  if (recorder.has_failed) return;

  Shapes& shapes = recorder.by_structure[encode(generalize(exact, graph::Assume::Nothing).graph)];
  if (shapes.exact.size() == most_shapes) return;
  const std::string order = encode(generalize(exact, graph::Assume::Order).graph);
  if (shapes.exact.size() >= first_shapes && !is_hot && shapes.orders.contains(order)) return;
  const std::string encoded = encode(exact);
  if (shapes.exact.contains(encoded)) return;
  try {
    add_to_recording(recorder.file, exact, place_of(site));
    // Only now, so that a call which ran out of memory is recorded when it is made again.
    shapes.orders.insert(order);
    shapes.exact.insert(encoded);
  } catch (const IoError& error) {
    recorder.has_failed = true;
    warn(std::string("WEFT_RECORD: ") + error.what() + "; nothing more is recorded");
  }
}

}  // namespace weft::runtime
