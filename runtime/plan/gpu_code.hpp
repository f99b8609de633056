#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include <weft/dtype.hpp>

namespace weft::runtime {

/// A batch of matrix products in BLAS's terms, where a matrix is made of its columns unless it is transposed.
struct LibraryProduct {
  /// The start of a slice, which moves a matrix.
  struct Start {
    int slot;
    std::int64_t stride;

    static auto fields(auto& self) { return std::tie(self.slot, self.stride); }
  };

  /// So many runs of neighbouring elements, `pitch` apart. All sizes are in elements.
  struct Matrix {
    DType dtype{};
    int slot = 0;
    std::int64_t offset = 0;
    std::vector<Start> starts{};
    bool is_transposed = false;
    std::int64_t run = 0, runs = 0, pitch = 0, batch_stride = 0;

    static auto fields(auto& self) {
      return std::tie(self.dtype, self.slot, self.offset, self.starts, self.is_transposed, self.run, self.runs,
                      self.pitch, self.batch_stride);
    }
  };

  std::vector<Matrix> matrices;  ///< The two factors and the result, or none if there is no such product.
  std::int64_t batch = 1;
  bool is_tf32 = false;

  static auto fields(auto& self) { return std::tie(self.matrices, self.batch, self.is_tf32); }
};

/// What the check of an array of indices writes for the host: a bad index if there is one, and otherwise 0.
struct IndexReport {
  std::uint64_t index;
  std::int64_t is_signed, extent, axis;
};

struct GpuKernel {
  static constexpr int report_word = -1, round_word = -2, first_symbol = -3;

  std::string name;
  /// What its parameter holds: slots, the address of its IndexReport, the number of its round, and symbols, which count
  /// downwards.
  std::vector<int> words;
  int threads = 0, shared_bytes = 0;  ///< Of each block.
  bool reports = false;
  LibraryProduct product{};  ///< What it computes, if a library could do that in its place.

  static auto fields(auto& self) {
    return std::tie(self.name, self.words, self.threads, self.shared_bytes, self.reports, self.product);
  }
};

/// A plan's kernels. Their PTX is kept deflated, since as text it would be most of a precompiled program.
class GpuCode {
 public:
  GpuCode() = default;
  GpuCode(std::string_view ptx, std::vector<GpuKernel> kernels);

  [[nodiscard]] std::string ptx() const;
  [[nodiscard]] std::size_t ptx_bytes() const { return ptx_bytes_; }
  /// One for each launch.
  [[nodiscard]] const std::vector<GpuKernel>& kernels() const { return kernels_; }

  static auto fields(auto& self) { return std::tie(self.deflated_, self.ptx_bytes_, self.kernels_); }

 private:
  std::string deflated_;
  std::size_t ptx_bytes_ = 0;
  std::vector<GpuKernel> kernels_;
};

}  // namespace weft::runtime
