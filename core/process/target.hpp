#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include <weft/device.hpp>

namespace weft::runtime {

/// The CPU or GPU that code is generated for.
struct Target {
  enum class Isa : std::uint8_t { X86V2, X86V3, X86V4, AArch64, Sm75, Sm80, Sm90 };

  Isa isa = Isa::X86V2;
  bool is_native = false;  ///< Tuned for this very CPU, with all its features.
  int cores = 8;           ///< Of the machine, whatever number of threads a run uses. Of a GPU, its multiprocessors.
  std::int64_t l2_bytes = std::int64_t{512} << 10;
  std::int64_t l3_bytes = std::int64_t{32} << 20;
  std::int64_t shared_bytes = 0;  ///< The most that a block of a GPU can have.
  GpuOptions options{};
  bool has_byte_dots = false;  ///< VNNI, or on AArch64 `sdot`.

  [[nodiscard]] bool is_x86() const { return isa < Isa::AArch64; }
  [[nodiscard]] bool is_gpu() const { return isa > Isa::AArch64; }
  [[nodiscard]] int vector_bytes() const { return isa == Isa::X86V4 ? 64 : isa == Isa::X86V3 ? 32 : 16; }
  [[nodiscard]] bool has_fma() const { return isa != Isa::X86V2; }
  /// For 16-bit floats and 8-bit integers, with asynchronous copies to feed them.
  [[nodiscard]] bool has_tensor_cores() const { return isa >= Isa::Sm80; }
  /// Whether a processor of this kind can run code for that one.
  [[nodiscard]] bool runs(Isa code) const {
    return code <= isa && code >= (is_x86() ? Isa::X86V2 : is_gpu() ? Isa::Sm75 : isa);
  }
  [[nodiscard]] std::string_view name() const;

  friend bool operator==(const Target&, const Target&) = default;
  static auto fields(auto& self) {
    return std::tie(self.isa, self.is_native, self.cores, self.l2_bytes, self.l3_bytes, self.shared_bytes,
                    self.options.tf32, self.options.atomic_sums, self.options.libraries, self.has_byte_dots);
  }
};

[[nodiscard]] Target native_target();
/// For code that is to run on any processor of a kind, or a later one.
[[nodiscard]] Target portable_target(Target::Isa isa);
/// From "native", "x86-64-v2", "x86-64-v3", "x86-64-v4" or "aarch64", whether or not this CPU can run it.
[[nodiscard]] std::optional<Target> parse_target(std::string_view name);

/// The targets of precompiled code, lowest first. "x86-64" stands for its three levels, and no names for those of this
/// CPU's architecture. GPUs come last. Throws Error for an unknown name or a mix of CPU architectures.
[[nodiscard]] std::vector<Target> precompiled_targets(const std::vector<std::string>& names);

/// The CPUs that this process may use, by its affinity and its cgroup's quota.
[[nodiscard]] int available_cpus();

}  // namespace weft::runtime
