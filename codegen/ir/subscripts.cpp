#include "codegen/ir/subscripts.hpp"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <utility>

#include "core/storage/layout.hpp"

namespace weft::codegen {
namespace {

using Position = std::vector<Index>;

/// One iteration of the open loops. Each unknown is its first value, its last, or one between.
class Iteration {
 public:
  Iteration(std::span<const Loop* const> scope, std::uint64_t seed) : seed_(seed) {
    for (const Loop* loop : scope) {
      const std::int64_t extent = value_of(loop->extent);
      is_run_ = is_run_ && extent > 0;
      variables_[loop->variable] = pick(Atom::Kind::Variable, loop->variable, extent);
    }
  }

  [[nodiscard]] bool is_run() const { return is_run_; }

  [[nodiscard]] std::int64_t value_of(const Index& index) const {
    std::uint64_t sum = 0;  // Unsigned, as the guesses at a generic plan's sizes may overflow.
    for (const Index::Term& term : index.terms()) {
      auto product = static_cast<std::uint64_t>(term.coefficient);
      for (const auto& factor : term.factors) product *= static_cast<std::uint64_t>(value_of(*factor));
      sum += product;
    }
    return static_cast<std::int64_t>(sum);
  }

 private:
  [[nodiscard]] std::int64_t value_of(const Atom& atom) const {
    switch (atom.kind) {
      case Atom::Kind::Symbol: return static_cast<std::int64_t>(std::min(atom.estimate, 0x1p62));
      case Atom::Kind::Argument: return atom.lowest + pick(atom.kind, atom.id, atom.highest - atom.lowest + 1);
      case Atom::Kind::Variable: return variables_.contains(atom.id) ? variables_.at(atom.id) : 0;
      case Atom::Kind::Gathered: return pick(atom.kind, atom.id, value_of(atom.b));
      case Atom::Kind::Divide: return value_of(atom.a) / std::max<std::int64_t>(value_of(atom.b), 1);
      case Atom::Kind::Min: return std::min(value_of(atom.a), value_of(atom.b));
      case Atom::Kind::Max: break;
    }
    return std::max(value_of(atom.a), value_of(atom.b));
  }

  [[nodiscard]] std::int64_t pick(Atom::Kind kind, int id, std::int64_t count) const {
    const std::uint64_t random =
        runtime::mix(runtime::mix(seed_, static_cast<std::uint64_t>(kind)), static_cast<std::uint64_t>(id));
    const std::uint64_t choice = seed_ < 2 ? seed_ : random % 3;
    if (count <= 0 || choice == 0) return 0;
    return choice == 1 ? count - 1 : static_cast<std::int64_t>(random >> 8) % count;
  }

  std::uint64_t seed_;
  std::map<Variable, std::int64_t> variables_;
  bool is_run_ = true;
};

struct Axis {
  std::size_t number;
  std::int64_t stride;
  std::int64_t last;  ///< The highest position.
};

/// A part of an offset that lies along one axis: `value` times `coefficient`.
struct Part {
  Index value;
  std::int64_t coefficient;
};

std::int64_t coefficient_in(const Index& index, const Index::Term& like) {
  const Index bare = Index::of({1, like.factors});
  for (const Index::Term& term : index.terms()) {
    if (Index::of({1, term.factors}) == bare) return term.coefficient;
  }
  return 0;
}

/// Takes the remainders out of an offset. In canonical form they have cancelled against their quotients:
/// `64*(k % 9) + k // 9` is `64*k - 575*(k // 9)`, whose terms belong to no axis.
std::vector<Part> take_remainders(Index& offset, const std::vector<Axis>& axes) {
  std::map<Index, std::map<std::int64_t, Index>> quotients;  // By what is divided, and by the divisor.
  for (const Index::Term& term : offset.terms()) {
    if (term.factors.size() != 1 || term.factors[0]->kind != Atom::Kind::Divide) continue;
    if (const std::optional<std::int64_t> divisor = term.factors[0]->b.constant())
      quotients[term.factors[0]->a][*divisor] = Index::of({1, term.factors});
  }
  std::vector<Part> remainders;
  for (auto& [dividend, by_divisor] : quotients) {
    Index finer = dividend;
    for (std::int64_t unit = 1; !by_divisor.empty();) {
      const Index::Term& mark = finer.terms().back();
      const std::int64_t times = coefficient_in(offset, mark) / mark.coefficient;
      // Between two axes that follow each other without a gap, the quotient has cancelled altogether.
      const std::int64_t count = by_divisor.begin()->first / unit;
      const auto holds = [&](const Axis& axis) { return axis.stride == times && axis.last + 1 >= count; };
      const auto divides = [&](const Axis& axis) { return axis.stride == times && count % (axis.last + 1) == 0; };
      if (const auto inner = std::ranges::find_if(axes, divides);
          inner != axes.end() && std::ranges::none_of(axes, holds))
        by_divisor[unit * (inner->last + 1)] = dividend / (unit * (inner->last + 1));
      const auto [divisor, quotient] = *by_divisor.begin();
      by_divisor.erase(divisor);
      if (divisor % unit == 0 && times != 0) {
        remainders.push_back({finer - quotient * (divisor / unit), times});
        offset = offset - remainders.back().value * times;
      }
      finer = quotient;
      unit = divisor;
    }
  }
  return remainders;
}

class Splitter {
 public:
  /// The axes come with the longest stride first.
  Splitter(std::vector<Axis> axes, std::size_t rank, std::span<const Loop* const> scope)
      : axes_(std::move(axes)), rank_(rank) {
    constexpr std::uint64_t sample_size = 64;
    for (std::uint64_t seed = 0; seed < sample_size && axes_.size() > 1; ++seed) {
      if (Iteration iteration(scope, seed); iteration.is_run()) sample_.push_back(std::move(iteration));
    }
  }

