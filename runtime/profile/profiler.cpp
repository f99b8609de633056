// Profiler, and the output of WEFT_PROFILE.

#include <unistd.h>

#include <cstdio>
#include <exception>

#include <fmt/format.h>

#include <weft/profiler.hpp>

#include "core/files/file.hpp"
#include "core/process/lifetime.hpp"
#include "core/process/warn.hpp"
#include "runtime/profile/session.hpp"

namespace weft {
namespace {

using Detail = profile::Session::Detail;

void write_trace(const profile::Session& session, std::string_view path) {
  profile::Snapshot snapshot = session.snapshot(Detail::Spans);
  if (const auto write_together = profile::job.write_trace.load()) return write_together(snapshot, path);
  io::write_file(path, {profile::to_trace(trace_events(snapshot, getpid(), "weft"))});
}
void write_html(const profile::Session& session, std::string_view path) {
  io::write_file(path, {to_html(session.snapshot(Detail::Listings))});
}

}  // namespace

Profiler::Profiler() : session_(new profile::Session()) {}
Profiler::~Profiler() { delete session_; }

Report Profiler::report() const { return session_->snapshot(Detail::Report).report; }
void Profiler::save_trace(detail::Path path) const { write_trace(*session_, path.text); }
void Profiler::save_html(detail::Path path) const { write_html(*session_, path.text); }

constinit profile::Job profile::job;

void profile::write_at_exit(const Session& session) try {
  const std::string output = runtime::current_settings().profile;
  if (output.empty()) return;
  try {
    if (output.ends_with(".json")) return write_trace(session, output);
    if (!job.is_first) return;
    if (output.ends_with(".html")) return write_html(session, output);
  } catch (const std::exception& error) {
    runtime::warn(fmt::format("WEFT_PROFILE: {}; here is the report instead", error.what()));
  }
  std::fputs(to_string(session.snapshot(Detail::Report).report).c_str(), stderr);
} catch (const std::exception& error) {
  runtime::warn(fmt::format("WEFT_PROFILE: {}", error.what()));
}

}  // namespace weft
