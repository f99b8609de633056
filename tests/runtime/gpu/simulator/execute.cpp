#include "tests/runtime/gpu/simulator/execute.hpp"

#include <algorithm>
#include <cstring>
#include <ranges>
#include <string>
#include <unordered_set>
#include <utility>

#include "tests/runtime/gpu/simulator/arithmetic.hpp"
#include "tests/runtime/gpu/simulator/matrices.hpp"

namespace weft::simulator {
namespace {

constexpr std::uint32_t all_lanes = UINT32_MAX;
constexpr std::uint64_t sector_bytes = 32;

/// An asynchronous one, to shared memory.
struct Copy {
  int lane;
  std::uint64_t address;
  std::array<std::byte, 16> bytes;
  std::int64_t group;
};

struct Warp {
  int first_thread = 0;
  std::vector<Lanes> registers;
  /// The threads that are at each instruction. Those at the earliest run first, so that they meet the others again.
  std::map<std::size_t, std::uint32_t> ready{}, at_shuffles{}, at_barriers{};
  std::uint32_t busy = 0;
  std::vector<Copy> copies{};
  std::array<std::int64_t, warp_size> committed_groups{};
};

class Execution {
 public:
  Execution(const Kernel& kernel, Grid grid, std::span<const std::byte> parameter, GlobalMemory& memory)
      : kernel_(kernel), parameter_(parameter), global_(memory), shared_(grid.shared_bytes) {
    record_.blocks = grid.blocks;
    record_.block_threads = grid.threads;
    for (int first = 0; first < grid.threads; first += warp_size) {
      Warp& warp =
          warps_.emplace_back(Warp{first, std::vector<Lanes>(static_cast<std::size_t>(kernel.register_count))});
      for (const auto& [bits, number] : kernel.constants) warp.registers[number].fill(bits);
      for (int lane = 0; lane < warp_size; ++lane)
        warp.registers[Kernel::thread_register][lane] = static_cast<std::uint64_t>(first) + lane;
    }
  }

  void run_block(std::int64_t block) {
    shared_.start_block();
    written_.clear();
    for (Warp& warp : warps_) {
      warp.registers[Kernel::block_register].fill(static_cast<std::uint64_t>(block));
      warp.ready = {{0, all_lanes}};
    }
    do {
      for (Warp& warp : std::views::reverse(warps_)) run(warp);
    } while (pass_barrier());
    for (Warp& warp : warps_) {
      if (!warp.copies.empty()) throw std::runtime_error("a copy that is never waited for");
      record_.busy_threads += std::popcount(std::exchange(warp.busy, 0));
    }
    ++record_.simulated_blocks;
  }

  [[nodiscard]] const LaunchRecord& record() const { return record_; }

 private:
  /// False once all threads have ended.
  bool pass_barrier() {
    const auto waiting = warps_[0].at_barriers;
    const bool are_together =
        std::ranges::all_of(warps_, [&](const Warp& warp) { return warp.at_barriers == waiting; });
    if (!are_together || (!waiting.empty() && waiting.begin()->second != all_lanes))
      throw std::runtime_error("a barrier that not all threads reach");
    if (waiting.empty()) return false;
    for (Warp& warp : warps_) {
      warp.ready = {{waiting.begin()->first + 1, all_lanes}};
      warp.at_barriers.clear();
    }
    shared_.pass_barrier();
    return true;
  }

  void run(Warp& warp) {
    while (!warp.ready.empty()) {
      const auto [position, active] = *warp.ready.begin();
      warp.ready.erase(warp.ready.begin());
      run_straight(warp, position, active);
    }
    if (!warp.at_shuffles.empty()) throw std::runtime_error("a shuffle that not all threads of a warp reach");
  }

  /// Until the threads branch, wait, or meet others.
  void run_straight(Warp& warp, std::size_t position, std::uint32_t active) {
    const std::size_t next_group = warp.ready.empty() ? SIZE_MAX : warp.ready.begin()->first;
    for (; position != next_group; ++position) {
      const Instruction& instruction = kernel_.code.at(position);
      const std::uint32_t enabled = guarded(instruction, warp, active);
      switch (instruction.opcode) {
        case Opcode::Bra:
        case Opcode::Ret:
          if (enabled == 0) break;
          if (instruction.opcode == Opcode::Bra) warp.ready[static_cast<std::size_t>(instruction.offset)] |= enabled;
          if (enabled != active) warp.ready[position + 1] |= active & ~enabled;
          return;
        case Opcode::Bar: warp.at_barriers[position] |= active; return;
        case Opcode::Shfl:
        case Opcode::Vote:
        case Opcode::LdMatrix:
        case Opcode::Mma:
          if (active != all_lanes && (warp.at_shuffles[position] |= active) != all_lanes) return;
          warp.at_shuffles.erase(position);
          active = all_lanes;
          run_together(instruction, warp);
          break;
        case Opcode::Cp: copy(instruction, warp, enabled); break;
        case Opcode::Ld:
        case Opcode::St:
        case Opcode::Atom: access(instruction, warp, enabled); break;
        default: compute(instruction, warp.registers, enabled);
      }
    }
    warp.ready[position] |= active;
  }

