#include "mpi/footprints.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "frontend/expression/along_axis.hpp"
#include "frontend/expression/primitives.hpp"
#include "mpi/reading.hpp"

namespace weft::mpi {
namespace {

using graph::LoopRole;
using runtime::has_role;
using runtime::record_of;

std::vector<Wanted> wanted_of_step(const LoopStep& step, const std::vector<std::vector<Box>>& states,
                                   const std::vector<Wanted>& stacked) {
  std::vector<Wanted> wanted;
  for (int k = 0; k < step.body.state_count(); ++k) {
    for (const Box& box : states[k]) wanted.push_back({step.expression.id_of(step.body.next(k)), box});
  }
  wanted.insert(wanted.end(), stacked.begin(), stacked.end());
  return wanted;
}

/// The box of an Input's array, or of a Stack, that has this one for every step.
Box for_all_steps(const Box& box, const Node& part, const LoopStep& step) {
  return box.with_new(loops::step_axis_of(part).axis, {0, step.body.count()});
}

const Part& part_with(const std::vector<Part>& parts, const Box& box) {
  const auto found = std::ranges::find_if(parts, [&](const Part& part) { return part.box.contains(box); });
  runtime::check(found != parts.end(), "a box is read that was not wanted");
  return *found;
}

/// The part, with a box of it replaced.
NodeRef updated(const Part& part, const Part& change) {
  if (change.box == part.box) return change.node;
  runtime::IndexMap map = detail::whole_map(part.box.shape);
  map.shape = change.box.shape;
  for (std::size_t axis = 0; axis < part.box.rank(); ++axis) {
    if (change.box[axis] != part.box[axis]) map.axes[axis].start = change.box.start[axis] - part.box.start[axis];
  }
  return detail::make_scatter(runtime::Update::Set, part.node, map, {}, change.node);
}

}  // namespace

Footprints::Footprints(const NodeList& expression, std::span<const Wanted> wanted)
    : expression_(expression), boxes_(expression.size()), array_boxes_(expression.arrays().size()) {
  for (const auto& [id, box] : wanted) add_box(boxes_[id], box);
  for (int id = expression.size(); id-- > 0;) {
    if (loops_.contains(id)) read_loop(id);
    for (const Box& box : boxes_[id]) read(id, box);
  }
}

void Footprints::read(int id, const Box& box) {
  const NodeList::Entry& entry = expression_[id];
  if (entry.window) return add_box(array_boxes_[entry.array], entry.window->reach(box));
  if (entry.inputs.empty()) return;
  if (loops::is_result(*entry.node)) return want_of_loop(id, box);
  if (const std::optional<Seam> seam = seam_in(*entry.node, box)) {
    read(id, seam->before);
    return read(id, seam->after);
  }
  const Reading reading = reading_of(*entry.node, box);
  for (std::size_t i = 0; i < reading.inputs.size(); ++i) add_box(boxes_[entry.inputs[i]], reading.inputs[i]);
}

void Footprints::want_of_loop(int result, const Box& box) {
  const Node& node = *expression_[result].node;
  const int body = expression_[result].inputs[0];
  const LoopStep& step = expression_.step_of(body);
  const int value = step.expression.id_of(*record_of(node).inputs()[1]);
  OfLoop& loop = loops_[body];
  loop.held.resize(step.body.state_count());
  if (has_role(node, LoopRole::Last)) return add_box(loop.held[value], box);
  loop.stacked.push_back({value, box.without(loops::step_axis_of(node).axis)});
}

void Footprints::read_loop(int body) {
  const LoopStep& step = expression_.step_of(body);
  const int states = step.body.state_count();
  OfLoop& loop = loops_[body];
  for (std::int64_t done = 0; done < step.body.count() && (done == 0 || loop.held != loop.computed); ++done) {
    loop.computed = loop.held;
    loop.step = std::make_shared<const Footprints>(step.expression, wanted_of_step(step, loop.computed, loop.stacked));
    for (int k = 0; k < states; ++k) {
      for (const Box& box : loop.step->of(k)) add_box(loop.held[k], box);
    }
  }
  for (int given = 0; const int input : expression_[body].inputs) {
    const bool is_sliced = given >= states && given < states + std::ssize(step.operands.inputs);
    for (const Box& box : given < states ? loop.held[given] : loop.step->of(given))
      add_box(boxes_[input], is_sliced ? for_all_steps(box, *step.expression[given].node, step) : box);
    ++given;
  }
}

std::int64_t Footprints::count_carried() const {
  std::int64_t count = 0;
  for (const auto& [body, loop] : loops_) {
    for (const Box& box : loop.held | std::views::join) count += box.size();
  }
  return count;
}

class Footprints::Builder {
 public:
  Builder(const Footprints& footprints, const Leaf& leaf)
      : footprints_(footprints), expression_(footprints.expression_), leaf_(leaf), parts_(expression_.size()) {
    for (int id = 0; id < expression_.size(); ++id) {
      if (const auto loop = footprints.loops_.find(id); loop != footprints.loops_.end()) add_loop(id, loop->second);
      for (const Box& box : footprints.of(id)) parts_[id].push_back(make(id, box));
    }
  }

