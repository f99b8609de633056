#include "codegen/schedule/recurrence.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <string>
#include <utility>

#include "codegen/ir/strides.hpp"
#include "codegen/rewrite/split_reductions.hpp"
#include "codegen/schedule/merge_loops.hpp"
#include "codegen/schedule/reductions.hpp"
#include "core/storage/memory.hpp"
#include "graph/reduction_order.hpp"

namespace weft::codegen {
namespace {

/// The states of a strip of rows stay in the first cache.
constexpr std::int64_t most_state_bytes = 16 << 10;
/// What a transposed block covers along the steps.
constexpr std::int64_t block_run_bytes = 1024;
constexpr double cost_of_a_transposed_vector = 6;

/// The accesses that move with each step.
std::vector<Access> stepped_accesses(const Sweep& sweep) {
  std::vector<Access> accesses;
  for (const Access& read : sweep.body.loads()) accesses.push_back(read);
  for (const Store& store : sweep.fold->stores) accesses.push_back(store.access);
  std::erase_if(accesses, [&](const Access& access) { return !access.offset.depends_on(sweep.fold->loop.variable); });
  return accesses;
}

bool is_transposable(const Access& access, const Loop& steps, const Loop& across) {
  const std::optional<Index> along = access.offset.stride(steps.variable);
  const std::optional<Index> apart = access.offset.stride(across.variable);
  return (along == Index(1) || along == Index(-1)) && apart && !access.offset.is_gathered() &&
         std::abs(apart->estimate()) > widest_shuffled_stride && apart->variables().empty();
}

int lanes_along(const Sweep& sweep, const Loop& loop, const runtime::Target& target) {
  std::vector<bool> differs = sweep.body.dependents_of(loop.variable);
  int widest = 1;
  for (ValueId id = 0; id < sweep.body.size(); ++id) {
    const Value& value = sweep.body[id];
    differs[id] =
        differs[id] || value.kind == Value::Kind::State ||
        std::ranges::any_of(value.operands, [&](ValueId operand) { return operand != absent && differs[operand]; });
    if (differs[id]) widest = std::max(widest, size_of(value.dtype));
  }
  for (const Store& store : sweep.fold->stores) widest = std::max(widest, size_of(sweep.body[store.value].dtype));
  return target.vector_bytes() / widest;
}

/// The instructions for each element and step, with the lanes along a loop.
double cost_along(const Sweep& sweep, const Loop& loop, const runtime::Target& target) {
  const int lanes = lanes_along(sweep, loop, target);
  double cost = sweep.body.cost();
  for (const Access& access : stepped_accesses(sweep)) {
    cost += is_transposable(access, sweep.fold->loop, loop)
                ? cost_of_a_transposed_vector
                : cost_of_vector_access(access.offset, loop.variable, lanes, true);
  }
  return cost * std::ceil(typical_length(loop) / lanes) / typical_length(loop);
}

/// Moves the cheapest loop inside, and gives it lanes. Each step waits for the last, so several vectors go together.
void choose_vectors(Sweep& sweep, const std::string& name, const runtime::Target& target, Chooser& chooser) {
  std::vector<int> axes;
  for (int axis = static_cast<int>(sweep.loops.size()); axis-- > 0;) axes.push_back(axis);
  const int cheapest =
      std::ranges::min(axes, {}, [&](int axis) { return cost_along(sweep, sweep.loops[axis], target); });
  const auto chosen = sweep.loops.begin() + chooser.choose_count(name + ".across", cheapest, axes);
  std::rotate(chosen, chosen + 1, sweep.loops.end());
  sweep.lanes = lanes_along(sweep, sweep.loops.back(), target);
  const int registers = target.isa == runtime::Target::Isa::X86V4 || !target.is_x86() ? 32 : 16;
  const int cost = sweep.body.cost();
  int unroll = cost <= 160 && 8 * std::ssize(sweep.fold->states) <= registers ? 4 : cost <= 600 ? 2 : 1;
  while (unroll > 1 && unroll * sweep.lanes > typical_length(sweep.loops.back())) unroll /= 2;
  sweep.unroll = chooser.choose_count(name + ".unroll", unroll, {1, 2, 4});
}

/// Cuts the lanes' loop into strips, whose states wait in scratch between two sweeps.
class Strips {
 public:
  Strips(Sweep whole, std::int64_t width, Staging& staging, const runtime::Target& target)
      : staging_(staging), target_(target), sweep_(std::move(whole)), outer_{std::move(sweep_.loops), {}} {
    const Loop across = outer_.loops.back();
    const Variable strip = staging.new_variable();
    outer_.loops.back() = pieces_of(strip, across.extent, width);
    sweep_.loops = {piece_of(across, strip, width)};
    shift(across.variable, Index::variable(strip) * width);
    Sweep first = another_sweep();
    std::vector<ValueId> renamed = none_taken();
    for (const Fold::State& state : sweep_.fold->states) {
      const ArrayId array = add_scratch(state.dtype, {width}, "holds a state between steps");
      const Access& place = states_.emplace_back(Access{array, Index::variable(across.variable)});
      first.stores.push_back({place, first.body.take(sweep_.body, state.start, renamed)});
    }
    if (!first.stores.empty()) outer_.statements.emplace_back(std::move(first));
  }

