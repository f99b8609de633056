#pragma once

// Recording, precompiling and loading, all within one process.

#include <string>
#include <utility>
#include <vector>

#include <weft/weft.hpp>

#include "codegen/aot/precompile.hpp"
#include "runtime/aot/recording.hpp"
#include "tests/runtime/precompiled/toolchain.hpp"
#include "tests/support/settings.hpp"

namespace weft::testing {

using Graphs = std::vector<graph::Graph>;

/// What `work` evaluates. It is interpreted, so that the JIT is left without plans for it.
template <class Work>
Graphs record(Work&& work) {
  const Scratch scratch;
  const SavedSettings saved;
  const std::string file = scratch / "test.weft";
  set_backend(Backend::interpreter);
  set_record_file(file);
  work();
  set_record_file("");
  Graphs graphs;
  if (!fs::exists(file)) return graphs;
  for (runtime::RecordedExpression& found : runtime::read_recording(file)) graphs.push_back(std::move(found.graph));
  return graphs;
}

inline runtime::Target this_level() { return {.isa = runtime::native_target().isa}; }

inline std::string precompile(const Graphs& graphs, const std::vector<runtime::Target>& targets = {this_level()},
                              codegen::Format format = codegen::Format::Object) {
  std::vector<runtime::RecordedExpression> recorded;
  for (const graph::Graph& graph : graphs) recorded.push_back({{}, graph});
  return codegen::precompile(recorded, targets, "test_kernels.o", format, [](std::size_t, std::size_t) {});
}

/// An object, linked into a library and loaded.
class Kernels {
 public:
  explicit Kernels(std::string_view object) : module_(link(object)) {}
  explicit Kernels(const Graphs& graphs) : Kernels(precompile(graphs)) {}

 private:
  [[nodiscard]] fs::path link(std::string_view object) const {
    write_text(scratch_ / "kernels.o", object);
    return link_module(scratch_ / "kernels.so", quote(scratch_ / "kernels.o"));
  }

  Scratch scratch_;
  Module module_;
};

/// How far `work` moves the counters.
template <class Work>
Stats counted(Work&& work) {
  const Stats before = stats();
  work();
  const Stats after = stats();
  return {.compiled = after.compiled - before.compiled,
          .precompiled = after.precompiled - before.precompiled,
          .interpreted = after.interpreted - before.interpreted};
}

}  // namespace weft::testing
