#include <algorithm>
#include <limits>
#include <utility>

#include <fmt/format.h>

#include "runtime/calls/calls.hpp"
#include "runtime/calls/refusal.hpp"

namespace weft::calls {
namespace {

/// Its top bit is set if the index is out of range. Unlike comparisons of 64 bits, this vectorises on every CPU.
template <class T>
std::uint64_t excess_of(T index, std::uint64_t extent) {
  const auto bits = static_cast<std::uint64_t>(index);  // NOLINT(bugprone-signed-char-misuse)
  return (extent - 1 - bits) | (std::is_signed_v<T> ? bits + extent : bits);
}

template <class T>
void check_each(std::span<const T> indices, const Shape& shape, std::uint64_t extent, std::int64_t axis) {
  if (std::is_unsigned_v<T> && std::cmp_less(std::numeric_limits<T>::max(), extent)) return;
  constexpr std::size_t batch = 64;
  std::size_t done = 0;
  for (; done + batch <= indices.size(); done += batch) {
    std::uint64_t excess = 0;
    for (std::size_t i = 0; i < batch; ++i) excess |= excess_of(indices[done + i], extent);
    if (excess >> 63 != 0) break;
  }
  for (; done < indices.size(); ++done) {
    const T index = indices[done];
    if (std::cmp_less(index, extent) && std::cmp_greater_equal(index, -static_cast<std::int64_t>(extent))) continue;
    if (axis < 0) {
      refuse(static_cast<Refusal>(axis), static_cast<std::int64_t>(index), static_cast<std::int64_t>(extent),
             shape.empty() ? shape : unravel_index(done, shape));
    }
    throw IndexError(fmt::format("index {} is out of range for axis {}, of extent {}", index, axis, extent));
  }
}

bool is_one_int64(const CallArray& array) { return array.dtype == DType::Int64 && array.size == 1; }

void run_check_index(CallInputs inputs, CallResults results) {
  const CallArray& output = results[0];
  const std::int64_t extent = *static_cast<const std::int64_t*>(inputs[1].data);
  check_indices(inputs[0], extent, *static_cast<const std::int64_t*>(inputs[2].data));
  *static_cast<std::int64_t*>(output.data) = extent;
}

bool accepts_check_index(CallInputs inputs, const CallArray& output) {
  return inputs.size() == 3 && is_integer(inputs[0].dtype) && std::ranges::all_of(inputs.subspan(1), is_one_int64) &&
         is_one_int64(output);
}

}  // namespace

void check_indices(const CallArray& indices, std::int64_t extent, std::int64_t axis) {
  visit_dtype(indices.dtype, [&]<class T>(T) {
    if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>) {
      check_each(std::span(static_cast<const T*>(indices.data), static_cast<std::size_t>(indices.size)), indices.shape,
                 static_cast<std::uint64_t>(extent), axis);
    }
  });
}

constinit const CallDefinition check_index{
    .name = "check_index", .shapes = as_requested<accepts_check_index>, .cpu = run_check_index, .cost = 1};

}  // namespace weft::calls
