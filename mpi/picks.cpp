// Gathers and scatters whose indices cross the split.

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include <weft/error.hpp>
#include <weft/manipulation.hpp>

#include "core/storage/overlap.hpp"
#include "frontend/expression/along_axis.hpp"
#include "frontend/expression/compose.hpp"
#include "frontend/expression/creating/sequence.hpp"
#include "frontend/expression/primitives.hpp"
#include "mpi/barriers.hpp"
#include "mpi/operands.hpp"
#include "mpi/post.hpp"
#include "mpi/thresholds.hpp"
#include "mpi/write.hpp"

namespace weft::mpi {
namespace {

using detail::compose;
using detail::Op;
using runtime::AxisMap;
using runtime::IndexMap;
using runtime::Update;

/// A sum of terms that vary along a domain's axes, as a formula.
class Offsets {
 public:
  explicit Offsets(const Shape& domain) : domain_(domain), sum_(detail::zero_of(DType::Int64)) {}

  void add(const detail::Term& position, std::int64_t stride) {
    const NodeRef term =
        position.node.get() != nullptr ? position.node : compose(Op::Add, {detail::zero_of(DType::Int64), position});
    sum_ = compose(Op::Add, {sum_, compose(Op::Multiply, {term, stride})});
  }
  void add_axis(std::int64_t axis, std::int64_t stride) {
    if (axis != AxisMap::absent)
      add(detail::lying_along(detail::make_iota(domain_[axis]), axis, domain_.size()), stride);
  }
  [[nodiscard]] NodeRef node() const { return detail::broadcast_node(sum_, domain_); }

 private:
  Shape domain_;
  NodeRef sum_;
};

/// The offsets of a stored node's first element, in each place of a domain.
Offsets offsets_from(const Node& stored, const Shape& domain) {
  Offsets offsets(domain);
  offsets.add(static_cast<std::int64_t>(runtime::address_of(stored) - array_of(stored).address) / size_of(stored.dtype),
              1);
  return offsets;
}

/// Where the elements that a map picks of a stored node lie in its array.
NodeRef offsets_of(const IndexMap& map, const Node& stored, std::span<const NodeRef> indices) {
  const Shape& shape = stored.layout->shape;
  const Strides& strides = stored.layout->strides;
  Offsets offsets = offsets_from(stored, map.shape);
  for (std::size_t axis = 0, next = 0; axis < shape.size(); ++axis) {
    const AxisMap& read = map.axes[axis];
    if (read.is_indexed) {
      offsets.add(compose(Op::Minimum, {compose(Op::Maximum, {indices[next++], 0}), shape[axis] - 1}), strides[axis]);
      continue;
    }
    if (read.start > 0) offsets.add(read.start, strides[axis]);
    offsets.add_axis(read.axis, read.step * strides[axis]);
    offsets.add_axis(read.window, strides[axis]);
  }
  return offsets.node();
}

/// This process's part of a root, stored. It may be empty.
NodeRef own_values(const Job& job, Operands& operands, const NodeRef& root, const Division& work) {
  const std::optional<Box> own = work.of(job.rank());
  return own ? job.computed(operands.part(root, *own)) : detail::empty_node(root->dtype);
}

void explain_post(const Job& job, std::string_view what, const Array& array, const Division& work) {
  const std::optional<Box> own = work.of(job.rank());
  job.explain(fmt::format("exchange by indices, to {} {}: up to {} elements of {} bytes with their positions", what,
                          text_of(array.dtype, array.division.shape), own ? own->size() : 0, 8 + size_of(array.dtype)));
}

/// `work` has the ranks in the order of the values, so updates arrive in that order too.
void post_updates(const Job& job, Update update, Array& array, const NodeRef& offsets, const NodeRef& values,
                  const Division& work) {
  Operands operands = fetched(job, {offsets, values}, work);
  const NodeRef own_offsets = own_values(job, operands, offsets, work);
  const NodeRef own = own_values(job, operands, values, work);
  if (job.only_explains()) return explain_post(job, "update", array, work);
  const Addresses addresses(job, array.division, own_offsets);
  const Post post(job, addresses.holders);
  const NodeRef places = post.deliver(addresses.offsets_there);
  const NodeRef arrived = post.deliver(own);
  if (places->layout->size == 0) return;
  const NodeRef flat = viewed_as(array.own->node, array.own->box.size());
  job.run(detail::make_scatter(update, flat, detail::map_into_vector(places->layout->shape), {&places, 1}, arrived),
          flat);
}

/// Shares a scatter's values out so that all which may reach an element keep their order.
Division work_of_scatter(const Barrier& scatter, const Nodes& inputs) {
  const Shape& domain = inputs[0]->layout->shape;
  const int axis = first_colliding_axis(scatter.node);
  if (axis == no_axis && Box::whole(domain).size() == 1) return Division::only(domain, 0, scatter.job.size());
  Division work = scatter.division_of(inputs, domain);
  if ((axis == no_axis || work.axis == axis) && work.axis != no_axis && std::ranges::is_sorted(work.holders_in_order()))
    return work;
  return Division::even(domain, axis != no_axis ? axis : std::ranges::max_element(domain) - domain.begin(),
                        scatter.job.size());
}

/// A scatter into a base that is small, or no larger than a process's share of the values.
class SmallScatter {
 public:
  SmallScatter(const Barrier& scatter, Update update, Nodes inputs, Division work)
      : job_(scatter.job),
        update_(update),
        map_(runtime::map_of(scatter.node)),
        base_(replicated_copy(job_, scatter.input(0))),
        inputs_(std::move(inputs)),
        work_(std::move(work)),
        own_(work_.of(job_.rank())),
        operands_(fetched(job_, inputs_, work_)) {}

