#include "runtime/function/trace.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <optional>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <weft/error.hpp>

#include "runtime/gpu/storage.hpp"
#include "runtime/graph/generalize.hpp"
#include "runtime/graph/match.hpp"

namespace weft::runtime {
namespace {

using Kind = SlotSource::Kind;

constexpr std::size_t most_open_extents = 16;
constexpr std::size_t most_unknowns = 10;
/// Where to start. A formula such as `x(slice(100))` only settles above some extent.
constexpr std::int64_t bases[] = {5, 1031, 65539, 4'194'319};
/// How far above the start a fit is checked. The steps cover small remainders and powers of two.
constexpr std::int64_t checked_steps[] = {2, 3, 4, 7, 11, 27, 59, 123, 251, 1019, 4092, 65531};
/// These show a slice's bound that only clamps far out. The function may also refuse them, as sizes overflow.
constexpr std::int64_t far_steps[] = {1'000'003, 100'000'007, 10'000'000'019, 1'000'000'000'039};

/// A sample in the terms of the generic graph.
struct Observation {
  std::vector<std::int64_t> sizes;   ///< The symbols, and then the extents of the outputs.
  std::vector<std::uint64_t> words;  ///< By slot.
};

bool have_same_elements(const Node& a, const Node& b) {
  if (a.dtype != b.dtype || !same_layout(*a.layout, *b.layout)) return false;
  if (address_of(a) == address_of(b) || a.layout->size == 0) return true;
  const auto on_host = [](const Node& node) { return brought_to(Device::cpu(), NodeRef::share(&node)); };
  return a.layout->is_contiguous &&
         std::memcmp(data_of(*on_host(a)), data_of(*on_host(b)), bytes_for(a.dtype, *a.layout)) == 0;
}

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

/// One attempt, from one value of every open extent.
class Tracer {
 public:
  Tracer(detail::Traceable function, const std::vector<Spec>& specs, std::size_t open_count, std::int64_t base)
      : function_(function),
        specs_(specs),
        base_(base),
        unknown_of_(open_count),
        first_(take_sample(function, specs, std::vector(open_count, base))),
        generic_(generalize(first_.graph, graph::Assume::Order).graph) {}

  std::optional<Trace> run() && {
    if (!find_unknowns() || !fit() || !holds_above_base()) return std::nullopt;
    find_least_values();
    describe_parameters();
    settle_symbols();
    return Trace{std::move(generic_), std::move(interface_), std::move(first_.captured)};
  }

 private:
  [[nodiscard]] std::optional<Observation> observe(const std::vector<std::int64_t>& open) const {
    Sample sample;
    try {
      sample = take_sample(function_, specs_, open);
    } catch (const Error&) {
      return std::nullopt;
    }
    std::optional<graph::Match> match = graph::match(generic_, sample.graph);
    if (!match || sample.outputs.size() != first_.outputs.size()) return std::nullopt;
    Observation seen{std::move(match->symbols), std::vector<std::uint64_t>(first_.slots.size())};
    for (const Spec& output : sample.outputs) {
      for (const std::int64_t extent : output.shape()) seen.sizes.push_back(extent);
    }
    bool is_alike = true;
    for_each_slot([&](graph::Slot slot, DType) {
      const SlotSource& was = first_.slots[slot];
      const SlotSource& now = sample.slots[match->slots[slot]];
      seen.words[slot] = was.kind == Kind::Word ? now.value : 0;
      is_alike =
          is_alike && was.kind == now.kind &&
          (was.kind == Kind::Captured ? have_same_elements(*first_.captured[was.value], *sample.captured[now.value])
                                      : was.kind == Kind::Word || was.value == now.value);
    });
    return is_alike ? std::optional(std::move(seen)) : std::nullopt;
  }

  [[nodiscard]] std::vector<std::int64_t> open_extents(const Unknowns& values) const {
    std::vector<std::int64_t> open;
    for (const std::size_t unknown : unknown_of_) open.push_back(values[unknown]);
    return open;
  }

  /// Visits the slots that the graph reads, with the dtype of each.
  template <class Visit>
  void for_each_slot(const Visit& visit) const {
    for (const graph::Node& node : generic_.nodes) {
      if (node.memory.address != graph::absent) visit(node.memory.address, node.dtype);
      for (const graph::AxisRead& read : node.reads) {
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
  bool fits_or_widens(const std::vector<std::int64_t>& open) try {
    if (observe(open)) return true;
    Sample sample = take_sample(function_, specs_, open);
    graph::Graph wider = generalize(sample.graph, graph::Assume::Order).graph;
    if (graph::match(generic_, sample.graph) || !graph::match(wider, first_.graph)) return false;
    first_ = std::move(sample);
    generic_ = std::move(wider);
    return true;
  } catch (const Error&) {
    return false;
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
      std::optional<Observation> seen = observe(open_extents(corner(bits, unknown_count_)));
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

  [[nodiscard]] bool holds_at(const Unknowns& values) const try {
    const std::optional<Observation> seen = observe(open_extents(values));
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
      return std::ranges::count(node.reads, graph::Dim::symbol(static_cast<int>(size)), &graph::AxisRead::step) > 0;
    });
  }

  [[nodiscard]] bool can_build(const Unknowns& values) const try {
    static_cast<void>(take_sample(function_, specs_, open_extents(values)));
    return true;
  } catch (const Error&) {
    return false;
  }

  /// The base, but for one unknown.
  [[nodiscard]] Unknowns with(std::size_t unknown, std::int64_t value) const {
    Unknowns values = corner(0, unknown_count_);
    values[unknown] = value;
    return values;
  }

  [[nodiscard]] bool holds_above_base() const {
    Unknowns all_different;
    for (std::size_t unknown = 0; unknown < unknown_count_; ++unknown) {
      if (!std::ranges::all_of(checked_steps, [&](std::int64_t step) { return holds_at(with(unknown, base_ + step)); }))
        return false;
      for (const std::int64_t step : far_steps) {
        if (const Unknowns values = with(unknown, base_ + step); !holds_at(values) && can_build(values)) return false;
      }
      all_different.push_back(base_ + checked_steps[unknown]);
    }
    return holds_at(all_different);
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
    if (!holds_at(interface_.least)) interface_.least = corner(0, unknown_count_);
  }

  void describe_parameters() {
    auto unknown = unknown_of_.begin();
    for (const Spec& spec : specs_) {
      Parameter& input = interface_.inputs.emplace_back(Parameter{spec.dtype(), {}});
      for (const std::int64_t extent : spec.shape()) {
        input.extents.push_back(extent == -1 ? Polynomial{{{1U << *unknown++, 1}}} : interpolate({extent}, base_));
      }
    }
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
  }

  detail::Traceable function_;
  const std::vector<Spec>& specs_;
  std::int64_t base_;
  std::vector<std::size_t> unknown_of_;  ///< By open extent.
  std::size_t unknown_count_ = 0;
  Sample first_;
  graph::Graph generic_;
  std::vector<Polynomial> sizes_;  ///< As in an Observation.
  Interface interface_;
};

}  // namespace

Trace trace(detail::Traceable function, const std::vector<Spec>& specs) {
  std::size_t open_count = 0;
  std::vector<std::string> names;
  for (const Spec& spec : specs) {
    open_count += static_cast<std::size_t>(std::ranges::count(spec.shape(), -1));
    names.push_back(to_string(spec));
  }
  if (open_count > most_open_extents) {
    throw ShapeError(
        fmt::format("compile: the specs have {} extents of -1, and the limit is {}", open_count, most_open_extents));
  }
  std::string first_error;
  for (const std::int64_t base : bases) {
    try {
      if (std::optional<Trace> found = Tracer(function, specs, open_count, base).run()) return std::move(*found);
    } catch (const Error& error) {
      const bool may_depend_on_extents =
          dynamic_cast<const ShapeError*>(&error) != nullptr || dynamic_cast<const IndexError*>(&error) != nullptr;
      if (base == bases[0] && (open_count == 0 || !may_depend_on_extents)) throw;
      if (base == bases[0]) first_error = fmt::format("; with each -1 as {}, {}", base, error.what());
    }
  }
  throw ShapeError(fmt::format(
      "compile: the function is not one formula for all the extents of {}. Its sizes and scalars may only add, "
      "subtract and multiply extents of -1, and it cannot make a Tensor of them, so give the others in the specs. "
      "It is called many times, so it cannot draw from a Generator either{}",
      fmt::join(names, " and "), first_error));
}

}  // namespace weft::runtime
