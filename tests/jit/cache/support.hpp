#pragma once

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <string_view>
#include <vector>

#include "jit/cache_folder.hpp"
#include "tests/frontend/io/scratch.hpp"

namespace weft::testing {

inline std::vector<fs::path> entries_in(const fs::path& folder) {
  std::vector<fs::path> entries;
  for (const fs::directory_entry& file : fs::directory_iterator(folder)) {
    if (file.path().extension() == jit::entry_suffix) entries.push_back(file.path());
  }
  std::ranges::sort(entries);
  return entries;
}

inline std::int64_t bytes_in(const fs::path& folder) {
  std::int64_t bytes = 0;
  for (const fs::directory_entry& file : fs::directory_iterator(folder)) {
    bytes += static_cast<std::int64_t>(file.file_size());
  }
  return bytes;
}

inline void overwrite(const fs::path& path, std::string_view bytes) { std::ofstream(path, std::ios::binary) << bytes; }

}  // namespace weft::testing
