#include "runtime/calls/routine.hpp"

#include <array>
#include <vector>

#include "runtime/calls/check_index.hpp"
#include "runtime/calls/complex_products.hpp"
#include "runtime/calls/concat.hpp"
#include "runtime/calls/recurrence.hpp"
#include "runtime/calls/shuffle.hpp"
#include "runtime/calls/sort.hpp"

namespace weft::runtime {
namespace {

constexpr RoutineInfo table[] = {
    {Routine::CheckIndex, "check_index", check_index, accepts_check_index, 1},
    {Routine::Concat, "concat", concat_rows, accepts_concat_rows, 1},
    {Routine::ComplexProducts, "complex_products", complex_products, accepts_complex_products, 8},
    {Routine::Shuffle, "shuffle", shuffle, accepts_shuffle, 8},
    {Routine::Sort, "sort", run_sort<Direction::Ascending>, accepts_sort, 40},
    {Routine::SortDescending, "sort_descending", run_sort<Direction::Descending>, accepts_sort, 40},
    {Routine::ArgSort, "argsort", run_arg_sort<Direction::Ascending>, accepts_arg_sort, 40},
    {Routine::ArgSortDescending, "argsort_descending", run_arg_sort<Direction::Descending>, accepts_arg_sort, 40},
    {Routine::ArgLargest, "arg_largest", run_arg_sort<Direction::Descending>, accepts_arg_sort, 10},
    {Routine::ArgSmallest, "arg_smallest", run_arg_sort<Direction::Ascending>, accepts_arg_sort, 10},
    {Routine::Middle, "middle", run_middle, accepts_middle, 20},
    {Routine::SearchLeft, "search_left", run_search<false>, accepts_search, 20},
    {Routine::SearchRight, "search_right", run_search<true>, accepts_search, 20},
    {Routine::Recurrence, "recurrence", run_recurrence, accepts_recurrence, 4},
};

constexpr bool is_in_enum_order() {
  for (std::size_t index = 0; index < std::size(table); ++index) {
    if (static_cast<std::size_t>(table[index].routine) != index) return false;
  }
  return true;
}
static_assert(is_in_enum_order());

void advance(Rows& array, std::int64_t rows) {
  array.data = static_cast<std::byte*>(array.data) + rows * array.length * size_of(array.dtype);
}

}  // namespace

std::span<const RoutineInfo> routine_table() { return table; }

void run_routine(Routine routine, std::span<const Rows> inputs, const Rows& output, std::int64_t first,
                 std::int64_t last) {
  const auto run = info_of(routine).run;
  if (last == 1) return run(inputs, output);
  std::vector<Rows> row(inputs.begin(), inputs.end());
  row.push_back(output);
  for (Rows& array : row) advance(array, first);
  for (std::int64_t left = last - first; left > 0; --left) {
    run(std::span(row).first(inputs.size()), row.back());
    for (Rows& array : row) advance(array, 1);
  }
}

}  // namespace weft::runtime
