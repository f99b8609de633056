#include "codegen/aot/tool/commands.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <functional>
#include <map>
#include <system_error>
#include <utility>

#include <fmt/format.h>

#include <weft/error.hpp>

#include "codegen/aot/precompile.hpp"
#include "codegen/aot/tool/progress_meter.hpp"
#include "core/files/file.hpp"
#include "graph/summary.hpp"
#include "runtime/aot/kernel_table.hpp"
#include "runtime/aot/recording.hpp"

namespace weft::tool {
namespace {

namespace fs = std::filesystem;

/// Each expression once, in an order that does not depend on that of the files.
std::vector<runtime::RecordedExpression> read_all(const std::vector<std::string>& paths) {
  std::map<std::pair<std::string, std::string>, runtime::RecordedExpression> distinct;
  for (const std::string& path : paths) {
    for (const runtime::RecordedExpression& expression : runtime::read_recording(path)) {
      auto& kept = distinct.try_emplace({expression.id, encode(expression.graph)}, expression).first->second;
      kept.place = std::min(kept.place, expression.place);
    }
  }
  std::vector<runtime::RecordedExpression> expressions;
  expressions.reserve(distinct.size());
  for (auto& [key, expression] : distinct) expressions.push_back(std::move(expression));
  return expressions;
}

std::string counted(std::size_t count) { return fmt::format("{} expression{}", count, count == 1 ? "" : "s"); }

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0) return;
  throw IoError("cannot write to standard output: " + std::generic_category().message(errno));
}

std::vector<runtime::Target> resolve_targets(const std::vector<std::string>& names) try {
  return runtime::precompiled_targets(names);
} catch (const Error& error) {
  const bool wants_native = std::ranges::find(names, "native") != names.end();
  const std::string hint = wants_native ? fmt::format("; this CPU is {}", runtime::native_target().name()) : "";
  throw Error(fmt::format("--target: {}{}", error.what(), hint));
}

std::string names_of(const std::vector<runtime::Target>& targets) {
  std::string names;
  for (const runtime::Target& target : targets) names.append(names.empty() ? "" : ", ").append(target.name());
  return names;
}

/// Finds what can be found before a long compile.
void check_output(const Options& options) {
  if (options.output == "-") {
    if (options.format != codegen::Format::Object) return;
    throw Error("an object cannot go to standard output; name a file with -o, or use --emit asm");
  }
  std::error_code ignored;
  for (const std::string& recording : options.recordings) {
    if (fs::equivalent(recording, options.output, ignored)) {
      io::throw_unwritable(options.output, "it is one of the recordings");
    }
  }
  if (fs::is_directory(options.output, ignored)) io::throw_unwritable(options.output, "it is a directory");
  const fs::path folder = fs::path(options.output).parent_path() / ".";
  if (!fs::exists(options.output, ignored) && ::access(folder.c_str(), W_OK) != 0) {
    io::throw_unwritable(options.output, errno);
  }
}

}  // namespace

void list_recordings(const Options& options) {
  const std::vector<runtime::RecordedExpression> expressions = read_all(options.recordings);
  std::string text;
  for (const auto& [id, graph, place] : expressions) {
    text += fmt::format("expression {}: {}\n", id, shapes_of(graph));
    if (place.is_known()) text += fmt::format("  {}\n", to_string(place));
    for (const char character : to_string(graph)) {
      if (text.ends_with('\n')) text += "  ";
      text += character;
    }
    text += '\n';
  }
  print(text + counted(expressions.size()) + '\n');
}

void compile_recordings(const Options& options) {
  const std::vector<runtime::Target> targets = resolve_targets(options.targets);
  check_output(options);
  const std::vector<runtime::RecordedExpression> expressions = read_all(options.recordings);

  // Without its folder, so that the object does not depend on where it is built.
  const std::string name = fs::path(options.output == "-" ? options.recordings[0] : options.output).filename();
  std::string bytes;
  {
    ProgressMeter meter(options.is_quiet);
    bytes = codegen::precompile(expressions, targets, name, options.format, std::ref(meter));
  }
  if (options.output == "-") return print(bytes);
  io::write_file(options.output, {bytes});
  if (options.is_quiet) return;
  fmt::print(stderr, "weft-aot: wrote {}: {} for {}, {} KiB\n", options.output, counted(expressions.size()),
             names_of(targets), (bytes.size() + 1023) / 1024);
}

std::string version() { return fmt::format("weft-aot {}", runtime::kernel_version()); }

}  // namespace weft::tool
