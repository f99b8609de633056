#pragma once

// Process-wide settings and counters. A setting starts from its environment variable, whose bad value throws Error
// from the first evaluation. Any thread may call these at any time.

#include <cstdint>
#include <string>
#include <string_view>

namespace weft {

/// WEFT_NUM_THREADS: how many threads a kernel may use. The default is the CPUs that the process may use.
[[nodiscard]] int num_threads();
/// 0 restores the default.
void set_num_threads(int count);

/// WEFT_TARGET: "x86-64-v2", "x86-64-v3", "x86-64-v4", or "native" (the default) for this CPU.
[[nodiscard]] std::string target();
/// Throws DeviceError if this CPU cannot run that level, and Error for an unknown name.
void set_target(std::string_view name);

enum class Backend : std::uint8_t {
  jit,          ///< Compiled kernels.
  interpreter,  ///< The reference evaluator: the same bits, slowly, with a temporary for each node.
};

/// WEFT_BACKEND: "jit" (the default) or "interpreter".
[[nodiscard]] Backend backend();
void set_backend(Backend choice);

/// When a kernel has its extents and strides compiled in. Results are the same either way.
enum class Specialization : std::uint8_t {
  automatic,  ///< For the first shape on a line, and later for those that prove hot.
  always,
  never,
};

[[nodiscard]] Specialization specialization();
void set_specialization(Specialization choice);

/// The bytes of compiled code that are kept. Beyond it, the plans that were used longest ago are dropped.
[[nodiscard]] std::int64_t code_cache_limit();
void set_code_cache_limit(std::int64_t bytes);

/// The bytes that the gradient of a loop may take for the states of all its steps. Beyond it, the gradient keeps only
/// checkpoints, about twice the square root of that many states, and computes the others again.
[[nodiscard]] std::int64_t checkpoint_limit();
void set_checkpoint_limit(std::int64_t bytes);

/// WEFT_CACHE_DIR: the folder of the disk cache, or "off". The default is weft/ in the user's XDG cache folder.
[[nodiscard]] std::string cache_dir();
/// An empty name restores the default.
void set_cache_dir(std::string_view folder);

/// WEFT_CACHE_LIMIT: the bytes that the disk cache may take. Beyond it, the entries used longest ago are deleted.
[[nodiscard]] std::int64_t cache_limit();
void set_cache_limit(std::int64_t bytes);

/// WEFT_RECORD: the file that gathers this program's expressions for weft-aot. Empty if there is none.
[[nodiscard]] std::string record_file();
void set_record_file(std::string_view path);

/// What a program without the compiler does with an expression that was not precompiled.
enum class Fallback : std::uint8_t {
  interpret,  ///< Interprets it, with one warning that names its line.
  error,      ///< Throws Error.
};

/// WEFT_FALLBACK: "interpret" (the default) or "error".
[[nodiscard]] Fallback fallback();
void set_fallback(Fallback choice);

/// WEFT_PROFILE: what to write at exit. "1" prints the report to stderr, "FILE.json" writes a trace and "FILE.html" a
/// page. Empty or "0" (the default) profiles nothing.
[[nodiscard]] std::string profile_output();
void set_profile_output(std::string_view output);

/// WEFT_PERF: whether perf and gdb are told about the kernels compiled from now on.
[[nodiscard]] bool perf_support();
void set_perf_support(bool is_on);

/// Whether the program links weft::weft, and so can compile and explain, rather than weft::runtime alone.
[[nodiscard]] bool has_compiler();

/// Counts since the process started.
struct Stats {
  std::int64_t compiled = 0;     ///< Plans compiled. A plan has all the kernels of one evaluation.
  std::int64_t loaded = 0;       ///< Plans loaded from the disk cache.
  std::int64_t precompiled = 0;  ///< Plans found among those linked into the program.
  std::int64_t interpreted = 0;  ///< Evaluations that the interpreter ran.
  std::int64_t code_bytes = 0;   ///< The memory that compiled code holds now.
};

[[nodiscard]] Stats stats();

}  // namespace weft
