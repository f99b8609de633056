// scan, iterate, while_loop and vmap on a GPU.

#include <tuple>

#include "tests/runtime/gpu/support.hpp"

namespace weft::testing {
namespace {

TEST_CASE("a recurrence along any axis has the CPU's bits") {
  const auto smooth = [](auto h, auto x) { return 0.9F * h + x; };
  for (const int axis : {0, 1, 2}) AGREES((auto xs), scan(smooth, 0.0F, xs, axis), sample({5, 37, 9}));
  AGREES((auto xs), scan(smooth, 0.0F, flip(xs, 0))[-1], sample({11, 300}));
}

TEST_CASE("a step of several kernels is repeated, and differentiated") {
  const auto states = [](const auto& w, const auto& h0, const auto& xs) {
    return scan([&](auto h, auto x) { return 0.1F * h * sum(h * w, 1, keepdims) + x; }, h0, xs);
  };
  const Tensor w = sample({12}), h0 = sample({3, 12}), xs = sample({4, 3, 12});
  CHECK(agrees(states, w, h0, xs));
  CHECK(agrees([&](auto a, auto b, auto c) { return grad(sum(states(a, b, c)), a); }, w, h0, xs));
}

TEST_CASE("a stencil takes any count of steps") {
  const Slice in = slice(1, -1);
  const auto step = [=](auto u) { return at(u, in, _).set(0.5F * (u(slice(2, _), _) + roll(u, 1, 1)(in, _))); };
  for (const int count : {0, 1, 2, 5}) AGREES((auto u), iterate(step, u, count), sample({9, 40}));
  const auto poke = [](auto u) { return at(u, 3).add(u(slice(4, 5))[0]); };
  AGREES((auto u), iterate(poke, u, 4), sample({100}));
}

TEST_CASE("while_loop stops each element, or all, and throws at its limit") {
  const auto grow = [](auto x) { return 1.5F * abs(x) + 0.01F; };
  const auto is_small = [](auto x) { return x < 10; };
  AGREES((auto x), while_loop(is_small, grow, x), sample({333}));
  AGREES((auto x), while_loop([](auto y) { return sum(y) < 500; }, grow, x), sample({70}));
  Tensor x = sample({70}).to(gpu);
  CHECK_ERROR(Error, x = while_loop(is_small, grow, x, 2), "limit of 2 steps");
  CHECK(holds(x.to(cpu), sample({70})));
}

TEST_CASE("vmap") {
  const auto centred = [](auto row, auto scale) { return (row - max(row)) * scale; };
  AGREES((auto rows, auto scales), vmap(centred)(rows, scales), sample({6, 50}), sample({6}));
}

}  // namespace
}  // namespace weft::testing
