#include "hub.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <stdexcept>
#include <string>

#include <fmt/format.h>

namespace examples {
namespace {

namespace fs = std::filesystem;

std::string variable(const char* name, const std::string& otherwise) {
  const char* const value = std::getenv(name);
  return value != nullptr && *value != '\0' ? value : otherwise;
}

/// The file gets its name only once it is whole.
void download(const std::string& url, const fs::path& path) {
  fmt::print(stderr, "fetching {} into {}\n", url, path.parent_path().string());
  const std::string partial = fmt::format("{}.{}.part", path.string(), getpid());
  const char* const command[] = {"curl",          "--fail", "--location", "--progress-bar", "--output",
                                 partial.c_str(), "--url",  url.c_str(),  nullptr};
  pid_t child = 0;
  if (posix_spawnp(&child, "curl", nullptr, nullptr, const_cast<char* const*>(command), environ) != 0) {
    throw std::runtime_error("cannot run curl; install it, or name a folder with --model");
  }
  int status = 0;
  if (waitpid(child, &status, 0) != child || status != 0) {
    fs::remove(partial);
    throw std::runtime_error(fmt::format("cannot fetch {}; try again, or name a folder with --model", url));
  }
  fs::rename(partial, path);
}

}  // namespace

fs::path fetch_model(std::string_view name, std::initializer_list<const char*> files) {
  fs::path folder = fs::path(variable("XDG_CACHE_HOME", variable("HOME", ".") + "/.cache")) / "weft-models" /
                    fs::path(name).filename();
  const std::string hub = variable("HF_ENDPOINT", "https://huggingface.co");
  fs::create_directories(folder);
  for (const char* const file : files) {
    if (!fs::exists(folder / file)) download(fmt::format("{}/{}/resolve/main/{}", hub, name, file), folder / file);
  }
  return folder;
}

}  // namespace examples
