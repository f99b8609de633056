#pragma once

// Three programs, in weft and as plain loops that call MPI themselves.

#include <cstdint>
#include <functional>
#include <string_view>

#include <weft/device.hpp>

namespace bench::mpi {

inline constexpr int heat_steps = 96, lloyd_steps = 4, gradient_steps = 24;
inline constexpr std::int64_t features = 16, clusters = 32;

/// It has made its data. `run` does `steps` steps, and `result` is a figure by which the sides can be compared.
struct Program {
  int steps;
  std::function<void()> run;
  std::function<double()> result;
};

/// What every side starts from: the element at a row-major position.
inline double start_value(std::int64_t position) { return static_cast<double>(position * 7919 % 1009) / 1009; }

/// `size` is the side of a grid, or the number of points.
Program in_weft(std::string_view name, std::int64_t size, weft::Device device);
Program by_hand(std::string_view name, std::int64_t size);

}  // namespace bench::mpi
