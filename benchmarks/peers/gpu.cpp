#include "benchmarks/peers/workload.hpp"

namespace peers {
namespace {

using namespace weft;

auto product_by_rows(const Tensor<bfloat16>& a, const Tensor<bfloat16>& b) { return matmul(a, transpose(b)); }

auto running_total(const Tensor<float>& x) { return cumulative_sum(x, 0); }

auto total(const Tensor<float>& x) { return sum(x); }

auto powers(const Tensor<float>& x, const Tensor<float>& y) { return log1p(x) + pow(x, y); }

auto add_at(const Tensor<float>& x, const Tensor<float>& y, const Tensor<std::int64_t>& ids) {
  return at(x, ids).add(y);
}

auto sorted(const Tensor<float>& x) { return sort(x); }

auto job_for(auto* formula) {
  return [formula](const Arrays& inputs) { return make_job(formula, inputs); };
}

}  // namespace

Workloads gpu_workloads() {
  return {
      {"product_by_rows", job_for(product_by_rows)},
      {"running_total", job_for(running_total)},
      {"total", job_for(total)},
      {"powers", job_for(powers)},
      {"add_at", job_for(add_at)},
      {"sorted", job_for(sorted)},
  };
}

}  // namespace peers
