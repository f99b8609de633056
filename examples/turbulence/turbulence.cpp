// Decaying turbulence in a periodic square, by a pseudo-spectral method for the vorticity. check.py has it in NumPy.

#include <complex>
#include <cstdint>
#include <cstdio>
#include <exception>

#include <span>
#include <string>

#include <weft/fft.hpp>

#include "../common/command_line.hpp"
#include "../common/picture.hpp"

namespace {

using namespace weft;
using Spectrum = Lazy<std::complex<double>>;

/// Eddies of about a sixth of the side, with random phases and a mean square speed of 1.
Tensor<double> first_vorticity(std::int64_t points, const Tensor<double>& k_squared) {
  const Tensor noise = Generator(1).normal({points, points});
  const Tensor eddies = fft::rfft2(noise) * k_squared * exp(-k_squared / 36);
  const Length shape{points, points};
  const Tensor stream = fft::irfft2(eddies / maximum(k_squared, 1), shape);
  const Tensor vorticity = fft::irfft2(eddies, shape);
  return vorticity / sqrt(mean(vorticity * stream));
}

Tensor<double> simulate(std::int64_t points, std::int64_t steps, const std::string& start) {
  const auto side = static_cast<double>(points);
  const double dt = 1 / side, viscosity = 20 / (side * side);
  const Length shape{points, points};
  const Tensor ky = fft::fftfreq(points, 1 / side)(_, newaxis), kx = fft::rfftfreq(points, 1 / side);
  const Tensor k_squared = kx * kx + ky * ky;
  const Tensor to_stream = where(k_squared > 0, 1 / k_squared, 0);
  // The products of the highest third of the frequencies would fold back onto the others.
  const Tensor is_kept = 3 * round(abs(kx)) < side && 3 * round(abs(ky)) < side;
  const Tensor decay = exp(-viscosity * dt * k_squared);
  const std::complex<double> i(0, 1);

  const auto advection = [&](const Spectrum& w) -> Spectrum {
    const auto field = [&](const Spectrum& spectrum) { return fft::irfft2(spectrum, shape); };
    const auto u = field(i * ky * to_stream * w), v = field(-i * kx * to_stream * w);
    return where(is_kept, fft::rfft2(-dt * (u * field(i * kx * w) + v * field(i * ky * w))), 0);
  };
  // Heun's method, with the viscosity in an integrating factor.
  const auto step = [&](const Spectrum& w) {
    const Spectrum first = advection(w);
    return decay * (w + 0.5 * first) + 0.5 * advection(decay * (w + first));
  };
  const Tensor vorticity = start.empty() ? first_vorticity(points, k_squared) : load<double>(start);
  require_shape(vorticity, {points, points});
  return fft::irfft2(iterate(step, where(is_kept, fft::rfft2(vorticity), 0), steps), shape);
}

/// Red where it turns one way, and blue where it turns the other.
Tensor<std::uint8_t> picture_of(const Tensor<double>& vorticity) {
  const auto level = clip(vorticity / quantile(abs(vorticity), 0.99), -1, 1);
  return saturate<std::uint8_t>(255 * stack({1 + minimum(level, 0), 1 - abs(level), 1 - maximum(level, 0)}, -1));
}

}  // namespace

int main(int argc, char** argv) try {
  const examples::CommandLine line(std::span(argv, argc).subspan(1), {"--points", "--steps", "--start", "--save"});
  if (!line.is_understood || line.arguments.size() != 1 || line.count("--points", 256) < 8) {
    std::fputs(
        "usage: turbulence [--points 256] [--steps 1000] [--start FIELD.npy] [--save FIELD.npy] PICTURE.png, with 8 or "
        "more points\n",
        stderr);
    return 2;
  }
  const Tensor vorticity = simulate(line.count("--points", 256), line.count("--steps", 1000), line.text("--start"));
  if (!item(all(isfinite(vorticity)))) throw Error("the flow is too fast for the time step");
  if (!line.text("--save").empty()) save(line.text("--save"), vorticity);
  examples::write_png(line.arguments[0].c_str(), picture_of(vorticity));
  std::printf("wrote the vorticity to %s\n", line.arguments[0].c_str());
} catch (const std::exception& error) {
  std::fprintf(stderr, "turbulence: %s\n", error.what());
  return 1;
}