  static std::uint32_t guarded(const Instruction& instruction, const Warp& warp, std::uint32_t active) {
    if (instruction.guard < 0) return active;
    std::uint32_t holds = 0;
    for (int lane = 0; lane < warp_size; ++lane)
      holds |= static_cast<std::uint32_t>(warp.registers[instruction.guard][lane] & 1) << lane;
    return active & (instruction.is_guard_negated ? ~holds : holds);
  }

  void run_together(const Instruction& instruction, Warp& warp) {
    if (instruction.opcode == Opcode::Shfl) return shuffle(instruction, warp);
    if (instruction.opcode == Opcode::Mma) return multiply_matrices(instruction, warp.registers);
    if (instruction.opcode == Opcode::LdMatrix) return load_matrices(instruction, warp);
    std::uint64_t votes = 0;
    for (int lane = 0; lane < warp_size; ++lane) votes |= (warp.registers[instruction.inputs[0]][lane] & 1) << lane;
    warp.registers[instruction.outputs[0]].fill(votes);
  }

  /// Four squares of 8 by 8 elements of 16 bits. Each thread names a row, and gets two elements of each square.
  void load_matrices(const Instruction& instruction, Warp& warp) {
    std::array<std::array<std::uint16_t, 8>, warp_size> rows{};
    for (int lane = 0; lane < warp_size; ++lane) {
      const auto address = static_cast<std::uint32_t>(warp.registers[instruction.inputs[0]][lane]);
      if (address % sizeof rows[lane] != 0) throw std::runtime_error("a misaligned access");
      std::memcpy(&rows[lane], shared_.at(address, sizeof rows[lane], warp.first_thread + lane, false),
                  sizeof rows[lane]);
    }
    for (int square = 0; square < 4; ++square) {
      for (int lane = 0; lane < warp_size; ++lane) {
        const auto element = [&](int i) -> std::uint64_t {
          const int across = lane % 4 * 2 + i;
          return instruction.mode == "trans" ? rows[8 * square + across][lane / 4]
                                             : rows[8 * square + lane / 4][across];
        };
        warp.registers[instruction.outputs.at(square)][lane] = element(0) | element(1) << 16;
      }
    }
  }

  void copy(const Instruction& instruction, Warp& warp, std::uint32_t active) {
    const auto input = [&](std::size_t i, int lane) { return warp.registers[instruction.inputs.at(i)][lane]; };
    if (instruction.mode == "commit_group")
      return for_each_lane(active, [&](int lane) { ++warp.committed_groups[lane]; });
    if (instruction.mode == "wait_group") {
      std::erase_if(warp.copies, [&](const Copy& copy) {
        const auto left = static_cast<std::int64_t>(input(0, copy.lane));
        if ((active >> copy.lane & 1) == 0 || copy.group + left >= warp.committed_groups[copy.lane]) return false;
        shared_.finish_copy(copy.address, copy.bytes.data(), copy.bytes.size(), warp.first_thread + copy.lane);
        return true;
      });
      return;
    }
    addresses_.clear();
    for_each_lane(active, [&](int lane) {
      Copy& copy = warp.copies.emplace_back(
          Copy{lane, static_cast<std::uint32_t>(input(0, lane)), {}, warp.committed_groups[lane]});
      const std::size_t bytes = copy.bytes.size();
      const bool is_zeros = (input(3, lane) & 1) != 0;
      if (copy.address % bytes != 0 || input(1, lane) % bytes != 0) throw std::runtime_error("a misaligned copy");
      shared_.start_copy(copy.address, bytes, warp.first_thread + lane);
      if (!is_zeros) std::memcpy(copy.bytes.data(), global_.at(addresses_.emplace_back(input(1, lane)), bytes), bytes);
    });
    warp.busy |= active;
    count_traffic(sizeof(Copy::bytes));
  }

