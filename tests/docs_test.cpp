// Holds the manual to the code: its snippets are quoted from files that are built, its links and paths lead somewhere,
// and its reference has every public name.

#include <doctest/doctest.h>

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "tests/docs/page.hpp"
#include "tests/docs/public_names.hpp"
#include "tests/docs/text.hpp"

namespace weft::testing {
namespace {

const fs::path root = WEFT_SOURCE_DIR;

/// These are named, since the root may also hold build folders.
const Strings folders = {"benchmarks", "cmake", "codegen", "core", "docs", "examples", "frontend", "graph",
                         "include",    "jit",   "linalg",  "fft",  "mpi",  "runtime",  "tests"};

/// Every Markdown file, by its path from the root.
std::map<std::string, Page> read_manual() {
  std::vector<fs::path> files = files_under(folders, {".md"});
  for (const fs::directory_entry& entry : fs::directory_iterator(root)) {
    if (entry.path().extension() == ".md") files.push_back(entry.path());
  }
  std::map<std::string, Page> pages;
  for (const fs::path& file : files) pages[file.lexically_relative(root)] = read_page(file);
  REQUIRE(pages.contains("README.md"));
  return pages;
}

/// What a block in that language may be quoted from. Only the page on extending weft shows weft's own code.
std::vector<fs::path> sources_for(const std::string& page, const std::string& language) {
  if (language == "cmake") return files_under({"examples", "tests/package"}, {"CMakeLists.txt"});
  if (language == "c") return files_under({"examples"}, {".c"});
  if (page == "docs/extending.md")
    return files_under({"include", "core", "graph", "runtime", "frontend", "codegen", "examples", "tests"},
                       {".cpp", ".hpp"});
  return files_under({"examples", "tests/package"}, {".cpp", ".hpp"});
}

/// Without the spaces and line breaks, which a formatter may move.
std::string squeezed(const Strings& lines) {
  std::string text;
  for (const std::string& line : lines) text += line;
  return without_spaces(text);
}

/// C and C++ must stand in one piece. A CMake project has other targets between the lines, so only their order counts.
bool is_quoted(const CodeBlock& block, const std::string& source) {
  std::size_t position = 0;
  for (const std::string& piece : block.language == "cmake" ? block.lines : Strings{squeezed(block.lines)}) {
    position = source.find(without_spaces(piece), position);
  }
  return position != std::string::npos;
}

TEST_CASE("each block has a language, and C, C++ and CMake are quoted from files that are built") {
  std::map<fs::path, std::string> sources;
  std::set<std::string> languages;
  for (const auto& [name, page] : read_manual()) {
    for (const CodeBlock& block : page.blocks) {
      languages.insert(block.language);
      if (block.language == "sh" || block.language == "text") continue;
      bool is_found = false;
      for (const fs::path& file : sources_for(name, block.language)) {
        if (!sources.contains(file)) sources[file] = squeezed(lines_of(file));
        is_found = is_found || is_quoted(block, sources[file]);
      }
      const std::string start = block.lines.empty() ? "" : block.lines.front();
      const std::string place = name + ", labelled '" + block.language + "', that starts: " + start;
      CHECK_MESSAGE(is_found, "no file that is built has the block of ", place);
      CHECK_MESSAGE(!block.language.empty(), "there is no language on the block of ", place);
    }
  }
  CHECK(languages == std::set<std::string>{"c", "cmake", "cpp", "sh", "text"});
}

TEST_CASE("each link leads to a file and a heading, and some link leads to each page") {
  const std::map<std::string, Page> pages = read_manual();
  std::set<std::string> linked = {"README.md"};
  for (const auto& [name, page] : pages) {
    for (const std::string& link : page.links) {
      if (link.starts_with("https://")) continue;
      const std::size_t hash = link.find('#');
      const fs::path from = name;
      const std::string file = hash == 0 ? from : (from.parent_path() / link.substr(0, hash)).lexically_normal();
      const bool has_heading =
          hash == std::string::npos || (pages.contains(file) && pages.at(file).anchors.contains(link.substr(hash + 1)));
      const std::string place = name + ": " + link;
      CHECK_MESSAGE((fs::exists(root / file) && has_heading), "this link leads nowhere, in ", place);
      if (file != name) linked.insert(file);
    }
  }
  for (const auto& page : pages) CHECK_MESSAGE(linked.contains(page.first), "no link leads to ", page.first);
}

TEST_CASE("each path of the repository that stands in backticks exists") {
  for (const auto& [name, page] : read_manual()) {
    for (const std::string& span : page.code_spans) {
      const bool is_path = std::ranges::count(folders, span.substr(0, span.find('/'))) != 0 &&
                           span.find('/') != std::string::npos && span.find_first_of(" *{") == std::string::npos;
      const std::string place = name + ": " + span;
      if (is_path) CHECK_MESSAGE(fs::exists(root / span), "there is no such path, in ", place);
    }
  }
}

TEST_CASE("the reference has every name in namespace weft") {
  // docs/reference.md leaves these subjects to pages of their own.
  const std::set<std::string> subjects = {"docs/deployment.md", "docs/gpu.md", "docs/gradients.md",
                                          "docs/profiling.md"};
  std::set<std::string> documented;
  for (const auto& [name, page] : read_manual()) {
    if (!name.starts_with("docs/reference") && !subjects.contains(name)) continue;
    for (const std::string& span : page.code_spans) {
      for (const std::string& word : words_of(span)) documented.insert(word);
    }
  }
  std::set<std::string> declared;
  for (const fs::path& header : files_under({"include"}, {".hpp"})) {
    for (const std::string& name : public_names_of(header)) declared.insert(name);
  }
  // One of each kind of declaration, so that the search cannot go blind unnoticed.
  for (const std::string name : {"Tensor", "DType", "Scalar", "float16", "keepdims", "matmul", "exp", "stats"}) {
    CHECK_MESSAGE(declared.contains(name), "the search of the headers missed ", name);
  }
  for (const std::string& name : declared) CHECK_MESSAGE(documented.contains(name), "the reference lacks ", name);
}

}  // namespace
}  // namespace weft::testing
