#include "benchmarks/peers/workload.hpp"

namespace peers {
namespace {

using namespace weft;

template <class T>
auto embedding_mean(const Tensor<T>& table, const Tensor<std::int64_t>& ids) {
  return mean(table(ids), 1);
}

template <class T>
auto running_return(const Tensor<T>& x) {
  return exp(cumulative_sum(0.01 * x, 1));
}

template <class T>
auto pick_columns(const Tensor<T>& table, const Tensor<std::int64_t>& ids) {
  return 2 * table(_, ids);
}

template <class T>
auto running_return_columns(const Tensor<T>& x) {
  return exp(cumulative_sum(0.01 * x, 0));
}

}  // namespace

Workloads indexing_workloads() {
  return {
      {"embedding_mean", in_either(embedding_mean<float>, embedding_mean<double>)},
      {"running_return", in_either(running_return<float>, running_return<double>)},
      {"pick_columns", in_either(pick_columns<float>, pick_columns<double>)},
      {"running_return_columns", in_either(running_return_columns<float>, running_return_columns<double>)},
  };
}

}  // namespace peers
