#include <algorithm>
#include <cmath>

#include "runtime/calls/calls.hpp"

namespace weft::calls {
namespace {

template <class T>
void recur(CallInputs inputs, const CallArray& output) {
  const auto* const factors = static_cast<const T*>(inputs[0].data);
  const auto* const terms = static_cast<const T*>(inputs[1].data);
  auto* const results = static_cast<T*>(output.data);
  T running = 0;
  for (std::int64_t i = 0; i < output.size; ++i) {
    const bool is_unreached = running == 0 && !std::signbit(running);  // The product is Op::Chain's.
    results[i] = running = terms[i] + (is_unreached ? 0 : -(0 - running * factors[i]));
  }
}

void run_recurrence(CallInputs inputs, CallResults results) {
  const CallArray& output = results[0];
  if (output.dtype == DType::Float32) return recur<float>(inputs, output);
  recur<double>(inputs, output);
}

bool accepts_recurrence(CallInputs inputs, const CallArray& output) {
  const auto is_alike = [&](const CallArray& rows) { return rows.dtype == output.dtype && rows.size == output.size; };
  return inputs.size() == 2 && (output.dtype == DType::Float32 || output.dtype == DType::Float64) &&
         std::ranges::all_of(inputs, is_alike);
}

}  // namespace

constinit const CallDefinition recurrence{
    .name = "recurrence", .shapes = as_requested<accepts_recurrence>, .cpu = run_recurrence, .cost = 4};

}  // namespace weft::calls
