#include "runtime/calls/concat.hpp"

#include <algorithm>

namespace weft::runtime {

void concat_rows(std::span<const Rows> inputs, const Rows& output) {
  auto* next = static_cast<std::byte*>(output.data);
  for (const Rows& piece : inputs)
    next = std::copy_n(static_cast<const std::byte*>(piece.data), piece.length * size_of(piece.dtype), next);
}

bool accepts_concat_rows(std::span<const Rows> inputs, const Rows& output) {
  std::int64_t left = output.length;
  for (const Rows& piece : inputs) {
    if (piece.dtype != output.dtype || piece.length > left) return false;
    left -= piece.length;
  }
  return left == 0;
}

}  // namespace weft::runtime