  Block by_rows() && {
    Sweep row = another_sweep();
    row.unroll = std::min(sweep_.unroll, 2);
    std::vector<ValueId> renamed = none_taken();
    for (ValueId id = 0; id < sweep_.body.size(); ++id) {
      const Value& value = sweep_.body[id];
      if (value.kind == Value::Kind::State) renamed[id] = row.body.load(value.dtype, states_[value.bits]);
    }
    for (const Store& store : sweep_.fold->stores)
      row.stores.push_back({store.access, row.body.take(sweep_.body, store.value, renamed)});
    for (std::size_t k = 0; k < states_.size(); ++k)
      row.stores.push_back({states_[k], row.body.take(sweep_.body, sweep_.fold->states[k].next, renamed)});
    const Variable step = sweep_.fold->loop.variable;
    for (Access read : sweep_.body.loads()) {
      const bool is_a_run = read.offset.stride(row.loops[0].variable) == Index(1) && !read.offset.is_gathered();
      if (!is_far(read) || !is_a_run || !read.offset.depends_on(step)) continue;
      substitute(read, step, Index::variable(step) + 1);
      row.body.add({.kind = Value::Kind::Prefetch, .access = std::move(read)});
    }
    return finish({{sweep_.fold->loop}, {std::move(row)}});
  }

  Block transposed(std::int64_t length) && {
    const Loop steps = sweep_.fold->loop;
    const Variable block = staging_.new_variable();
    Block each{{pieces_of(block, steps.extent, length)}, {}};
    shift(steps.variable, Index::variable(block) * length);
    Sweep inner = another_sweep();
    Fold& fold = inner.fold.emplace(Fold{piece_of(steps, block, length)});

    std::vector<ValueId> renamed = none_taken();
    for (ValueId id = 0; id < sweep_.body.size(); ++id) {
      const Value& value = sweep_.body[id];
      if (value.kind != Value::Kind::Load || !is_transposable(value.access, steps, inner.loops[0])) continue;
      const Copy copy = copy_of(value.access, fold.loop, length);
      if (is_far(value.access)) prefetch_next_block(inner.body, copy, value.access, fold.loop, length);
      each.statements.emplace_back(Transpose{
          copy.corner, {copy.element.array}, copy.stride, copy.pitch, fold.loop.extent, inner.loops[0].extent});
      renamed[id] = inner.body.load(value.dtype, copy.element);
    }
    for (std::size_t k = 0; Fold::State state : sweep_.fold->states) {
      state.start = inner.body.load(state.dtype, states_[k]);
      state.next = state.exact_next = inner.body.take(sweep_.body, state.next, renamed);
      fold.states.push_back(state);
      inner.stores.push_back({states_[k], fold.finish.state(state.dtype, k)});
      ++k;
    }
    std::vector<Statement> afterwards, copies_out;
    for (const Store& store : sweep_.fold->stores) {
      fold.stores.push_back({store.access, inner.body.take(sweep_.body, store.value, renamed)});
      if (!is_transposable(store.access, steps, inner.loops[0])) continue;
      Copy copy = copy_of(store.access, fold.loop, length);
      fold.stores.back().access = copy.element;
      if (is_far(store.access)) {
        const DType dtype = sweep_.body[store.value].dtype;
        Sweep rows = sweep_over_rows(fold.loop, dtype);
        const auto [far, near] = through_scratch(copy, rows, length);
        rows.stores = {{far, rows.body.load(dtype, near)}};
        copies_out.emplace_back(std::move(rows));
      }
      afterwards.emplace_back(Transpose{
          {copy.element.array}, copy.corner, copy.pitch, copy.stride, inner.loops[0].extent, fold.loop.extent});
    }
    each.statements.emplace_back(std::move(inner));
    each.statements.insert(each.statements.end(), afterwards.begin(), afterwards.end());
    each.statements.insert(each.statements.end(), copies_out.begin(), copies_out.end());
    return finish(std::move(each));
  }

 private:
  /// A block of an array in scratch, with a row for each step.
  struct Copy {
    Access corner, element;
    Index stride, pitch;
  };

