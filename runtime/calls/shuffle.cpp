#include "runtime/calls/shuffle.hpp"

#include <cstdint>

namespace weft::runtime {

void shuffle(std::span<const Rows> inputs, const Rows& output) {
  const auto* const bits = static_cast<const std::uint64_t*>(inputs[0].data);
  auto* const order = static_cast<std::int64_t*>(output.data);
  // Fisher and Yates, inside out: each newcomer takes a place so far, and sends its holder to the end.
  for (std::int64_t i = 0; i < output.length; ++i) {
    const auto place = static_cast<std::int64_t>((__uint128_t{bits[i]} * static_cast<std::uint64_t>(i + 1)) >> 64);
    if (place != i) order[i] = order[place];
    order[place] = i;
  }
}

bool accepts_shuffle(std::span<const Rows> inputs, const Rows& output) {
  return inputs.size() == 1 && inputs[0].dtype == DType::UInt64 && inputs[0].length == output.length &&
         output.dtype == DType::Int64;
}

}  // namespace weft::runtime