  static void shuffle(const Instruction& instruction, Warp& warp) {
    const auto input = [&](std::size_t i) -> const Lanes& { return warp.registers[instruction.inputs.at(i)]; };
    const Lanes values = input(0);
    if (static_cast<std::uint32_t>(input(3)[0]) != all_lanes) throw std::runtime_error("a shuffle of part of a warp");
    const bool is_up = instruction.mode == "up";
    const bool is_down = instruction.mode == "down";
    for (int lane = 0; lane < warp_size; ++lane) {
      const auto operand = static_cast<int>(input(1)[lane] & 31);
      const auto limit = static_cast<int>(input(2)[lane] & 31);
      const int source = is_up                        ? lane - operand
                         : is_down                    ? lane + operand
                         : instruction.mode == "bfly" ? lane ^ operand
                                                      : operand;
      warp.registers[instruction.outputs[0]][lane] =
          values[(is_up ? source >= limit : source <= limit) ? source : lane];
    }
  }

  void access(const Instruction& instruction, Warp& warp, std::uint32_t active) try {
    const bool is_store = instruction.opcode == Opcode::St;
    const std::span<const int> values = is_store ? std::span(instruction.inputs).subspan(1) : instruction.outputs;
    const auto size = static_cast<std::size_t>(instruction.type.bits / 8);
    const std::size_t bytes = size * values.size();
    addresses_.clear();
    for_each_lane(active, [&](int lane) {
      const std::uint64_t address =
          warp.registers[instruction.inputs[0]][lane] + static_cast<std::uint64_t>(instruction.offset);
      if (address % bytes != 0) throw std::runtime_error("a misaligned access");
      addresses_.push_back(address);
      std::byte* element = locate(instruction, address, bytes, warp.first_thread + lane);
      for (const int number : values) {
        std::uint64_t& value = warp.registers[number][lane];
        std::uint64_t old = 0;
        std::memcpy(&old, element, size);
        if (instruction.opcode != Opcode::Ld) {
          const std::uint64_t stored =
              is_store ? value : atomic_result(instruction, old, warp.registers[instruction.inputs[1]][lane]);
          std::memcpy(element, &stored, size);
        }
        if (!is_store) value = extended(old, instruction.type);
        element += size;
      }
    });
    if (instruction.space != Space::Global) return;
    warp.busy |= active;
    count_traffic(bytes);
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(std::string(error.what()) + ", at " + instruction.text);
  }

  std::byte* locate(const Instruction& instruction, std::uint64_t address, std::size_t bytes, int thread) {
    if (instruction.space == Space::Global) {
      if (instruction.opcode != Opcode::Ld) written_.insert(address);
      if (instruction.is_read_only && written_.contains(address))
        throw std::runtime_error("a read-only load of what the kernel writes");
      return global_.at(address, bytes);
    }
    if (instruction.space == Space::Shared) return shared_.at(address, bytes, thread, instruction.opcode != Opcode::Ld);
    if (instruction.opcode != Opcode::Ld || address + bytes > parameter_.size())
      throw std::runtime_error("a parameter out of bounds");
    return const_cast<std::byte*>(&parameter_[address]);
  }

  void count_traffic(std::size_t bytes) {
    std::ranges::sort(addresses_);
    for (std::size_t i = 0; i < addresses_.size(); ++i) {
      if (i > 0 && addresses_[i] == addresses_[i - 1]) continue;
      record_.wanted_bytes += static_cast<std::int64_t>(bytes);
      record_.wide_bytes += bytes == 16 ? 16 : 0;
      if (i == 0 || addresses_[i] / sector_bytes != addresses_[i - 1] / sector_bytes)
        record_.moved_bytes += sector_bytes;
    }
  }

  const Kernel& kernel_;
  std::span<const std::byte> parameter_;
  GlobalMemory& global_;
  SharedMemory shared_;
  std::vector<Warp> warps_;
  std::vector<std::uint64_t> addresses_;
  std::unordered_set<std::uint64_t> written_;  ///< By this block.
  LaunchRecord record_;
};

}  // namespace

LaunchRecord execute(const Kernel& kernel, Grid grid, std::span<const std::byte> parameter, GlobalMemory& memory) {
  Execution execution(kernel, grid, parameter, memory);
  const std::int64_t count = grid.sampled_blocks > 0 ? std::min(grid.sampled_blocks, grid.blocks) : grid.blocks;
  for (std::int64_t i = count; i-- > 0;) execution.run_block(i * grid.blocks / count);
  return execution.record();
}

}  // namespace weft::simulator
