#include "runtime/process/target.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <locale>
#include <string>

#if !defined(__x86_64__) || !defined(__linux__)
#error "weft runs on x86-64 Linux"
#endif

namespace weft::runtime {
namespace {

constexpr int lowest_level = 2;
constexpr std::array<std::string_view, 3> level_names = {"x86-64-v2", "x86-64-v3", "x86-64-v4"};

std::ifstream open_system_file(const std::string& path) {
  std::ifstream file(path);
  file.imbue(std::locale::classic());
  return file;
}

/// The CPUs that a cgroup's quota amounts to, in either version's files.
std::optional<std::int64_t> quota_in(const std::string& folder) {
  std::int64_t quota = 0;
  std::int64_t period = 0;
  if (!(open_system_file(folder + "/cpu.max") >> quota >> period)) {
    open_system_file(folder + "/cpu.cfs_quota_us") >> quota;
    open_system_file(folder + "/cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return (quota + period - 1) / period;
}

/// The lowest quota of this process's cgroups and their ancestors.
std::int64_t limit_by_quota(std::int64_t cpus) {
  std::ifstream groups = open_system_file("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const std::size_t first = line.find(':') + 1;
    const std::size_t second = line.find(':', first);
    const std::string controllers = line.substr(first, second - first);
    if (!controllers.empty() && ("," + controllers + ",").find(",cpu,") == std::string::npos) continue;
    const std::string root = "/sys/fs/cgroup/" + controllers;
    for (std::string path = line.substr(second + 1);; path.erase(path.rfind('/'))) {
      cpus = std::min(cpus, quota_in(root + path).value_or(cpus));
      if (path.find('/') == std::string::npos) break;
    }
  }
  return cpus;
}

}  // namespace

std::string_view Target::name() const { return level_names.at(static_cast<std::size_t>(level - lowest_level)); }

Target native_target() {
  __builtin_cpu_init();
  Target target{.is_native = true};
  if (__builtin_cpu_supports("x86-64-v3")) target.level = 3;
  if (__builtin_cpu_supports("x86-64-v4")) target.level = 4;
  target.cores = static_cast<int>(std::max(sysconf(_SC_NPROCESSORS_CONF), 1L));
  if (const long bytes = sysconf(_SC_LEVEL2_CACHE_SIZE); bytes > 0) target.l2_bytes = bytes;
  // Beyond the default, a last-level cache is split into slices or shared with many other cores.
  if (const long bytes = sysconf(_SC_LEVEL3_CACHE_SIZE); bytes > 0) target.l3_bytes = std::min(target.l3_bytes, bytes);
  return target;
}

std::optional<Target> parse_target(std::string_view name) {
  if (name == "native") return native_target();
  const auto* const found = std::ranges::find(level_names, name);
  if (found == level_names.end()) return std::nullopt;
  return Target{.level = lowest_level + static_cast<int>(found - level_names.begin())};
}

int available_cpus() {
  cpu_set_t allowed;
  const long cpus =
      sched_getaffinity(getpid(), sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : sysconf(_SC_NPROCESSORS_ONLN);
  return static_cast<int>(limit_by_quota(std::max(cpus, 1L)));
}

}  // namespace weft::runtime
