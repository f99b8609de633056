#include "benchmarks/workloads/activations.hpp"
#include "benchmarks/workloads/workload.hpp"

namespace bench {
namespace {

using namespace weft;

template <class T>
auto product(const Tensor<T>& a, const Tensor<T>& b) {
  return matmul(a, b);
}

template <class T>
auto dense_gelu(const Tensor<T>& x, const Tensor<T>& w, const Tensor<T>& b) {
  return gelu(matmul(x, w) + b);
}

template <class T>
auto covariance_update(const Tensor<T>& f, const Tensor<T>& p, const Tensor<T>& q) {
  return matmul(matmul(f, p), matrix_transpose(f)) + q;
}

template <class T>
auto attention(const Tensor<T>& q, const Tensor<T>& k, const Tensor<T>& v) {
  return matmul(row_softmax(matmul(q, matrix_transpose(k)) * 0.125), v);
}

template <class T>
auto gram(const Tensor<T>& a) {
  return matmul(transpose(a), a);
}

auto product_by_rows(const Tensor<bfloat16>& a, const Tensor<bfloat16>& b) { return matmul(a, transpose(b)); }

const Workloads registered = {
    {"matmul_1024", in_either(product<float>, product<double>)},
    {"product", in_any(product<float>, product<double>, product<bfloat16>)},
    {"dense_gelu", in_any(dense_gelu<float>, dense_gelu<double>, dense_gelu<bfloat16>)},
    {"dense_gelu_grad", with_vjp(dense_gelu<float>)},
    {"covariance_update", in_either(covariance_update<float>, covariance_update<double>)},
    {"attention", in_any(attention<float>, attention<double>, attention<bfloat16>)},
    {"attention_grad", with_vjp(attention<float>)},
    {"matrix_vector", in_either(product<float>, product<double>)},
    {"vector_matrix", in_either(product<float>, product<double>)},
    {"gram", in_either(gram<float>, gram<double>)},
    {"product_by_rows", with_formula(product_by_rows)},
};

}  // namespace
}  // namespace bench
