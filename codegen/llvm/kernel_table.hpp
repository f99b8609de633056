#pragma once

// Objects that hold many plans, in the table of runtime/aot/kernel_table.hpp. This header is free of LLVM's.

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "codegen/ir/loops.hpp"
#include "codegen/llvm/backend.hpp"

namespace weft::codegen {

/// Told how many of how many functions have been compiled.
using Progress = std::function<void(std::size_t done, std::size_t total)>;

/// A plan for one target.
struct TableEntry {
  std::string symbol;  ///< What its functions' names start with.
  std::uint64_t key;
  runtime::Target target;
  LoopPlan plan;
  std::string bytes;
};

/// A C function that takes pointers to arrays, and has the runtime call the entries whose key is its number.
struct Export {
  std::string name;
  std::size_t array_count;
};

struct Table {
  std::string name;
  runtime::Target baseline;  ///< For the code that runs before the CPU is known.
  std::vector<TableEntry> entries;
};

/// An object that registers its table at start-up.
[[nodiscard]] std::string emit_registered(const Table& table, Format format, const Progress& progress);

/// The kernels of a table for one GPU, which is its baseline, as one module.
[[nodiscard]] std::string emit_ptx(const Table& table, Format format);

/// A static library that exports C functions.
[[nodiscard]] std::string emit_archive(const Table& table, std::span<const Export> exports);

}  // namespace weft::codegen
