#pragma once

// Entries of the disk cache. The input is tried as an entry's file, and then, to get past the seal, as its contents.
// Nothing is linked or run: the machine code in a sealed entry is trusted.

#include <optional>
#include <string>

#include "codegen/describe/program.hpp"
#include "codegen/lower.hpp"
#include "core/process/bytes.hpp"
#include "jit/disk_cache.hpp"
#include "tests/fuzz/recordings.hpp"
#include "tests/fuzz/target.hpp"
#include "tests/jit/cache/support.hpp"

namespace weft::testing::fuzz {

inline void check_cache_entry(const std::string& input) {
  static const fs::path folder = scratch() / "cache";
  const jit::DiskCache cache(folder, 1 << 20);
  cache.store("key", input);
  require(cache.load("key") == input, "an entry holds what was stored");

  runtime::Program program;
  std::string object;
  const std::string nothing = runtime::to_bytes(program, object);
  const bool is_hit = cache.load_plan("key", program, object);
  const std::string encoded = runtime::to_bytes(program, object);
  require(is_hit || encoded == nothing, "a miss changes nothing");
  runtime::from_bytes(encoded, program, object);
  require(runtime::to_bytes(program, object) == encoded, "a plan is encoded and decoded unchanged");

  // Some file systems wait for the disk when a file is replaced or overwritten.
  const fs::path entry = entries_in(folder).at(0);
  fs::remove(entry);
  overwrite(entry, input);
  fs::permissions(entry, fs::perms::owner_read | fs::perms::owner_write);
  const std::optional<std::string> contents = cache.load("key");
  require(!contents || (input.size() > contents->size() && input.ends_with(*contents)), "a hit is what its file holds");
  fs::remove(entry);
}

inline Texts cache_entry_seeds() {
  Texts seeds;
  for (const runtime::RecordingEntry& entry : sample_entries()) {
    const graph::Graph graph = runtime::graph_of(entry, recording_name);
    runtime::Program program = program_of(codegen::lower(graph, {.isa = runtime::Target::Isa::X86V3}));
    if (seeds.empty()) program.gpu_code = runtime::GpuCode("ptx", {{"kernel", {0, -1}}});
    seeds.push_back(runtime::to_bytes(program, std::string("object")));
  }
  const fs::path folder = scratch() / "seed";
  jit::DiskCache(folder, 1 << 20).store("key", seeds[0]);
  seeds.push_back(contents_of(entries_in(folder).at(0)));
  return seeds;
}

}  // namespace weft::testing::fuzz
