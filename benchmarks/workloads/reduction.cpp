#include "benchmarks/workloads/activations.hpp"
#include "benchmarks/workloads/workload.hpp"

namespace bench {
namespace {

using namespace weft;

template <class T>
auto softmax_rows(const Tensor<T>& x) {
  return row_softmax(x);
}

template <class T>
auto layer_norm(const Tensor<T>& x, const Tensor<T>& gain, const Tensor<T>& bias) {
  const auto d = x - mean(x, -1, keepdims);
  return d / sqrt(mean(d * d, -1, keepdims) + 1e-5) * gain + bias;
}

template <class T>
auto standardize_columns(const Tensor<T>& x) {
  const auto d = x - mean(x, 0);
  return d / sqrt(mean(d * d, 0));
}

template <class T>
auto nearest_centroid(const Tensor<T>& points, const Tensor<T>& centroids) {
  const auto d = points(_, newaxis, _) - centroids(newaxis, _, _);
  return argmin(sum(d * d, -1), 1);
}

template <class T>
auto nbody(const Tensor<T>& position, const Tensor<T>& mass) {
  const auto d = position(newaxis, _, _) - position(_, newaxis, _);
  const auto r2 = sum(d * d, -1) + 0.01;
  return sum(d * (mass / (r2 * sqrt(r2)))(_, _, newaxis), 1);
}

template <class T>
auto cross_entropy(const Tensor<T>& logits, const Tensor<std::int64_t>& label) {
  const auto top = max(logits, -1, keepdims);
  const auto log_sum = top + log(sum(exp(logits - top), -1, keepdims));
  return mean(log_sum - take_along_axis(logits, label, 1));
}

template <class T>
auto cross_entropy_grad(const Tensor<T>& logits, const Tensor<std::int64_t>& label) {
  const auto loss = cross_entropy(logits, label);
  return std::tuple(loss, grad(loss, logits));
}

template <class T>
auto masked_mean(const Tensor<T>& x, const Tensor<bool>& missing) {
  return sum(where(missing, 0.0, x), 0) / astype<float>(sum(~missing, 0));
}

template <class T>
auto softmax_columns(const Tensor<T>& x) {
  const auto e = exp(x - max(x, 0, keepdims));
  return e / sum(e, 0, keepdims);
}

template <class T>
auto center_middle_axis(const Tensor<T>& x) {
  return x - mean(x, 1, keepdims);
}

template <class T>
auto argmin_columns(const Tensor<T>& x) {
  return argmin(x * x, 0);
}

auto total(const Tensor<float>& x) { return sum(x); }

const Workloads registered = {
    {"softmax", in_any(softmax_rows<float>, softmax_rows<double>, softmax_rows<bfloat16>)},
    {"softmax_grad", with_vjp(softmax_rows<float>)},
    {"layer_norm", in_either(layer_norm<float>, layer_norm<double>)},
    {"layer_norm_grad", with_vjp(layer_norm<float>)},
    {"standardize_columns", in_either(standardize_columns<float>, standardize_columns<double>)},
    {"nearest_centroid", in_either(nearest_centroid<float>, nearest_centroid<double>)},
    {"nbody", in_either(nbody<float>, nbody<double>)},
    {"nbody_grad", with_vjp(nbody<float>)},
    {"cross_entropy", in_either(cross_entropy<float>, cross_entropy<double>)},
    {"cross_entropy_grad", in_either(cross_entropy_grad<float>, cross_entropy_grad<double>)},
    {"masked_mean", in_either(masked_mean<float>, masked_mean<double>)},
    {"softmax_columns", in_either(softmax_columns<float>, softmax_columns<double>)},
    {"center_middle_axis", in_either(center_middle_axis<float>, center_middle_axis<double>)},
    {"argmin_columns", in_either(argmin_columns<float>, argmin_columns<double>)},
    {"total", with_formula(total)},
};

}  // namespace
}  // namespace bench
