#pragma once

#include <cstdint>

namespace weft::mpi {

/// The most bytes of a tensor on the host that a statement on a group takes, and of one that printing may gather.
inline constexpr std::int64_t most_host_bytes = 1 << 20;
/// A process may always receive this much at once. More must be in proportion to its share.
inline constexpr std::int64_t least_refused_bytes = 16 << 20;

/// The sizes at which one method gives way to another. None changes a result, so tests lower them to reach every method
/// with small tensors. All processes must have the same.
struct Thresholds {
  std::int64_t small_bytes = most_host_bytes;  ///< Up to this, every process gets all of a result or a table.
  std::int64_t overlap_bytes = 64 << 10;       ///< From this, a part's interior is computed while its halo travels.
  std::int64_t chunk_bytes = 2 << 20;          ///< What a process works on before it passes a partial result on.
  std::int64_t message_bytes = 1 << 30;        ///< MPI counts in int.
  int most_direct_processes = 4;               ///< Up to this, each sends to each. More use MPI's trees.
};

extern constinit Thresholds thresholds;

}  // namespace weft::mpi
