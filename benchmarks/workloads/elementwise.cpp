#include "benchmarks/workloads/activations.hpp"
#include "benchmarks/workloads/workload.hpp"

namespace bench {
namespace {

using namespace weft;

template <class T>
auto triad(const Tensor<T>& a, const Tensor<T>& b, const Tensor<T>& c) {
  return 2 * a + b * c;
}

template <class T>
auto bias_gelu(const Tensor<T>& x, const Tensor<T>& b) {
  return gelu(x + b);
}

template <class T>
auto black_scholes(const Tensor<T>& spot, const Tensor<T>& strike, const Tensor<T>& years) {
  const double rate = 0.1, vol = 0.2;
  const auto spread = vol * sqrt(years);
  const auto d1 = (log(spot / strike) + (rate + 0.5 * vol * vol) * years) / spread;
  const auto d2 = d1 - spread;
  const auto discounted = strike * exp(-rate * years);
  const auto n1 = 0.5 + 0.5 * erf(d1 * 0.7071067811865476);
  const auto n2 = 0.5 + 0.5 * erf(d2 * 0.7071067811865476);
  const auto call = spot * n1 - discounted * n2;
  return std::tuple(call, call - spot + discounted);
}

template <class T>
auto haversine(const Tensor<T>& lat1, const Tensor<T>& lon1, const Tensor<T>& lat2, const Tensor<T>& lon2) {
  const auto h = pow(sin((lat2 - lat1) / 2), 2) + cos(lat1) * cos(lat2) * pow(sin((lon2 - lon1) / 2), 2);
  return 2 * atan2(sqrt(h), sqrt(1 - h));
}

template <class T>
auto adam(const Tensor<T>& p, const Tensor<T>& g, const Tensor<T>& m, const Tensor<T>& v) {
  const auto next_m = 0.9 * m + 0.1 * g;
  const auto next_v = 0.999 * v + 0.001 * g * g;
  return std::tuple(p - 0.001 * next_m / (sqrt(next_v) + 1e-8), next_m, next_v);
}

auto powers(const Tensor<float>& x, const Tensor<float>& y) { return log1p(x) + pow(x, y); }

const Workloads registered = {
    {"triad_16", in_either(triad<float>, triad<double>)},
    {"triad_64k", in_either(triad<float>, triad<double>)},
    {"triad_16m", in_either(triad<float>, triad<double>)},
    {"bias_gelu", in_either(bias_gelu<float>, bias_gelu<double>)},
    {"bias_gelu_grad", with_vjp(bias_gelu<float>)},
    {"black_scholes", in_either(black_scholes<float>, black_scholes<double>)},
    {"haversine", in_either(haversine<float>, haversine<double>)},
    {"adam", in_either(adam<float>, adam<double>)},
    {"powers", with_formula(powers)},
};

}  // namespace
}  // namespace bench
