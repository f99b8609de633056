#include "frontend/function/formula.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <optional>
#include <utility>

#include <fmt/format.h>

#include <weft/error.hpp>

#include "graph/assumptions.hpp"
#include "graph/generalize.hpp"
#include "graph/match.hpp"

namespace weft::runtime {
namespace {

using Kind = SlotSource::Kind;

constexpr std::size_t most_unknowns = 10;
/// Where to start. A formula such as `x(slice(100))` only settles above some extent.
constexpr std::int64_t bases[] = {5, 1031, 65539, 4'194'319};
/// How far above the start a fit is checked. The steps cover small remainders and powers of two.
constexpr std::int64_t checked_steps[] = {2, 3, 4, 7, 11, 27, 59, 123, 251, 1019, 4092, 65531};
/// These show a slice's bound that only clamps far out. The function may also refuse them, as sizes overflow.
constexpr std::int64_t far_extents[] = {1'000'000,     10'000'000,     100'000'000,
                                        1'000'000'000, 10'000'000'000, 1'000'000'000'000};

/// A sample in the terms of the generic graph.
struct Observation {
  std::vector<std::int64_t> sizes;   ///< The symbols, and then the extents of the outputs.
  std::vector<std::uint64_t> words;  ///< By slot.
};

/// The element, if it is a whole number of moderate size.
std::optional<std::int64_t> as_integer(DType dtype, std::uint64_t bits) {
  const auto value = visit_real_dtype(dtype, [bits]<class T>(T element) {
    std::memcpy(&element, &bits, sizeof element);
    return static_cast<double>(element);
  });
  if (value != std::trunc(value) || std::abs(value) > 0x1p40) return std::nullopt;
  return static_cast<std::int64_t>(value);
}

/// The polynomial with these values at the corners of the unit cube at `base`, which are indexed by their bits.
Polynomial interpolate(std::vector<std::int64_t> values, std::int64_t base) {
  // Wrapping is harmless: a wrong polynomial fails the checks.
  const auto less = [](std::int64_t a, std::int64_t times, std::int64_t b) {
    return static_cast<std::int64_t>(static_cast<std::uint64_t>(a) -
                                     static_cast<std::uint64_t>(times) * static_cast<std::uint64_t>(b));
  };
  for (std::uint32_t bit = 1; bit < values.size(); bit <<= 1) {
    for (std::uint32_t corner = 0; corner < values.size(); ++corner) {
      if ((corner & bit) != 0) continue;
      values[corner | bit] = less(values[corner | bit], 1, values[corner]);
      values[corner] = less(values[corner], base, values[corner | bit]);
    }
  }
  Polynomial polynomial;
  for (std::uint32_t corner = 0; corner < values.size(); ++corner) {
    if (values[corner] != 0) polynomial.terms.push_back({corner, values[corner]});
  }
  return polynomial;
}

/// Takes samples, and notes how they differ from the first that `compile` took.
class Sampler {
 public:
  Sampler(const Callable& function, const std::vector<Spec>& specs, const Sample& first)
      : function_(function), specs_(specs), first_(first) {}

  /// Nothing if the function refuses these extents.
  std::optional<Sample> take(const std::vector<std::int64_t>& open) {
    std::optional<Sample> sample = try_to_sample(function_, specs_, {open});
    if (!sample) return sample;
    reads_extents_ = reads_extents_ || sample->observed.extents != first_.observed.extents;
    grows_tensors_ = grows_tensors_ || sample->captured_bytes() != first_.captured_bytes();
    return sample;
  }

  [[nodiscard]] const std::vector<Spec>& specs() const { return specs_; }
  [[nodiscard]] bool reads_extents() const { return reads_extents_; }
  /// Whether the size of a tensor follows an extent that the function reads, so that large extents may take much
  /// memory.
  [[nodiscard]] bool grows_tensors() const { return reads_extents_ && grows_tensors_; }

 private:
  const Callable& function_;
  const std::vector<Spec>& specs_;
  const Sample& first_;
  bool reads_extents_ = false;
  bool grows_tensors_ = false;
};

/// One attempt, from a sample in which every open extent is `base`.
class Fitter {
 public:
  Fitter(Sampler& sampler, Sample first, std::int64_t base)
      : sampler_(sampler),
        base_(base),
        unknown_of_(first.inputs.open.size()),
        first_(std::move(first)),
        generic_(generalize(first_.graph, graph::Assume::Order).graph) {}

  std::optional<Formula> run() && {
    if (!find_unknowns() || !fit() || !holds_above_base() || !find_greatest_values()) return std::nullopt;
    find_least_values();
    describe_parameters();
    interface_.takes_empty_batch = has_shapes_at_zero();
    settle_symbols();
    return Formula{std::move(generic_), std::move(interface_), std::move(first_), stretches_captures_};
  }

