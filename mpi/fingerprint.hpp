#pragma once

// What every process must have in common in a statement.

#include <cstdint>
#include <span>
#include <string>

#include "mpi/job.hpp"

namespace weft::mpi {

/// Whether a statement takes its operands and targets on the host as values that all processes have, or copies them.
enum class HostRole : std::uint8_t { Shared, Copied };

/// A hash of the ops, shapes, scalars, and shared values of the host. It also places the arrays that are read and never
/// were written. Throws DeviceError for a shared tensor on the host that is not small.
[[nodiscard]] std::uint64_t inspect(const Job& job, std::span<const Task> tasks, HostRole role);

[[nodiscard]] std::uint64_t hash_of(DType dtype, const Shape& shape);

/// Gives an array the split of its spec, or the first axis, unless it has been placed.
void place_by_default(const Job& job, Array& array);

}  // namespace weft::mpi
