// A sparse matrix in compressed sparse row form, times a vector. check.py has it in NumPy.

#include <cstdint>
#include <cstdio>
#include <exception>
#include <stdexcept>
#include <string>

#include <weft/weft.hpp>

namespace {

using namespace weft;
using std::int64_t;

/// Row `i` holds `data[k]` in column `indices[k]`, for each `k` from `indptr[i]` up to `indptr[i + 1]`.
Tensor<double> sparse_product(const Lazy<double>& data, const Lazy<int64_t>& indices, const Lazy<int64_t>& indptr,
                              const Lazy<double>& x) {
  Tensor y = zeros(indptr.size() - 1);
  const auto rows = repeat(arange(y.size()), diff(indptr));
  y(rows) += data * x(indices);  // The products are never stored, and a row that repeats gets them all.
  return y;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) {
    std::fputs("usage: spmv FILE Y.npy, where the .npz or .safetensors FILE has data, indices, indptr and x\n", stderr);
    return 2;
  }
  const auto arrays = load_all(argv[1]);
  const auto vector = [&](const std::string& name) {
    if (!arrays.contains(name) || arrays.at(name).ndim() != 1) throw std::runtime_error("no vector is named " + name);
    return arrays.at(name);
  };
  save(argv[2], sparse_product(vector("data"), vector("indices"), vector("indptr"), vector("x")));
  std::printf("wrote %s\n", argv[2]);
} catch (const std::exception& error) {
  std::fprintf(stderr, "spmv: %s\n", error.what());
  return 1;
}