 private:
  [[nodiscard]] std::optional<Observation> observe(const std::optional<Sample>& taken) {
    if (!taken) return std::nullopt;
    const Sample& sample = *taken;
    std::optional<graph::Match> match = graph::match(generic_, sample.graph);
    if (!match || sample.outputs.size() != first_.outputs.size()) return std::nullopt;
    Observation seen{std::move(match->symbols), std::vector<std::uint64_t>(first_.slots.size())};
    for (const Spec& output : sample.outputs) {
      for (const std::int64_t extent : output.shape()) seen.sizes.push_back(extent);
    }
    bool is_alike = true;
    bool is_stretched = false;
    for_each_slot([&](graph::Slot slot, DType) {
      const SlotSource& was = first_.slots[slot];
      const SlotSource& now = sample.slots[match->slots[slot]];
      seen.words[slot] = was.kind == Kind::Word ? now.value : 0;
      if (was.kind == Kind::Captured && now.kind == Kind::Captured) {
        const Node& before = *first_.captured[was.value];
        const Node& after = *sample.captured[now.value];
        is_alike = is_alike && span_same_elements(before, after);
        is_stretched = is_stretched || !same_layout(*before.layout, *after.layout);
      } else {
        is_alike = is_alike && was.kind == now.kind && (was.kind == Kind::Word || was.value == now.value);
      }
    });
    if (!is_alike) return std::nullopt;
    stretches_captures_ = stretches_captures_ || is_stretched;
    return seen;
  }

  [[nodiscard]] std::vector<std::int64_t> open_extents(const Unknowns& values) const {
    std::vector<std::int64_t> open;
    for (const std::size_t unknown : unknown_of_) open.push_back(values[unknown]);
    return open;
  }

  [[nodiscard]] std::optional<Sample> sample_at(const Unknowns& values) { return sampler_.take(open_extents(values)); }

  /// Visits the slots that the graph reads, with the dtype of each.
  template <class Visit>
  void for_each_slot(const Visit& visit) const {
    for (const graph::Node& node : generic_.nodes) {
      if (node.slot() != graph::absent) visit(node.slot(), node.dtype);
      for (const graph::AxisRead& read : node.reads()) {
        if (read.start != graph::absent) visit(read.start, DType::Int64);
      }
    }
  }

  [[nodiscard]] std::vector<std::int64_t> corner(std::uint32_t bits, std::size_t count) const {
    std::vector<std::int64_t> values;
    for (std::size_t i = 0; i < count; ++i) values.push_back(base_ + (bits >> i & 1));
    return values;
  }

  /// Where all extents are equal, a graph can tie some that need not be, as a reshape from (n, m) to (m, n) does. A
  /// sample that does not fit then takes its place, provided that the graph which it gives covers the old one too.
  bool fits_or_widens(const std::vector<std::int64_t>& open) {
    std::optional<Sample> sample = sampler_.take(open);
    if (!sample) return false;
    if (observe(sample)) return true;
    graph::Graph wider = generalize(sample->graph, graph::Assume::Order).graph;
    if (graph::match(generic_, sample->graph) || !graph::match(wider, first_.graph)) return false;
    first_ = std::move(*sample);
    generic_ = std::move(wider);
    return true;
  }

  /// Each unknown is the smallest set of open extents that can grow while the others stay.
  bool find_unknowns() {
    const std::uint32_t all = (1U << unknown_of_.size()) - 1;
    for (std::uint32_t left = all; left != 0; ++unknown_count_) {
      std::vector<std::uint32_t> sets;
      for (std::uint32_t set = left; set != 0; set = (set - 1) & left) {
        if (std::countr_zero(set) == std::countr_zero(left)) sets.push_back(set);
      }
      std::ranges::stable_sort(sets, {}, [](std::uint32_t set) { return std::popcount(set); });
      const auto found = std::ranges::find_if(
          sets, [this](std::uint32_t set) { return fits_or_widens(corner(set, unknown_of_.size())); });
      if (found == sets.end()) return false;
      for (std::size_t open = 0; open < unknown_of_.size(); ++open) {
        if ((*found >> open & 1) != 0) unknown_of_[open] = unknown_count_;
      }
      left &= ~*found;
    }
    if (unknown_count_ > most_unknowns) {
      throw ShapeError(
          fmt::format("compile: {} extents are independent, and the limit is {}", unknown_count_, most_unknowns));
    }
    return true;
  }

