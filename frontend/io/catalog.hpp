#pragma once

// What a file of named arrays holds and where, whatever its format.

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <variant>

#include "frontend/io/safetensors_header.hpp"
#include "frontend/io/shard_index.hpp"
#include "frontend/io/zip.hpp"

namespace weft::io {

struct Catalog {
  using Entry = std::variant<zip::Member, SafetensorsEntry, ShardedEntry>;

  /// Throws an IoError about `path` unless exactly one entry has the name.
  [[nodiscard]] const Entry& find(std::string_view name, std::string_view path) const;

  std::multimap<std::string, Entry, std::less<>> entries;
  std::map<std::string, std::string> metadata;
};

/// The file's contents decide its format.
[[nodiscard]] Catalog read_catalog(const InputFile& file);

/// The same, but each thread remembers the long ones of files that have not changed since, so that loading every entry
/// by its name takes linear time.
[[nodiscard]] std::shared_ptr<const Catalog> recall_catalog(const InputFile& file);

}  // namespace weft::io
