#pragma once

// Pinned memory on the host, which a GPU can reach while the host goes on.

#include <cstddef>

#include "core/devices/gpu.hpp"

namespace weft::runtime::gpu {

/// Borrows a block from its GPU. Work that was queued before `mark` may still be using it when it goes back.
class Pinned {
 public:
  /// Expects the GPU to be current for as long as it lives.
  Pinned(Gpu& gpu, std::size_t bytes);
  Pinned(const Pinned&) = delete;
  Pinned& operator=(const Pinned&) = delete;
  ~Pinned();

  /// The same address serves the host and the GPU.
  [[nodiscard]] std::byte* data() const { return block_.data; }
  /// Notes how far the queue reaches now.
  void mark() const;
  /// Waits until the GPU has got that far, and no further.
  void wait() const;

 private:
  Gpu& gpu_;
  PinnedBlock block_;
};

}  // namespace weft::runtime::gpu