  [[nodiscard]] Part containing(const Wanted& wanted) const {
    const NodeList::Entry& entry = expression_[wanted.id];
    if (!entry.is_given && has_role(*entry.node, LoopRole::Last)) return last_state(wanted.id, wanted.box);
    return {get(wanted.id, wanted.box), wanted.box};
  }

 private:
  /// A loop on the host, with a state for each box of each state.
  struct LocalLoop {
    NodeRef body;
    std::vector<std::vector<Part>> lasts;
    std::vector<Part> stacked;
  };

  [[nodiscard]] NodeRef get(int id, const Box& box) const {
    if (box.is_empty()) return detail::broadcast_zero(expression_[id].node->dtype, box.shape);
    return part_with(parts_[id], box)[box];
  }

  [[nodiscard]] Part make(int id, const Box& box) const {
    const NodeList::Entry& entry = expression_[id];
    const Node& node = *entry.node;
    if (entry.is_given || entry.window) return {leaf_(id, box), box};
    if (runtime::is_stored(node)) return {sliced(NodeRef::share(&node), box), box};
    if (has_role(node, LoopRole::Last)) return {last_state(id, box)[box], box};
    if (has_role(node, LoopRole::Stack)) return {stack(id, box), box};
    if (const std::optional<Seam> seam = seam_in(node, box)) {
      const NodeRef sides[] = {make(id, seam->before).node, make(id, seam->after).node};
      return {detail::make_concat(sides, seam->axis), box};
    }
    const Reading reading = reading_of(node, box);
    Nodes inputs;
    for (std::size_t i = 0; i < reading.inputs.size(); ++i) inputs.push_back(get(entry.inputs[i], reading.inputs[i]));
    return {Part{node_for(node, reading, std::move(inputs)), reading.computed}[box], box};
  }

  [[nodiscard]] int value_of(int result) const {
    const NodeList::Entry& entry = expression_[result];
    return expression_.step_of(entry.inputs[0]).expression.id_of(*record_of(*entry.node).inputs()[1]);
  }

  [[nodiscard]] Part last_state(int id, const Box& box) const {
    return part_with(loops_.at(expression_[id].inputs[0]).lasts[value_of(id)], box);
  }

  [[nodiscard]] NodeRef stack(int id, const Box& box) const {
    const Node& node = *expression_[id].node;
    const int body = expression_[id].inputs[0];
    const loops::StepAxis along = loops::step_axis_of(node);
    const Box slice = box.without(along.axis);
    const std::vector<Wanted>& wanted = footprints_.loops_.at(body).stacked;
    const auto found =
        std::ranges::find_if(wanted, [&](const Wanted& of) { return of.id == value_of(id) && of.box == slice; });
    const LocalLoop& loop = loops_.at(body);
    return Part{loops::stack_of(loop.body, loop.stacked[found - wanted.begin()].node, along),
                for_all_steps(slice, node, expression_.step_of(body))}[box];
  }

  void add_loop(int body, const OfLoop& footprints) {
    const LoopStep& step = expression_.step_of(body);
    const std::vector<int>& outer = expression_[body].inputs;
    const int count = step.body.state_count();
    loops::LoopBuilder builder(step.body.count());
    std::vector<std::vector<Part>> states(count);
    for (int k = 0; k < count; ++k) {
      for (const Box& box : footprints.held[k]) states[k].push_back({builder.add_state(get(outer[k], box)), box});
    }
    const auto given = [&](int id, const Box& box) {
      if (id < count) return part_with(states[id], box)[box];
      if (id >= count + std::ssize(step.operands.inputs)) return get(outer[id], box);
      const Node& input = *step.expression[id].node;
      return builder.input(get(outer[id], for_all_steps(box, input, step)), loops::step_axis_of(input));
    };
    const std::vector<Part> values =
        footprints.step->build(wanted_of_step(step, footprints.computed, footprints.stacked), given);

    Nodes nexts;
    std::span<const Part> rest = values;
    for (int k = 0; k < count; ++k) {
      const std::span changes = rest.first(footprints.computed[k].size());
      rest = rest.subspan(changes.size());
      for (Part next : states[k]) {
        for (const Part& change : changes) {
          if (const Box both = meet(next.box, change.box); !both.is_empty())
            next.node = updated(next, {change[both], both});
        }
        nexts.push_back(next.node);
      }
    }
    if (nexts.empty()) nexts.push_back(builder.add_state(detail::zero_of(DType::Bool)));
    for (const Part& value : rest) nexts.push_back(value.node);
    LocalLoop& loop = loops_[body] = {builder.body(nexts), std::move(states), {rest.begin(), rest.end()}};
    for (std::size_t number = 0; std::vector<Part> & lasts : loop.lasts) {
      for (Part& last : lasts) last.node = loops::last_of(loop.body, number++);
    }
  }

  const Footprints& footprints_;
  const NodeList& expression_;
  const Leaf& leaf_;
  std::vector<std::vector<Part>> parts_;
  std::unordered_map<int, LocalLoop> loops_;
};

std::vector<Part> Footprints::build(std::span<const Wanted> wanted, const Leaf& leaf) const {
  const Builder builder(*this, leaf);
  std::vector<Part> parts;
  parts.reserve(wanted.size());
  for (const Wanted& one : wanted) parts.push_back(builder.containing(one));
  return parts;
}

}  // namespace weft::mpi
