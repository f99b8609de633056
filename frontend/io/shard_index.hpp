#pragma once

// The index of a sharded checkpoint, such as model.safetensors.index.json. It is a JSON object whose "weight_map" gives
// the .safetensors file that holds each entry.

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/files/reader.hpp"

namespace weft::io {

struct ShardedEntry {
  std::string name;
  std::string shard;
};

struct ShardIndex {
  std::vector<ShardedEntry> entries;
  std::map<std::string, std::string> metadata;
};

[[nodiscard]] ShardIndex read_shard_index(Reader& reader);

/// Throws unless the shard's name leads into the index's folder. The shard may be a link to a file elsewhere, as it is
/// in the cache of a model hub.
[[nodiscard]] std::string path_of_shard(std::string_view index_path, const ShardedEntry& entry);

}  // namespace weft::io