  /// Each process adds integers to zeros of its own.
  NodeRef add_in_any_order() {
    const Shape& shape = base_->layout->shape;
    const NodeRef partials = new_partials(job_, base_->dtype, shape, work_);
    if (own_) job_.run(applied_to(detail::broadcast_zero(base_->dtype, shape), own_inputs()), own_elements(partials));
    return compose(Op::Add,
                   {base_, totals_of(job_, detail::reduce_axis(runtime::Reducer::Sum, partials, 0), *partials)});
  }

  /// The base passes through each process in turn.
  NodeRef update_in_order() {
    const Shape& shape = base_->layout->shape;
    const Range own = work_.ranges[job_.rank()];
    NodeRef result = job_.new_array(base_->dtype, Division::only(shape, work_.holders_in_order().back(), job_.size()));
    Relay leg{.dtype = base_->dtype, .sizes = {base_->layout->size}};
    if (own_) {
      leg.from = work_.holder_of(own.first - 1);
      leg.to = work_.holder_of(own.end);
    }
    Nodes inputs;
    leg.prepare = [&](std::size_t /*chunk*/, const NodeRef& /*out*/) {
      constexpr int most_waiting_depth = 2;  // Anything more is computed while the earlier processes work.
      for (const NodeRef& input : own_ ? own_inputs() : Nodes())
        inputs.push_back(runtime::record_of(*input).depth <= most_waiting_depth ? input : job_.computed(input));
    };
    leg.finish = [&](std::size_t /*chunk*/, const NodeRef& in, const NodeRef& out) {
      if (!own_) return;
      job_.run(applied_to(leg.from != nobody ? viewed_as(in, shape) : own_elements(base_), inputs),
               leg.to != nobody ? viewed_as(out, shape) : own_elements(result));
    };
    job_.relay(fmt::format("updates to {}", text_of(base_->dtype, shape)), leg);
    return result;
  }

 private:
  Nodes own_inputs() {
    Nodes parts;
    for (const NodeRef& input : inputs_)
      parts.push_back(operands_.part(input, own_->broadcast_from(input->layout->shape)));
    return parts;
  }

  [[nodiscard]] NodeRef applied_to(const NodeRef& base, const Nodes& inputs) const {
    IndexMap map = map_;
    map.shape = own_->shape;
    return detail::make_scatter(update_, base, map, std::span(inputs).subspan(1), inputs[0]);
  }

