#include "jit/perf_files.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <system_error>
#include <utility>

#include <fmt/format.h>

#include <weft/error.hpp>

#include "core/process/lifetime.hpp"
#include "core/process/warn.hpp"
#include "jit/cache_folder.hpp"
#include "jit/jitdump.hpp"

namespace weft::jit {
namespace {

/// It is opened for each addition, since a program may close descriptors that it does not know of.
class PerfFile {
 public:
  PerfFile() = default;
  explicit PerfFile(std::string path) : path_(std::move(path)) {}

  void append(std::string_view bytes) {
    change([&](const io::Descriptor& file, off_t size) { write(file, size, bytes); });
  }

  /// Replaces what an earlier process with this id left. perf finds a dump by its being mapped as code.
  void start_dump(std::string_view header) {
    change([&](const io::Descriptor& file, off_t /*size*/) {
      if (::ftruncate(file.get(), 0) != 0) fail(errno);
      write(file, 0, header);
      if (::mmap(nullptr, header.size(), PROT_READ | PROT_EXEC, MAP_PRIVATE, file.get(), 0) != MAP_FAILED) return;
      io::throw_unwritable(path_, "its folder allows no code; set JITDUMPDIR to another");
    });
  }

 private:
  [[noreturn]] void fail(int code) const { io::throw_unwritable(path_, code); }

  template <class Action>
  void change(Action action) {
    if (has_failed_) return;
    try {
      // Anyone can guess the name, and put a link or a pipe there first.
      constexpr int flags = O_RDWR | O_CREAT | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC;
      const io::Descriptor file(::open(path_.c_str(), flags, 0600));
      if (!file.is_open()) fail(errno);
      struct stat status{};
      if (!is_private_file(file, status) || status.st_nlink != 1) {
        io::throw_unwritable(path_, "it is not a plain file of this user's alone");
      }
      action(file, status.st_size);
    } catch (const IoError& error) {
      has_failed_ = true;
      runtime::warn(fmt::format("WEFT_PERF: {}; the program goes on without that file", error.what()));
    }
  }

  void write(const io::Descriptor& file, off_t size, std::string_view bytes) const {
    // A write past the limit would raise SIGXFSZ, which ends the process.
    if (static_cast<std::uint64_t>(size) + bytes.size() > io::file_size_limit()) fail(EFBIG);
    const ssize_t written = ::write(file.get(), bytes.data(), bytes.size());
    if (written != std::ssize(bytes)) fail(written < 0 ? errno : ENOSPC);
  }

  std::string path_;
  bool has_failed_ = false;
};

std::filesystem::path dump_folder() {
  for (const char* const variable : {"JITDUMPDIR", "TMPDIR"}) {
    const char* const folder = ::secure_getenv(variable);
    std::error_code ignored;
    if (folder != nullptr && *folder != '\0') return std::filesystem::absolute(folder, ignored);
  }
  return "/tmp";
}

struct PerfFiles {
  pid_t process = 0;
  PerfFile map, dump;
  std::uint64_t function_count = 0;
};

}  // namespace

void tell_perf(std::span<const LoadedFunction> functions) {
  auto& files = runtime::immortal<PerfFiles>();
  // A forked child starts its own. perf looks for the code that it inherited in its parent's.
  if (const pid_t process = ::getpid(); files.process != process) {
    // The map is only ever added to, as another JIT in this process may be writing it too.
    files = {process, PerfFile(fmt::format("/tmp/perf-{}.map", process)),
             PerfFile(dump_folder() / fmt::format("jit-{}.dump", process))};
    files.dump.start_dump(jitdump_header());
  }
  for (const LoadedFunction& function : functions) {
    files.map.append(fmt::format("{:x} {:x} {}\n", function.address, function.size, function.name));
    files.dump.append(jitdump_record(function, files.function_count++));
  }
}

}  // namespace weft::jit
