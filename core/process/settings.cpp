#include "core/process/settings.hpp"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <filesystem>
#include <optional>

#include <fmt/format.h>

#include <weft/error.hpp>

#include "core/process/cpu_level.hpp"
#include "core/process/lifetime.hpp"

namespace weft {
namespace runtime {
namespace {

constexpr int max_threads = 1024;

/// An empty variable counts as unset.
std::optional<std::string_view> variable(const char* name) {
  const char* const value = secure_getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

/// `origin` names the variable or the function that gave the value.
int checked_threads(std::string_view origin, std::string_view text) {
  int count = -1;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), count);
  if (error != std::errc() || end != text.end() || count < 0 || count > max_threads) {
    throw Error(fmt::format("{}: {:?} is not a number of threads from 1 to {}, or 0 for the default", origin, text,
                            max_threads));
  }
  return count == 0 ? std::min(available_cpus(), max_threads) : count;
}

Target checked_target(std::string_view origin, std::string_view name) {
  const std::optional<Target> target = parse_target(name);
  if (!target)
    throw Error(fmt::format("{}: {:?} is not one of native, x86-64-v2, x86-64-v3, x86-64-v4, aarch64", origin, name));
  if (const Target native = native_target(); !native.runs(target->isa)) {
    throw DeviceError(fmt::format("{}: this CPU cannot run {}; it is {}", origin, name, native.name()));
  }
  return *target;
}

Backend checked_backend(std::string_view name) {
  if (name == "jit") return Backend::jit;
  if (name == "interpreter") return Backend::interpreter;
  throw Error(fmt::format("WEFT_BACKEND: {:?} is not one of jit, interpreter", name));
}

Fallback checked_fallback(std::string_view name) {
  if (name == "interpret") return Fallback::interpret;
  if (name == "error") return Fallback::error;
  throw Error(fmt::format("WEFT_FALLBACK: {:?} is not one of interpret, error", name));
}

std::int64_t checked_bytes(std::string_view origin, std::string_view text) {
  std::int64_t bytes = -1;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), bytes);
  if (error != std::errc() || end != text.end() || bytes < 0) {
    throw Error(fmt::format("{}: {:?} is not a number of bytes", origin, text));
  }
  return bytes;
}

/// So that the file stays the same one when the program changes its folder.
std::string absolute(std::string_view path) {
  if (path.empty() || path[0] == '/') return std::string(path);
  std::error_code error;
  const std::filesystem::path resolved = std::filesystem::absolute(path, error);
  return error ? std::string(path) : resolved.string();
}

std::string checked_profile(std::string_view origin, std::string_view output) {
  if (output.empty() || output == "0") return {};
  if (output == "1") return "1";
  if (output.ends_with(".json") || output.ends_with(".html")) return absolute(output);
  throw Error(fmt::format("{}: {:?} is not 0, 1, or a file that ends in .json or .html", origin, output));
}

bool is_switched_on(const char* name) {
  const std::string_view text = variable(name).value_or("0");
  if (text != "0" && text != "1") throw Error(fmt::format("{}: {:?} is not 0 or 1", name, text));
  return text == "1";
}

/// The XDG rules ignore a relative path.
std::string resolved_cache_dir(std::string_view given) {
  if (!given.empty()) return given == "off" ? "" : absolute(given);
  if (const std::string_view base = variable("XDG_CACHE_HOME").value_or("."); base[0] == '/')
    return std::string(base) + "/weft";
  const std::string_view home = variable("HOME").value_or(".");
  return home[0] == '/' ? std::string(home) + "/.cache/weft" : "";
}

/// Every evaluation reads the settings before it runs a kernel, so this comes before any illegal instruction.
void refuse_old_cpu() {
  const std::string lacking = cpu_level().lacking;
  if (lacking.empty()) return;
  throw DeviceError(fmt::format(
      "weft needs a CPU of x86-64-v2 or later, and this one lacks {}. In a virtual machine, choose a newer CPU model, "
      "such as QEMU's `-cpu host`",
      lacking));
}

