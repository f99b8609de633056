#pragma once

// What a precompiled object holds. codegen/llvm/kernel_table.cpp writes these structs as constants.

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "core/process/target.hpp"
#include "runtime/plan/plan.hpp"

namespace weft::runtime {

/// One plan for one kind of CPU or GPU.
struct KernelEntry {
  /// The graph's family, or in a library of named functions the function's number.
  std::uint64_t key;
  std::uint64_t isa;
  /// The Program, and then the Graph or the Interface, as by to_bytes.
  const char* bytes;
  std::uint64_t byte_count;
  const NestFunction* functions;
};

struct KernelTable {
  /// These two lead the table in every version of weft, so that any version can refuse another's by name.
  const char* version;
  const char* name;
  /// Better ones first: the more specialised, and then those for the newer CPUs.
  const KernelEntry* entries;
  std::uint64_t entry_count;
};

/// The release, and a hash of the sources that precompiled code must agree with.
[[nodiscard]] std::string_view kernel_version();

/// Why this runtime cannot use the table, or nothing.
[[nodiscard]] std::string refusal_of(const KernelTable& table);

[[nodiscard]] inline bool can_run(const Target& target, const KernelEntry& entry) {
  return target.runs(static_cast<Target::Isa>(entry.isa));
}

/// The entry's plan. `rest` is left with the bytes that follow its Program.
[[nodiscard]] std::shared_ptr<Plan> plan_of(const KernelEntry& entry, std::string_view& rest);

}  // namespace weft::runtime
