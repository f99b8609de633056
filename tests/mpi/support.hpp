#pragma once

// Groups of every size within one job, and comparing them with the host.

#include <cstring>
#include <functional>
#include <string>
#include <vector>

#include <doctest/doctest.h>
#include <weft/mpi.hpp>
#include <weft/weft.hpp>

#include "mpi/thresholds.hpp"

namespace weft::testing {

inline int world_rank() { return mpi::rank(mpi::world()); }

/// The groups that this process is in. Of five, the first two make one and the other three another, and the first is
/// also alone.
inline const std::vector<Device>& own_groups() {
  static const std::vector<Device> groups = [] {
    std::vector<Device> all = {mpi::world()};
    if (mpi::size(all[0]) < 5) return all;
    MPI_Comm part = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, world_rank() < 2 ? 0 : 1, 0, &part);
    all.push_back(mpi::device(part));
    MPI_Comm_free(&part);
    if (world_rank() == 0) all.push_back(mpi::device(MPI_COMM_SELF));
    return all;
  }();
  return groups;
}

/// Puts the thresholds back at the end of a scope.
struct SavedThresholds {
  SavedThresholds() = default;
  SavedThresholds(const SavedThresholds&) = delete;
  SavedThresholds& operator=(const SavedThresholds&) = delete;
  ~SavedThresholds() { mpi::thresholds = saved; }

  mpi::Thresholds saved = mpi::thresholds;
};

/// With these, small tensors are treated as large ones are.
inline constexpr mpi::Thresholds as_if_large{
    .small_bytes = 0, .overlap_bytes = 0, .chunk_bytes = 1 << 14, .message_bytes = 1000, .most_direct_processes = 2};

inline void on_each_group(const std::function<void(Device)>& check) {
  for (const Device group : own_groups()) {
    INFO("on ", mpi::size(group), " processes");
    check(group);
  }
}

inline bool have_same_bits(const AnyTensor& a, const AnyTensor& b) {
  const AnyTensor x = a.to(Device::cpu()), y = b.to(Device::cpu());
  return x.dtype() == y.dtype() && x.shape() == y.shape() &&
         (x.size() == 0 || std::memcmp(data_of(*node_of(x)), data_of(*node_of(y)), x.size() * size_of(x.dtype())) == 0);
}

/// `program` makes its tensors on the device that it is given. Each group must give the bits that the host does, with
/// the usual thresholds and with lowered ones.
inline void check_same_everywhere(const std::function<std::vector<AnyTensor>(Device)>& program) {
  const std::vector<AnyTensor> expected = program(Device::cpu());
  const SavedThresholds saved;
  for (const mpi::Thresholds thresholds : {saved.saved, as_if_large}) {
    mpi::thresholds = thresholds;
    on_each_group([&](Device group) {
      const std::vector<AnyTensor> actual = program(group);
      REQUIRE(actual.size() == expected.size());
      for (std::size_t i = 0; i < actual.size(); ++i)
        CHECK_MESSAGE(have_same_bits(actual[i], expected[i]), "result ", i,
                      ", with small_bytes = ", thresholds.small_bytes);
    });
  }
}

/// Values of many magnitudes, whose sum depends on its order.
template <class T = double>
Tensor<T> uneven_values(const Shape& shape, Device device, std::uint64_t seed = 1) {
  Generator rng(seed);
  const auto signs = rng.normal(shape);
  return astype<T>(signs * exp(3 * rng.normal(shape))).to(device);
}

/// What this process sends while `work` runs.
inline mpi::Traffic traffic_of(Device group, const std::function<void()>& work) {
  const mpi::Traffic before = mpi::traffic(group);
  work();
  const mpi::Traffic after = mpi::traffic(group);
  return {after.messages - before.messages, after.bytes - before.bytes, after.rounds - before.rounds};
}

}  // namespace weft::testing
