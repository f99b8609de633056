#include "linalg/gpu/copier.hpp"

#include "core/process/check.hpp"

namespace weft::linalg::gpu {
namespace {

constexpr unsigned block_threads = 256;

/// The kernel's parameter. It works in words of 32 bits, and so serves every dtype.
struct CopyArguments {
  Address to, from, verdict;
  std::int64_t rows, columns, element_words;
  std::int64_t to_row_stride, to_column_stride, from_row_stride, from_column_stride;
  std::int64_t least_depth, most_depth;  ///< Of the elements that are copied, below the diagonal.
  /// A word that has all the bits of `high_word` in its number holds a sign and an exponent.
  std::uint32_t high_word, exponent_bits, flipped_bits, unused = 0;
};
static_assert(sizeof(CopyArguments) == 112);

}  // namespace

// A thread for each word.
const char* const copy_ptx = R"(
.version 8.1
.target sm_75
.address_size 64
.visible .entry weft_copy(.param .align 8 .b8 weft_copy_words[112]) {
  .reg .pred %is_outside, %is_special;
  .reg .b32 %block, %thread, %bits, %high, %mask, %masked, %number;
  .reg .b64 %place, %extent, %word, %row, %column, %depth, %address, %stride;

  mov.u32 %block, %ctaid.x;
  mov.u32 %thread, %tid.x;
  cvt.u64.u32 %place, %thread;
  cvt.u64.u32 %extent, %block;
  mad.lo.s64 %place, %extent, 256, %place;
  ld.param.u64 %extent, [weft_copy_words+40];
  rem.u64 %word, %place, %extent;
  div.u64 %place, %place, %extent;
  ld.param.u64 %extent, [weft_copy_words+24];
  rem.u64 %row, %place, %extent;
  div.u64 %column, %place, %extent;
  ld.param.u64 %extent, [weft_copy_words+32];
  setp.ge.u64 %is_outside, %column, %extent;
  @%is_outside ret;

  mov.u32 %bits, 0;
  sub.s64 %depth, %row, %column;
  ld.param.u64 %extent, [weft_copy_words+80];
  setp.lt.s64 %is_outside, %depth, %extent;
  @%is_outside bra store;
  ld.param.u64 %extent, [weft_copy_words+88];
  setp.gt.s64 %is_outside, %depth, %extent;
  @%is_outside bra store;

  ld.param.u64 %address, [weft_copy_words+8];
  ld.param.u64 %stride, [weft_copy_words+64];
  mad.lo.s64 %address, %row, %stride, %address;
  ld.param.u64 %stride, [weft_copy_words+72];
  mad.lo.s64 %address, %column, %stride, %address;
  mad.lo.s64 %address, %word, 4, %address;
  cvta.to.global.u64 %address, %address;
  ld.global.u32 %bits, [%address];

  ld.param.u32 %high, [weft_copy_words+96];
  cvt.u32.u64 %number, %word;
  and.b32 %masked, %number, %high;
  setp.ne.u32 %is_outside, %masked, %high;
  @%is_outside bra store;
  ld.param.u32 %mask, [weft_copy_words+104];
  xor.b32 %bits, %bits, %mask;
  ld.param.u32 %mask, [weft_copy_words+100];
  and.b32 %masked, %bits, %mask;
  setp.eq.u32 %is_special, %masked, %mask;
  ld.param.u64 %address, [weft_copy_words+16];
  cvta.to.global.u64 %address, %address;
  @%is_special st.global.u32 [%address], %mask;

store:
  ld.param.u64 %address, [weft_copy_words];
  ld.param.u64 %stride, [weft_copy_words+48];
  mad.lo.s64 %address, %row, %stride, %address;
  ld.param.u64 %stride, [weft_copy_words+56];
  mad.lo.s64 %address, %column, %stride, %address;
  mad.lo.s64 %address, %word, 4, %address;
  cvta.to.global.u64 %address, %address;
  st.global.u32 [%address], %bits;
  ret;
}
)";

Copier::Copier(Gpu& gpu) : gpu_(gpu), verdict_(gpu, DType::UInt32, 1) {
  const runtime::gpu::Driver& driver = runtime::gpu::driver();
  runtime::gpu::Handle module = nullptr;
  runtime::gpu::check(gpu.with_room([&] { return driver.load_module(&module, copy_ptx, 0, nullptr, nullptr); }),
                      "load a kernel");
  runtime::gpu::check(driver.get_function(&kernel_, module, "weft_copy"), "find a kernel");
}

void Copier::launch(const Block& to, const Block& from, Part part, bool negates) const {
  runtime::check(to.dtype == from.dtype && to.rows == from.rows && to.columns == from.columns,
                 "a matrix is copied to one of another shape");
  const bool is_wide = real_dtype(to.dtype) == DType::Float64;
  CopyArguments arguments{.to = to.address,
                          .from = from.address,
                          .verdict = verdict_.address,
                          .rows = to.rows,
                          .columns = to.columns,
                          .element_words = size_of(to.dtype) / 4,
                          .to_row_stride = to.row_stride,
                          .to_column_stride = to.column_stride,
                          .from_row_stride = from.row_stride,
                          .from_column_stride = from.column_stride,
                          .least_depth = part == Part::lower ? 0 : INT64_MIN,
                          .most_depth = part == Part::upper ? 0 : INT64_MAX,
                          .high_word = is_wide ? 1U : 0U,
                          .exponent_bits = is_wide ? 0x7FF00000U : 0x7F800000U,
                          .flipped_bits = negates ? 0x80000000U : 0U};
  void* parameters[] = {&arguments};
  const auto blocks = static_cast<unsigned>((to.bytes() / 4 + block_threads - 1) / block_threads);
  runtime::gpu::check(
      runtime::gpu::driver().launch(kernel_, blocks, 1, 1, block_threads, 1, 1, 0, gpu_.stream(), parameters, nullptr),
      "launch a kernel");
}

void Copier::copy(const Block& to, const Block& from, Part part) const { launch(to, from, part, false); }

void Copier::copy_negated(const Block& to, const Block& from) const { launch(to, from, Part::whole, true); }

bool Copier::copy_and_test(const Block& to, const Block& from, Part part) const {
  gpu_.clear(verdict_.address, verdict_.bytes());
  copy(to, from, part);
  return read<std::uint32_t>(verdict_)[0] == 0;
}

void Copier::fill(const Block& to, double value) const {
  if (is_complex(to.dtype)) {
    fill(to.real(), value);
    return fill(to.imag(), value);
  }
  const Matrix number(gpu_, to.dtype, 1);
  to.dtype == DType::Float32 ? write(number, static_cast<float>(value)) : write(number, value);
  copy(to, {to.dtype, number.address, to.rows, to.columns, 0, 0});
}

}  // namespace weft::linalg::gpu
