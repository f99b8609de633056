#pragma once

// Which line is slow, why, and how far it is from the machine's limit.

#include <cstdint>
#include <iosfwd>
#include <string>
#include <vector>

#include <weft/device.hpp>
#include <weft/io.hpp>

namespace weft {

/// Where a kernel came from. A row of `mpi` is no kernel, but time spent on the other processes of a group.
enum class Origin : std::uint8_t { compiled, disk_cache, precompiled, interpreted, mpi };

/// What takes longest in a kernel that runs as fast as the machine allows.
enum class Bottleneck : std::uint8_t { memory, arithmetic, overhead, communication, waiting };

/// One kernel, as called from one line.
struct ProfileRow {
  std::string file;
  int line = 0;
  std::string expression;  ///< In short. Operands are a, b, c..., and k is a scalar.
  std::string shapes;      ///< Of the operands and results. An extent that changes is a range, as in "4..6000".
  int kernel = 0;          ///< Which of the evaluation's kernels this is, from 0.
  int kernel_count = 1;
  Origin origin = Origin::compiled;
  bool is_generic = false;

  std::int64_t calls = 0;
  /// From the start of the assignment, without compiling.
  double total_seconds = 0;
  double median_seconds = 0;   ///< To within 3%.
  double compile_seconds = 0;  ///< Or loading. It is in the row of an evaluation's first kernel.
  int threads = 1;             ///< The most that a call used.
  std::int64_t temporary_bytes = 0;

  /// In an average call: the least memory that it must read and write, and its floating-point operations.
  double bytes = 0, flops = 0;
  double gigabytes_per_second = 0, gigaflops = 0;  ///< In the median call.
  Bottleneck bottleneck = Bottleneck::overhead;
  std::string memory_level;   ///< "L1", "L2", "L3", "DRAM" or "GPU": where its data fits.
  double share_of_limit = 0;  ///< From 0 to 1.

  /// In an average call, over all threads. They are 0 if the kernel is too short to count, or counting is not allowed.
  double cycles = 0, instructions_per_cycle = 0, cache_misses = 0;

  /// On a GPU, the times include the launch and the wait for it, and the limits are that GPU's.
  Device device{};
};

struct Advice {
  enum class Topic : std::uint8_t {
    recompiling,
    overlap,
    strides,
    double_precision,
    repetition,
    interpreted,
    scatter,
    gather,
    product
  };

  Topic topic = Topic::recompiling;
  std::string file;
  int line = 0;
  std::string text;  ///< What happens, and the fix.
};

/// What this machine can do, on one thread and on `threads`.
struct MachineLimits {
  struct Level {
    std::string name;
    std::int64_t bytes = 0;  ///< For each thread in L1 and L2, and shared in L3. 0 for DRAM.
    double gigabytes_per_second = 0, threaded_gigabytes_per_second = 0;
  };

  std::vector<Level> levels;  ///< The fastest first.
  int threads = 1;
  double gigaflops = 0, threaded_gigaflops = 0;  ///< In float. Double has half.
  /// Billions of simple vector operations on four bytes, of any mix.
  double gigaops = 0, threaded_gigaops = 0;
  double call_seconds = 0;  ///< What a call costs apart from its kernel.
};

/// Measures them at the first call, which takes about half a second.
[[nodiscard]] const MachineLimits& machine_limits();

struct Report {
  std::vector<ProfileRow> rows;  ///< The hottest first.
  std::vector<Advice> advice;
  MachineLimits limits;
  std::string counters_missing;  ///< Why there are no hardware counters, or nothing.
};

std::ostream& operator<<(std::ostream& out, const Report& report);
std::string to_string(const Report& report);
std::string_view name_of(Origin origin);
std::string_view name_of(Bottleneck bottleneck);

namespace profile {
class Session;
}

/// Watches the evaluations of all threads for as long as it lives, in bounded memory. Profilers may overlap.
class Profiler {
 public:
  Profiler();
  Profiler(const Profiler&) = delete;
  Profiler& operator=(const Profiler&) = delete;
  ~Profiler();

  [[nodiscard]] Report report() const;
  /// A trace for Perfetto. These throw IoError, and the profiler keeps what it has.
  void save_trace(detail::Path path) const;
  /// One self-contained page.
  void save_html(detail::Path path) const;

 private:
  profile::Session* session_;
};

}  // namespace weft
