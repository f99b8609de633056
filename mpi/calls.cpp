// Calls that read across the split: the check of indices, searches and the top few. The others are refused.

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/format.h>

#include <weft/error.hpp>
#include <weft/manipulation.hpp>

#include "frontend/expression/along_axis.hpp"
#include "frontend/expression/compose.hpp"
#include "frontend/expression/primitives.hpp"
#include "mpi/barriers.hpp"
#include "mpi/operands.hpp"
#include "mpi/post.hpp"
#include "mpi/reading.hpp"
#include "mpi/thresholds.hpp"
#include "mpi/write.hpp"

namespace weft::mpi {
namespace {

using detail::compose;
using detail::Op;

const CallDefinition& definition_of(const Node& call) {
  return runtime::attributes_of<kind::Call>(call).callee.definition();
}

/// What the user may have called.
std::string_view name_for_users(const Node& call) {
  constexpr std::array<std::pair<const CallDefinition*, std::string_view>, 13> names{{
      {&calls::sort, "sort, which unique and isin use too,"},
      {&calls::sort_descending, "sort"},
      {&calls::argsort, "argsort, which unique and isin use too,"},
      {&calls::argsort_descending, "argsort"},
      {&calls::arg_largest, "top_k of so many"},
      {&calls::arg_smallest, "top_k of so many"},
      {&calls::middle, "median"},
      {&calls::select, "quantile or partition"},
      {&calls::search_left, "searchsorted in several rows"},
      {&calls::search_right, "searchsorted in several rows"},
      {&calls::shuffle, "permutation"},
      {&calls::complex_products, "prod or cumulative_prod of complex numbers"},
      {&calls::recurrence, "the gradient of prod or cumulative_prod"},
  }};
  const graph::Callee callee = runtime::attributes_of<kind::Call>(call).callee;
  const auto* const found = std::ranges::find_if(names, [&](const auto& entry) { return entry.first == callee.entry; });
  return found != names.end()                ? found->second
         : callee.name().starts_with("fft.") ? "the FFT of a vector"
                                             : callee.name();
}

std::int64_t scalar_in(const Node& node) {
  return static_cast<std::int64_t>(runtime::record_of(node).words()[runtime::words_in<detail::Formula>]);
}

NodeRef search(const Node& call, const NodeRef& sorted, const NodeRef& needles) {
  const NodeRef inputs[] = {sorted, needles};
  return detail::make_routine(definition_of(call), inputs, DType::Int64, needles->layout->size);
}

/// Each needle goes to the process whose part of the sorted vector it falls in.
NodeRef search_across(const Barrier& call) {
  const Job& job = call.job;
  const NodeRef sorted = split_along(job, call.input(0), 0);
  const Array& array = array_of(*sorted);
  const std::vector<int> holders = array.division.holders_in_order();
  const NodeRef lasts = new_partials(job, array.dtype, {}, array.division);
  if (array.own) job.run(detail::slice_axis(array.own->node, 0, array.own->box.size() - 1, 1), own_elements(lasts));
  const NodeRef all_lasts = own_elements(replicated_copy(job, lasts));

  const NodeRef needles = call.input(1);
  const Spread& spread = call.spreads.of(*needles);
  const Division work = spread.axis != no_axis ? spread.division(needles->layout->shape, job.size())
                                               : Division::even(needles->layout->shape, 0, job.size());
  Operands operands = fetched(job, {needles}, work);
  const NodeRef result = job.new_array(DType::Int64, work);
  const std::optional<Box> own = work.of(job.rank());
  const NodeRef own_needles = own ? job.computed(operands.part(needles, *own)) : detail::empty_node(needles->dtype);
  if (job.only_explains()) {
    job.explain(fmt::format("exchange by values, to search {}: up to {} needles of {} bytes with their answers",
                            text_of(array.dtype, array.division.shape), own_needles->layout->size,
                            8 + size_of(array.dtype)));
  } else {
    std::vector<int> destinations;
    const NodeRef none = detail::empty_node(DType::Int64);
    const NodeRef places = own ? job.computed(search(call.node, all_lasts, own_needles)) : none;
    for (const std::int64_t place : detail::integers_in(places))
      destinations.push_back(holders[std::min(place, std::ssize(holders) - 1)]);
    job.communicator().timer().start();
    const Post post(job, destinations);
    const NodeRef asked = post.deliver(own_needles);
    post.reply(
        asked->layout->size > 0
            ? job.computed(compose(Op::Add, {search(call.node, array.own->node, asked), array.own->box.start[0]}))
            : none,
        own ? *own_elements(result) : *none);
  }
  return spread.axis != no_axis ? result : replicated_if_small(job, result);
}

NodeRef picked_along_rows(const NodeRef& rows, const NodeRef& positions) {
  const Shape& shape = positions->layout->shape;
  return detail::make_gather(rows, detail::map_along(shape, shape.size() - 1), {&positions, 1});
}

/// The top few of each process's top few. Null if those would be a large part of the operand.
NodeRef top_across(const Barrier& call) {
  const Job& job = call.job;
  const NodeRef x = call.input(0);
  const std::int64_t count = call.node.layout->shape.back();
  const Division work = call.spreads.of(*x).division(x->layout->shape, job.size());
  Division of_candidates = work;
  std::int64_t& total = of_candidates.shape[work.axis] = 0;
  for (const int holder : work.holders_in_order()) {
    of_candidates.ranges[holder] = {total, total + std::min(count, work.ranges[holder].size())};
    total = of_candidates.ranges[holder].end;
  }
  if (Box::whole(of_candidates.shape).size() * size_of(DType::Int64) > least_refused_bytes) return {};

  Operands operands = fetched(job, {x}, work);
  const NodeRef values = job.new_array(x->dtype, of_candidates), positions = job.new_array(DType::Int64, of_candidates);
  const auto top_of = [&](const NodeRef& rows, std::int64_t length) {
    return detail::make_routine(definition_of(call.node), {&rows, 1}, DType::Int64, length);
  };
  if (const std::optional<Box> own = work.of(job.rank())) {
    const NodeRef rows = job.computed(operands.part(x, *own));
    const NodeRef top = top_of(rows, of_candidates.ranges[job.rank()].size());
    const Task tasks[] = {{picked_along_rows(rows, top), own_elements(values)},
                          {compose(Op::Add, {top, own->start[work.axis]}), own_elements(positions)}};
    job.run(tasks);
  }
  const NodeRef all_values = replicated_copy(job, values);
  return picked_along_rows(replicated_copy(job, positions), top_of(all_values, count));
}

}  // namespace

NodeRef check_indices(const Barrier& check) {
  const Job& job = check.job;
  const NodeRef indices = check.input(0);
  const Division work = check.spreads.division_for(*indices, job.size());
  Operands operands = fetched(job, {indices}, work);
  if (const std::optional<Box> own = work.of(job.rank())) {
    const NodeRef stored = job.computed(operands.part(indices, *own));
    // A refusal names a place by the shape, which only the whole has.
    const CallArray array{stored->dtype, data_of(*stored), own->size(), work.is_everywhere() ? own->shape : Shape()};
    if (!job.only_explains()) calls::check_indices(array, scalar_in(*check.input(1)), scalar_in(*check.input(2)));
  }
  if (!work.is_everywhere()) job.agree();
  return check.input(1);
}

NodeRef call_across(const Barrier& call) {
  if (is_search(call.node) && call.node.layout->shape.size() == 1) return search_across(call);
  if (is_call_of(call.node, {&calls::arg_largest, &calls::arg_smallest})) {
    if (NodeRef top = top_across(call); top.get() != nullptr) return top;
  }
  throw DeviceError(fmt::format(
      "{} has no form that works along the axis that the processes split; split another axis with mpi::place, or copy "
      "the operand to every process with to(Device::cpu())",
      name_for_users(call.node)));
}

}  // namespace weft::mpi
