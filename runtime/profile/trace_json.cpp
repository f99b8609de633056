// The trace, in Chrome's JSON format: one event to a line.

#include <unistd.h>

#include <map>

#include <fmt/format.h>

#include "runtime/profile/escape.hpp"
#include "runtime/profile/format.hpp"
#include "runtime/profile/snapshot.hpp"

namespace weft::profile {
namespace {

/// The parts of an event that every span of one row has.
struct RowText {
  std::string name, arguments;
};

RowText text_of(const ProfileRow& row) {
  return {escape_json(format_place(row.file, row.line) + " " + format_kernel(row)),
          fmt::format(R"("file":"{}","line":{},"shapes":"{}","from":"{}","bound by":"{}","bytes":{:.0f},)"
                      R"("flops":{:.0f},"temporary bytes":{})",
                      escape_json(row.file), row.line, escape_json(row.shapes), name_of(row.origin),
                      format_bottleneck(row), row.bytes, row.flops, row.temporary_bytes)};
}

std::string microseconds(std::int64_t nanoseconds) {
  return fmt::format("{}.{:03}", nanoseconds / 1000, nanoseconds % 1000);
}

std::string thread_names(const std::vector<Span>& spans, int process) {
  std::map<std::int32_t, bool> is_caller;
  for (const Span& span : spans) is_caller[span.thread] |= span.kind != Span::Kind::Share;
  std::string events;
  for (const auto& [thread, calls] : is_caller) {
    const std::string_view role = calls ? "caller" : "worker";
    events += fmt::format(R"(,{}{{"ph":"M","pid":{},"tid":{},"name":"thread_name","args":{{"name":"{}"}}}})", '\n',
                          process, thread, thread == getpid() ? "main" : role);
  }
  return events;
}

}  // namespace

std::string trace_events(const Snapshot& snapshot, int process, std::string_view name) {
  std::string trace =
      fmt::format(R"({}{{"ph":"M","pid":{},"name":"process_name","args":{{"name":"{}"}}}})", '\n', process, name);
  trace += thread_names(snapshot.spans, process);
  if (snapshot.dropped_spans > 0) {
    trace += fmt::format(R"(,{}{{"ph":"i","s":"p","pid":{},"tid":{},"ts":0,"cat":"note",)"
                         R"("name":"{} earlier spans were dropped"}})",
                         '\n', process, process, snapshot.dropped_spans);
  }

  std::vector<RowText> rows;
  for (const ProfileRow& row : snapshot.report.rows) rows.push_back(text_of(row));
  for (const Span& span : snapshot.spans) {
    const auto number = static_cast<std::size_t>(span.row);
    if (number >= rows.size()) continue;
    std::string_view category = span.kind == Span::Kind::Kernel ? "kernel" : "share";
    if (snapshot.report.rows[number].origin == Origin::mpi) category = "mpi";
    std::string_view verb;
    if (span.kind == Span::Kind::Compile) {
      category = "compile";
      verb = snapshot.report.rows[number].origin == Origin::compiled ? "compile " : "load ";
    }
    trace += fmt::format(R"(,{}{{"ph":"X","pid":{},"tid":{},"ts":{},"dur":{},"cat":"{}","name":"{}{}","args":{{{}}}}})",
                         '\n', process, span.thread, microseconds(span.start), microseconds(span.duration), category,
                         verb, rows[number].name, rows[number].arguments);
  }
  return trace;
}

std::string to_trace(std::string_view events) {
  return std::string(R"({"displayTimeUnit":"ns","traceEvents":[)").append(events).append("\n]}\n");
}

}  // namespace weft::profile
