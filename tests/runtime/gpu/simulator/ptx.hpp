#pragma once

// The part of PTX that LLVM writes for weft's kernels. Anything else is refused when a module is loaded.

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace weft::simulator {

enum class Opcode : std::uint8_t {
  Mov,
  Pack,
  Unpack,
  Cvt,
  Add,
  Sub,
  Mul,
  Mad,
  Fma,
  Div,
  Rem,
  Rcp,
  Sqrt,
  Neg,
  Abs,
  Min,
  Max,
  CopySign,
  And,
  Or,
  Xor,
  Not,
  Shl,
  Shr,
  Shf,
  Bfe,
  Bfi,
  Prmt,
  Popc,
  Ex2,
  Setp,
  Selp,
  Ld,
  St,
  Atom,
  Cp,
  Shfl,
  Vote,
  LdMatrix,
  Mma,
  Bar,
  Bra,
  Ret,
};

enum class Space : std::uint8_t { None, Param, Global, Shared };

struct Type {
  char kind = 0;  ///< b, u, s or f, and h for bf16 and t for tf32. A predicate is one untyped bit.
  int bits = 0;
};

struct Instruction {
  Opcode opcode = Opcode::Ret;
  Type type{};
  Type source{}, second_source{};  ///< Of a conversion, or the factors of a product.
  std::string mode{};              ///< The one modifier that says what it does, such as "wide", "ltu", "rzi" or "down".
  Space space = Space::None;
  bool is_read_only = false;  ///< A load of what the kernel does not write.
  /// Registers. Constants have registers too. An access has its address first among the inputs.
  std::vector<int> outputs{}, inputs{};
  std::int64_t offset = 0;  ///< Of an address, or the target of a branch.
  int guard = -1;
  bool is_guard_negated = false;
  std::string text{};
};

struct Kernel {
  static constexpr int thread_register = 0, block_register = 1;

  std::string name;
  std::size_t parameter_bytes = 0, allowed_shared_bytes = 48 << 10;
  unsigned most_threads = 256;  ///< Unless it declares more, its registers may leave no room for them.
  int register_count = 2;
  std::map<std::uint64_t, int> constants;
  std::vector<Instruction> code;
};

/// Throws std::runtime_error.
[[nodiscard]] std::map<std::string, Kernel> parse_module(std::string_view ptx);

}  // namespace weft::simulator
