#pragma once

// A loop whose step is a list of launches. They follow the loop's own launch in the program, and have slots of their
// own. All their memory is among the temporaries of that launch, so a step allocates nothing.

#include <array>
#include <cstdint>
#include <memory_resource>
#include <tuple>
#include <vector>

#include "graph/loops/outline.hpp"

namespace weft::runtime {

/// A position among a plan's sizes: the values of its graph's symbols, and then the results of its SizeSteps.
using SizeId = int;

/// How far along one axis a node of a step reads from its own position. See time_tiles.hpp.
struct Move {
  enum class Kind : std::uint8_t {
    Slice,   ///< From `start + a` to `b` further.
    Update,  ///< The values of a slice that is written, at `-start`.
    Clamp,   ///< These three pad an extent of `a` to `b`.
    Mirror,
    Wrap,
  };

  int reader = 0, input = 0;  ///< The nodes that depend on a state, numbered in order.
  Kind kind = Kind::Slice;
  graph::Slot start = graph::absent;
  SizeId a = 0, b = 0;

  static auto fields(auto& self) { return std::tie(self.reader, self.input, self.kind, self.start, self.a, self.b); }
};

/// An axis of the states on which the launches of a step compute only a window.
struct LocalAxis {
  SizeId extent = 0;
  std::int64_t granule = 1;   ///< Windows should start at multiples of this.
  std::int64_t shortest = 1;  ///< A shorter window would spend too much on its halo.
  std::vector<Move> moves{};  ///< In the order of their readers.
  std::vector<int> stored{};  ///< The nodes that pass through memory from one launch to another.

  static auto fields(auto& self) { return std::tie(self.extent, self.granule, self.shortest, self.moves, self.stored); }
};

struct Repeat {
  /// A slot of the step that keeps the address in a slot of the plan around it.
  struct Fixed {
    graph::Slot slot, source;
    static auto fields(auto& self) { return std::tie(self.slot, self.source); }
  };
  /// Steps write to `last` and `spare` by turns. Without a spare, they update `last` in place.
  struct State {
    graph::Slot read, write;           ///< Of the step.
    graph::Slot initial, last, spare;  ///< Of the plan around it.
    SizeId bytes;
    static auto fields(auto& self) {
      return std::tie(self.read, self.write, self.initial, self.last, self.spare, self.bytes);
    }
  };
  struct Stack {
    graph::Slot write, array;
    SizeId bytes;  ///< Of one step.
    bool is_flipped;
    static auto fields(auto& self) { return std::tie(self.write, self.array, self.bytes, self.is_flipped); }
  };

  int launch_count = 0;  ///< With those of inner loops.
  SizeId count = 0;
  graph::Slot counters = 0;  ///< As in graph::LoopStep.
  int slot_count = 0;
  bool has_condition = false;
  std::vector<Fixed> fixed{};
  std::vector<State> states{};
  std::vector<Stack> stacks{};
  std::vector<LocalAxis> axes{};  ///< None, one or two.
  SizeId bytes_in_use = 0;        ///< By one step.

  static auto fields(auto& self) {
    return std::tie(self.launch_count, self.count, self.counters, self.slot_count, self.has_condition, self.fixed,
                    self.states, self.stacks, self.axes, self.bytes_in_use);
  }
};

/// The slots of a loop's steps, on any device.
class StepSlots {
 public:
  StepSlots(const Repeat& repeat, const std::uint64_t* outer, const std::int64_t* sizes);
  StepSlots(const StepSlots&) = delete;
  StepSlots& operator=(const StepSlots&) = delete;
  ~StepSlots() = default;

  [[nodiscard]] std::int64_t count() const { return count_; }
  [[nodiscard]] const std::uint64_t* data() const { return words_.data(); }

  /// Where a state is after that many steps. After all of them, that is its `last`.
  [[nodiscard]] std::uint64_t address_after(const Repeat::State& state, std::int64_t steps) const {
    if (state.spare == graph::absent) return outer_[state.last];
    return outer_[steps == 0 ? state.initial : ((count_ - steps) & 1) == 0 ? state.last : state.spare];
  }

  void go_to(std::int64_t step) {
    const std::array<std::uint64_t, 2> positions = {static_cast<std::uint64_t>(step),
                                                    static_cast<std::uint64_t>(count_ - 1 - step)};
    words_[repeat_.counters] = positions[0];
    words_[repeat_.counters + 1] = positions[1];
    for (const Repeat::State& state : repeat_.states) {
      words_[state.read] = address_after(state, step);
      words_[state.write] = address_after(state, step + 1);
    }
    for (const Repeat::Stack& stack : repeat_.stacks) {
      words_[stack.write] =
          outer_[stack.array] + positions[stack.is_flipped ? 1 : 0] * static_cast<std::uint64_t>(sizes_[stack.bytes]);
    }
  }

  void set_window(int axis, std::int64_t first, std::int64_t length) {
    const int slot = repeat_.counters + graph::LoopStep::first_window + 2 * axis;
    words_[slot] = static_cast<std::uint64_t>(first);
    words_[slot + 1] = static_cast<std::uint64_t>(length);
  }

  /// Calls `copy(to, from, bytes)` for each state that must move before the first step, or after `steps` of them.
  void copy_in(const auto& copy) const {
    for (const Repeat::State& state : repeat_.states) {
      if (state.spare == graph::absent) copy(outer_[state.last], outer_[state.initial], bytes_of(state));
    }
  }
  void copy_out(std::int64_t steps, const auto& copy) const {
    for (const Repeat::State& state : repeat_.states) {
      const std::uint64_t now = address_after(state, steps);
      if (now != outer_[state.last]) copy(outer_[state.last], now, bytes_of(state));
    }
  }

  [[nodiscard]] std::size_t bytes_of(const Repeat::State& state) const {
    return static_cast<std::size_t>(sizes_[state.bytes]);
  }

 private:
  const Repeat& repeat_;
  const std::uint64_t* outer_;
  const std::int64_t* sizes_;
  std::int64_t count_;
  std::array<std::byte, 2048> buffer_;
  std::pmr::monotonic_buffer_resource memory_;
  std::pmr::vector<std::uint64_t> words_;
};

}  // namespace weft::runtime
