#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "core/devices/gpu.hpp"
#include "runtime/gpu/cublas.hpp"
#include "runtime/plan/gpu_code.hpp"

namespace weft::runtime::gpu {

/// A product for which cuBLASLt has chosen an algorithm. Its partial sums are joined in a fixed order, at full width.
class LibraryCall {
 public:
  /// Null if the library is not installed, or has nothing for this product. Expects the GPU to be current.
  [[nodiscard]] static std::unique_ptr<LibraryCall> prepare(const LibraryProduct& product, const Gpu& gpu);

  [[nodiscard]] std::size_t workspace_bytes() const { return choice_.workspace_bytes; }
  /// Queues it, unless an address is less aligned than the algorithm needs. Returns whether it did.
  [[nodiscard]] bool queue(const std::uint64_t* arguments, Address workspace, Handle stream) const;

 private:
  using Owned = std::unique_ptr<void, int (*)(Handle)>;

  LibraryCall(LibraryProduct product, const cublas::Functions& functions, Handle library);
  [[nodiscard]] bool choose();

  LibraryProduct product_;
  const cublas::Functions& functions_;
  Handle library_;
  Owned description_;
  std::vector<Owned> layouts_;  ///< One for each of the product's matrices.
  cublas::Choice choice_{};
};

}  // namespace weft::runtime::gpu
