#include "codegen/describe/program.hpp"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "codegen/ir/strides.hpp"
#include "core/process/check.hpp"

namespace weft::codegen {
namespace {

using runtime::SizeId;
using runtime::SizeStep;

class SizeWriter {
 public:
  SizeWriter(std::vector<SizeStep>& steps, int symbol_count) : steps_(steps), symbol_count_(symbol_count) {}

  SizeId add(const Index& index) {
    SizeId sum = add({SizeStep::Op::Constant, 0});
    for (const Index::Term& term : index.terms()) {
      const bool has_coefficient = term.coefficient != 1 || term.factors.empty();
      SizeId product = has_coefficient ? add({SizeStep::Op::Constant, term.coefficient}) : add(*term.factors[0]);
      for (const auto& factor : std::span(term.factors).subspan(has_coefficient ? 0 : 1))
        product = add({SizeStep::Op::Multiply, product, add(*factor)});
      sum = &term == index.terms().data() ? product : add({SizeStep::Op::Add, sum, product});
    }
    return sum;
  }

 private:
  SizeId add(const SizeStep& step) {
    const auto [entry, is_new] = ids_.try_emplace({step.op, step.a, step.b}, symbol_count_ + std::ssize(steps_));
    if (is_new) steps_.push_back(step);
    return entry->second;
  }

  SizeId add(const Atom& atom) {
    if (atom.kind == Atom::Kind::Symbol) return atom.id;
    runtime::check(atom.depth > 0, "a size depends on a loop or on a slice's start");
    if (const auto found = atoms_.find(&atom); found != atoms_.end()) return found->second;
    const SizeStep::Op op = atom.kind == Atom::Kind::Divide ? SizeStep::Op::Divide
                            : atom.kind == Atom::Kind::Min  ? SizeStep::Op::Min
                                                            : SizeStep::Op::Max;
    return atoms_[&atom] = add({op, add(atom.a), add(atom.b)});
  }

