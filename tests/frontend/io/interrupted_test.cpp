// Each of weft's writers is killed, and finds the disk full, at each of its calls in turn.

#include <doctest/doctest.h>
#include <sys/wait.h>

#include <chrono>
#include <functional>
#include <optional>
#include <string>

#include <weft/weft.hpp>

#include "codegen/aot/tool/commands.hpp"
#include "core/files/file.hpp"
#include "jit/disk_cache.hpp"
#include "runtime/aot/recording.hpp"
#include "tests/frontend/io/failing_disk.hpp"
#include "tests/jit/cache/support.hpp"
#include "tests/support/child_process.hpp"
#include "tests/support/data.hpp"

namespace weft::testing {
namespace {

using namespace std::chrono_literals;

enum class Outcome : std::uint8_t { Untouched, Finished, Refused, Broken, Killed };

/// Does `work` in a child process that has this disk. It is Untouched if it ends before the fault.
Outcome outcome_on(FailingDisk failing, const std::function<void()>& work) {
  const pid_t child = ::fork();
  if (child == 0) {
    ::alarm(hang_seconds);
    disk = failing;
    Outcome outcome = Outcome::Broken;
    try {
      work();
      outcome = disk.has_failed ? Outcome::Finished : Outcome::Untouched;
    } catch (const IoError& error) {
      if (std::string_view(error.what()).ends_with("No space left on device")) outcome = Outcome::Refused;
    } catch (...) {
      outcome = Outcome::Broken;
    }
    ::_exit(100 + static_cast<int>(outcome));
  }
  int status = 0;
  REQUIRE(::waitpid(child, &status, 0) == child);
  if (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL) return Outcome::Killed;
  REQUIRE((WIFEXITED(status) && WEXITSTATUS(status) >= 100 && WEXITSTATUS(status) < 100 + int(Outcome::Broken)));
  return static_cast<Outcome>(WEXITSTATUS(status) - 100);
}

/// Has `attempt` meet the fault at its first call, then at its second, and so on to its last.
void at_every_call(FailingDisk failing, const std::function<Outcome(FailingDisk)>& attempt) {
  for (failing.good_calls = 0;; ++failing.good_calls) {
    INFO(std::string(failing.fault == Fault::Kill ? "killed" : "full"), " after ", failing.good_calls, " calls");
    if (attempt(failing) == Outcome::Untouched) break;
  }
  // Fewer would mean that the writer has found a way past failing_disk.hpp.
  CHECK(failing.good_calls >= 4);
}

bool has_unnamed_files(const fs::path& folder) {
  return io::Descriptor(::open(folder.c_str(), O_WRONLY | O_TMPFILE, 0600)).is_open();
}

/// Writes the old contents of a file, or the new.
using Writer = std::function<void(const std::string& path, bool is_new)>;

class InterruptedFile {
 public:
  InterruptedFile(std::string_view name, Writer write) : path_(scratch_ / name), write_(std::move(write)) {}

  void check(Fault fault, bool existed, bool has_links) {
    INFO(path_, existed ? ", which existed" : "", has_links ? "" : ", without links");
    const std::string before = start_afresh(existed);
    write_(path_, true);
    const std::string after = contents_of(path_);
    REQUIRE(before != after);
    const auto entries = scratch_.entries();
    at_every_call({.fault = fault, .has_links = has_links}, [&](FailingDisk failing) {
      start_afresh(existed);
      const Outcome outcome = outcome_on(failing, [&] { write_(path_, true); });
      const std::string left = contents_of(path_);
      if (outcome == Outcome::Killed) CHECK((left == before || left == after));
      if (outcome != Outcome::Killed) CHECK(left == (outcome == Outcome::Refused ? before : after));
      if (outcome == Outcome::Refused) CHECK(fs::exists(path_) == existed);
      write_(path_, true);
      CHECK(contents_of(path_) == after);
      return outcome;
    });
    // With a name only from its last call but one, a temporary file outlives just one of the kills.
    const auto abandoned = scratch_.entries() - entries;
    if (fault == Fault::FullDisk) CHECK(abandoned == 0);
    if (has_links && has_unnamed_files(scratch_ / "")) CHECK(abandoned <= 1);
  }

  void check_all() {
    for (const Fault fault : {Fault::Kill, Fault::FullDisk}) {
      check(fault, true, true);
      check(fault, false, true);
      check(fault, true, false);
    }
  }

 private:
  std::string start_afresh(bool exists) {
    fs::remove(path_);
    if (exists) write_(path_, false);
    return contents_of(path_);
  }

