#include "codegen/ir/quotients.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace weft::codegen {
namespace {

constexpr std::size_t most_spans = 4;
constexpr int most_vectors_in_a_period = 16;

bool is_quotient_along(const Atom& atom, Variable variable) {
  return atom.kind == Atom::Kind::Divide && atom.a.depends_on(variable);
}

}  // namespace

std::shared_ptr<const Atom> quickest_quotient(const Index& index, Variable variable) {
  std::shared_ptr<const Atom> quickest;
  index.for_each_atom([&](const std::shared_ptr<const Atom>& atom) {
    if (!is_quotient_along(*atom, variable) || atom->a.stride(variable) != Index(1) || atom->b.depends_on(variable))
      return;
    if (quickest == nullptr || atom->b.estimate() < quickest->b.estimate()) quickest = atom;
  });
  return quickest;
}

Walk walk_of(const Index& offset, const Loop& loop) {
  const double length = typical_length(loop);
  if (const std::optional<Index> stride = offset.stride(loop.variable)) return {std::abs(stride->estimate()), length};
  const Index within = offset.rewritten(
      [&](const Atom& atom) { return is_quotient_along(atom, loop.variable) ? std::optional(Index()) : std::nullopt; },
      loop.variable);
  const std::optional<Index> stride = within.usual_stride(loop.variable);
  const std::shared_ptr<const Atom> quotient = quickest_quotient(offset, loop.variable);
  return {stride ? std::abs(stride->estimate()) : INFINITY,
          quotient != nullptr ? std::clamp(quotient->b.estimate(), 1.0, length) : length};
}

std::vector<Index> lane_indices(const Index& index, Variable variable, std::int64_t period, std::int64_t shift,
                                int lanes) {
  std::vector<Index> indices;
  for (int lane = 0; lane < lanes; ++lane)
    indices.push_back(index.substitute(variable, Index::variable(variable) * period + (shift + lane)));
  return indices;
}

std::optional<std::vector<LaneSpan>> spans_of(const std::vector<Index>& offsets) {
  const auto widest = static_cast<std::int64_t>(2 * offsets.size());
  std::vector<LaneSpan> spans;
  for (std::size_t lane = 0; lane < offsets.size(); ++lane) {
    std::int64_t place = 0;
    auto span = std::ranges::find_if(spans, [&](const LaneSpan& other) {
      place = (offsets[lane] - other.first).constant().value_or(widest);
      return place < widest && other.length - place <= widest;
    });
    if (span == spans.end()) {
      if (spans.size() == most_spans) return std::nullopt;
      span = spans.insert(span, {offsets[lane], 1, std::vector(offsets.size(), absent)});
      place = 0;
    }
    const auto moved = static_cast<int>(std::max<std::int64_t>(-place, 0));
    for (int& earlier : span->places) earlier += earlier != absent ? moved : 0;
    span->first = span->first - moved;
    span->places[lane] = static_cast<int>(place) + moved;
    span->length = std::max(span->length + moved, span->places[lane] + 1);
  }
  return spans;
}

std::int64_t period_for_spans(const Index& offset, Variable variable, int lanes) {
  if (lanes == 1 || offset.is_gathered()) return 0;
  std::int64_t longest = 0;
  offset.for_each_atom([&](const std::shared_ptr<const Atom>& atom) {
    const std::int64_t divisor = is_quotient_along(*atom, variable) ? atom->b.constant().value_or(1) : 1;
    const bool is_short = std::has_single_bit(static_cast<std::uint64_t>(divisor)) &&
                          divisor <= std::int64_t{most_vectors_in_a_period} * lanes;
    if (divisor % 2 == 0) longest = std::max({longest, std::int64_t{lanes}, is_short ? divisor : 0});
  });
  for (std::int64_t period = lanes; period <= longest; period *= 2) {
    if (spans_of(lane_indices(offset, variable, period, 0, lanes))) return period;
  }
  return 0;
}

std::int64_t period_for_spans(const Body& body, Variable variable, int lanes) {
  std::int64_t period = 0;
  for (const Access& read : body.loads()) period = std::max(period, period_for_spans(read.offset, variable, lanes));
  return period;
}

}  // namespace weft::codegen
