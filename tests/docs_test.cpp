// Every C++ block of the README and the guide must be quoted from examples/, where it is compiled and checked.

#include <doctest/doctest.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

namespace {

namespace fs = std::filesystem;

std::string without_whitespace(std::string text) {
  std::erase_if(text, [](char c) { return c == ' ' || c == '\t' || c == '\n' || c == '\r'; });
  return text;
}

std::vector<std::string> example_sources() {
  std::vector<std::string> sources;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(fs::path(WEFT_SOURCE_DIR) / "examples")) {
    if (entry.path().extension() != ".cpp" && entry.path().extension() != ".hpp") continue;
    std::ifstream file(entry.path());
    std::string& source = sources.emplace_back();
    for (std::string line; std::getline(file, line);) source += without_whitespace(line);
  }
  return sources;
}

std::vector<std::string> cpp_blocks(const fs::path& page) {
  std::vector<std::string> blocks;
  std::ifstream file(page);
  for (std::string line; std::getline(file, line);) {
    if (without_whitespace(line) != "```cpp") continue;
    std::string& block = blocks.emplace_back();
    while (std::getline(file, line) && without_whitespace(line) != "```") block += line + "\n";
  }
  return blocks;
}

TEST_CASE("each C++ block of the README and the guide is in an example") {
  const std::vector<std::string> sources = example_sources();
  for (const std::string page : {"README.md", "docs/guide.md", "docs/guide/operations.md", "docs/guide/data.md",
                                 "docs/gradients.md", "docs/gpu.md", "docs/deployment.md", "docs/profiling.md"}) {
    const std::vector<std::string> blocks = cpp_blocks(fs::path(WEFT_SOURCE_DIR) / page);
    CHECK_MESSAGE(!blocks.empty(), page, " is missing, or has no C++ block");
    for (const std::string& block : blocks) {
      const std::string wanted = without_whitespace(block);
      const bool is_quoted = std::ranges::any_of(
          sources, [&](const std::string& source) { return source.find(wanted) != std::string::npos; });
      CHECK_MESSAGE(is_quoted, "no file under examples/ has this block of ", page, ":\n", block);
    }
  }
}

}  // namespace