  bool fit() {
    std::vector<Observation> corners;
    for (std::uint32_t bits = 0; bits < 1U << unknown_count_; ++bits) {
      std::optional<Observation> seen = observe(sample_at(corner(bits, unknown_count_)));
      if (!seen) return false;
      corners.push_back(std::move(*seen));
    }
    const auto fitted = [&](const auto& value_in) {
      std::vector<std::int64_t> values(corners.size());
      std::ranges::transform(corners, values.begin(), value_in);
      return interpolate(std::move(values), base_);
    };
    for (std::size_t i = 0; i < corners[0].sizes.size(); ++i)
      sizes_.push_back(fitted([i](const Observation& seen) { return seen.sizes[i]; }));
    interface_.slots = first_.slots;
    for_each_slot([&](graph::Slot slot, DType dtype) {
      const auto is_same = [&](const Observation& seen) { return seen.words[slot] == corners[0].words[slot]; };
      if (std::ranges::all_of(corners, is_same)) return;
      interface_.slots[slot] = {Kind::Computed, 0, dtype, fitted([&](const Observation& seen) {
                                  return as_integer(dtype, seen.words[slot]).value_or(0);
                                })};
    });
    return holds_at(corner(0, unknown_count_));
  }

  [[nodiscard]] bool holds_at(const Unknowns& values) { return holds_at(values, sample_at(values)); }

  [[nodiscard]] bool holds_at(const Unknowns& values, const std::optional<Sample>& sample) try {
    const std::optional<Observation> seen = observe(sample);
    if (!seen) return false;
    bool holds = true;
    // A step or a stride that is never taken may be anything, and is seen as 1.
    for (std::size_t i = 0; i < sizes_.size(); ++i)
      holds = holds && (sizes_[i].at(values) == seen->sizes[i] || (is_step(i) && seen->sizes[i] == 1));
    for_each_slot([&](graph::Slot slot, DType) {
      if (first_.slots[slot].kind == Kind::Word)
        holds = holds && interface_.slots[slot].word_at(values) == seen->words[slot];
    });
    return holds;
  } catch (const Error&) {
    return false;
  }

  [[nodiscard]] bool is_step(std::size_t size) const {
    return std::ranges::any_of(generic_.nodes, [size](const graph::Node& node) {
      return std::ranges::count(node.reads(), graph::Dim::symbol(static_cast<int>(size)), &graph::AxisRead::step) > 0;
    });
  }

  /// The unknowns at their base values, but for one that is set to `value`.
  [[nodiscard]] Unknowns with(std::size_t unknown, std::int64_t value) const {
    Unknowns values = corner(0, unknown_count_);
    values[unknown] = value;
    return values;
  }

  [[nodiscard]] bool holds_above_base() {
    Unknowns all_different;
    for (std::size_t unknown = 0; unknown < unknown_count_; ++unknown) {
      if (!std::ranges::all_of(checked_steps, [&](std::int64_t step) { return holds_at(with(unknown, base_ + step)); }))
        return false;
      all_different.push_back(base_ + checked_steps[unknown]);
    }
    return holds_at(all_different);
  }

  /// Finds how large each unknown may be. Huge extents are not tried on a function that reads its extents, since no
  /// sample would prove anything about it.
  bool find_greatest_values() {
    interface_.most.assign(unknown_count_, base_ + std::ranges::max(checked_steps));
    for (std::size_t unknown = 0; unknown < unknown_count_; ++unknown) {
      for (const std::int64_t extent : far_extents) {
        if (extent < base_ || sampler_.reads_extents()) continue;
        const std::optional<Sample> sample = sample_at(with(unknown, extent));
        if (!sample) break;
        if (!holds_at(with(unknown, extent), sample)) return false;
        interface_.most[unknown] = extent;
      }
    }
    return true;
  }

  void find_least_values() {
    for (std::size_t unknown = 0; unknown < unknown_count_; ++unknown) {
      std::int64_t least = base_;
      // Each small value is tried. Among large ones, it is enough to find the edge.
      for (std::int64_t step = base_ > bases[0] ? base_ / 2 : 1; step > 0; step /= 2) {
        while (least > step && holds_at(with(unknown, least - step))) least -= step;
      }
      interface_.least.push_back(least);
    }
    // Extents of 1 can change the graph together where neither does alone.
    for (std::uint32_t bits = 1; bits < 1U << unknown_count_; ++bits) {
      Unknowns values = interface_.least;
      for (std::size_t unknown = 0; unknown < unknown_count_; ++unknown) {
        if ((bits >> unknown & 1) == 0) values[unknown] = base_;
      }
      if (!holds_at(values)) interface_.least = corner(0, unknown_count_);
    }
  }

