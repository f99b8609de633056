#include "codegen/schedule/products/words.hpp"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "graph/reduction_order.hpp"

namespace weft::codegen {
namespace {

constexpr double fewest_rows = 3, shortest_depth = 16;

struct Range {
  [[nodiscard]] bool holds(const Range& other) const { return low <= other.low && other.high <= high; }
  [[nodiscard]] double largest() const { return std::max(-low, high); }

  double low, high;
};

Range range_of(DType dtype) {
  if (dtype == DType::Bool) return {0, 1};
  if (!is_integer(dtype)) return {-INFINITY, INFINITY};
  const double count = std::exp2(8 * size_of(dtype));
  return is_signed(dtype) ? Range{-count / 2, count / 2 - 1} : Range{0, count - 1};
}

/// Before the result wraps.
Range range_after(Op op, const Range& a, const Range& b, const Range& c) {
  const auto [least, most] = std::minmax({a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high});
  switch (op) {
    case Op::Cast: return a;
    case Op::Negative: return {-a.high, -a.low};
    case Op::Add: return {a.low + b.low, a.high + b.high};
    case Op::Subtract: return {a.low - b.high, a.high - b.low};
    case Op::Multiply: return {least, most};
    case Op::Where: return {std::min(b.low, c.low), std::max(b.high, c.high)};
    case Op::RightShift: return {std::min(a.low, 0.0), std::max(a.high, 0.0)};
    case Op::BitwiseAnd:
      return a.low >= 0 ? Range{0, a.high} : b.low >= 0 ? Range{0, b.high} : Range{-INFINITY, INFINITY};
    default: return {-INFINITY, INFINITY};
  }
}

Range range_of(const Factor& factor) {
  std::vector<Range> ranges;
  for (const Value& value : factor.body) {
    Range range = range_of(value.dtype);
    if (value.kind == Value::Kind::Apply && is_integer(value.dtype)) {
      const auto of = [&](int i) { return value.operands[i] != absent ? ranges[value.operands[i]] : Range{0, 0}; };
      if (const Range exact = range_after(value.op, of(0), of(1), of(2)); range.holds(exact)) range = exact;
    }
    ranges.push_back(range);
  }
  return ranges[factor.value];
}

std::optional<DType> byte_dtype_for(const Range& range) {
  if (range_of(DType::Int8).holds(range)) return DType::Int8;
  return range_of(DType::UInt8).holds(range) ? std::optional(DType::UInt8) : std::nullopt;
}

/// Only the low bits matter, so casts that keep them are left out.
void narrow(Factor& factor, DType dtype, bool flips_sign) {
  ValueId value = factor.value;
  const auto widens = [&](const Value& cast) {
    return cast.kind == Value::Kind::Apply && cast.op == Op::Cast && is_integer(factor.body[cast.operands[0]].dtype) &&
           size_of(cast.dtype) >= size_of(dtype);
  };
  while (widens(factor.body[value])) value = factor.body[value].operands[0];
  Factor narrowed;
  narrowed.value = narrowed.body.cast(narrowed.body.take(factor.body, value), dtype);
  if (flips_sign)
    narrowed.value = narrowed.body.apply(Op::BitwiseXor, narrowed.value, narrowed.body.constant(dtype, 0x80));
  factor = std::move(narrowed);
}

}  // namespace

std::optional<Words> words_for(const Product& product, const runtime::Target& target) {
  if (!is_integer(product.dtype) || product.lanes == 1 || typical_length(product.rows) < fewest_rows ||
      typical_length(product.depth) < shortest_depth)
    return std::nullopt;
  const Range broadcast = range_of(product.broadcast), vector = range_of(product.vector);
  const std::optional<DType> first = byte_dtype_for(broadcast), second = byte_dtype_for(vector);
  if (first && second && target.has_byte_dots) {
    // x86 multiplies unsigned bytes by signed ones, and AArch64 two of a kind.
    const DType wanted = (*first == DType::Int8) == target.is_x86() ? DType::UInt8 : DType::Int8;
    return Words{4, *first, wanted, range_of(wanted).holds(vector) ? 0 : wanted == DType::UInt8 ? 128 : -128};
  }
  const Range half = range_of(DType::Int16);
  // A chain's sum wraps at 32 bits, which must not show in a wider result.
  const bool is_exact = size_of(product.dtype) <= 4 ||
                        broadcast.largest() * vector.largest() * 2 * graph::dot_chain_length < std::exp2(31);
  if (!target.is_x86() || (size_of(product.dtype) > 2 && !(half.holds(broadcast) && half.holds(vector) && is_exact)))
    return std::nullopt;
  return Words{2, DType::Int16, DType::Int16};
}

void narrow_factors(Product& product, const Words& words, const runtime::Target& target) {
  narrow(product.broadcast, words.broadcast, false);
  narrow(product.vector, words.vector, words.shift != 0);
  product.lanes = target.vector_bytes() / size_of(DType::Int32);
  product.dtype = DType::Int32;
}

ValueId add_word_dot(Body& body, const Words& words, ValueId broadcast, ValueId vector, ValueId total) {
  const WordParts parts = words.parts == 2                  ? WordParts::Halves
                          : words.broadcast != words.vector ? WordParts::UnsignedBySignedBytes
                          : words.vector == DType::Int8     ? WordParts::SignedBytes
                                                            : WordParts::UnsignedBytes;
  if (words.vector == DType::UInt8) std::swap(broadcast, vector);
  return body.add({.kind = Value::Kind::WordDot,
                   .dtype = DType::Int32,
                   .operands = {broadcast, vector, total},
                   .bits = static_cast<std::uint64_t>(parts)});
}

}  // namespace weft::codegen
