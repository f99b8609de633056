#include "runtime/aot/fallback.hpp"

#include <string>
#include <unordered_set>

#include <fmt/format.h>

#include <weft/error.hpp>

#include "core/process/lifetime.hpp"
#include "core/process/warn.hpp"
#include "graph/match.hpp"
#include "runtime/aot/precompiled.hpp"
#include "runtime/plan/compiler.hpp"

namespace weft::runtime {
namespace {

/// A program that builds ever new expressions gets this many warnings.
constexpr std::size_t most_warnings = 1000;

struct Warned {
  std::unordered_set<std::uint64_t> hashes;
};

bool is_first_time(const graph::Graph& graph, detail::Site site) {
  const std::uint64_t hash = mix(mix(family_of(graph), site.line()), std::hash<std::string_view>()(site.file_name()));
  const auto held = lock(Lock::Precompiled);
  auto& hashes = immortal<Warned>().hashes;
  return hashes.size() < most_warnings && hashes.insert(hash).second;
}

std::string at(detail::Site site) {
  return site.line() == 0 ? "" : fmt::format(" at {}:{}", site.file_name(), site.line());
}

}  // namespace

void report_fallback(const graph::Graph& graph, const Settings& settings, detail::Site site) {
  if (settings.backend == Backend::interpreter || is_compiler_registered()) return;
  if (settings.fallback == Fallback::interpret && !is_first_time(graph, site)) return;
  const std::string place = at(site);
  std::string advice = why_kernels_are_unused(settings.target);
  if (advice.empty()) advice = "record it with WEFT_RECORD, and compile the recording with weft-aot";
  if (settings.fallback == Fallback::error) {
    throw Error(
        fmt::format("the expression{} has no precompiled kernel, and WEFT_FALLBACK is error; {}", place, advice));
  }
  warn(fmt::format("the expression{} has no precompiled kernel, and is interpreted; {}", place, advice));
}

void throw_no_gpu_kernel(const Settings& settings, detail::Site site) {
  std::string reason = settings.backend == Backend::interpreter   ? "the interpreter runs only on the CPU"
                       : is_exiting() && is_compiler_registered() ? "nothing is compiled once exit has begun"
                       : is_compiler_registered() ? "it has too many nodes to compile; store a part of it in a Tensor"
                                                  : why_kernels_are_unused(settings.target);
  if (reason.empty()) {
    reason = fmt::format("record it with WEFT_RECORD, and compile the recording with weft-aot --target {}",
                         settings.target.name());
  }
  throw DeviceError(fmt::format("the expression{} has no GPU kernel: {}", at(site), reason));
}

}  // namespace weft::runtime