  /// Whether the outputs have the formula's shapes where an extent drops from 1 to 0, if the function takes that.
  bool has_shapes_at_zero() {
    for (std::size_t unknown = 0; unknown < unknown_count_; ++unknown) {
      const Unknowns values = with(unknown, 0);
      if (interface_.least[unknown] != 1 || interface_.has_work(values)) continue;
      const auto is_same = [&](const Spec& seen, const Parameter& output) {
        return seen.shape() == output.shape_at(values);
      };
      const std::optional<Sample> sample = sample_at(values);
      if (sample && !std::ranges::equal(sample->outputs, interface_.outputs, is_same)) return false;
    }
    return true;
  }

  void describe_parameters() {
    interface_.inputs = parameters_of(sampler_.specs(), unknown_of_);
    auto extents = sizes_.begin() + generic_.symbol_count;
    for (const Spec& output : first_.outputs) {
      interface_.outputs.push_back({output.dtype(), {extents, extents + output.ndim()}});
      extents += output.ndim();
    }
  }

  /// Sizes that never change become constants, and those that are always equal become one symbol.
  void settle_symbols() {
    std::vector<Polynomial>& symbols = interface_.symbols;
    for_each_dim(generic_, [&](graph::Dim& dim) {
      if (!dim.is_symbol) return;
      const Polynomial& size = sizes_[dim.value];
      if (!size.is_constant() && std::ranges::count(symbols, size) == 0) symbols.push_back(size);
      dim = size.is_constant()
                ? graph::Dim{size.at({})}
                : graph::Dim::symbol(static_cast<int>(std::ranges::find(symbols, size) - symbols.begin()));
    });
    generic_.symbol_count = static_cast<int>(symbols.size());
    tell_the_compiler(symbols);
  }

  /// Ties the sizes that differ by a constant, and tunes the plan for unknowns that make its arrays large.
  void tell_the_compiler(const std::vector<Polynomial>& symbols) {
    constexpr std::int64_t least_estimate = 16, most_estimate = 1024;
    const auto values_at = [&](std::int64_t extent) {
      graph::SymbolValues values;
      for (const Polynomial& size : symbols) values.push_back(size.at(Unknowns(unknown_count_, extent)));
      return values;
    };
    // The formula holds from `base_` on, where no size has overflowed.
    std::int64_t extent = std::max(least_estimate, base_ - base_ % 4);
    while (extent < most_estimate && largest_array(generic_, values_at(extent)) < graph::least_tuned_size) extent *= 2;
    const graph::SymbolValues values = values_at(extent);
    assume_narrow_pads(generic_, {&values, 1});
    const auto varying_part = [](Polynomial size) {
      std::erase_if(size.terms, [](const auto& term) { return term.unknowns == 0; });
      return size;
    };
    for (std::size_t symbol = 0; symbol < symbols.size(); ++symbol) {
      const auto base = std::ranges::find(symbols, varying_part(symbols[symbol]), varying_part) - symbols.begin();
      generic_.assumed.symbols.push_back({std::cmp_equal(base, symbol) ? graph::absent : static_cast<int>(base),
                                          values[symbol] - values[base], std::abs(values[symbol])});
    }
  }

  Sampler& sampler_;
  std::int64_t base_;
  std::vector<std::size_t> unknown_of_;  ///< By open extent.
  std::size_t unknown_count_ = 0;
  Sample first_;
  graph::Graph generic_;
  std::vector<Polynomial> sizes_;  ///< As in an Observation.
  Interface interface_;
  bool stretches_captures_ = false;
};

}  // namespace

Search find_formula(const Callable& function, const std::vector<Spec>& specs, const Sample& first) {
  Sampler sampler(function, specs, first);
  const auto sample_at = [&](std::int64_t extent) {
    return sampler.take(std::vector(first.inputs.open.size(), extent));
  };
  std::optional<Formula> formula;
  for (const std::int64_t base : bases) {
    if (std::optional<Sample> sample = sample_at(base)) {
      const std::optional<Sample> next = sample_at(base + 1);
      const bool loops_over_extent = next && next->graph.size() != sample->graph.size();
      if (sampler.grows_tensors() || (loops_over_extent && base > bases[0])) break;
      formula = Fitter(sampler, std::move(*sample), base).run();
    }
    // A formula only saves compiles for a function that reads its extents and can be called again.
    const bool is_optional = sampler.reads_extents() && function.referents() == Referents::Alive;
    if (formula || is_optional || sampler.grows_tensors()) break;
  }
  return {std::move(formula), sampler.reads_extents()};
}

}  // namespace weft::runtime