  std::vector<SizeStep>& steps_;
  int symbol_count_;
  std::map<std::tuple<SizeStep::Op, std::int64_t, std::int64_t>, SizeId> ids_;
  std::map<const Atom*, SizeId> atoms_;  ///< The plan keeps every atom alive.
};

/// Whether some inner loop takes each element of one of the caller's large arrays from another cache line.
bool is_scattered(const LoopPlan& plan, const Nest& nest) {
  constexpr double least_bytes = 32768;
  for (const Block& block : nest.blocks) {
    const auto* const sweep = std::get_if<Sweep>(&block.statements.back());
    if (sweep == nullptr || sweep->lanes == 1) continue;
    const Variable lanes = sweep->loop_of_lanes().variable;
    const auto jumps = [&](const Access& access) {
      if (access.array == absent || plan.arrays[access.array].slot == absent ||
          plan.arrays[access.array].home == Array::Home::Temporary)
        return false;
      // If each lane has a reduction of its own, its later steps use the rest of that lane's cache line.
      if (sweep->fold && (sweep->fold->vectors == 0 || !access.offset.depends_on(sweep->fold->loop.variable)))
        return false;
      if (access.offset.is_gathered()) return false;  // No other layout would help.
      const std::optional<Index> stride = access.offset.usual_stride(lanes);
      return plan.arrays[access.array].bytes().estimate() >= least_bytes &&
             (!stride || (stride->constant() && stride_bytes(access, lanes, plan.arrays) >= runtime::cache_line));
    };
    if (std::ranges::any_of(sweep->body, jumps, &Value::access) ||
        std::ranges::any_of(sweep->stores, jumps, &Store::access))
      return true;
  }
  return false;
}

void describe_call(const LoopPlan& plan, const RoutineCall& call, SizeWriter& sizes, runtime::Launch& launch) {
  launch.callee = call.callee;
  for (const RoutineCall::Argument& argument : call.arguments) {
    const bool is_scalar = argument.array == absent;
    launch.arrays.push_back(
        {argument.dtype, is_scalar ? argument.scalar : plan.arrays[argument.array].slot, {}, is_scalar, argument.role});
    for (const Index& extent : argument.row_shape) launch.arrays.back().shape.push_back(sizes.add(extent));
  }
}

/// What one step reads and writes. An array that is much larger than the states is an input, of which it reads a slice.
Index bytes_in_use(const LoopPlan& plan, const Repetition& loop) {
  double largest = 0;
  for (const Repetition::State& state : loop.states)
    largest = std::max(largest, plan.arrays[state.last].size().estimate());
  Index bytes;
  for (const Array& array : loop.step.arrays) {
    if (array.home != Array::Home::Scratch && array.size().estimate() <= 4 * largest) bytes += array.bytes();
  }
  return bytes;
}

runtime::Repeat repeat_of(const LoopPlan& plan, const Repetition& loop, SizeWriter& sizes) {
  const auto slot_of = [&](ArrayId array) { return array != absent ? plan.arrays[array].slot : absent; };
  const auto temporaries = std::ranges::count(loop.step.arrays, Array::Home::Temporary, &Array::home);
  runtime::Repeat repeat{0, sizes.add(loop.count), loop.counters, loop.step.slot_count + static_cast<int>(temporaries),
                         loop.has_condition};
  for_each_nest(loop.step, [&](const LoopPlan& /*own*/, const Nest& /*nest*/) { ++repeat.launch_count; });
  for (const auto& [slot, array] : loop.fixed) repeat.fixed.push_back({slot, slot_of(array)});
  const auto bytes_of = [&](ArrayId id, std::size_t first_axis) {
    const Array& array = plan.arrays[id];
    return sizes.add(product_of(std::span(array.extents).subspan(first_axis)) * size_of(array.dtype));
  };
  for (const auto& [read, write, initial, last, spare] : loop.states)
    repeat.states.push_back({read, write, slot_of(initial), slot_of(last), slot_of(spare), bytes_of(initial, 0)});
  for (const auto& [write, array, is_flipped] : loop.stacks)
    repeat.stacks.push_back({write, slot_of(array), bytes_of(array, 1), is_flipped});
  for (const LocalAxis& axis : loop.step.local_axes) {
    runtime::LocalAxis& described = repeat.axes.emplace_back(axis.described);
    described.extent = sizes.add(axis.extent);
    for (auto move = described.moves.begin(); const auto& [a, b] : axis.sizes_of_moves) {
      move->a = sizes.add(a);
      move++->b = sizes.add(b);
    }
  }
  repeat.bytes_in_use = sizes.add(bytes_in_use(plan, loop));
  return repeat;
}

runtime::Launch launch_of(const LoopPlan& plan, const Nest& nest, SizeWriter& sizes) {
  Index temporary_bytes;
  std::vector<int> slots;
  for (const ArrayId id : arrays_of(nest)) {
    const Array& array = plan.arrays[id];
    if (array.home == Array::Home::Operand || array.home == Array::Home::Target) slots.push_back(array.slot);
    if (array.home == Array::Home::Temporary) temporary_bytes += array.bytes();
  }
  runtime::Launch launch{sizes.add(nest.window_extents.empty() ? iterations_of(nest.tiles) : 1),
                         sizes.add(nest.scratch_bytes),
                         sizes.add(nest.work),
                         nest.kernel,
                         sizes.add(nest.flops),
                         sizes.add(nest.operations),
                         sizes.add(temporary_bytes),
                         std::move(slots),
                         !plan.is_for_gpu && is_scattered(plan, nest)};
  if (plan.is_for_gpu) launch.rounds = sizes.add(nest.rounds ? nest.rounds->extent : 1);
  if (nest.settling_value) {
    const std::set<ArrayId> written = arrays_written_by(nest);
    const Array& flags = plan.arrays[*std::ranges::find(written, Array::Home::Temporary,
                                                        [&](ArrayId id) { return plan.arrays[id].home; })];
    launch.early_stop = {flags.slot, sizes.add(flags.bytes()), *nest.settling_value};
  }
  if (nest.call && nest.repetition == nullptr) describe_call(plan, *nest.call, sizes, launch);
  for (const Index& extent : nest.window_extents) launch.window_extents.push_back(sizes.add(extent));
  return launch;
}

}  // namespace

runtime::Program program_of(const LoopPlan& plan) {
  runtime::Program program;
  program.lacks_only_steps = plan.lacks_only_steps;
  SizeWriter sizes(program.size_steps, plan.symbol_count);
  for (const Array& array : plan.arrays) {
    if (array.home == Array::Home::Temporary)
      program.temporaries.push_back({sizes.add(array.bytes()), absent, absent, array.is_for_overlap});
  }
  for_each_nest(plan, [&](const LoopPlan& own, const Nest& nest) {
    const auto index = static_cast<int>(program.launches.size());
    program.launches.push_back(launch_of(own, nest, sizes));
    if (nest.repetition != nullptr) {
      program.launches.back().repeat = static_cast<int>(program.repeats.size());
      program.repeats.push_back(repeat_of(own, *nest.repetition, sizes));
    }
    if (&own != &plan) return;  // The temporaries of a step belong to its loop.
    for (const ArrayId id : arrays_of(nest)) {
      if (plan.arrays[id].home != Array::Home::Temporary) continue;
      runtime::Temporary& temporary = program.temporaries[plan.arrays[id].slot - plan.slot_count];
      if (temporary.first_launch == absent) temporary.first_launch = index;
      temporary.last_launch = index;
    }
  });
  return program;
}

}  // namespace weft::codegen
