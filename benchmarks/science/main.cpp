// Solvers, transforms, statistics and text in their natural spellings, for science.py. A job's inputs are inputs.npz or
// table.csv. With WEFT_BENCH_EIGEN set, Eigen does the jobs on small matrices instead.

#include <complex>
#include <cstdlib>
#include <map>

#include <weft/fft.hpp>
#include <weft/linalg.hpp>

#include "benchmarks/program/jobs.hpp"
#include "benchmarks/science/fixed_sizes.hpp"

namespace bench {
namespace {

using namespace weft;
using Inputs = std::map<std::string, AnyTensor>;

Job in_eigen(const Inputs& inputs) {
  return [a = inputs.at("a").as<double>(), b = inputs.contains("b") ? inputs.at("b").as<double>().data() : nullptr,
          inputs] {
    Tensor result = empty(b != nullptr ? inputs.at("b").shape() : a.shape());
    solve_in_eigen(static_cast<int>(a.shape(-1)), a.shape(0), a.data(), b, result.data(), num_threads());
    return result;
  };
}

#define JOB(name, ...) {#name, [](const Inputs& in) -> AnyTensor { return __VA_ARGS__; }}

const std::map<std::string, AnyTensor (*)(const Inputs&)> formulas = {
    JOB(solve, linalg::solve(in.at("a"), in.at("b"))),
    JOB(inv, linalg::inv(in.at("a"))),
    JOB(cholesky, linalg::cholesky(in.at("a"))),
    JOB(eigh, eval(linalg::eigh(in.at("a"))).eigenvalues),
    JOB(svd, eval(linalg::svd(in.at("a"))).S),
    JOB(fft, fft::fft(in.at("a"))),
    JOB(rfft, fft::rfft(in.at("a"))),
    JOB(fft2, fft::fft2(in.at("a"))),
    JOB(rfft2, fft::rfft2(in.at("a"))),
    JOB(quantile, quantile(in.at("a"), in.at("b"))),
    JOB(partition, eval(partition(in.at("a"), 1000))(1000)),
    JOB(interp, interp(in.at("a"), in.at("b"), in.at("c"))),
    JOB(erfc, erfc(in.at("a"))),
    JOB(erfinv, erfinv(in.at("a"))),
    JOB(lgamma, lgamma(in.at("a"))),
    JOB(gamma, gamma(in.at("a"))),
    JOB(cbrt, cbrt(in.at("a"))),
    JOB(exp2, exp2(in.at("a"))),
};

Job job_of(const std::string& name, const std::filesystem::path& folder) {
  if (name.starts_with("csv")) return [folder] { return load_csv(folder / "table.csv"); };
  const Inputs inputs = load_all(folder / "inputs.npz");
  if (std::getenv("WEFT_BENCH_EIGEN") != nullptr) return in_eigen(inputs);
  return [formula = formulas.at(name.substr(0, name.find('_'))), inputs] { return formula(inputs); };
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) { return bench::serve_jobs(argc, argv, bench::job_of); }
