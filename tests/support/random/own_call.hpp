#pragma once

// A Call as another library would add it, for the random programs. It takes any dtype.

#include <algorithm>
#include <bit>
#include <cstddef>
#include <vector>

#include <weft/call.hpp>
#include <weft/weft.hpp>

#include "core/devices/device_memory.hpp"

namespace weft::testing {

inline void reverse_and_take_first(CallInputs inputs, CallResults results) {
  const auto* const row = static_cast<const std::byte*>(inputs[0].data);
  const std::int64_t width = size_of(inputs[0].dtype);
  for (std::int64_t i = 0; i < inputs[0].size; ++i)
    std::copy_n(row + (inputs[0].size - 1 - i) * width, width, static_cast<std::byte*>(results[0].data) + i * width);
  std::copy_n(row, width, static_cast<std::byte*>(results[1].data));
}

/// By way of the host.
inline void reverse_on_gpu(CallInputs inputs, CallResults results, std::int64_t count, void* /*stream*/) {
  runtime::DeviceMemory& memory = runtime::memory_of(Device::cuda(0));
  const auto width = static_cast<std::size_t>(size_of(inputs[0].dtype));
  const std::size_t row_bytes = static_cast<std::size_t>(inputs[0].size) * width;
  const auto rows = static_cast<std::size_t>(count);
  std::vector<std::byte> given(rows * row_bytes), reversed(given.size()), firsts(rows * width);
  memory.download(given.data(), std::bit_cast<std::uint64_t>(inputs[0].data), given.size());
  for (std::size_t row = 0; row < rows; ++row) {
    const CallArray input{inputs[0].dtype, &given[row * row_bytes], inputs[0].size};
    const CallArray outputs[] = {{input.dtype, &reversed[row * row_bytes]}, {input.dtype, &firsts[row * width]}};
    reverse_and_take_first({&input, 1}, outputs);
  }
  memory.upload(std::bit_cast<std::uint64_t>(results[0].data), reversed.data(), reversed.size());
  memory.upload(std::bit_cast<std::uint64_t>(results[1].data), firsts.data(), firsts.size());
}

/// Each row reversed, and its first element.
inline std::vector<AnyLazy> reversed_and_first(const AnyLazy& x) {
  static const Call call({.name = "test.reversed_and_first",
                          .ranks = {1},
                          .result_count = 2,
                          .shapes =
                              [](CallInputs inputs, std::span<CallArray> results) {
                                results[0] = inputs[0];
                                results[1] = {.dtype = inputs[0].dtype};
                              },
                          .cpu = reverse_and_take_first,
                          .gpu = reverse_on_gpu,
                          .gradient = [](const CallGradient& wanted) -> AnyLazy {
                            if (wanted.result == 0) return flip(wanted.cotangent, -1);
                            return where(arange(wanted.inputs[0].shape(-1)) == 0, wanted.cotangent(ellipsis, newaxis),
                                         0);
                          }});
  return call({x});
}

}  // namespace weft::testing
