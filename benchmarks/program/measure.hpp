#pragma once

// The timer of all C++ code, and the figures that a measurement gives. timer.py times the peers by the same method.

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <fmt/format.h>
#include <weft/device.hpp>

#include "benchmarks/registry.hpp"

namespace bench {

/// The mean time of that many calls in a row, with the wait for any GPU.
double seconds_of(const auto& call, std::int64_t calls = 1) {
  const auto start = std::chrono::steady_clock::now();
  for (std::int64_t i = 0; i < calls; ++i) call();
  weft::synchronize();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / static_cast<double>(calls);
}

inline double median_of(std::vector<double> samples) {
  std::ranges::sort(samples);
  return (samples[(samples.size() - 1) / 2] + samples[samples.size() / 2]) / 2;
}

/// The median of samples of about 5 ms, taken for that long, and at least five.
double median_seconds(const auto& call, double budget_seconds) {
  const double estimate = std::min(seconds_of(call), seconds_of(call));
  const auto calls = std::max<std::int64_t>(1, static_cast<std::int64_t>(0.005 / estimate));
  const auto end = std::chrono::steady_clock::now() + std::chrono::duration<double>(budget_seconds);
  std::vector<double> samples;
  while (samples.size() < 5 || std::chrono::steady_clock::now() < end) samples.push_back(seconds_of(call, calls));
  return median_of(std::move(samples));
}

/// The members of a JSON object, each after a comma. Names and words must need no escapes.
struct Figures {
  Figures& number(std::string_view name, auto value) {
    json += fmt::format(R"(, "{}": {})", name, value);
    return *this;
  }
  Figures& word(std::string_view name, std::string_view value) { return number(name, fmt::format(R"("{}")", value)); }

  std::string json;
};

/// Measurements that make their own data, and throw if a result is wrong. Each takes the seconds that it may spend.
using Probes = Registry<std::function<Figures(double)>>;

}  // namespace bench
