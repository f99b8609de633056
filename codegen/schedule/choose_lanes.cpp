#include "codegen/schedule/choose_lanes.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <iterator>
#include <string>
#include <utility>

#include "codegen/ir/quotients.hpp"
#include "codegen/ir/strides.hpp"
#include "codegen/schedule/fold_rule.hpp"

namespace weft::codegen {
namespace {

using Way = LaneChoice::Way;

// Costs are in instructions.
constexpr double cost_of_a_transposed_vector = 6;
constexpr double cost_of_a_partial_vector = 3;
/// Joining the lanes of one running value.
constexpr double cost_of_a_merge = 12;
/// A load that walks down a column, and so takes a cache line for one vector.
constexpr double cost_of_a_column_step = 6;
/// Waiting for the last step of a scan, if nothing else can be done meanwhile.
constexpr double cost_of_a_chain = 10;
constexpr double most_streams = 16;
/// Elements further apart than this many bytes share no pair of cache lines.
constexpr double widest_row = 128;
constexpr double longest_cached_column = 64;

/// The ways that keep the order of the stage's reductions and of its ordered loops. The first wins a tie.
std::vector<LaneChoice> valid_ways(const Stage& stage) {
  const auto all_reductions = [&](bool (FoldRule::*test)() const) {
    return !stage.reduced ||
           std::ranges::all_of(stage.outputs, [&](const Output& output) { return (FoldRule(stage, output).*test)(); });
  };
  const bool fits_registers = all_reductions(&FoldRule::is_sequential);
  std::vector<LaneChoice> ways;
  if (fits_registers) ways.push_back({Way::Scalar});
  if (stage.reduced && all_reductions(&FoldRule::allows_lanes_along)) ways.push_back({Way::AlongReduction});
  bool is_past_an_ordered_loop = false;
  for (std::size_t axis = stage.axes.size(); axis-- > 0;) {
    const Loop& loop = stage.axes[axis];
    if (loop.is_ordered && std::exchange(is_past_an_ordered_loop, true)) continue;
    if (stage.reduced && stage.reduced->loop.extent.depends_on(loop.variable)) continue;
    if (fits_registers) ways.push_back({Way::Across, axis});
    if (stage.reduced) ways.push_back({Way::AcrossInMemory, axis});
  }
  return ways;
}

std::string name_of_way(const LaneChoice& choice) {
  if (choice.way == Way::Scalar || choice.way == Way::AlongReduction)
    return choice.way == Way::Scalar ? "none" : "reduction";
  return "loop" + std::to_string(choice.axis) + (choice.way == Way::Across ? "" : "_in_memory");
}

class CostModel {
 public:
  CostModel(const Stage& stage, const std::vector<Array>& arrays, const runtime::Target& target)
      : stage_(stage),
        arrays_(arrays),
        vector_bytes_(target.vector_bytes()),
        length_(stage.reduced ? typical_length(stage.reduced->loop) : 1),
        steps_per_store_(stage.is_scan ? 1 : length_) {
    arithmetic_ = stage.body.cost();
    for (const Access& read : stage.body.loads()) loads_.push_back(&read);
    arithmetic_ -= static_cast<double>(loads_.size());
    for (const Output& kept : stage.kept) loads_.push_back(&kept.access);  // A store costs about as much as a load.
    for (const Output& output : stage.outputs) {
      if (!stage.reduced || search_beside(stage, output) != nullptr) continue;
      const FoldRule rule(stage, output);
      states_ += static_cast<double>(rule.states().size());
      memory_states_ += static_cast<double>(rule.states().size()) * rule.logical_lanes();
    }
    arithmetic_ += 2 * states_;
  }

