// The code of docs/guide/mpi.md. It prints the same with any number of processes: mpirun -n 4 cluster

#include <cstdio>
#include <exception>
#include <iostream>

#include <weft/mpi.hpp>
#include <weft/weft.hpp>

#include "../check.hpp"

using namespace weft;

namespace {

const Slice in = slice(1, -1);

auto neighbours(const Lazy<double>& u) {
  return u(slice(-2), in) + u(slice(2, _), in) + u(in, slice(-2)) + u(in, slice(2, _));
}

Tensor<double> heat(Device cluster) {
  const std::int64_t n = 300;
  Tensor u = zeros(spec<double>({n, n}, cluster));  // Each process holds a slab of rows.
  u[0] = 1;
  u(in, in) = 0.25 * neighbours(u);  // The halo follows from the slices.

  const auto step = [](const Lazy<double>& v) { return at(v, in, in).set(0.25 * neighbours(v)); };
  u = iterate(step, u, 100);  // One deeper halo serves many steps.

  const double energy = item(sum(u * u));  // The same on every process, and for any number of them.
  if (mpi::rank(cluster) == 0) std::printf("energy %a\n", energy);
  return u;
}

void placing(Device cluster) {
  Generator rng(7);
  const Tensor x = rng.normal({1000, 8}).to(cluster);  // Each draws only its own rows.
  const Tensor by_columns = mpi::place(x, cluster, SplitAxis{1});
  Tensor weights = zeros(spec<double>({8}, cluster, mpi::replicated));
  weights = mean(x, 0);
  const Tensor sorted = sort(by_columns - weights, 0);
  const Tensor lowest = sorted[0].to(Device::cpu());  // On every process.
  check(array_equal(lowest, (min(x, 0) - weights).to(Device::cpu())));
}

void own_rows(Device cluster) {
  Tensor u = zeros(spec<double>({100, 3}, cluster));
  View mine = mpi::local(u);
  const Slice rows = mpi::local_rows(u);
  mine(_, 0) = arange(100.0)(rows);
  double total = item(sum(mine));
  MPI_Allreduce(MPI_IN_PLACE, &total, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  check(total == item(sum(u)));
}

void files(Device cluster, const Tensor<double>& u) {
  save("u.npy", u);
  const Tensor w = load<double>("u.npy", cluster);
  check(array_equal(u, w));
  if (mpi::rank(cluster) == 0) std::remove("u.npy");
}

}  // namespace

int main() try {
  const Device cluster = mpi::world();
  const Tensor u = heat(cluster);
  placing(cluster);
  own_rows(cluster);
  files(cluster, u);
  return failures == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << "cluster: " << error.what() << '\n';
  return 1;
}
