#include "codegen/aot/tool/targets.hpp"

#include <set>

#include <fmt/format.h>

#include <weft/error.hpp>

#include "runtime/io/file.hpp"

namespace weft::tool {

using runtime::Target;

std::vector<Target> resolve_targets(const std::vector<std::string>& names) {
  if (names.empty()) return resolve_targets({runtime::native_target().is_x86() ? "x86-64" : "aarch64"});
  std::set<Target::Isa> levels;
  for (const std::string& name : names) {
    if (name == "x86-64") {
      levels.insert({Target::Isa::X86V2, Target::Isa::X86V3, Target::Isa::X86V4});
    } else if (const auto target = runtime::parse_target(name); target && !target->is_native) {
      levels.insert(target->isa);
    } else {
      throw Error(fmt::format("--target: {} is not one of x86-64, x86-64-v2, x86-64-v3, x86-64-v4, aarch64{}",
                              io::excerpt(name),
                              target ? fmt::format("; this CPU is {}", runtime::native_target().name()) : ""));
    }
  }
  if (levels.contains(Target::Isa::AArch64) && levels.size() > 1) {
    throw Error("--target: one object cannot hold both x86-64 and aarch64 code; write one for each");
  }
  std::vector<Target> targets;
  targets.reserve(levels.size());
  for (const Target::Isa level : levels) targets.push_back({.isa = level});
  return targets;
}

std::string names_of(const std::vector<Target>& targets) {
  std::string names;
  for (const Target& target : targets) names.append(names.empty() ? "" : ", ").append(target.name());
  return names;
}

}  // namespace weft::tool
