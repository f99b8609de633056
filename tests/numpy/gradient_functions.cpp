// Gradients, through the public functions.

#include <tuple>

#include "tests/numpy/script.hpp"

namespace weft::script {

namespace {

AnyLazy recurrent(const AnyLazy& w, const AnyLazy& h0, const AnyLazy& xs) {
  return scan([&](auto h, auto x) { return tanh(matmul(h, w) + x); }, h0, xs);
}

AnyLazy gated(const AnyLazy& h0, const AnyLazy& gates, const AnyLazy& xs) {
  return scan([](auto h, auto gate, auto x) { return maximum(gate * h, x); }, h0, std::tie(gates, xs), 1);
}

AnyLazy wave(const AnyLazy& u0, const AnyLazy& speed, std::int64_t count) {
  const auto step = [&](auto u, auto v) { return std::tuple{u + v, v + speed * (roll(u, 1, 0) - sin(u))}; };
  return std::get<0>(iterate(step, std::tuple{u0, zeros_like(u0)}, count));
}

AnyLazy mapped(const AnyLazy& ws, const AnyLazy& xs) {
  return vmap([](auto w, auto x) { return softmax(matmul(w, x), 0); })(ws, xs);
}

}  // namespace

void add_gradient_functions(Functions& functions) {
  functions.insert({
      FUNCTION(vjp, vjp(array(v.at(0)), array(v.at(1)), arrays(v.at(2)), allow_unused)),
      FUNCTION(detach, detach(array(v.at(0)))),
      FUNCTION(recurrent, recurrent(array(v.at(0)), array(v.at(1)), array(v.at(2)))),
      FUNCTION(gated, gated(array(v.at(0)), array(v.at(1)), array(v.at(2)))),
      FUNCTION(wave, wave(array(v.at(0)), array(v.at(1)), integer(v.at(2)))),
      FUNCTION(mapped, mapped(array(v.at(0)), array(v.at(1)))),
  });
}

}  // namespace weft::script
