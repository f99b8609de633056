// The flow in a unit square whose lid slides at unit speed, by Chorin's projection method. check.py has it in NumPy.

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <exception>
#include <string_view>
#include <tuple>

#include <weft/weft.hpp>

#include "../common/processes.hpp"

namespace {

using namespace weft;

constexpr double viscosity = 0.01;  // A Reynolds number of 100.
constexpr int pressure_sweeps = 20;

using Field = Lazy<double>;
const Slice in = slice(1, -1);

// Each is a formula for the points that are not on a wall. Axis 0 is y.
auto along_x(const Field& f) { return f(in, slice(2, _)) - f(in, slice(-2)); }
auto along_y(const Field& f) { return f(slice(2, _), in) - f(slice(-2), in); }
auto around(const Field& f) { return f(in, slice(2, _)) + f(in, slice(-2)) + f(slice(2, _), in) + f(slice(-2), in); }

auto simulate(int points, int steps, Device device) {
  const double h = 1.0 / (points - 1);
  const double dt = std::min(h * h / (5 * viscosity), viscosity);
  const Tensor rest = zeros(spec<double>({points, points}, device));

  const auto step = [&](const Field& u, const Field& v, const Field& p) {
    const auto carried = [&](const Field& f) {
      const auto diffusion = viscosity / (h * h) * (around(f) - 4 * f(in, in));
      const auto advection = (u(in, in) * along_x(f) + v(in, in) * along_y(f)) / (2 * h);
      return Field(at(f, in, in).add(dt * (diffusion - advection)));
    };
    const Field moved_u = carried(u), moved_v = carried(v);
    const Field source = h / (2 * dt) * (along_x(moved_u) + along_y(moved_v));
    const auto relaxed = [&](const Field& q) { return pad((around(q) - source) / 4, 1, PadMode::edge); };
    const Field pressure = iterate(relaxed, p, pressure_sweeps);
    return std::tuple{at(moved_u, in, in).add(-dt / (2 * h) * along_x(pressure)),
                      at(moved_v, in, in).add(-dt / (2 * h) * along_y(pressure)), pressure};
  };
  const auto [u, v, p] = iterate(step, std::tuple{at(rest, -1).set(1), rest, rest}, steps);
  return stack({u, v, p});
}

/// Zero, unless all of the text is a number that fits.
int parse_count(std::string_view text) {
  int count = 0;
  return std::from_chars(text.begin(), text.end(), count).ptr == text.end() ? count : 0;
}

}  // namespace

int main(int argc, char** argv) try {
  const auto [device, is_first] = choose_processes(argc, argv);
  if (argc != 4 || parse_count(argv[1]) < 3 || parse_count(argv[2]) < 1) {
    std::fputs("usage: cavity [--mpi] POINTS STEPS FLOW.npy, with 3 or more points along a side\n", stderr);
    return 2;
  }
  save(argv[3], simulate(parse_count(argv[1]), parse_count(argv[2]), device));
  if (is_first) std::printf("wrote u, v and p to %s\n", argv[3]);
} catch (const std::exception& error) {
  std::fprintf(stderr, "cavity: %s\n", error.what());
  return 1;
}
