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

/// Adds 1 to a tensor, and gives it back.
DLManagedTensorVersioned* incremented(DLManagedTensorVersioned* managed) {
  weft::AnyTensor x = weft::from_dlpack(managed);
  x += 1;
  return weft::to_dlpack_versioned(x);
}

DLManagedTensorVersioned* viewed_as_const(DLManagedTensorVersioned* managed) {
  return weft::to_dlpack_versioned(weft::from_dlpack<const double>(managed));
}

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