  /// Gives each term to the longest stride that divides it.
  [[nodiscard]] std::optional<Position> by_strides(const Index& offset) const {
    Position position(rank_);
    for (Index::Term term : offset.terms()) {
      for (const Axis& axis : axes_) {
        // A constant may move along several axes, and a variable along one.
        if (!term.factors.empty() && term.coefficient % axis.stride != 0) continue;
        position[axis.number] += Index::of({term.coefficient / axis.stride, term.factors});
        term.coefficient %= axis.stride;
      }
      if (term.coefficient != 0) return std::nullopt;
    }
    return is_within_shape(position) ? std::optional(position) : std::nullopt;
  }

  /// Gives each remainder and each other term to an axis that has room for it, the widest first.
  [[nodiscard]] std::optional<Position> by_room(Index offset) const {
    std::vector<Part> parts = take_remainders(offset, axes_);
    std::int64_t constant = 0;
    for (const Index::Term& term : offset.terms()) {
      if (term.factors.empty()) {
        constant = term.coefficient;
      } else {
        parts.push_back({Index::of({1, term.factors}), term.coefficient});
      }
    }
    std::ranges::stable_sort(parts, std::greater(), [this](const Part& part) { return width_of(part.value); });
    Position position(rank_);
    for (const Part& part : parts) {
      const auto with_part = [&](const Axis& axis) {
        return position[axis.number] + part.value * (part.coefficient / axis.stride);
      };
      const auto home = std::ranges::find_if(axes_, [&](const Axis& axis) {
        return part.coefficient % axis.stride == 0 && width_of(with_part(axis)) <= axis.last;
      });
      if (home == axes_.end()) return std::nullopt;
      position[home->number] = with_part(*home);
    }
    return add_constant(position, constant) && is_within_shape(position) ? std::optional(position) : std::nullopt;
  }

 private:
  [[nodiscard]] std::pair<std::int64_t, std::int64_t> range_of(const Index& index) const {
    if (sample_.empty()) return {0, 0};
    std::vector<std::int64_t> values;
    for (const Iteration& iteration : sample_) values.push_back(iteration.value_of(index));
    const auto [least, most] = std::ranges::minmax(values);
    return {least, most};
  }

  [[nodiscard]] std::int64_t width_of(const Index& index) const {
    const auto [least, most] = range_of(index);
    return most - least;
  }

  /// Starts each axis at the end from which it walks up in memory, and then shares out what is left.
  bool add_constant(Position& position, std::int64_t constant) const {
    for (const Axis& axis : axes_) {
      const auto [least, most] = range_of(position[axis.number]);
      const std::int64_t shift = axis.stride > 0 ? -least : axis.last - most;
      position[axis.number] += shift;
      constant -= shift * axis.stride;
    }
    for (const Axis& axis : axes_) {
      const std::int64_t steps =
          std::min(constant / std::abs(axis.stride), axis.last - width_of(position[axis.number]));
      position[axis.number] += axis.stride > 0 ? steps : -steps;
      constant -= steps * std::abs(axis.stride);
    }
    return constant == 0;
  }

  /// Where the other axes leave the outermost no choice, it is right even past its end, as a prefetch may be.
  [[nodiscard]] bool is_within_shape(const Position& position) const {
    if (axes_.empty()) return true;
    double inner_reach = 0;
    for (const Axis& axis : std::span(axes_).subspan(1))
      inner_reach += static_cast<double>(axis.last) * static_cast<double>(std::abs(axis.stride));
    const bool has_no_choice = inner_reach < static_cast<double>(std::abs(axes_[0].stride));
    return std::ranges::all_of(std::span(axes_).subspan(has_no_choice ? 1 : 0), [&](const Axis& axis) {
      const auto [least, most] = range_of(position[axis.number]);
      return least >= 0 && most <= axis.last;
    });
  }

  std::vector<Axis> axes_;
  std::size_t rank_;
  std::vector<Iteration> sample_;
};

}  // namespace

std::optional<std::vector<Index>> subscripts_of(const Index& offset, const Array& array,
                                                std::span<const Loop* const> scope) {
  std::vector<Axis> axes;
  for (std::size_t axis = 0; axis < array.strides.size(); ++axis) {
    const std::optional<std::int64_t> stride = array.strides[axis].constant();
    if (!stride) return std::nullopt;
    const Index& extent = array.extents[axis];
    const std::int64_t length = extent.constant().value_or(Iteration({}, 0).value_of(extent));
    if (*stride != 0 && extent != 1) axes.push_back({axis, *stride, std::max<std::int64_t>(length - 1, 1)});
  }
  // Of two axes with one stride, as in a sliding window, the shorter gets what fits it.
  std::ranges::stable_sort(axes, {}, [](const Axis& axis) { return std::pair(-std::abs(axis.stride), axis.last); });
  const Splitter splitter(std::move(axes), array.strides.size(), scope);
  const std::optional<Position> position = splitter.by_strides(offset);
  return position ? position : splitter.by_room(offset);
}

}  // namespace weft::codegen
