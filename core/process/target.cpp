#include "core/process/target.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <string>

#include <fmt/format.h>

#include <weft/error.hpp>

#include "core/process/cpu_level.hpp"
#include "core/process/cpu_quota.hpp"
#include "core/process/joined.hpp"
#include "core/process/lifetime.hpp"

#if !defined(__linux__) || !(defined(__x86_64__) || defined(__aarch64__))
#error "weft runs on Linux, on x86-64 or AArch64"
#endif

namespace weft::runtime {
namespace {

constexpr std::array<std::string_view, 7> isa_names = {"x86-64-v2", "x86-64-v3", "x86-64-v4", "aarch64",
                                                       "sm_75",     "sm_80",     "sm_90"};

Target probe_cpu() {
  Target target{.isa = cpu_level().isa, .is_native = true};
  target.has_byte_dots = has_byte_dots(target.isa);
  target.cores = static_cast<int>(std::max(sysconf(_SC_NPROCESSORS_CONF), 1L));
  if (const long bytes = sysconf(_SC_LEVEL2_CACHE_SIZE); bytes > 0) target.l2_bytes = bytes;
  // No more than the default is assumed: a larger last-level cache is split into slices, or shared with many other
  // cores.
  if (const long bytes = sysconf(_SC_LEVEL3_CACHE_SIZE); bytes > 0) target.l3_bytes = std::min(target.l3_bytes, bytes);
  return target;
}

}  // namespace

std::string_view Target::name() const { return isa_names.at(static_cast<std::size_t>(isa)); }

Target native_target() {
  struct Probed {
    Target target = probe_cpu();
  };
  return immortal<Probed>().target;
}

Target portable_target(Target::Isa isa) {
  if (!Target{.isa = isa}.is_gpu()) return {.isa = isa};
  // The size of an H100, and the shared memory of the consumer GPUs, which have the least.
  return {.isa = isa, .cores = 132, .l2_bytes = 50 << 20, .shared_bytes = (isa == Target::Isa::Sm75 ? 64 : 99) << 10};
}

std::optional<Target> parse_target(std::string_view name) {
  if (name == "native") return native_target();
  const auto* const found = std::ranges::find(isa_names, name);
  if (found == isa_names.end()) return std::nullopt;
  const Target target{.isa = static_cast<Target::Isa>(found - isa_names.begin())};
  return target.is_gpu() ? std::nullopt : std::optional(target);
}

std::vector<Target> precompiled_targets(const std::vector<std::string>& names) {
  if (names.empty()) return precompiled_targets({native_target().is_x86() ? "x86-64" : "aarch64"});
  const auto covers = [](std::string_view name, std::string_view isa) {
    return name == isa || (name == "x86-64" && isa.starts_with(name));
  };
  for (const std::string& name : names) {
    if (std::ranges::none_of(isa_names, [&](std::string_view isa) { return covers(name, isa); })) {
      throw Error(fmt::format("the target {:?} is not one of x86-64, {}", name, runtime::joined(isa_names, ", ")));
    }
  }
  std::vector<Target> targets;
  for (std::uint8_t number = 0; const std::string_view isa : isa_names) {
    if (std::ranges::any_of(names, [&](std::string_view name) { return covers(name, isa); }))
      targets.push_back(portable_target(static_cast<Target::Isa>(number)));
    ++number;
  }
  if (targets.front().is_x86() && std::ranges::count(targets, Target::Isa::AArch64, &Target::isa) > 0)
    throw Error("one object cannot hold code for both x86-64 and aarch64");
  return targets;
}

int available_cpus() {
  cpu_set_t allowed;
  const long cpus =
      sched_getaffinity(getpid(), sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : sysconf(_SC_NPROCESSORS_ONLN);
  struct Quota {
    std::int64_t cpus = cpu_quota("").value_or(INT32_MAX);
  };
  return static_cast<int>(std::clamp<std::int64_t>(cpus, 1, immortal<Quota>().cpus));
}

}  // namespace weft::runtime
