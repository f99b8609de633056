#pragma once

// Loops and vmap. The bodies are bounded, so that their slopes do not grow too steep for finite differences.

#include <cstdint>
#include <tuple>

#include "tests/frontend/gradient/draft.hpp"

namespace weft::testing::gradient {

struct LoopBody {
  const char* name;
  /// Of a state of rank 1 or more, a value of its shape, and one that broadcasts to it.
  Value (*apply)(const Value& h, const Value& x, const Value& w);
};

#define BODY(...) \
  {#__VA_ARGS__, [](const Value& h, [[maybe_unused]] const Value& x, const Value& w) -> Value { return __VA_ARGS__; }}

inline const LoopBody loop_bodies[] = {
    BODY(sin(h * w + x)),
    BODY(0.5 * h + w * x),
    BODY(sin(roll(h, 1, -1) * w) + x / 2),
    BODY(tanh(h + mean(h * x) * w)),
    BODY(at(h, 0).set(sin(sum(x* w, 0) + h[-1]))),
    BODY(tanh(matmul(h, cos(outer(arange(h.shape(-1)) + sum(w), arange(h.shape(-1)) / 9.0)) / 9) + x)),
    BODY(where(arange(h.shape(-1)) % 2 == 0, sin(w + h), x)),
    BODY(iterate([&](auto v) { return sin(v * h + w); }, x, 2)),
    BODY(flip(scan([&](auto v, auto y) { return sin(v + y * sum(w)); }, x[0], h), 0)),
    BODY(broadcast_to(sin(w), h.shape())),
};

#undef BODY

inline Value scan_step(Draft& draft) {
  const LoopBody& body = draft.choose(loop_bodies);
  const Value xs = draft.nonempty_operand(2, 3);
  const std::int64_t axis = draft.axis(xs.ndim());
  const Shape shape = moveaxis(xs, axis, 0)[0].shape();
  const Value h0 = draft.operand_of(shape);
  const Value w = draft.operand_within(shape);
  const bool goes_back = draft.chance("flipped", 25);
  const auto [hs, lagging] = scan([&](auto h, auto g, auto x) { return std::tuple{body.apply(h, x + g / 4, w), h}; },
                                  std::tuple{h0, zeros(shape)}, goes_back ? flip(xs, axis) : xs, axis);
  if (axis == 0 && draft.chance("last")) return hs[-1] * lagging[-1];
  return goes_back ? flip(hs, axis) : hs;
}

inline Value iterate_step(Draft& draft) {
  const LoopBody& body = draft.choose(loop_bodies);
  const Value h0 = draft.nonempty_operand(1, 3);
  const Value x = draft.operand_of(h0.shape());
  const Value w = draft.operand_within(h0.shape());
  return iterate([&](auto h) { return body.apply(h, x, w); }, h0, draft.integer("count", 0, 4));
}

inline Value vmap_step(Draft& draft) {
  const LoopBody& body = draft.choose(loop_bodies);
  const Value hs = draft.nonempty_operand(2, 3);
  const Value x = draft.operand_of(hs[0].shape());
  const Value ws = draft.operand_of(hs.shape());
  return vmap([&](auto h, auto w) { return body.apply(h, x, w); })(hs, ws);
}

inline const StepKind loop_steps[] = {
    {"scan", scan_step},
    {"scan", scan_step},
    {"iterate", iterate_step},
    {"vmap", vmap_step},
};

}  // namespace weft::testing::gradient
