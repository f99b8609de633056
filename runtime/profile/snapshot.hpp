#pragma once

// All that a profiler has seen, for the writers of reports and pictures.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <weft/profiler.hpp>

namespace weft::profile {

/// A stretch of time on one thread.
struct Span {
  enum class Kind : std::uint8_t {
    Kernel,   ///< On the thread that called it.
    Share,    ///< A worker's part in a kernel.
    Compile,  ///< Or loading from the disk cache.
  };
  Kind kind = Kind::Kernel;
  std::int32_t thread = 0;  ///< The system's id for it.
  std::int32_t row = 0;
  std::int64_t start = 0, duration = 0;  ///< In nanoseconds. In a snapshot, from the profiler's start.
};

/// A kernel's code. A part is empty if it is not at hand, as without the compiler.
struct Listing {
  std::string graph, loops, assembly;
};

struct Snapshot {
  Report report;
  std::vector<Span> spans;         ///< By start. They refer to the report's rows.
  std::int64_t dropped_spans = 0;  ///< Only each thread's latest are kept.
  std::int64_t nanoseconds = 0;    ///< Since the profiler's start.
  std::vector<Listing> listings;   ///< For the first rows, if they were asked for.
};

/// One process's events in a trace, with commas between them.
[[nodiscard]] std::string trace_events(const Snapshot& snapshot, int process, std::string_view name);
/// A trace in the Chrome JSON format, which Perfetto opens.
[[nodiscard]] std::string to_trace(std::string_view events);
/// One page that needs no other file.
[[nodiscard]] std::string to_html(const Snapshot& snapshot);

}  // namespace weft::profile