  Scratch scratch_;
  std::string path_;
  Writer write_;
};

void save_array(const std::string& path, bool is_new) { save(path, counting(is_new ? 3000 : 10)); }

TEST_CASE("a file of tensors is the old one or the new") {
  InterruptedFile("a.npy", save_array).check_all();
  for (const char* name : {"a.npz", "a.safetensors"}) {
    InterruptedFile(name, [](const std::string& path, bool is_new) {
      save(path, {{"w", counting(is_new ? 3000 : 10)}, {"b", counting<double>(3)}});
    }).check_all();
  }
}

TEST_CASE("a recording keeps its expressions") {
  const auto samples = runtime::read_recording(WEFT_SOURCE_DIR "/tests/runtime/recording/data/version1.weft");
  InterruptedFile("app.weft", [&](const std::string& path, bool is_new) {
    runtime::add_to_recording(path, samples.at(is_new ? 1 : 0).graph);
  }).check_all();
}

#ifdef WEFT_TEST_HAS_AOT
TEST_CASE("the output of weft-aot is the old one or the new") {
  const Scratch inputs;
  const std::string recording = inputs.holding("weft recording 1\nend of recording\n");
  InterruptedFile output("kernels.o", [&](const std::string& path, bool is_new) {
    tool::compile_recordings({{recording}, path, {is_new ? "x86-64-v2" : "aarch64"}, codegen::Format::Object, true});
  });
  for (const Fault fault : {Fault::Kill, Fault::FullDisk}) output.check(fault, true, true);
}
#endif

TEST_CASE("a later run deletes abandoned temporary files, and nothing else") {
  const Scratch scratch;
  const std::string path = scratch / "a.npy";
  const auto abandon_one = [&] {
    const auto entries = scratch.entries();
    for (int calls = 0; scratch.entries() == entries; ++calls) {
      REQUIRE(outcome_on({.good_calls = calls}, [&] { save_array(path, true); }) == Outcome::Killed);
    }
  };
  abandon_one();
  abandon_one();
  const std::string others[] = {"notes.tmp", ".weft-notes.tmp", ".weft-1-2-3.tmp.old"};
  for (const std::string& name : others) overwrite(scratch / name, "text");
  for (const fs::directory_entry& file : fs::directory_iterator(scratch / "")) {
    fs::last_write_time(file, file.last_write_time() - 25h);
  }
  const std::string in_progress = ".weft-1-2-3.tmp";
  overwrite(scratch / in_progress, "text");

  CHECK(outcome_on({}, [&] { save_array(path, true); }) == Outcome::Untouched);
  for (const std::string& name : others) CHECK(fs::exists(scratch / name));
  CHECK(fs::exists(scratch / in_progress));
  CHECK(scratch.entries() == 5);
}

TEST_CASE("the disk cache keeps its entries") {
  const std::string contents(5000, 'x');
  for (const Fault fault : {Fault::Kill, Fault::FullDisk}) {
    at_every_call({.fault = fault}, [&](FailingDisk failing) {
      const Scratch scratch;
      const jit::DiskCache cache(scratch / "", 1 << 20);
      for (const char* key : {"kept", "replaced"}) cache.store(key, "old");
      const Outcome outcome = outcome_on(failing, [&] {
        for (const char* key : {"replaced", "added"}) cache.store(key, contents);
      });
      CHECK(outcome != Outcome::Refused);
      CHECK(cache.load("kept") == "old");
      CHECK((cache.load("replaced") == "old" || cache.load("replaced") == contents));
      CHECK(cache.load("added").value_or(contents) == contents);
      if (fault == Fault::FullDisk) CHECK(scratch.entries() == 1 + std::ssize(entries_in(scratch / "")));
      cache.store("added", contents);
      CHECK(cache.load("added") == contents);
      return outcome;
    });
  }
}

TEST_CASE("what killed writers leave in the disk cache counts towards its limit") {
  const Scratch scratch;
  constexpr std::int64_t limit = 50'000;
  const jit::DiskCache cache(scratch / "", limit);
  const std::string contents(12'000, 'x');
  for (int round = 0; round < 5; ++round) {
    at_every_call({}, [&](FailingDisk failing) {
      const Outcome outcome = outcome_on(failing, [&] { cache.store(std::to_string(round), contents); });
      CHECK(bytes_in(scratch / "") <= limit);
      return outcome;
    });
    CHECK(cache.load(std::to_string(round)) == contents);
  }
}

}  // namespace
}  // namespace weft::testing
