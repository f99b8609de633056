#include "runtime/calls/recurrence.hpp"

#include <algorithm>
#include <cmath>

namespace weft::runtime {
namespace {

template <class T>
void recur(std::span<const Rows> inputs, const Rows& output) {
  const auto* const factors = static_cast<const T*>(inputs[0].data);
  const auto* const terms = static_cast<const T*>(inputs[1].data);
  auto* const results = static_cast<T*>(output.data);
  T running = 0;
  for (std::int64_t i = 0; i < output.length; ++i) {
    const bool is_unreached = running == 0 && !std::signbit(running);  // The product is Op::Chain's.
    results[i] = running = terms[i] + (is_unreached ? 0 : -(0 - running * factors[i]));
  }
}

}  // namespace

void run_recurrence(std::span<const Rows> inputs, const Rows& output) {
  if (output.dtype == DType::Float32) return recur<float>(inputs, output);
  recur<double>(inputs, output);
}

bool accepts_recurrence(std::span<const Rows> inputs, const Rows& output) {
  const auto is_alike = [&](const Rows& rows) { return rows.dtype == output.dtype && rows.length == output.length; };
  return inputs.size() == 2 && (output.dtype == DType::Float32 || output.dtype == DType::Float64) &&
         std::ranges::all_of(inputs, is_alike);
}

}  // namespace weft::runtime