  [[nodiscard]] LaneChoice choose(Chooser& chooser) const {
    const std::vector<LaneChoice> ways = valid_ways(stage_);
    Choice choice{stage_.name + ".lanes",
                  name_of_way(std::ranges::min(ways, {}, [this](const LaneChoice& way) { return cost_of(way); }))};
    std::ranges::transform(ways, std::back_inserter(choice.alternatives), name_of_way);
    LaneChoice chosen = *std::ranges::find(ways, chooser.choose(std::move(choice)), name_of_way);
    if (chosen.way == Way::Scalar) return chosen;
    const Loop& loop = chosen.way == Way::AlongReduction ? stage_.reduced->loop : stage_.axes[chosen.axis];
    std::vector<int> widths;
    for (int width = 2; width <= lanes_along(loop); width *= 2) widths.push_back(width);
    chosen.lanes = chooser.choose_count(stage_.name + ".width", lanes_along(loop), widths);
    chosen.period = static_cast<int>(period_for_spans(stage_.body, loop.variable, chosen.lanes) / chosen.lanes);
    chosen.unroll = std::max(unroll_for(loop, chosen.way), chosen.period);
    return chosen;
  }

 private:
  [[nodiscard]] double cost_of(const LaneChoice& choice) const {
    if (choice.way == Way::AlongReduction) return along();
    if (choice.way == Way::Across) return across(stage_.axes[choice.axis]);
    if (choice.way == Way::AcrossInMemory) return across_in_memory(stage_.axes[choice.axis]);
    const bool is_chain = stage_.is_scan && is_float(stage_.body[stage_.outputs[0].value].dtype);
    return std::max(arithmetic_ + static_cast<double>(loads_.size()) + stores(nullptr) / steps_per_store_,
                    is_chain ? cost_of_a_chain : 0);
  }

  [[nodiscard]] int lanes_along(const Loop& loop) const {
    return vector_bytes_ / widest_element(stage_, loop.variable);
  }

  /// The cost for each element, if one vector costs `cost`.
  [[nodiscard]] double per_element(const Loop& loop, double cost) const {
    const double length = typical_length(loop);
    const double lanes = lanes_along(loop);
    const double partial =
        std::fmod(length, lanes) > 0 ? cost_of_a_partial_vector * static_cast<double>(loads_.size() + 1) : 0;
    return (std::ceil(length / lanes) * cost + partial) / length;
  }

  /// Whether the gaps that a store leaves along its lanes are filled by the stage's other stores.
  [[nodiscard]] bool is_interleaved(const Access& store, std::int64_t step) const {
    const auto fills_the_gap = [&](const Loop& axis) {
      return axis.extent == step && store.offset.stride(axis.variable) == Index(1);
    };
    const auto is_beside = [&](const Output& output) { return output.access.array == store.array; };
    return std::ranges::any_of(stage_.axes, fills_the_gap) || std::ranges::count_if(stage_.outputs, is_beside) == step;
  }

  [[nodiscard]] double vector_cost(const Access& access, const Loop& loop, bool is_load) const {
    const std::int64_t step = access.offset.stride(loop.variable).value_or(0).constant().value_or(0);
    if (!is_load && step > 1 && step <= widest_shuffled_stride && is_interleaved(access, step)) return 4;
    if (is_load && !stage_.reduced && transposable_along(access, stage_.axes, loop) != nullptr)
      return cost_of_a_transposed_vector;
    return cost_of_vector_access(access.offset, loop.variable, lanes_along(loop), is_load);
  }

  [[nodiscard]] double stores(const Loop* loop) const {
    double cost = 0;
    for (const Output& output : stage_.outputs) cost += loop != nullptr ? vector_cost(output.access, *loop, false) : 1;
    return cost;
  }

  /// Moving a loop inwards past longer ones scatters the accesses in memory, whatever the instructions cost.
  [[nodiscard]] double disorder(const Loop& loop) const {
    double inner = 1;
    for (const Loop* later = &loop + 1; later != stage_.axes.data() + stage_.axes.size(); ++later)
      inner *= typical_length(*later);
    return inner > most_streams ? 1 : 0;
  }

  [[nodiscard]] double along() const {
    const Loop& loop = stage_.reduced->loop;
    double cost = arithmetic_;
    for (const Access* load : loads_)
      cost += load->offset.depends_on(loop.variable) ? vector_cost(*load, loop, true) : 0;
    return per_element(loop, cost) + (states_ * cost_of_a_merge + stores(nullptr)) / length_;
  }

