#include <algorithm>

#include "runtime/calls/calls.hpp"

namespace weft::calls {
namespace {

void run_concat(CallInputs inputs, CallResults results) {
  const CallArray& output = results[0];
  auto* next = static_cast<std::byte*>(output.data);
  for (const CallArray& piece : inputs)
    next = std::copy_n(static_cast<const std::byte*>(piece.data), piece.size * size_of(piece.dtype), next);
}

bool accepts_concat_rows(CallInputs inputs, const CallArray& output) {
  std::int64_t left = output.size;
  for (const CallArray& piece : inputs) {
    if (piece.dtype != output.dtype || piece.size > left) return false;
    left -= piece.size;
  }
  return left == 0;
}

}  // namespace

constinit const CallDefinition concat{
    .name = "concat", .shapes = as_requested<accepts_concat_rows>, .cpu = run_concat, .cost = 1};

}  // namespace weft::calls