  [[nodiscard]] Sweep another_sweep() const {
    return {.loops = sweep_.loops, .lanes = sweep_.lanes, .unroll = sweep_.unroll};
  }
  [[nodiscard]] std::vector<ValueId> none_taken() const {
    return std::vector<ValueId>(static_cast<std::size_t>(sweep_.body.size()), absent);
  }

  ArrayId add_scratch(DType dtype, std::vector<Index> extents, std::string reason) {
    std::vector<Index> strides = dense_strides(extents);
    return staging_.add({.home = Array::Home::Scratch,
                         .dtype = dtype,
                         .extents = std::move(extents),
                         .strides = std::move(strides),
                         .reason = std::move(reason)});
  }

  void shift(Variable variable, const Index& by) {
    const auto change = [&](Access& access) { substitute(access, variable, Index::variable(variable) + by); };
    Body body;
    const std::vector<ValueId> renamed = body.append(sweep_.body, change);
    sweep_.body = std::move(body);
    for (Fold::State& state : sweep_.fold->states) {
      state.start = renamed[state.start];
      state.next = state.exact_next = renamed[state.next];
    }
    for (Store& store : sweep_.fold->stores) {
      change(store.access);
      store.value = renamed[store.value];
    }
    for (Store& store : sweep_.stores) change(store.access);
  }

  Copy copy_of(const Access& access, const Loop& steps, std::int64_t length) {
    const Variable across = sweep_.loops[0].variable;
    const Index pitch = sweep_.lanes * sweep_.unroll;
    const bool is_forward = access.offset.stride(steps.variable) == Index(1);
    const Index step = Index::variable(steps.variable);
    const ArrayId array = add_scratch(staging_.arrays[access.array].dtype, {length, pitch},
                                      "holds a transposed block, so that the lanes lie across the steps");
    return {{access.array,
             access.offset.substitute(across, 0).substitute(steps.variable, is_forward ? 0 : steps.extent - 1)},
            {array, (is_forward ? step : steps.extent - 1 - step) * pitch + Index::variable(across)},
            *access.offset.stride(across),
            pitch};
  }

  [[nodiscard]] bool is_far(const Access& access) const {
    const Array& array = staging_.arrays[access.array];
    return array.home != Array::Home::Scratch && array.bytes().estimate() > static_cast<double>(target_.l2_bytes);
  }

  [[nodiscard]] Sweep sweep_over_rows(const Loop& steps, DType dtype) const {
    return {.loops = {sweep_.loops[0], steps}, .lanes = target_.vector_bytes() / size_of(dtype), .unroll = 2};
  }

  /// Stores can bypass the caches only along rows, so a large result is transposed into scratch first. Points `copy`
  /// there, and returns an element of the array and of that scratch.
  std::pair<Access, Access> through_scratch(Copy& copy, const Sweep& rows, std::int64_t length) {
    const DType dtype = staging_.arrays[copy.corner.array].dtype;
    const Index pitch = length + static_cast<std::int64_t>(runtime::cache_line) / size_of(dtype);
    const Index row = Index::variable(rows.loops[0].variable), column = Index::variable(rows.loops[1].variable);
    const Access far{copy.corner.array, copy.corner.offset + row * copy.stride + column};
    copy.corner = {add_scratch(dtype, {copy.pitch, pitch}, "holds the rows of a block, on their way to memory")};
    copy.stride = pitch;
    return {far, {copy.corner.array, row * pitch + column}};
  }

  /// Each step fetches as much of the next block as it reads of this one.
  static void prefetch_next_block(Body& body, const Copy& copy, const Access& read, const Loop& steps,
                                  std::int64_t length) {
    const Index done = Index::variable(steps.variable) * copy.pitch;
    const Index offset =
        copy.corner.offset + *read.offset.stride(steps.variable) * length + done / length * copy.stride + done % length;
    body.add({.kind = Value::Kind::Prefetch, .access = {read.array, offset}});
  }

  Block finish(Block steps) {
    outer_.statements.emplace_back(std::move(steps));
    Sweep last = another_sweep();
    for (const Store& store : sweep_.stores) {
      const Value& state = sweep_.fold->finish[store.value];
      last.stores.push_back({store.access, last.body.load(state.dtype, states_[state.bits])});
    }
    if (!last.stores.empty()) outer_.statements.emplace_back(std::move(last));
    return std::move(outer_);
  }

