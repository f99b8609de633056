#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <span>

#include <fmt/format.h>

#include <weft/error.hpp>
#include <weft/io.hpp>
#include <weft/manipulation.hpp>

#include "runtime/io/file.hpp"
#include "runtime/io/npy_header.hpp"

namespace weft::detail {
namespace {

/// The size is a constant so that the loop compiles to byte shuffles.
template <std::size_t size>
void swap_each(std::span<unsigned char> bytes) {
  for (std::size_t start = 0; start < bytes.size(); start += size) {
    for (std::size_t i = 0; i < size / 2; ++i) std::swap(bytes[start + i], bytes[start + size - 1 - i]);
  }
}

void swap_byte_order(std::span<unsigned char> bytes, int element_size) {
  if (element_size == 2) swap_each<2>(bytes);
  if (element_size == 4) swap_each<4>(bytes);
  if (element_size == 8) swap_each<8>(bytes);
}

float widen_float16(std::uint16_t half) {
  const std::uint32_t exponent = half >> 10U & 0x1FU;
  const std::uint32_t fraction = half & 0x3FFU;
  const std::uint32_t wide_exponent = exponent == 0x1F ? 0xFF : exponent + (127 - 15);
  const float magnitude = exponent == 0 ? static_cast<float>(fraction) * 0x1p-24F
                                        : std::bit_cast<float>(wide_exponent << 23U | fraction << 13U);
  return (half & 0x8000U) != 0 ? -magnitude : magnitude;
}

/// In place, so from the back.
void widen_each_float16(unsigned char* data, std::size_t count) {
  for (std::size_t i = count; i-- > 0;) {
    std::uint16_t half = 0;
    std::memcpy(&half, data + i * sizeof(half), sizeof(half));
    const float wide = widen_float16(half);
    std::memcpy(data + i * sizeof(wide), &wide, sizeof(wide));
  }
}

NodeRef read_elements(io::InputFile& file, const io::Encoding& encoding, const Shape& shape) {
  NodeRef array = allocate(encoding.dtype, shape);
  const auto count = static_cast<std::size_t>(array->layout->size);
  const std::span bytes(static_cast<unsigned char*>(array->data),
                        count * static_cast<std::size_t>(encoding.element_size()));
  file.read(bytes.data(), bytes.size());
  if (encoding.is_swapped) swap_byte_order(bytes, encoding.element_size());
  if (encoding.is_float16) widen_each_float16(bytes.data(), count);
  if (encoding.dtype == DType::Bool) {
    // NumPy takes any other byte as true too, but a C++ bool that holds one is undefined.
    for (unsigned char& byte : bytes) byte = byte != 0 ? 1 : 0;
  }
  return array;
}

/// The dtype of the result.
DType choose_dtype(const io::Encoding& encoding, const DType* requested, std::string_view path) {
  if (requested == nullptr) {
    if (!encoding.is_float16) return encoding.dtype;
    io::throw_unreadable(path, "the dtype float16 is not supported; load<float> or load<double> widens it");
  }
  if (can_assign(encoding.dtype, *requested)) return *requested;
  throw TypeError(fmt::format("load: '{}' holds {}, which does not convert to {}; convert with astype<T> after loading",
                              path, encoding.name(), name_of(*requested)));
}

}  // namespace

NodeRef load_array(Path path, const DType* dtype, Site site) {
  io::InputFile file(path.text);
  const io::NpyHeader header = io::read_npy_header(file);
  const DType result = choose_dtype(header.encoding, dtype, path.text);
  if (std::ranges::count(header.shape, 0) != 0) {
    try {
      return allocate(result, header.shape);
    } catch (const ShapeError& error) {  // The other extents can overflow in a wider dtype than the file's.
      io::throw_unreadable(path.text, error.what());
    }
  }
  // With fewer than two long axes, both orders are the same.
  const bool is_transposed =
      header.is_column_major && std::ranges::count_if(header.shape, [](std::int64_t extent) { return extent > 1; }) > 1;
  Shape stored_shape = header.shape;
  if (is_transposed) std::ranges::reverse(stored_shape);
  NodeRef array = read_elements(file, header.encoding, stored_shape);
  if (is_transposed) return evaluate_as(result, permute_axes(array, nullptr), site);
  return result == array->dtype ? array : evaluate_as(result, array, site);
}

}  // namespace weft::detail
