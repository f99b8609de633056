// The rule on which folder may include which.

#include <doctest/doctest.h>

#include <algorithm>
#include <set>
#include <string>
#include <vector>

#include "tests/docs/text.hpp"

namespace weft::testing {
namespace {

/// From the bottom up. A file may include its own layer and those below it. Subfolders belong to their parent's layer,
/// unless they are named here.
const Strings layers = {"core/process/",
                        "core/files/",
                        "core/devices/",
                        "core/storage/",
                        "graph/math/",
                        "graph/",
                        "runtime/calls/",
                        "runtime/interpreter/",
                        "runtime/plan/",
                        "runtime/gpu/",
                        "runtime/aot/",
                        "runtime/profile/",
                        "runtime/dispatch/",
                        "frontend/tensor/",
                        "frontend/expression/",
                        "frontend/loops/",
                        "frontend/science/",
                        "frontend/io/",
                        "frontend/gradient/",
                        "frontend/tape/",
                        "frontend/masked/",
                        "frontend/function/",
                        "linalg/",
                        "fft/",
                        "mpi/",
                        "codegen/ir/",
                        "codegen/rewrite/",
                        "codegen/stages/",
                        "codegen/fusion/",
                        "codegen/schedule/",
                        "codegen/gpu/",
                        "codegen/finish/",
                        "codegen/cost/",
                        "codegen/describe/",
                        "codegen/",
                        "codegen/llvm/",
                        "codegen/aot/",
                        "jit/"};

/// A header that some lower layers may include all the same.
struct Seam {
  std::string header;
  Strings layers;
};

const std::vector<Seam> seams = {
    // The tape is built from expressions and their gradients, a few of which must ask whether an operand is on it.
    {"frontend/tape/tape.hpp", {"frontend/tensor/", "frontend/expression/", "frontend/gradient/"}},
    // Loading precompiled kernels sets up the caches, so that the first call need not.
    {"runtime/dispatch/dispatch.hpp", {"runtime/aot/"}},
};

struct Include {
  std::string file;
  std::string header;
  bool is_quoted;
};

std::vector<Include> includes_under(const Strings& folders) {
  std::vector<Include> includes;
  for (const fs::path& path : files_under(folders, {".cpp", ".hpp"})) {
    const std::string file = path.lexically_relative(WEFT_SOURCE_DIR);
    for (const std::string& line : lines_of(path)) {
      for (const std::string& header : parts_between(line, "#include \"", '"'))
        includes.push_back({file, header, true});
      for (const std::string& header : parts_between(line, "#include <", '>'))
        includes.push_back({file, header, false});
    }
  }
  REQUIRE_FALSE(includes.empty());
  return includes;
}

/// The layer with the longest name that starts the path.
Strings::const_iterator layer_of(const std::string& path) {
  const auto layer = std::ranges::max_element(
      layers, {}, [&](const std::string& name) { return path.starts_with(name) ? name.size() : 0; });
  REQUIRE_MESSAGE(path.starts_with(*layer), path, " is in no layer");
  return layer;
}

TEST_CASE("a layer includes those above it only at the seams, and every seam is in use") {
  std::set<std::string> allowed;
  for (const Seam& seam : seams) {
    for (const std::string& layer : seam.layers) allowed.insert(layer + " includes " + seam.header);
  }
  std::set<std::string> unused = allowed;
  for (const Include& include :
       includes_under({"core", "graph", "runtime", "frontend", "linalg", "fft", "mpi", "codegen", "jit"})) {
    if (!include.is_quoted || layer_of(include.header) <= layer_of(include.file)) continue;
    const std::string edge = *layer_of(include.file) + " includes " + include.header;
    CHECK_MESSAGE(allowed.contains(edge), include.file, " includes ", include.header, ", which is above it");
    unused.erase(edge);
  }
  for (const std::string& edge : unused) FAIL_CHECK("it is no longer so that ", edge);
}

TEST_CASE("each dependency is included in one part only") {
  const std::vector<std::pair<std::string, Strings>> owners = {
      {"llvm/", {"codegen/llvm/", "jit/"}},
      {"oneapi/", {"core/process/workers.cpp"}},
      {"boost/", {"include/", "frontend/io/csv/records.cpp"}},
      {"lapack.h", {"linalg/lapack.hpp"}},
      {"fftw3.h", {"fft/plans.cpp"}},
      {"mpi.h", {"include/weft/mpi.hpp"}},
      {"Eigen/", {"include/weft/eigen.hpp"}},
      {"CLI/", {"codegen/aot/"}},
      {"fmt/", {"core/", "graph/", "runtime/", "frontend/", "linalg/", "fft/", "mpi/", "codegen/", "jit/"}},
      {"nlohmann/", {"runtime/profile/", "frontend/io/"}}};
  for (const Include& include :
       includes_under({"include", "core", "graph", "runtime", "frontend", "linalg", "fft", "mpi", "codegen", "jit"})) {
    for (const auto& [library, places] : owners) {
      if (!include.header.starts_with(library)) continue;
      const auto is_within = [&](const std::string& place) { return include.file.starts_with(place); };
      CHECK_MESSAGE(std::ranges::any_of(places, is_within), include.file, " includes ", include.header);
    }
  }
}

TEST_CASE("the public headers and the examples include nothing private") {
  for (const Include& include : includes_under({"include", "examples"})) {
    const Strings folders = {"core", "graph", "runtime", "frontend", "linalg", "fft", "mpi", "codegen", "jit", "tests"};
    const bool is_private = std::ranges::count(folders, include.header.substr(0, include.header.find('/'))) > 0;
    CHECK_MESSAGE(!is_private, include.file, " includes ", include.header);
  }
}

}  // namespace
}  // namespace weft::testing