  Staging& staging_;
  const runtime::Target& target_;
  Sweep sweep_;
  Block outer_;
  std::vector<Access> states_;
};

}  // namespace

bool is_faster_transposed(const Stage& scan, const std::vector<Array>& arrays, const runtime::Target& target) {
  constexpr double shortest_row = 32;
  const Output& output = scan.outputs[0];
  const DType dtype = arrays[output.access.array].dtype;
  const Loop& steps = steps_of(scan);
  if ((dtype != DType::Float32 && dtype != DType::Float64) || typical_length(steps) < shortest_row) return false;
  return std::ranges::any_of(scan.axes, [&](const Loop& rows) {
    const auto suits = [&](const Access& access) {
      return !access.offset.depends_on(rows.variable) || !access.offset.depends_on(steps.variable) ||
             is_transposable(access, steps, rows);
    };
    return !rows.is_ordered && typical_length(rows) >= rows_in_a_patch(size_of(dtype), target) &&
           is_transposable(output.access, steps, rows) && std::ranges::all_of(scan.body.loads(), suits);
  });
}

Stage as_recurrence(Stage scan, const Staging& staging) {
  Body& body = scan.body;
  Output& output = scan.outputs[0];
  const DType dtype = graph::running_dtype(output.reducer, body[output.value].dtype);
  const ValueId start = body.constant(dtype, start_of_scan(output.reducer, dtype));
  const ValueId next = body.apply(combining_op(output.reducer), body.state(dtype, 0), body.cast(output.value, dtype));
  output.value = running_value(body, output, next, staging).value;
  scan.is_scan = false;
  scan.recurrence = Recurrence{{{start, next}}};
  return scan;
}

Sweep fold_of_recurrence(const Stage& stage) {
  Sweep sweep{stage.axes, stage.body, {}, Fold{steps_of(stage)}};
  std::erase_if(sweep.loops, [](const Loop& loop) { return loop.is_ordered; });
  Fold& fold = *sweep.fold;
  fold.has_condition = stage.recurrence->has_condition;
  for (const auto& [start, next] : stage.recurrence->states)
    fold.states.push_back({stage.body[next].dtype, 0, next, next, absent, false, start});
  for (const Output& output : stage.outputs) {
    if (output.is_last) sweep.stores.push_back({output.access, fold.finish.add(stage.body[output.value])});
    if (!output.is_last) fold.stores.push_back({output.access, output.value});
  }
  return sweep;
}

Block schedule_recurrence(Stage stage, Staging& staging, const runtime::Target& target, Chooser& chooser) {
  merge_loops(stage, staging.arrays);
  Sweep sweep = fold_of_recurrence(stage);
  if (!sweep.loops.empty()) choose_vectors(sweep, stage.name, target, chooser);
  const std::vector<Access> stepped = stepped_accesses(sweep);
  if (sweep.loops.empty() || stepped.empty() || sweep.fold->has_condition) return {{}, {std::move(sweep)}};

  const Loop& across = sweep.loops.back();
  int widest_transposed = 0;
  bool walks_a_column = false;
  for (const Access& access : stepped) {
    const Array& array = staging.arrays[access.array];
    if (is_transposable(access, sweep.fold->loop, across))
      widest_transposed = std::max(widest_transposed, size_of(array.dtype));
    walks_a_column |= access.offset.depends_on(across.variable) && array.home != Array::Home::Scratch;
  }
  const bool has_long_rows = walks_a_column && typical_length(across) > 2.0 * sweep.lanes * sweep.unroll;
  const std::string way = chooser.choose({stage.name + ".states",
                                          widest_transposed > 0 ? "transposed"
                                          : has_long_rows       ? "by_rows"
                                                                : "in_registers",
                                          {"in_registers", "by_rows", "transposed"}});
  if (way == "in_registers") return {{}, {std::move(sweep)}};
  if (way == "transposed") {
    // With more rows, their blocks would leave the first cache.
    sweep.unroll = std::min(sweep.unroll, std::max(static_cast<int>(runtime::cache_line) / target.vector_bytes(), 1));
    // With fewer, a state that is wider than its input would leave no whole patch to transpose.
    const int patch = rows_in_a_patch(std::max(widest_transposed, 4), target);
    while (sweep.unroll < 4 && sweep.lanes * sweep.unroll < patch) sweep.unroll *= 2;
    const int width = sweep.lanes * sweep.unroll;
    return Strips(std::move(sweep), width, staging, target)
        .transposed(block_run_bytes / std::max(widest_transposed, 4));
  }
  int state_bytes = 1;
  for (const Fold::State& state : sweep.fold->states) state_bytes += size_of(state.dtype);
  const std::int64_t width = std::max<std::int64_t>(power_of_two_above(most_state_bytes / (2.0 * state_bytes)), 256);
  return Strips(std::move(sweep), width, staging, target).by_rows();
}

}  // namespace weft::codegen
