#pragma once

// The steps of a plan that are library code rather than generated loops. Compiled plans and the interpreter call the
// same functions.

#include <cstdint>
#include <span>
#include <string_view>
#include <weft/dtype.hpp>

namespace weft::runtime {

/// A routine works on rows: the last axis of each of its arrays. They have one rank, of 1 at least, and agree in their
/// other extents. Recordings hold the names.
enum class Routine : std::uint8_t {
  CheckIndex,
  Concat,
  ComplexProducts,
  Shuffle,
  Sort,
  SortDescending,
  ArgSort,
  ArgSortDescending,
  ArgLargest,
  ArgSmallest,
  Middle,
  SearchLeft,
  SearchRight,
  Recurrence,
};

/// One array of a routine, row-major and without gaps.
struct Rows {
  DType dtype = DType::Bool;
  void* data = nullptr;
  std::int64_t length = 0;  ///< Of one row. It is positive.
};

struct RoutineInfo {
  Routine routine;
  std::string_view name;
  /// Writes one row of the output from one row of each input. Threads call it at once, for different rows.
  void (*run)(std::span<const Rows> inputs, const Rows& output);
  /// Whether it can run on rows of these dtypes and lengths, which may come from a file. `data` is null.
  bool (*accepts)(std::span<const Rows> inputs, const Rows& output);
  /// About how many simple operations it spends on each element of its arrays.
  int cost;
};

/// One for each Routine, in order.
[[nodiscard]] std::span<const RoutineInfo> routine_table();

inline const RoutineInfo& info_of(Routine routine) { return routine_table()[static_cast<std::size_t>(routine)]; }
inline std::string_view name_of(Routine routine) { return info_of(routine).name; }

/// Runs rows [first, last) of whole arrays.
void run_routine(Routine routine, std::span<const Rows> inputs, const Rows& output, std::int64_t first,
                 std::int64_t last);

}  // namespace weft::runtime
