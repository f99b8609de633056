#pragma once

// The versioned struct of DLPack 1, whichever <dlpack/dlpack.h> is installed. Debian 12's is older than that struct.

#include <dlpack/dlpack.h>

#include <cstdint>

#ifndef DLPACK_MAJOR_VERSION
// DLPack's ABI fixes the order of these fields.
struct DLManagedTensorVersioned {
  struct {
    std::uint32_t major, minor;
  } version;
  void* manager_ctx;
  void (*deleter)(DLManagedTensorVersioned* self);
  std::uint64_t flags;
  DLTensor dl_tensor;
};
#endif

namespace weft::runtime {

inline constexpr std::uint64_t dlpack_read_only = 1, dlpack_is_copied = 2;

}  // namespace weft::runtime
