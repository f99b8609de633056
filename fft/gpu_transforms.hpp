#pragma once

// The bodies of the transforms on a GPU.

#include <cstdint>

#include <weft/call.hpp>

#include "fft/plans.hpp"

namespace weft::fft {

/// Along the first axis of each of `count` arrays. The input stays as it is, and nothing waits for the result.
/// Throws DeviceError unless the option `libraries` is on.
void queue_transforms(Direction direction, const CallArray& input, const CallArray& result, std::int64_t count,
                      void* stream);

template <Direction direction>
void gpu_body(CallInputs inputs, CallResults results, std::int64_t count, void* stream) {
  queue_transforms(direction, inputs[0], results[0], count, stream);
}

}  // namespace weft::fft
