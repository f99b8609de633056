#include "codegen/schedule/join_stages.hpp"

#include <algorithm>
#include <optional>
#include <ranges>

#include "codegen/ir/strides.hpp"

namespace weft::codegen {
namespace {

constexpr int costliest_joined_body = 300;
/// A producer of shorter rows is faster alone, where its rows merge into one long loop.
constexpr double shortest_joined_sum = 128;

bool reads_output_of(const Stage& reader, const Stage& producer) {
  const auto is_read = [&](const Output& output) { return loads(reader, output.access.array); };
  return std::ranges::any_of(producer.outputs, is_read) || std::ranges::any_of(producer.kept, is_read);
}

/// A stage that writes a target must not move: find_hazards has checked it against its operands where it is.
bool writes_only_scratch(const Stage& stage, const std::vector<Array>& arrays) {
  return std::ranges::all_of(
      stage.outputs, [&](const Output& output) { return arrays[output.access.array].home == Array::Home::Scratch; });
}

bool is_movable_map(const Stage& stage, const std::vector<Array>& arrays) {
  return !stage.reduced && !stage.is_scan && !stage.recurrence && writes_only_scratch(stage, arrays);
}

bool walks_alike(const Stage& a, const Stage& b, const std::vector<Array>& arrays) {
  return std::ranges::equal(a.axes, b.axes, {}, &Loop::extent, &Loop::extent) &&
         order_by_stride(a.axes, accesses_of(a), arrays) == order_by_stride(b.axes, accesses_of(b), arrays);
}

/// Adds the values of `later`, whose variables are already the earlier stage's, to that stage's body. Gives nothing if
/// it reads one of that stage's arrays at another position.
std::optional<Body> joined_body(const Stage& earlier, const Stage& later, std::vector<ValueId>& renamed) {
  Body body = earlier.body;
  renamed.assign(static_cast<std::size_t>(later.body.size()), absent);
  for (ValueId id = 0; id < later.body.size(); ++id) {
    const Access& read = later.body[id].access;
    const Output* const written = output_to(earlier.outputs, read.array);
    if (written == nullptr) {
      body.take(later.body, id, renamed);
    } else if (written->access.offset == read.offset) {
      renamed[id] = written->value;
    } else {
      return std::nullopt;
    }
  }
  return body.cost() <= costliest_joined_body ? std::optional(std::move(body)) : std::nullopt;
}

bool try_to_join(Stage& earlier, Stage later) {
  for (std::size_t axis = 0; axis < later.axes.size(); ++axis)
    substitute(later, later.axes[axis].variable, Index::variable(earlier.axes[axis].variable));
  std::vector<ValueId> renamed;
  std::optional<Body> body = joined_body(earlier, later, renamed);
  if (!body) return false;
  earlier.body = std::move(*body);
  for (std::size_t axis = 0; axis < later.axes.size(); ++axis)
    earlier.thin_borders[axis] = earlier.thin_borders[axis] && later.thin_borders[axis];
  for (Output& output : later.outputs) {
    output.value = renamed[output.value];
    earlier.outputs.push_back(std::move(output));
  }
  return true;
}

/// Folds the producer into a sum along its last axis. Only sums: other reductions may run over their input twice.
bool try_to_sum(Stage& producer, const Stage& sum, const std::vector<Array>& arrays) {
  const auto is_sum = [](const Output& output) { return output.reducer == graph::Reducer::Sum; };
  if (!sum.reduced || sum.recurrence || !std::ranges::all_of(sum.outputs, is_sum) || !writes_only_scratch(sum, arrays))
    return false;
  Stage unrolled = sum;
  unrolled.axes.push_back(sum.reduced->loop);
  if (!walks_alike(producer, unrolled, arrays)) return false;
  Stage earlier = producer;
  for (std::size_t axis = 0; axis < earlier.axes.size(); ++axis)
    substitute(earlier, earlier.axes[axis].variable, Index::variable(unrolled.axes[axis].variable));
  std::vector<ValueId> renamed;
  std::optional<Body> body = joined_body(earlier, sum, renamed);
  if (!body || sum.reduced->longest.estimate() < shortest_joined_sum) return false;
  producer = sum;
  producer.body = std::move(*body);
  producer.kept = std::move(earlier.outputs);
  producer.thin_borders.clear();
  for (Output& output : producer.outputs) output.value = renamed[output.value];
  return true;
}

bool try_to_absorb(Stage& earlier, const Stage& later, const std::vector<Array>& arrays) {
  if (!is_movable_map(earlier, arrays)) return false;
  if (later.reduced) return try_to_sum(earlier, later, arrays);
  return is_movable_map(later, arrays) && walks_alike(earlier, later, arrays) && try_to_join(earlier, later);
}

}  // namespace

std::vector<Stage> join_stages(std::vector<Stage> stages, const std::vector<Array>& arrays) {
  std::vector<Stage> joined;
  for (Stage& stage : stages) {
    const auto last_input = std::ranges::find_if(std::views::reverse(joined),
                                                 [&](const Stage& earlier) { return reads_output_of(stage, earlier); });
    if (last_input.base() == joined.begin() || !try_to_absorb(*last_input, stage, arrays))
      joined.push_back(std::move(stage));
  }
  for (Stage& stage : joined) {
    if (!is_movable_map(stage, arrays) || stage.outputs.size() == 1) continue;
    const auto is_read = [&](const Output& output) {
      return std::ranges::any_of(joined, [&](const Stage& reader) { return loads(reader, output.access.array); });
    };
    stage.outputs.erase(std::remove_if(stage.outputs.begin(), stage.outputs.end() - 1, std::not_fn(is_read)),
                        stage.outputs.end() - 1);
  }
  return joined;
}

}  // namespace weft::codegen
