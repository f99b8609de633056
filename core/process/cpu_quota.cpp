#include "core/process/cpu_quota.hpp"

#include <fstream>
#include <locale>
#include <vector>

namespace weft::runtime {
namespace {

std::ifstream open_system_file(const std::string& path) {
  std::ifstream file(path);
  file.imbue(std::locale::classic());
  return file;
}

std::optional<std::int64_t> quota_in(const std::string& folder) {
  std::int64_t quota = 0;
  std::int64_t period = 0;
  if (!(open_system_file(folder + "/cpu.max") >> quota >> period)) {
    open_system_file(folder + "/cpu.cfs_quota_us") >> quota;
    open_system_file(folder + "/cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return (quota - 1) / period + 1;
}

/// Where a hierarchy that limits the CPU may be mounted. Version 2 names no controllers. Some systems list those of
/// version 1 in another order than their folder does, but link `cpu` to it.
std::vector<std::string> mounts_of(const std::string& controllers) {
  if (controllers.empty()) return {"/sys/fs/cgroup"};
  if (("," + controllers + ",").find(",cpu,") == std::string::npos) return {};
  return {"/sys/fs/cgroup/" + controllers, "/sys/fs/cgroup/cpu"};
}

}  // namespace

std::optional<std::int64_t> cpu_quota(const std::string& root) {
  std::optional<std::int64_t> lowest;
  std::ifstream groups = open_system_file(root + "/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {  // As "4:cpu,cpuacct:/a/b".
    const std::size_t first = line.find(':') + 1;
    const std::size_t second = line.find(':', first);
    if (second == std::string::npos) continue;
    for (const std::string& mount : mounts_of(line.substr(first, second - first))) {
      // A container may see the whole path, but have only its own group mounted. The walk ends there.
      for (std::string path = line.substr(second + 1);; path.erase(path.rfind('/'))) {
        const std::optional<std::int64_t> quota = quota_in(root + mount + path);
        if (quota && (!lowest || *quota < *lowest)) lowest = quota;
        if (path.find('/') == std::string::npos) break;
      }
    }
  }
  return lowest;
}

}  // namespace weft::runtime
