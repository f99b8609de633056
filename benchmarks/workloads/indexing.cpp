#include "benchmarks/workloads/workload.hpp"

namespace bench {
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

auto running_total(const Tensor<float>& x) { return cumulative_sum(x, 0); }

auto add_at(const Tensor<float>& x, const Tensor<float>& y, const Tensor<std::int64_t>& ids) {
  return at(x, ids).add(y);
}

auto sorted(const Tensor<float>& x) { return sort(x); }

const Workloads registered = {
    {"embedding_mean", in_either(embedding_mean<float>, embedding_mean<double>)},
    {"running_return", in_either(running_return<float>, running_return<double>)},
    {"pick_columns", in_either(pick_columns<float>, pick_columns<double>)},
    {"running_return_columns", in_either(running_return_columns<float>, running_return_columns<double>)},
    {"running_total", with_formula(running_total)},
    {"add_at", with_formula(add_at)},
    {"sorted", with_formula(sorted)},
};

}  // namespace
}  // namespace bench
