// What dlpack_numpy.py calls through ctypes.

#include <cstdint>

#include <weft/adopt.hpp>
#include <weft/dlpack.hpp>
#include <weft/manipulation.hpp>

namespace {
int deletions = 0;
}

extern "C" {

/// Takes a tensor over, and gives back a view of it with the axes reversed.
DLManagedTensor* transposed(DLManagedTensor* managed) { return weft::to_dlpack(transpose(weft::from_dlpack(managed))); }

std::int32_t element_at(DLManagedTensor* managed, int row, int column) {
  return weft::from_dlpack(managed).as<std::int32_t>()(row, column);
}

/// [[3, 4, 5], [0, 1, 2]], in memory whose release is counted.
DLManagedTensor* counted_matrix() {
  const auto deleter = [](const float* data) {
    delete[] data;
    ++deletions;
  };
  return weft::to_dlpack(flip(weft::adopt(new float[]{0, 1, 2, 3, 4, 5}, {2, 3}, deleter), 0));
}

int deletion_count() { return deletions; }
}
