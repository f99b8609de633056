#pragma once

// What weft-aot does, once its arguments are parsed. Each command throws Error.

#include <string>
#include <vector>

#include "codegen/llvm/backend.hpp"

namespace weft::tool {

struct Options {
  std::vector<std::string> recordings;
  std::string output;  ///< "-" is standard output.
  std::vector<std::string> targets;
  codegen::Format format = codegen::Format::Object;
  bool is_quiet = false;
};

void list_recordings(const Options& options);
void compile_recordings(const Options& options);

[[nodiscard]] std::string version();

}  // namespace weft::tool
