#include "runtime/profile/format.hpp"

#include <initializer_list>

#include <fmt/format.h>

namespace weft {
namespace profile {
namespace {

std::string in_units(double value, std::initializer_list<std::string_view> units) {
  const auto* unit = units.begin();
  for (; value >= 999.5 && unit + 1 != units.end(); ++unit) value /= 1000;
  return value >= 99.95 ? fmt::format("{:.0f} {}", value, *unit) : fmt::format("{:.3g} {}", value, *unit);
}

}  // namespace

std::string format_seconds(double seconds) { return in_units(seconds * 1e9, {"ns", "us", "ms", "s"}); }

std::string format_bytes(double bytes) { return in_units(bytes, {"B", "kB", "MB", "GB"}); }

std::string format_rate(double rate) { return fmt::format("{:.{}f}", rate, rate < 9.95 ? 1 : 0); }

std::string format_place(std::string_view file, int line) {
  if (line == 0) return "(no line)";
  return fmt::format("{}:{}", file.substr(file.rfind('/') + 1), line);
}

std::string format_bottleneck(const ProfileRow& row) {
  if (row.bottleneck != Bottleneck::memory) return std::string(name_of(row.bottleneck));
  return fmt::format("memory ({})", row.memory_level);
}

std::string format_threads(const ProfileRow& row) {
  return row.device.is_cpu() ? fmt::to_string(row.threads) : to_string(row.device);
}

std::string format_kernel(const ProfileRow& row) {
  if (row.kernel_count == 1) return row.expression;
  return fmt::format("kernel {} of {}: {}", row.kernel + 1, row.kernel_count, row.expression);
}

}  // namespace profile

std::string_view name_of(Origin origin) {
  constexpr std::string_view names[] = {"compiled", "disk cache", "precompiled", "interpreted", "mpi"};
  return names[static_cast<std::size_t>(origin)];
}

std::string_view name_of(Bottleneck bottleneck) {
  constexpr std::string_view names[] = {"memory", "arithmetic", "call overhead", "communication", "waiting"};
  return names[static_cast<std::size_t>(bottleneck)];
}

}  // namespace weft