  [[nodiscard]] double across(const Loop& loop) const {
    double cost = arithmetic_ + stores(&loop) / steps_per_store_;
    for (const Access* load : loads_) {
      const bool is_hoisted = stage_.reduced && !load->offset.depends_on(stage_.reduced->loop.variable);
      cost += vector_cost(*load, loop, true) / (is_hoisted ? length_ : 1);
      if (stage_.reduced && walks_a_column(*load, loop)) cost += cost_of_a_column_step;
    }
    const auto takes_a_line = [&](const Output& output) {
      const std::optional<Index> stride = output.access.offset.stride(loop.variable);
      return typical_length(loop) > longest_cached_column &&
             arrays_[output.access.array].home != Array::Home::Scratch && stride && stride->constant() &&
             stride_bytes(output.access, loop.variable, arrays_) > widest_row;
    };
    const bool writes_down_a_column =
        !stage_.reduced && !stage_.is_scan && disorder(loop) > 0 && std::ranges::any_of(stage_.outputs, takes_a_line);
    return per_element(loop, cost) + disorder(loop) + (writes_down_a_column ? 2 * cost_of_a_column_step : 0);
  }

  [[nodiscard]] bool walks_a_column(const Access& load, const Loop& loop) const {
    return length_ > most_streams && load.offset.depends_on(loop.variable) &&
           stride_bytes(load, stage_.reduced->loop.variable, arrays_) > widest_row;
  }

  [[nodiscard]] double across_in_memory(const Loop& loop) const {
    double cost = arithmetic_ + 2 * states_ + 3 * memory_states_ / length_ + stores(&loop) / steps_per_store_;
    for (const Access* load : loads_) cost += vector_cost(*load, loop, true);
    return per_element(loop, cost) + disorder(loop);
  }

  /// Whether an op is a polynomial, as exp is, each of whose steps waits for the last.
  [[nodiscard]] bool has_long_chains() const {
    constexpr int shortest_chain = 12;
    return std::ranges::any_of(stage_.body, [this](const Value& value) {
      return value.kind == Value::Kind::Apply && math::cost_of(stage_.body.signature_of(value)) >= shortest_chain;
    });
  }

  /// Several vectors at once hide latency and the loop's own instructions, but cost registers and compile time.
  [[nodiscard]] int unroll_for(const Loop& loop, Way way) const {
    const double cost = arithmetic_ + static_cast<double>(loads_.size());
    int unroll = cost <= 12 && stage_.reduced ? 4 : cost <= 80 ? 2 : 1;
    if (stage_.is_long_running && cost <= 400) unroll = std::max(unroll, has_long_chains() ? 4 : 2);
    if (states_ > 2 && way != Way::AcrossInMemory) unroll = std::min(unroll, states_ > 4 ? 1 : 2);
    while (unroll > 1 && unroll * lanes_along(loop) > typical_length(loop)) unroll /= 2;
    return unroll;
  }

  const Stage& stage_;
  const std::vector<Array>& arrays_;
  int vector_bytes_;
  double length_;  ///< Of the reduction.
  double steps_per_store_;
  std::vector<const Access*> loads_;
  double arithmetic_ = 0;
  double states_ = 0;
  double memory_states_ = 0;
};

}  // namespace

const Loop* transposable_along(const Access& load, const std::vector<Loop>& loops, const Loop& across) {
  constexpr double shortest = 8;
  const std::optional<Index> stride = load.offset.stride(across.variable);
  if (!stride || load.offset.is_gathered() || std::abs(stride->estimate()) < shortest ||
      typical_length(across) < shortest)
    return nullptr;
  const auto found = std::ranges::find_if(loops, [&](const Loop& loop) {
    return load.offset.stride(loop.variable) == Index(1) && typical_length(loop) >= shortest;
  });
  return found != loops.end() ? &*found : nullptr;
}

LaneChoice choose_lanes(const Stage& stage, const std::vector<Array>& arrays, const runtime::Target& target,
                        Chooser& chooser) {
  return CostModel(stage, arrays, target).choose(chooser);
}

}  // namespace weft::codegen
