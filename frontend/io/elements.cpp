#include "frontend/io/elements.hpp"

#include <algorithm>
#include <span>

#include <fmt/format.h>

#include <weft/detail/runtime.hpp>

#include "core/storage/node.hpp"

namespace weft::io {
namespace {

using detail::NodeRef;
using Mapping = std::shared_ptr<std::byte>;

/// The size is a constant so that the loop compiles to byte shuffles.
template <std::size_t size>
void swap_each(std::span<unsigned char> bytes) {
  for (std::size_t start = 0; start < bytes.size(); start += size) {
    for (std::size_t i = 0; i < size / 2; ++i) std::swap(bytes[start + i], bytes[start + size - 1 - i]);
  }
}

void swap_byte_order(std::span<unsigned char> bytes, int number_size) {
  if (number_size == 2) swap_each<2>(bytes);
  if (number_size == 4) swap_each<4>(bytes);
  if (number_size == 8) swap_each<8>(bytes);
}

/// NumPy takes any other byte as true too, but a C++ bool that holds one is undefined. A mapped page is copied when it
/// is written to, so only those bytes are.
void normalise_bools(std::span<unsigned char> bytes) {
  for (unsigned char& byte : bytes) {
    if (byte > 1) byte = 1;
  }
}

bool is_usable(const Mapping& mapping, Encoding encoding) {
  const auto size = static_cast<std::uintptr_t>(size_of(encoding.dtype));
  const bool is_aligned = reinterpret_cast<std::uintptr_t>(mapping.get()) % size == 0;
  return mapping != nullptr && is_aligned && (!encoding.is_swapped || size == 1);
}

NodeRef share(const Mapping& mapping, DType dtype, const Shape& shape) {
  const auto release = [](void* owner) { delete static_cast<Mapping*>(owner); };
  return detail::adopt_node(dtype, mapping.get(), shape, nullptr, release, new Mapping(mapping));
}

NodeRef read_float8(Reader& reader, const Float8Values& values, const Shape& shape) {
  constexpr std::size_t chunk_size = 1 << 18;
  static_cast<void>(bytes_claimed(DType::Float32, shape, reader.path()));
  NodeRef array = detail::allocate(DType::Float32, shape);
  auto* next = static_cast<float*>(runtime::data_of(*array));
  for (auto left = static_cast<std::size_t>(array->layout->size); left > 0; left -= std::min(left, chunk_size)) {
    for (const char byte : reader.read(std::min(left, chunk_size))) *next++ = values[static_cast<unsigned char>(byte)];
  }
  return array;
}

}  // namespace

std::int64_t bytes_claimed(DType dtype, const Shape& shape, std::string_view path) {
  // An extent of 0 does not excuse the others, since strides are still their products.
  std::int64_t bytes = size_of(dtype);
  for (const std::int64_t extent : shape) {
    if (__builtin_mul_overflow(bytes, std::max<std::int64_t>(extent, 1), &bytes)) {
      throw_unreadable(path, fmt::format("the size of shape {} overflows 63 bits", to_string(shape)));
    }
  }
  return std::ranges::count(shape, 0) == 0 ? bytes : 0;
}

NodeRef read_elements(Reader& reader, Encoding encoding, const Shape& shape) {
  if (encoding.float8 != nullptr) return read_float8(reader, *encoding.float8, shape);
  const DType dtype = encoding.dtype;
  const auto size = static_cast<std::size_t>(bytes_claimed(dtype, shape, reader.path()));
  const Mapping mapping = reader.mapping();
  const bool is_mapped = size > 0 && is_usable(mapping, encoding);
  NodeRef array = is_mapped ? share(mapping, dtype, shape) : detail::allocate(dtype, shape);
  const std::span bytes(static_cast<unsigned char*>(runtime::data_of(*array)), size);
  if (!is_mapped) reader.read(bytes.data(), size);
  if (encoding.is_swapped) swap_byte_order(bytes, size_of(real_dtype(dtype)));
  if (dtype == DType::Bool) normalise_bools(bytes);
  return array;
}

}  // namespace weft::io
