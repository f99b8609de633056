#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

namespace weft::runtime {

struct GpuKernel {
  std::string name;
  /// What its parameter holds: slots, and -1 - n for the symbol n.
  std::vector<int> words;

  static auto fields(auto& self) { return std::tie(self.name, self.words); }
};

/// A plan's kernels. Their PTX is kept deflated, since as text it would be most of a precompiled program.
class GpuCode {
 public:
  GpuCode() = default;
  GpuCode(std::string_view ptx, std::vector<GpuKernel> kernels);

  [[nodiscard]] std::string ptx() const;
  [[nodiscard]] std::size_t ptx_bytes() const { return ptx_bytes_; }
  /// One for each launch. That of a routine has no name.
  [[nodiscard]] const std::vector<GpuKernel>& kernels() const { return kernels_; }

  static auto fields(auto& self) { return std::tie(self.deflated_, self.ptx_bytes_, self.kernels_); }

 private:
  std::string deflated_;
  std::size_t ptx_bytes_ = 0;
  std::vector<GpuKernel> kernels_;
};

}  // namespace weft::runtime
