#pragma once

// The text of a recording. Users keep these files, so every later release must go on reading version 1:
//
//   weft recording 1
//
//   expression 0123456789abcdef
//     at "softmax.cpp" 12
//     slots 2
//     %0 float32 [3] = load $0 strides [1]
//     %1 float32 [3] = exp %0
//     store %1 $1 strides [1]
//   end 0123456789abcdef
//
//   end of recording
//
// The id is the 64-bit FNV-1a hash of the lines between, each without its indent and with one "\n". Entries are written
// in the order of their ids, so the file does not depend on the order of evaluation, and additions on two branches
// seldom meet. They are read in any order. Ending with the id keeps a diff from matching the tails of two entries.
//
// The line `at` is optional, and is left out of the hash, so that an expression keeps its id when it moves.

#include <string>
#include <string_view>
#include <vector>

#include "graph/graph.hpp"
#include "runtime/aot/recording_place.hpp"

namespace weft::runtime {

struct RecordingEntry {
  std::string id;
  std::string body;                ///< The lines that the id is the hash of.
  std::vector<std::size_t> lines;  ///< Where each of them is in the file.
  Place place{};
};

[[nodiscard]] RecordingEntry entry_of(const graph::Graph& graph, const Place& place = {});

/// Throws IoError.
[[nodiscard]] graph::Graph graph_of(const RecordingEntry& entry, std::string_view path);

/// Whether there is nothing but a byte order mark and white space.
[[nodiscard]] bool is_blank(std::string_view text);

/// Throws IoError if no recording can start with these bytes, which do not end inside a byte order mark.
void check_opening(std::string_view start, std::string_view path);

/// The entries of a file, in order, each once, and checked against their ids. Throws IoError.
[[nodiscard]] std::vector<RecordingEntry> split_recording(std::string_view text, std::string_view path);

[[nodiscard]] std::string join_recording(std::vector<RecordingEntry> entries);

}  // namespace weft::runtime
