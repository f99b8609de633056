// One side of one program, for cluster.py: weft-cluster PROGRAM SIZE SIDE SECONDS. The side is "threads", "processes"
// or "hand". The first process prints its figures as JSON.

#include <algorithm>
#include <cstdio>
#include <exception>
#include <memory_resource>
#include <string>
#include <vector>

#include <fmt/format.h>
#include <weft/memory.hpp>
#include <weft/mpi.hpp>

#include "benchmarks/mpi/programs.hpp"

namespace {

using bench::mpi::Program;

/// The most bytes that weft has in tensors and temporaries while it lives.
class PeakMemory final : public std::pmr::memory_resource {
 public:
  PeakMemory() { weft::set_memory_resource(this); }
  PeakMemory(const PeakMemory&) = delete;
  PeakMemory& operator=(const PeakMemory&) = delete;
  ~PeakMemory() override { weft::set_memory_resource(nullptr); }

  std::size_t peak = 0;

 private:
  void* do_allocate(std::size_t bytes, std::size_t alignment) override {
    peak = std::max(peak, live_ += bytes);
    return weft::default_memory_resource()->allocate(bytes, alignment);
  }
  void do_deallocate(void* block, std::size_t bytes, std::size_t alignment) override {
    live_ -= bytes;
    weft::default_memory_resource()->deallocate(block, bytes, alignment);
  }
  [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  std::size_t live_ = 0;
};

/// The seconds of each run, of which there is at least one. The first process's clock decides when to stop.
std::vector<double> run_for(const Program& program, double seconds) {
  std::vector<double> times;
  const double start = MPI_Wtime();
  for (int goes_on = 1; goes_on != 0; MPI_Bcast(&goes_on, 1, MPI_INT, 0, MPI_COMM_WORLD)) {
    const double before = MPI_Wtime();
    program.run();
    times.push_back(MPI_Wtime() - before);
    goes_on = MPI_Wtime() - start < seconds ? 1 : 0;
  }
  return times;
}

void measure(const std::string& name, std::int64_t size, const std::string& side, double seconds) {
  const weft::Device world = weft::mpi::world();
  const auto make = [&] {
    return side == "hand" ? bench::mpi::by_hand(name, size)
                          : bench::mpi::in_weft(name, size, side == "threads" ? weft::Device::cpu() : world);
  };
  double result = 0;
  std::size_t peak = 0;
  {
    const PeakMemory memory;
    const Program program = make();
    program.run();
    result = program.result();
    peak = memory.peak;
  }
  const Program program = make();
  run_for(program, seconds);
  const weft::mpi::Traffic before = weft::mpi::traffic(world);
  std::vector<double> times = run_for(program, seconds);
  const weft::mpi::Traffic after = weft::mpi::traffic(world);
  std::ranges::sort(times);
  const auto per_step = [&](std::int64_t count) {
    return static_cast<double>(count) / static_cast<double>(times.size()) / program.steps;
  };
  if (weft::mpi::rank(world) > 0) return;
  fmt::print(R"({{"seconds":{},"result":{},"peak":{},"messages":{},"bytes":{},"rounds":{}}})"
             "\n",
             times[times.size() / 2] / program.steps, result, peak, per_step(after.messages - before.messages),
             per_step(after.bytes - before.bytes), per_step(after.rounds - before.rounds));
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 5) {
    std::fputs("usage: weft-cluster heat|iterate|kmeans|scatter|gradients SIZE threads|processes|hand SECONDS\n",
               stderr);
    return 2;
  }
  measure(argv[1], std::stoll(argv[2]), argv[3], std::stod(argv[4]));
} catch (const std::exception& error) {
  std::fprintf(stderr, "weft-cluster: %s\n", error.what());
  return 1;
}
