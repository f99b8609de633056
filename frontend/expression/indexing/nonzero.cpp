#include <algorithm>
#include <array>
#include <cstring>

#include <fmt/format.h>

#include <weft/error.hpp>
#include <weft/eval.hpp>
#include <weft/indexing.hpp>

#include "core/storage/node.hpp"
#include "frontend/expression/along_axis.hpp"
#include "frontend/expression/compose.hpp"
#include "frontend/expression/indexing/ranks.hpp"
#include "runtime/dispatch/transfer.hpp"

namespace weft::detail {
namespace {

constexpr std::int64_t word_bytes = 8;

/// A bit at the bottom of each of eight flags that is set. Borrowed memory may hold other bytes than 0 and 1.
std::uint64_t set_flags(const std::uint8_t* flags) {
  constexpr std::uint64_t low_bits = 0x7F7F7F7F7F7F7F7F;
  std::uint64_t word = 0;
  std::memcpy(&word, flags, sizeof word);
  return ((((word & low_bits) + low_bits) | word) & ~low_bits) >> 7;
}

/// Flags are taken in blocks of a constant length, whose loops a compiler vectorises.
constexpr std::int64_t block_bytes = 128;

std::uint8_t count_in_block(const std::uint8_t* flags) {
  std::uint8_t count = 0;
  for (std::int64_t i = 0; i < block_bytes; ++i) count += flags[i] != 0 ? 1 : 0;
  return count;
}

bool is_block_clear(const std::uint8_t* flags) {
  std::array<std::uint64_t, block_bytes / word_bytes> words;
  std::memcpy(words.data(), flags, sizeof words);
  std::uint64_t any = 0;
  for (const std::uint64_t word : words) any |= word;
  return any == 0;
}

std::int64_t count_set(const std::uint8_t* flags, std::int64_t length) {
  std::int64_t count = 0;
  std::int64_t i = 0;
  for (; i + block_bytes <= length; i += block_bytes) count += count_in_block(flags + i);
  return count + std::count_if(flags + i, flags + length, [](std::uint8_t flag) { return flag != 0; });
}

/// Writes every position, and keeps it only if its flag is set: a branch would be mispredicted half of the time.
std::int64_t* append_positions(const std::uint8_t* flags, std::int64_t length, std::int64_t* next,
                               const std::int64_t* end) {
  std::int64_t i = 0;
  for (; i + word_bytes <= length && end - next >= word_bytes; i += word_bytes) {
    while (i % block_bytes == 0 && i + block_bytes + word_bytes <= length && is_block_clear(flags + i))
      i += block_bytes;
    std::uint64_t set = set_flags(flags + i);
    if (set == 0) continue;
#pragma GCC unroll 8
    for (std::int64_t bit = 0; bit < word_bytes; ++bit) {
      *next = i + bit;
      next += set & 1;
      set >>= 8;
    }
  }
  for (; i < length && next != end; ++i) {
    if (flags[i] != 0) *next++ = i;
  }
  return next;
}

std::vector<Tensor<std::int64_t>> nonzero_on_host(NodeRef mask, Site site) {
  const Shape shape = mask->layout->shape;
  if (!runtime::is_stored(*mask) || !mask->layout->is_contiguous) mask = evaluate_as(DType::Bool, mask, site);
  const auto* flags = static_cast<const std::uint8_t*>(runtime::data_of(*mask));
  const std::int64_t count = count_set(flags, mask->layout->size);

  std::vector<Tensor<std::int64_t>> positions;
  while (positions.size() < shape.size()) positions.emplace_back(allocate(DType::Int64, count));
  std::int64_t* const columns = positions.back().data();
  Shape row;
  while (row.size() + 1 < shape.size()) row.push_back(0);
  for (std::int64_t done = 0; done < count; flags += shape.back()) {
    const std::int64_t found = append_positions(flags, shape.back(), columns + done, columns + count) - columns;
    for (std::size_t axis = 0; axis < row.size(); ++axis)
      std::fill(positions[axis].data() + done, positions[axis].data() + found, row[axis]);
    done = found;
    for (std::size_t axis = row.size(); axis-- > 0 && ++row[axis] == shape[axis];) row[axis] = 0;
  }
  return positions;
}

/// A stored vector for each axis, from positions in row-major order.
std::vector<NodeRef> unravel_now(NodeRef flat, const Shape& shape, Site site) {
  std::vector<NodeRef> positions(shape.size());
  for (std::size_t axis = shape.size() - 1; axis > 0; --axis) {
    positions[axis] = compose(Op::Remainder, {flat, shape[axis]});
    flat = compose(Op::FloorDivide, {flat, shape[axis]});
  }
  positions[0] = flat;
  return evaluate_all(positions, site);
}

std::vector<Tensor<std::int64_t>> nonzero_on_gpu(const NodeRef& mask, Device device, Site site) {
  const Shape& shape = mask->layout->shape;
  std::vector<NodeRef> positions;
  if (mask->layout->size > 0) {
    const Ranks ranks(flattened(mask), site);
    if (ranks.total() > 0) positions = unravel_now(ranks.positions(ranks.total()), shape, site);
  }
  while (positions.size() < shape.size()) positions.push_back(runtime::allocate_zeros_on(device, DType::Int64, 0));
  return {positions.begin(), positions.end()};
}

}  // namespace

std::vector<Tensor<std::int64_t>> find_nonzero(const Argument& x, Site site) {
  if (x.layout->shape.empty()) throw ShapeError("nonzero: shape () has no axes");
  const NodeRef mask = to_node(x, DType::Bool);
  if (is_any_traced()) report_read(*mask);
  const Device device = device_of(x);
  return device.is_cpu() ? nonzero_on_host(mask, site) : nonzero_on_gpu(mask, device, site);
}

}  // namespace weft::detail