  const Job& job_;
  Update update_;
  IndexMap map_;
  NodeRef base_;
  Nodes inputs_;  ///< The values, and then the indices.
  Division work_;
  std::optional<Box> own_;
  Operands operands_;
};

NodeRef stored_source(const Barrier& gather) {
  NodeRef source = gather.input(0);
  if (runtime::is_stored(*source) && array_of(*source).division.axis != no_axis) return source;
  const Spread& spread = gather.spreads.of(*source);
  constexpr std::int64_t most_growth = 16;
  if (bytes_of(*source) / most_growth > std::max(spread.weight, least_refused_bytes)) {
    throw DeviceError(
        fmt::format("indices along the split axis of a formula would store all its {}, which is far more than its "
                    "operands; store the "
                    "operand in a Tensor and index a view of that, or index first",
                    text_of(source->dtype, source->layout->shape)));
  }
  return split_along(gather.job, source, spread.axis);
}

/// Whether the statement is `x(ids) = v` or the like, of all of an array that is split.
bool updates_in_place(const Barrier& scatter) {
  const NodeRef base = scatter.input(0);
  if (scatter.statement.size() != 1 || !is_whole_array(*base) || array_of(*base).division.axis == no_axis) return false;
  const auto& [source, target] = scatter.statement[0];
  return source.get() == &scatter.node && runtime::overlap_of(*target, *base) == runtime::Overlap::Same;
}

}  // namespace

NodeRef gather_across(const Barrier& gather) {
  const Job& job = gather.job;
  const NodeRef source = stored_source(gather);
  const Array& array = array_of(*source);
  const Shape& shape = gather.node.layout->shape;
  const Nodes indices = gather.inputs_from(1);
  Division work = gather.division_of(indices, shape);
  const bool follows_indices = work.axis != no_axis;
  if (!follows_indices)
    work = shape.empty() ? Division::only(shape, 0, job.size()) : Division::even(shape, 0, job.size());
  const NodeRef offsets = offsets_of(runtime::map_of(gather.node), *source, indices);
  Operands operands = fetched(job, {offsets}, work);
  const NodeRef own_offsets = own_values(job, operands, offsets, work);
  const NodeRef result = job.new_array(array.dtype, work);
  if (job.only_explains()) {
    explain_post(job, "read", array, work);
  } else {
    const Addresses addresses(job, array.division, own_offsets);
    const Post post(job, addresses.holders);
    const NodeRef asked = post.deliver(addresses.offsets_there);
    const NodeRef none = detail::empty_node(array.dtype);
    post.reply(asked->layout->size > 0
                   ? job.computed(detail::read_at(viewed_as(array.own->node, array.own->box.size()), asked))
                   : none,
               work.of(job.rank()) ? *own_elements(result) : *none);
  }
  return follows_indices ? result : replicated_if_small(job, result);
}

NodeRef scatter_across(const Barrier& scatter) {
  const Job& job = scatter.job;
  const auto update = static_cast<Update>(runtime::record_of(scatter.node).words().back());
  const NodeRef base = scatter.input(0);
  const Shape& shape = base->layout->shape;
  const Nodes inputs = scatter.inputs_from(1);
  const Division work = work_of_scatter(scatter, inputs);
  const Spread& spread = scatter.spreads.of(scatter.node);
  // Taking turns costs less than addressing every value, until there are many processes to wait for.
  constexpr int most_turns = 8;
  const bool is_exact = update == Update::Add && is_integer(base->dtype);
  const bool is_light =
      base->layout->size <= inputs[0]->layout->size / job.size() && (is_exact || job.size() <= most_turns);
  if ((spread.axis == no_axis || is_light) && work.axis != no_axis && work.axis == first_colliding_axis(scatter.node)) {
    SmallScatter small(scatter, update, inputs, work);
    const NodeRef result = is_exact ? small.add_in_any_order() : small.update_in_order();
    return spread.axis == no_axis ? replicated_copy(job, result) : split_along(job, result, spread.axis);
  }
  if (shape.empty()) return written(job, NodeRef::share(&scatter.node), Division::everywhere(shape));
  const NodeRef result = updates_in_place(scatter)
                             ? base
                             : written(job, base, Division::even(shape, std::max(spread.axis, 0), job.size()));
  post_updates(job, update, array_of(*result),
               offsets_of(runtime::map_of(scatter.node), *result, std::span(inputs).subspan(1)), inputs[0], work);
  return result;
}

void write_scattered(const Job& job, const Task& task) {
  const auto& [source, target] = task;
  Array& array = array_of(*target);
  const detail::Layout& layout = *target->layout;
  Offsets offsets = offsets_from(*target, layout.shape);
  for (std::int64_t axis = 0; axis < std::ssize(layout.shape); ++axis) offsets.add_axis(axis, layout.strides[axis]);
  const int axis = std::max(array_of(*source).division.axis, 0);
  post_updates(job, Update::Set, array, offsets.node(), detail::convert(source, array.dtype),
               Division::even(layout.shape, axis, job.size()));
}

}  // namespace weft::mpi
