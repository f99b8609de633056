#pragma once

// .npy files, of which each process reads and writes its own part. All must see the same file system.

#include <string_view>

#include "mpi/job.hpp"

namespace weft::mpi {

/// The file takes its name only once every part is on the disk.
void save_in_parts(const Job& job, std::string_view path, NodeRef source);

/// Keeps the file's dtype if `dtype` is null.
[[nodiscard]] NodeRef load_in_parts(const Job& job, std::string_view path, const DType* dtype);

}  // namespace weft::mpi
