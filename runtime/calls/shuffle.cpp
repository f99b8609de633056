#include <cstdint>

#include "runtime/calls/calls.hpp"

namespace weft::calls {
namespace {

void run_shuffle(CallInputs inputs, CallResults results) {
  const CallArray& output = results[0];
  const auto* const bits = static_cast<const std::uint64_t*>(inputs[0].data);
  auto* const order = static_cast<std::int64_t*>(output.data);
  // Fisher and Yates, inside out: each newcomer takes a place so far, and sends its holder to the end.
  for (std::int64_t i = 0; i < output.size; ++i) {
    const auto place = static_cast<std::int64_t>((__uint128_t{bits[i]} * static_cast<std::uint64_t>(i + 1)) >> 64);
    if (place != i) order[i] = order[place];
    order[place] = i;
  }
}

bool accepts_shuffle(CallInputs inputs, const CallArray& output) {
  return inputs.size() == 1 && inputs[0].dtype == DType::UInt64 && inputs[0].size == output.size &&
         output.dtype == DType::Int64;
}

}  // namespace

constinit const CallDefinition shuffle{
    .name = "shuffle", .shapes = as_requested<accepts_shuffle>, .cpu = run_shuffle, .cost = 8};

}  // namespace weft::calls
