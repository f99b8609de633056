#include "codegen/gpu/routines.hpp"

#include <span>
#include <utility>

#include "codegen/gpu/grid.hpp"
#include "core/process/check.hpp"
#include "runtime/calls/calls.hpp"

namespace weft::codegen::gpu {
namespace {

using Argument = RoutineCall::Argument;

// The next three functions do the same arithmetic in the same order as runtime/calls/, so that the bits agree.

void add_recurrence(Sweep& sweep, std::span<const Argument> arguments, const Index& row, const Loop& along) {
  Body& body = sweep.body;
  const Index i = Index::variable(along.variable);
  const DType dtype = arguments[2].dtype;
  const ValueId factor = read(body, arguments[0], row, i);
  const ValueId term = read(body, arguments[1], row, i);
  const ValueId next = body.apply(Op::Add, term, body.apply(Op::Chain, body.state(dtype, 0), factor));
  sweep.fold =
      Fold{.loop = along, .states = {running(dtype, next)}, .stores = {{element_of(arguments[2], row, i), next}}};
}

void add_complex_products(Sweep& sweep, std::span<const Argument> arguments, const Index& row, const Loop& along) {
  Body& body = sweep.body;
  const Index i = Index::variable(along.variable);
  const Argument& output = arguments[2];
  const ValueId x[] = {read(body, arguments[0], row, i), read(body, arguments[1], row, i)};
  const ValueId so_far[] = {body.state(output.dtype, 0), body.state(output.dtype, 1)};
  const ValueId is_first = body.is_below(i, 1);
  const Index half = output.row_length / 2;
  sweep.fold = Fold{along};
  for (const int part : {0, 1}) {
    const ValueId left = body.apply(Op::Multiply, so_far[0], x[part]);
    const ValueId right = body.apply(Op::Multiply, so_far[1], x[1 - part]);
    const ValueId next =
        body.apply(Op::Where, is_first, x[part], body.apply(part == 0 ? Op::Subtract : Op::Add, left, right));
    sweep.fold->states.push_back(running(output.dtype, next));
    sweep.fold->stores.push_back({element_of(output, row, half * part + min(i, half - 1)), next});
  }
}

void add_shuffle(Sweep& sweep, std::span<const Argument> arguments, const Index& row, Loop along) {
  Body& body = sweep.body;
  const Index i = Index::variable(along.variable);
  const Argument& order = arguments[1];
  const ValueId width = body.constant(DType::UInt64, 32);
  const ValueId mask = body.constant(DType::UInt64, UINT32_MAX);
  const auto high = [&](ValueId x) { return body.apply(Op::RightShift, x, width); };
  const auto low = [&](ValueId x) { return body.apply(Op::BitwiseAnd, x, mask); };
  const auto times_plus = [&](ValueId a, ValueId b, ValueId c) {
    return body.apply(Op::Add, body.apply(Op::Multiply, a, b), c);
  };
  const ValueId bits = read(body, arguments[0], row, i);
  const ValueId count = body.position(DType::UInt64, i + 1);
  const ValueId middle = times_plus(high(bits), low(count), high(body.apply(Op::Multiply, low(bits), low(count))));
  const ValueId carried = body.apply(Op::Add, high(middle), high(times_plus(low(bits), high(count), low(middle))));
  const ValueId chosen = body.cast(times_plus(high(bits), high(count), carried), DType::Int64);

  const Index place = Index::gathered(0, row + i, order.row_length);
  body.subscript(place, chosen);
  const ValueId holder = body.load(DType::Int64, element_of(order, row, place));
  sweep.stores = {{element_of(order, row, i), holder}, {element_of(order, row, place), body.position(DType::Int64, i)}};
  along.is_ordered = true;
  sweep.loops.push_back(std::move(along));
}

}  // namespace

Access element_of(const Argument& argument, const Index& row, const Index& position) {
  return {argument.array, row * argument.row_length + position};
}

ValueId read(Body& body, const Argument& argument, const Index& row, const Index& position) {
  if (argument.array != absent) return body.load(argument.dtype, element_of(argument, row, position));
  return body.scalar(argument.dtype, argument.scalar);
}

std::vector<Stage> copy_pieces(const Stage& concat, Staging& staging) {
  const std::span arguments = concat.call->arguments;
  std::vector<Stage> stages;
  Index start;
  for (const Argument& piece : arguments.first(arguments.size() - 1)) {
    Stage& stage = stages.emplace_back();
    stage.axes = {make_loop(staging.new_variable(), iterations_of(concat.axes)),
                  make_loop(staging.new_variable(), piece.row_length)};
    const Index row = Index::variable(stage.axes[0].variable);
    const Index i = Index::variable(stage.axes[1].variable);
    stage.outputs = {{element_of(arguments.back(), row, start + i), read(stage.body, piece, row, i)}};
    start += piece.row_length;
  }
  return stages;
}

Nest walk_rows(const Stage& routine, Staging& staging) {
  const RoutineCall& call = *routine.call;
  const Grid grid(staging, {iterations_of(routine.axes)});
  const Index& row = grid[0];
  const Loop along = make_loop(staging.new_variable(), call.arguments[0].row_length);
  Sweep sweep;
  if (call.callee == calls::recurrence) add_recurrence(sweep, call.arguments, row, along);
  if (call.callee == calls::complex_products) add_complex_products(sweep, call.arguments, row, along);
  if (call.callee == calls::shuffle) add_shuffle(sweep, call.arguments, row, along);
  return grid.nest_of(std::move(sweep), along.extent * call.cost);
}

Nest report_index(const Stage& check, Staging& staging) {
  constexpr DType word = DType::Int64;
  const std::vector<Argument>& arguments = check.call->arguments;
  const ArrayId report = staging.add({.home = Array::Home::Report,
                                      .dtype = word,
                                      .extents = {sizeof(runtime::IndexReport) / size_of(word)},
                                      .strides = {1},
                                      .slot = runtime::GpuKernel::report_word});
  Sweep sweep;
  Body& body = sweep.body;
  const ValueId index = body.cast(read(body, arguments[0], 0, 0), word);
  const ValueId extent = read(body, arguments[1], 0, 0);
  for (const ValueId field :
       {index, body.constant(word, is_signed(arguments[0].dtype) ? 1 : 0), extent, read(body, arguments[2], 0, 0)})
    sweep.stores.push_back({{report, std::ssize(sweep.stores)}, field});
  const ValueId zero = body.constant(word, 0);
  sweep.stores.push_back(
      {element_of(arguments[3], 0, 0), body.apply(Op::Where, body.apply(Op::Equal, index, zero), extent, zero)});
  return Grid(staging, {1}).nest_of(std::move(sweep), 0);
}

}  // namespace weft::codegen::gpu