Settings from_environment() {
  refuse_old_cpu();
  Settings read{.threads = checked_threads("WEFT_NUM_THREADS", variable("WEFT_NUM_THREADS").value_or("0")),
                .target = checked_target("WEFT_TARGET", variable("WEFT_TARGET").value_or("native")),
                .backend = checked_backend(variable("WEFT_BACKEND").value_or("jit")),
                .cache_dir = resolved_cache_dir(variable("WEFT_CACHE_DIR").value_or("")),
                .record_file = absolute(variable("WEFT_RECORD").value_or("")),
                .fallback = checked_fallback(variable("WEFT_FALLBACK").value_or("interpret")),
                .profile = checked_profile("WEFT_PROFILE", variable("WEFT_PROFILE").value_or("")),
                .perf = is_switched_on("WEFT_PERF"),
                .prints_passes = is_switched_on("WEFT_PRINT_PASSES"),
                .gpu = {.tf32 = is_switched_on("WEFT_TF32"),
                        .atomic_sums = is_switched_on("WEFT_ATOMIC_SUMS"),
                        .libraries = is_switched_on("WEFT_GPU_LIBRARIES")}};
  if (const auto limit = variable("WEFT_CACHE_LIMIT")) read.cache_limit = checked_bytes("WEFT_CACHE_LIMIT", *limit);
  return read;
}

/// Needs Lock::Settings.
Settings& settings() {
  auto& loaded = immortal<std::optional<Settings>>();
  if (!loaded) loaded = from_environment();
  return *loaded;
}

template <class T>
void change(T Settings::* member, T value) {
  const auto held = lock(Lock::Settings);
  if (settings().*member == value) return;
  settings().*member = std::move(value);
  ++epoch;
}

}  // namespace

Settings current_settings() {
  const auto held = lock(Lock::Settings);
  return settings();
}

}  // namespace runtime

using runtime::change;
using runtime::current_settings;
using runtime::Settings;

int num_threads() { return current_settings().threads; }
void set_num_threads(int count) {
  change(&Settings::threads, runtime::checked_threads("set_num_threads", fmt::to_string(count)));
}

std::string target() {
  const runtime::Target current = current_settings().target;
  return std::string(current.is_native ? "native" : current.name());
}
void set_target(std::string_view name) { change(&Settings::target, runtime::checked_target("set_target", name)); }

Backend backend() { return current_settings().backend; }
void set_backend(Backend choice) { change(&Settings::backend, choice); }

Specialization specialization() { return current_settings().specialization; }
void set_specialization(Specialization choice) { change(&Settings::specialization, choice); }

std::int64_t code_cache_limit() { return current_settings().code_cache_limit; }
void set_code_cache_limit(std::int64_t bytes) {
  change(&Settings::code_cache_limit, runtime::checked_bytes("set_code_cache_limit", fmt::to_string(bytes)));
}

std::int64_t checkpoint_limit() { return current_settings().checkpoint_limit; }
void set_checkpoint_limit(std::int64_t bytes) {
  change(&Settings::checkpoint_limit, runtime::checked_bytes("set_checkpoint_limit", fmt::to_string(bytes)));
}

std::string cache_dir() {
  const std::string folder = current_settings().cache_dir;
  return folder.empty() ? "off" : folder;
}
void set_cache_dir(std::string_view folder) { change(&Settings::cache_dir, runtime::resolved_cache_dir(folder)); }

std::int64_t cache_limit() { return current_settings().cache_limit; }
void set_cache_limit(std::int64_t bytes) {
  change(&Settings::cache_limit, runtime::checked_bytes("set_cache_limit", fmt::to_string(bytes)));
}

std::string record_file() { return current_settings().record_file; }
void set_record_file(std::string_view path) { change(&Settings::record_file, runtime::absolute(path)); }

Fallback fallback() { return current_settings().fallback; }
void set_fallback(Fallback choice) { change(&Settings::fallback, choice); }

std::string profile_output() { return current_settings().profile; }
void set_profile_output(std::string_view output) {
  change(&Settings::profile, runtime::checked_profile("set_profile_output", output));
}

bool perf_support() { return current_settings().perf; }
void set_perf_support(bool is_on) { change(&Settings::perf, is_on); }

GpuOptions gpu_options() { return current_settings().gpu; }
void set_gpu_options(GpuOptions options) { change(&Settings::gpu, options); }

Stats stats() {
  const runtime::Counters& counted = runtime::counters;
  return {counted.compiled, counted.loaded, counted.precompiled, counted.interpreted, counted.code_bytes};
}

}  // namespace weft
