#include "runtime/plan/reach.hpp"

#include <algorithm>
#include <cstdlib>
#include <memory_resource>

namespace weft::runtime {
namespace {

/// Distances, with both ends included. It is empty by default.
struct Span {
  void include(Span other) { *this = {std::min(low, other.low), std::max(high, other.high)}; }

  std::int64_t low = INT64_MAX, high = INT64_MIN;
};

Span span_of(const Move& move, std::int64_t ring, const std::uint64_t* arguments, const std::int64_t* sizes) {
  const auto start = move.start != graph::absent ? static_cast<std::int64_t>(arguments[move.start]) : 0;
  const std::int64_t a = sizes[move.a];
  const std::int64_t b = sizes[move.b];
  const std::int64_t width = std::min(std::max(start, std::abs(b - a)), ring);
  switch (move.kind) {
    case Move::Kind::Slice: return {start + a, start + a + b};
    case Move::Kind::Update: return {-start, -start};
    case Move::Kind::Clamp: return {-width, 0};
    case Move::Kind::Mirror: return {-2 * width - 1, width};
    case Move::Kind::Wrap: break;
  }
  // Each time that it goes round an axis of another length, it gains the difference on the ring.
  const std::int64_t slack = b <= 2 * a ? 3 * std::abs(ring - a) : ring;
  return {-(start % a) - slack, -(start % a) + slack};
}

/// The same positions on the ring, as near to 0 as can be.
Span centred(Span span, std::int64_t ring) {
  if (span.high - span.low >= ring) return {-ring, ring};
  const std::int64_t middle = span.low + (span.high - span.low) / 2;
  const std::int64_t turns = (middle + (middle < 0 ? -ring : ring) / 2) / ring;
  return {span.low - turns * ring, span.high - turns * ring};
}

}  // namespace

std::int64_t reach_of(const LocalAxis& axis, const std::uint64_t* arguments, const std::int64_t* sizes) {
  const std::int64_t ring = sizes[axis.extent];
  std::array<std::byte, 4096> buffer;
  std::pmr::monotonic_buffer_resource memory(buffer.data(), buffer.size(), std::pmr::new_delete_resource());
  const int last = std::max(axis.moves.empty() ? 0 : axis.moves.back().reader, axis.stored.back());
  std::pmr::vector<Span> spans(static_cast<std::size_t>(last) + 1, &memory);
  for (const int node : axis.stored) spans[node] = {0, 0};
  for (const Move& move : axis.moves) {
    const Span own = span_of(move, ring, arguments, sizes);
    spans[move.reader].include(centred({own.low + spans[move.input].low, own.high + spans[move.input].high}, ring));
  }
  std::int64_t reach = 0;
  for (const int node : axis.stored) reach = std::max({reach, -spans[node].low, spans[node].high});
  return reach;
}

}  // namespace weft::runtime
