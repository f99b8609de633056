// Whole jobs, whose start and end jobs.py watches: mpi_job SCENE [FILE]

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <string_view>
#include <thread>

#include <fmt/format.h>
#include <weft/mpi.hpp>
#include <weft/weft.hpp>

namespace {

using namespace weft;

void say(std::string_view text) {
  fmt::print("{}\n", text);
  std::fflush(stdout);
}

/// The last process leaves while the others go on.
void leave_early(Device group, int status) {
  const Tensor x = arange(100.0).to(group);
  if (mpi::rank(group) + 1 == mpi::size(group)) std::exit(status);
  for (int attempt = 0; attempt < 2; ++attempt) {
    try {
      say(fmt::format("sum {}", item(sum(roll(x, 1)))));
    } catch (const DeviceError& error) {
      say(error.what());
    }
  }
}

/// The last process is killed at some point of the saves.
[[noreturn]] void die_while_saving(Device group, const char* path) {
  Tensor x = zeros(spec<double>({600, 600}, group));
  save(path, x);
  if (mpi::rank(group) + 1 == mpi::size(group)) {
    std::thread([] {
      std::this_thread::sleep_for(std::chrono::milliseconds(300));
      std::raise(SIGKILL);
    }).detach();
  }
  while (true) save(path, x += 1);
}

/// The program starts and ends MPI itself, and a tensor outlives that.
void own_mpi() {
  MPI_Init(nullptr, nullptr);
  const Tensor x = arange(100.0).to(mpi::world());
  say(fmt::format("sum {}", item(sum(roll(x, 1)))));
  MPI_Finalize();
  try {
    say(fmt::format("late sum {}", item(sum(x))));
  } catch (const DeviceError& error) {
    say(error.what());
  }
}

/// Each of two processes sends the other over 2 GiB in one exchange.
void swap_large_halves(Device group) {
  constexpr std::int64_t count = 2 * ((std::int64_t{1} << 31) + 12'345);
  const auto pattern = astype<std::uint8_t>(arange(count) % 251);
  const Tensor x = pattern.to(group);
  const Tensor flipped = flip(x);
  say(fmt::format("sent {} bytes", mpi::traffic(group).bytes));
  say(fmt::format("{} differ", item(count_nonzero(flipped != flip(pattern)))));
}

}  // namespace

int main(int argc, char** argv) try {
  const std::string_view scene = argc > 1 ? argv[1] : "";
  if (scene == "own_mpi") return own_mpi(), 0;
  const Device group = mpi::world();
  if (scene == "threads") say(fmt::format("threads {}", num_threads()));
  if (scene == "leave" || scene == "fail") leave_early(group, scene == "fail" ? 3 : 0);
  if (scene == "quit") {
    const auto quit = vectorize([](double value) { return value < 99'999 ? value : (std::exit(4), 0); });
    say(to_string(sum(quit(arange(100'000.0).to(group)))));
  }
  if (scene == "save") save(argv[2], reshape(arange(7 * 5.0), {7, 5}).to(group));
  if (scene == "load") say(fmt::format("sum {}", item(sum(load<double>(argv[2], group)))));
  if (scene == "die") die_while_saving(group, argv[2]);
  if (scene == "large") swap_large_halves(group);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
