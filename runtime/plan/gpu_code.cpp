#include "runtime/plan/gpu_code.hpp"

#include <zlib.h>

#include <new>
#include <utility>

#include "core/process/check.hpp"

namespace weft::runtime {

GpuCode::GpuCode(std::string_view ptx, std::vector<GpuKernel> kernels)
    : deflated_(compressBound(ptx.size()), '\0'), ptx_bytes_(ptx.size()), kernels_(std::move(kernels)) {
  uLongf size = deflated_.size();
  const auto* const text = reinterpret_cast<const Bytef*>(ptx.data());
  if (compress2(reinterpret_cast<Bytef*>(deflated_.data()), &size, text, ptx.size(), Z_BEST_SPEED) != Z_OK)
    throw std::bad_alloc();
  deflated_.resize(size);
  deflated_.shrink_to_fit();
}

std::string GpuCode::ptx() const {
  std::string text(ptx_bytes_, '\0');
  uLongf size = text.size();
  const int status = uncompress(reinterpret_cast<Bytef*>(text.data()), &size,
                                reinterpret_cast<const Bytef*>(deflated_.data()), deflated_.size());
  if (status == Z_MEM_ERROR) throw std::bad_alloc();
  check(status == Z_OK && size == text.size(), "a plan's PTX is damaged");
  return text;
}

}  // namespace weft::runtime
