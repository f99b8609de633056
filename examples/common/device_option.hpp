#pragma once

// The value of `--device`, for the examples that take one.

#include <charconv>
#include <stdexcept>
#include <string_view>

#include <fmt/format.h>
#include <weft/device.hpp>

/// Takes "cpu", "cuda" or "cuda:N". Throws for any other name, and for a GPU that cannot be used.
inline weft::Device open_device(std::string_view name) {
  if (name == "cpu") return weft::Device::cpu();
  constexpr std::string_view prefix = "cuda:";
  int index = name == "cuda" ? 0 : -1;
  if (name.starts_with(prefix)) {
    const char* const end = name.data() + name.size();
    if (std::from_chars(name.data() + prefix.size(), end, index).ptr != end) index = -1;
  }
  if (index < 0) throw std::runtime_error(fmt::format("--device takes cpu, cuda or cuda:N, not '{}'", name));
  const weft::Device device = weft::Device::cuda(index);
  weft::synchronize(device);  // Reports a missing GPU before any file is read or fetched.
  return device;
}
