#pragma once

// The system's compiler and loader, for tests that link what weft wrote.

#include <dlfcn.h>
#include <sys/wait.h>

#include <cstdio>
#include <stdexcept>
#include <string>
#include <string_view>

#include <fmt/format.h>

#include "tests/frontend/io/scratch.hpp"

namespace weft::testing {

struct Finished {
  int status;
  std::string output;  ///< With standard error.
};

inline Finished run_command(const std::string& command) {
  std::FILE* const pipe = popen((command + " 2>&1").c_str(), "r");  // NOLINT(cert-env33-c)
  if (pipe == nullptr) throw std::runtime_error("cannot run " + command);
  std::string output;
  for (int letter = std::fgetc(pipe); letter != EOF; letter = std::fgetc(pipe)) output += static_cast<char>(letter);
  return {pclose(pipe), output};
}

/// Throws unless the command succeeds and says nothing, not even a warning.
inline void build(const std::string& command) {
  const Finished finished = run_command(command);
  if (finished.status != 0 || !finished.output.empty()) throw std::runtime_error(command + "\n" + finished.output);
}

inline std::string quote(const fs::path& path) { return fmt::format("'{}'", path.string()); }

inline void write_text(const fs::path& path, std::string_view text) { std::ofstream(path, std::ios::binary) << text; }

inline std::size_t occurrences(std::string_view text, std::string_view part) {
  std::size_t count = 0;
  for (auto at = text.find(part); at != std::string_view::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

/// A shared library, loaded for as long as this lives. It finds weft's runtime in this process, sanitized or not.
class Module {
 public:
  explicit Module(const fs::path& path, int flags = 0) : handle_(dlopen(path.c_str(), RTLD_NOW | flags)) {
    if (handle_ == nullptr) throw std::runtime_error(dlerror());  // NOLINT(concurrency-mt-unsafe)
  }
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;
  ~Module() { dlclose(handle_); }

  template <class Signature>
  Signature* function(const char* name) const {
    void* const address = dlsym(handle_, name);
    if (address == nullptr) throw std::runtime_error(fmt::format("no function {}", name));
    return reinterpret_cast<Signature*>(address);
  }

 private:
  void* handle_;
};

/// `inputs` are quoted files and options.
inline fs::path link_module(const fs::path& path, std::string_view inputs) {
  build(fmt::format("cc -shared -fPIC {} -o {} -lsleef -lm", inputs, quote(path)));
  return path;
}

}  // namespace weft::testing
