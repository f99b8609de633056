#pragma once

// Loops for the random programs. A body is a part of the program so far: the way from one value to a later one.

#include <algorithm>
#include <cstdint>
#include <tuple>
#include <vector>

#include <weft/weft.hpp>

#include "frontend/expression/compose.hpp"
#include "frontend/loops/substitute.hpp"
#include "tests/support/random/dice.hpp"

namespace weft::testing {

/// Whether the functions below write their steps out, with no loop.
inline thread_local bool writes_steps_out = false;

/// The formula `to`, as a function of the value `from` within it.
struct Path {
  AnyLazy from, to;

  [[nodiscard]] AnyLazy at(const AnyLazy& value) const {
    const detail::NodeRef end = node_of(to);
    return AnyLazy(loops::substituted({&end, 1}, {{node_of(from).get(), node_of(value)}})[0]);
  }

  /// The same in the shape and dtype of `from`, so that it can be a step.
  [[nodiscard]] AnyLazy step(const AnyLazy& state) const {
    AnyLazy next = at(state);
    if (next.ndim() == state.ndim() && next.ndim() > 0 && next.shape() != state.shape() &&
        std::ranges::equal(next.shape(), state.shape(), std::less_equal())) {
      PadWidths widths = 0;
      widths.before = widths.after = {};
      for (int axis = 0; axis < state.ndim(); ++axis) {
        widths.before.push_back((state.shape(axis) - next.shape(axis)) / 2);
        widths.after.push_back(state.shape(axis) - next.shape(axis) - widths.before.back());
      }
      next = pad(next, widths, PadMode::edge);
    }
    if (!runtime::broadcasts_to(next.shape(), state.shape())) next = state + ravel(next)[-1];
    return like(state, broadcast_to(next, state.shape()));
  }

  static AnyLazy like(const AnyLazy& state, const AnyLazy& value) {
    const bool drops_a_part = is_complex(value.dtype()) && !is_complex(state.dtype());
    return AnyLazy(detail::convert(node_of(drops_a_part ? AnyLazy(real(value)) : value), state.dtype()));
  }
};

inline AnyLazy iterated(const Path& path, std::int64_t count) {
  const auto body = [&](const AnyLazy& state) { return path.step(state); };
  if (!writes_steps_out) return iterate(body, path.from, count);
  AnyLazy state = path.from;
  static_cast<void>(body(state));  // It may throw, whatever the count.
  while (count-- > 0) state = body(state);
  return state;
}

/// Each step ends with some writes of a row, a column or an element, from any version of the state so far.
inline AnyLazy touched_up(const Path& path, std::int64_t count, std::uint64_t seed) {
  const auto body = [&](const AnyLazy& state) {
    Dice dice(seed);
    std::vector<AnyLazy> versions = {state, dice.percent(50) ? path.step(state) : state};
    for (std::int64_t writes = dice.between(1, 4); writes > 0; --writes) {
      const bool is_first_axis = dice.percent(50);
      const std::int64_t extent = state.shape(is_first_axis ? 0 : -1);
      const std::int64_t to = dice.below(extent), from = dice.below(extent);
      const AnyLazy source = dice.percent(60) ? versions.back() : dice.pick_from(versions);
      const AnyLazy part = is_first_axis ? AnyLazy(source[from]) : AnyLazy(source(ellipsis, from));
      const AnyLazy values = dice.percent(25) ? AnyLazy(ones_like(part)) : part;
      const auto write = [&](const auto& place) { return dice.percent(50) ? place.set(values) : place.add(values); };
      versions.push_back(is_first_axis ? write(at(versions.back(), to)) : write(at(versions.back(), ellipsis, to)));
    }
    return versions.back();
  };
  if (!writes_steps_out) return iterate(body, path.from, count);
  AnyLazy state = path.from;
  while (count-- > 0) state = body(state);
  return state;
}

/// One of two states, of which the second is the first as it was a step earlier.
inline AnyLazy scanned(const Path& path, const AnyLazy& inputs, std::int64_t axis, int part, bool is_last) {
  const auto body = [&](const AnyLazy& state, const AnyLazy& /*before*/, const AnyLazy& input) {
    return std::tuple{path.step(Path::like(state, state + input)), state};
  };
  std::tuple state{path.from, path.from};
  const auto part_of = [part](const auto& both) { return part == 0 ? std::get<0>(both) : std::get<1>(both); };
  std::vector<AnyLazy> states;
  for (std::int64_t step = 0; writes_steps_out && step < inputs.shape(axis); ++step) {
    state = body(std::get<0>(state), {}, moveaxis(inputs, axis, 0)[step]);
    states.push_back(part_of(state));
  }
  const AnyLazy all = writes_steps_out ? stack(states, axis) : part_of(scan(body, state, inputs, axis));
  return is_last ? all[-1] : all;
}

/// Each step adds the row of a table, or the elements, that its input picks.
inline AnyLazy looked_up(const Path& path, const AnyLazy& table, const AnyLazy& picks, bool is_last) {
  const AnyLazy indices = (picks & 0xFF) % table.shape(0);
  const auto body = [&](const AnyLazy& state, const AnyLazy& index) {
    return path.step(Path::like(state, state + table(index)));
  };
  std::vector<AnyLazy> states;
  for (std::int64_t step = 0; writes_steps_out && step < picks.shape(0); ++step)
    states.push_back(body(step == 0 ? path.from : states.back(), indices[step]));
  const AnyLazy all = writes_steps_out ? stack(states) : scan(body, path.from, indices);
  return is_last ? all[-1] : all;
}

/// Each element takes as many steps as `counts` says, which broadcasts to it, up to 3.
inline AnyLazy counted_down(const Path& path, const AnyLazy& counts) {
  const AnyLazy first = broadcast_to(counts & 3, path.from.shape());
  const auto goes_on = [](const AnyLazy& /*state*/, const AnyLazy& left) { return left > 0; };
  const auto body = [&](const AnyLazy& state, const AnyLazy& left) { return std::tuple{path.step(state), left - 1}; };
  if (!writes_steps_out)
    return std::get<0>(
        while_loop(goes_on, body, std::tuple{path.from, counts.ndim() == 0 ? AnyLazy(counts & 3) : first}));
  AnyLazy state = path.from;
  for (int step = 0; step < 3; ++step) state = where(first > step, path.step(state), state);
  return state;
}

inline AnyLazy mapped(const Path& path, const AnyLazy& inputs) {
  const auto function = [&](const AnyLazy& input) { return path.at(Path::like(path.from, path.from + input)); };
  if (!writes_steps_out) return vmap(function)(inputs);
  std::vector<AnyLazy> each;
  for (std::int64_t i = 0; i < inputs.shape(0); ++i) each.push_back(function(inputs[i]));
  return stack(each);
}

}  // namespace weft::testing
