// cuFFT's transforms along one axis, as plain sums. What its manual leaves undefined is a fault here.

#include <numbers>

#include "tests/runtime/gpu/simulator/libraries/arrays.hpp"

namespace weft::simulator {
namespace {

constexpr int r2c = 0x2a, c2r = 0x2c, c2c = 0x29, in_double = 0x40;
constexpr std::size_t plan_workspace_bytes = 300;

struct Side {
  std::int64_t stride = 0, distance = 0;
};

struct FourierPlan : LibraryHandle {
  bool allocates = true;
  int type = 0;
  std::int64_t length = 0, batch = 0;
  Side input{}, output{};
  std::byte* workspace = nullptr;
  std::int64_t last_use = 0;  ///< Its place in the queue.
};

std::map<int, FourierPlan>& fourier_plans() {
  static auto* const all = new std::map<int, FourierPlan>();
  return *all;
}

/// `given` is the half of a spectrum if it is shorter than `length`.
Numbers sums_of(const Number* given, std::int64_t given_count, std::int64_t length, std::int64_t wanted, int sign) {
  Numbers sums(static_cast<std::size_t>(wanted));
  for (std::int64_t k = 0; k < wanted; ++k) {
    for (std::int64_t j = 0; j < length; ++j) {
      const double angle = 2 * std::numbers::pi * static_cast<double>(j * k % length) / static_cast<double>(length);
      sums[k] += (j < given_count ? given[j] : conj(given[length - j])) * std::polar(1.0, sign * angle);
    }
  }
  return sums;
}

int transform(int handle, int type, void* from, void* to, int sign) {
  return attempt([&] {
    FourierPlan& plan = fourier_plans().at(handle);
    require(plan.type == type && (sign == 1 || sign == -1) && from != to, "a transform other than the plan's");
    require(plan.allocates || plan.workspace != nullptr, "the plan has no workspace");
    const int kind = type & ~in_double, real = (type & in_double) != 0 ? r64 : r32, complex = complex_type(real);
    require((std::bit_cast<Address>(from) | std::bit_cast<Address>(to)) % bytes_of_type(complex) == 0,
            "an array that is not aligned as a complex number");
    const std::int64_t length = plan.length, batch = plan.batch;
    const std::int64_t given = kind == c2r ? length / 2 + 1 : length, wanted = kind == r2c ? length / 2 + 1 : length;
    const DeviceArray input(kind == r2c ? real : complex, from, given, batch, plan.input.distance, plan.input.stride);
    const DeviceArray output(kind == c2r ? real : complex, to, wanted, batch, plan.output.distance, plan.output.stride);
    plan.queue([=, workspace = plan.workspace] {
      if (workspace != nullptr) std::memset(workspace, 0xFF, plan_workspace_bytes);
      const Numbers rows = input.read();
      Numbers results;
      for (const Number* row = rows.data(); row < rows.data() + given * batch; row += given) {
        require(kind != c2r || (row[0].imag() == 0 && (length % 2 == 1 || row[given - 1].imag() == 0)),
                "a spectrum that is not Hermitian");
        const Numbers sums = sums_of(row, given, length, wanted, sign);
        results.insert(results.end(), sums.begin(), sums.end());
      }
      if (kind == c2r) input.spoil();
      output.write(results);
    });
    plan.last_use = stream_of(plan.stream).queued();
  });
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

int cufftCreate(int* plan) {
  return attempt([&] {
    static int made = 0;
    require(setting("SIMULATOR_CUFFT", 1) != 0, "the library cannot start");
    require(fourier_plans().size() < 100, "plans are never destroyed");
    fourier_plans().try_emplace(*plan = ++made);
  });
}

int cufftDestroy(int handle) {
  return attempt([&] {
    const FourierPlan& plan = fourier_plans().at(handle);
    require(plan.gpu == &current() && plan.gpu->stream.finished >= plan.last_use, "a plan that is in use is destroyed");
    fourier_plans().erase(handle);
  });
}

int cufftSetAutoAllocation(int plan, int is_automatic) {
  return attempt([&] {
    require(fourier_plans().at(plan).type == 0, "the plan is made already");
    fourier_plans().at(plan).allocates = is_automatic != 0;
  });
}

int cufftMakePlanMany64(int handle, int rank, const long long* lengths, const long long* input_extents,
                        long long input_stride, long long input_distance, const long long* output_extents,
                        long long output_stride, long long output_distance, int type, long long batch,
                        std::size_t* workspace_bytes) {
  return attempt([&] {
    FourierPlan& plan = fourier_plans().at(handle);
    require(plan.type == 0 && rank == 1 && lengths[0] > 0 && batch > 0, "a plan of another form than is simulated");
    require(input_extents != nullptr && output_extents != nullptr, "without extents, the strides are ignored");
    const auto least = [&](int kind) { return (type & ~in_double) == kind ? lengths[0] / 2 + 1 : lengths[0]; };
    require(input_extents[0] >= least(c2r) && output_extents[0] >= least(r2c), "an extent is too short");
    plan.type = type;
    plan.length = lengths[0];
    plan.batch = batch;
    plan.input = {input_stride, input_distance};
    plan.output = {output_stride, output_distance};
    *workspace_bytes = plan_workspace_bytes;
  });
}

int cufftSetStream(int plan, void* stream) {
  return attempt([&] { fourier_plans().at(plan).stream = &stream_of(stream); });
}

int cufftSetWorkArea(int plan, void* workspace) {
  return attempt([&] {
    fourier_plans().at(plan).workspace = on_device(static_cast<std::byte*>(workspace), plan_workspace_bytes);
  });
}

int cufftExecC2C(int plan, void* from, void* to, int sign) { return transform(plan, c2c, from, to, sign); }
int cufftExecZ2Z(int plan, void* from, void* to, int sign) { return transform(plan, c2c | in_double, from, to, sign); }
int cufftExecR2C(int plan, void* from, void* to) { return transform(plan, r2c, from, to, -1); }
int cufftExecD2Z(int plan, void* from, void* to) { return transform(plan, r2c | in_double, from, to, -1); }
int cufftExecC2R(int plan, void* from, void* to) { return transform(plan, c2r, from, to, 1); }
int cufftExecZ2D(int plan, void* from, void* to) { return transform(plan, c2r | in_double, from, to, 1); }

}  // extern "C"
// NOLINTEND(readability-identifier-naming)

}  // namespace weft::simulator
