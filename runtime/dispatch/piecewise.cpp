#include "runtime/dispatch/piecewise.hpp"

#include <algorithm>
#include <cstring>
#include <ranges>
#include <unordered_map>

#include "graph/index_map.hpp"
#include "runtime/dispatch/transfer.hpp"

namespace weft::runtime {
namespace {

/// Three operands can coincide in only five ways, and those may as well be compiled.
constexpr int most_operands_left_alone = 3;
/// It may store this much, or this many times the operands and targets.
constexpr double bytes_always_allowed = 64 << 20;
constexpr double most_growth = 4;

double bytes_of(const Node& node) { return static_cast<double>(node.layout->size) * size_of(node.dtype); }

/// Whether the node's part of a graph changes with an extent of 0 or 1, or with a width of 0.
bool varies(const NodeRecord& node) {
  switch (node.kind) {
    case NodeKind::Concat:
    case NodeKind::Reduce:
    case NodeKind::Scan:
    case NodeKind::Scatter:
    case NodeKind::Call: return true;
    case NodeKind::View:
      return std::ranges::any_of(map_of(node).axes, [](const AxisMap& read) { return read.edge != Edge::None; });
    case NodeKind::Load:
    case NodeKind::Scalar:
    case NodeKind::Constant:
    case NodeKind::Iota:
    case NodeKind::Elementwise:
    case NodeKind::Reshape:
    case NodeKind::Loop:
    case NodeKind::Gather: break;
  }
  return false;
}

/// The node, with other inputs that have the same values.
NodeRef rebuilt(const NodeRecord& node, const std::vector<const Node*>& inputs) {
  if (is_stored(node) || std::ranges::equal(inputs, node.inputs())) return NodeRef::share(&node);
  if (node.kind == NodeKind::View) return remap(inputs[0], map_of(node));
  return make_node(node.kind, node.dtype, LayoutRef::share(node.layout), inputs, node.words());
}

void write(const detail::Argument& source, const Node& target, const Piecewise::Evaluate& evaluate) {
  const Store only{&source, &target};
  evaluate({&only, 1});
}

void write_pieces(const NodeRecord& concat, const std::vector<const Node*>& pieces, const Node& target, Device device,
                  const Piecewise::Evaluate& evaluate) {
  const int axis = attributes_of<kind::Concat>(concat).axis;
  for (std::int64_t start = 0; const Node* piece : pieces) {
    if (piece->layout->size == 0) continue;
    const NodeRef part = window_on(target, strided_layout(piece->layout->shape, target.layout->strides),
                                   start * target.layout->strides[axis]);
    start += piece->layout->shape[axis];
    if (!is_stored(*piece) || !device.is_cpu()) {
      write(piece, *part, evaluate);
    } else if (piece->layout->is_contiguous && part->layout->is_contiguous) {
      std::memcpy(data_of(*part), data_of(*piece), bytes_for(piece->dtype, *piece->layout));
    } else {
      copy_in_order(*piece, *part);
    }
  }
}

}  // namespace

Piecewise::Piecewise(std::span<const Store> stores, bool is_aliased) : stores_(stores) {
  find_steps();
  for (PlannedNode& step : steps_) find_outline(step);
  for (std::size_t i = 0; i < stores.size(); ++i) {
    const Node& target = *stores[i].target;
    outline_ = mix(mix(outline_, steps_[roots_[i]].outline),
                   target.layout->shape.size() << 8 | static_cast<std::uint64_t>(target.dtype));
    given_bytes_ += bytes_of(target);
  }
  const Node& first = *sources_[0];
  joins_in_target_ = stores.size() == 1 && !is_aliased && record_of(first).kind == NodeKind::Concat &&
                     first.dtype == stores[0].target->dtype && same_shape(*first.layout, *stores[0].target->layout);
  choose_what_to_keep(is_aliased);
}

// The stack is on the heap, since a chain may be very long.
void Piecewise::find_steps() {
  std::unordered_map<const Node*, std::size_t> numbers;
  for (const Store& store : stores_) {
    const Node* const root = sources_.emplace_back(to_node(*store.source)).get();
    std::vector<PlannedNode> pending;
    if (!numbers.contains(root)) pending.push_back({&record_of(*root)});
    while (!pending.empty()) {
      PlannedNode& step = pending.back();
      // The input of a stored node is its owner.
      if (is_stored(*step.node) || step.inputs.size() == step.node->input_count) {
        numbers[step.node] = steps_.size();
        steps_.push_back(std::move(step));
        pending.pop_back();
      } else if (const Node* const next = step.node->inputs()[step.inputs.size()]; numbers.contains(next)) {
        step.inputs.push_back(numbers[next]);
      } else {
        pending.push_back({&record_of(*next)});
      }
    }
    roots_.push_back(numbers[root]);
  }
}

void Piecewise::find_outline(PlannedNode& step) const {
  const NodeRecord& node = *step.node;
  const auto array = std::ranges::find_if(step.inputs, [&](std::size_t input) { return steps_[input].reads_an_array; });
  step.reads_an_array = array != step.inputs.end() || (step.inputs.empty() && !node.layout->shape.empty());
  if (node.kind == NodeKind::View || node.kind == NodeKind::Reshape || node.kind == NodeKind::Concat) {
    step.outline = steps_[array != step.inputs.end() ? *array : step.inputs[0]].outline;
    return;
  }
  step.outline = mix(static_cast<std::uint64_t>(node.kind) + 1, static_cast<std::uint64_t>(node.dtype) << 8);
  // The other words hold the values of scalars, the starts of slices, and what a stored node owns.
  const bool names_its_operation =
      node.kind == NodeKind::Reduce || node.kind == NodeKind::Scan || node.kind == NodeKind::Call;
  const std::size_t count = node.kind == NodeKind::Elementwise ? words_in<detail::Formula>
                            : names_its_operation              ? node.word_count
                                                               : 0;
  for (const std::uint64_t word : node.words().first(count)) step.outline = mix(step.outline, word);
  for (const std::size_t input : step.inputs) step.outline = mix(step.outline, steps_[input].outline);
}

void Piecewise::choose_what_to_keep(bool is_aliased) {
  for (std::size_t i = 0; i < roots_.size(); ++i) steps_[roots_[i]].is_needed |= stores_[i].target->layout->size > 0;
  for (PlannedNode& step : std::views::reverse(steps_)) {
    const NodeRecord& node = *step.node;
    if (!step.is_needed) continue;
    if (is_stored(node)) {
      operand_reads_ += step.readers;
      given_bytes_ += bytes_of(node);
      continue;
    }
    // A formula that several pieces read is stored, or each would compute it again. So is the scalar of a border, which
    // its pieces then only copy.
    const bool is_worth_keeping =
        step.is_piece && node.kind == NodeKind::Elementwise && (step.readers > 1 || node.layout->shape.empty());
    step.is_kept = is_worth_keeping || (node.kind == NodeKind::Concat ? !joins_in_target_ || step.readers > 0
                                                                      : step.readers > 0 && varies(node));
    for (const std::size_t number : step.inputs) {
      PlannedNode& input = steps_[number];
      if (input.node->layout->size == 0) continue;
      input.is_needed = true;
      input.is_piece |= node.kind == NodeKind::Concat ||
                        (step.is_piece && node.kind == NodeKind::View && input.node->layout->size <= node.layout->size);
      ++input.readers;
    }
  }
  // Which of many operands a target overlaps is a part of the graph too. A scatter would have to copy all its base.
  for (const std::size_t root : roots_) {
    PlannedNode& step = steps_[root];
    step.is_kept |= is_aliased && operand_reads_ > most_operands_left_alone && step.is_needed &&
                    !is_stored(*step.node) && step.node->kind != NodeKind::Scatter;
  }
  for (const PlannedNode& step : steps_) stored_bytes_ += step.is_kept ? bytes_of(*step.node) : 0;
}

bool Piecewise::is_useful() const {
  return (joins_in_target_ || stored_bytes_ > 0 || operand_reads_ > most_operands_left_alone) &&
         stored_bytes_ <= std::max(bytes_always_allowed, most_growth * given_bytes_);
}

void Piecewise::run(Device device, const Evaluate& evaluate) const {
  std::vector<NodeRef> values;
  std::vector<const Node*> inputs;
  for (const PlannedNode& step : steps_) {
    const NodeRecord& node = *step.node;
    inputs.clear();
    for (const std::size_t input : step.inputs) inputs.push_back(values[input].get());
    if (joins_in_target_ && &step == &steps_.back())
      return write_pieces(node, inputs, *stores_[0].target, device, evaluate);
    if (!step.is_kept) {
      values.push_back(step.is_needed ? rebuilt(node, inputs) : NodeRef::share(&node));
      continue;
    }
    const Node& kept = *values.emplace_back(allocate_on(device, node.dtype, *node.layout));
    if (node.kind == NodeKind::Concat) {
      write_pieces(node, inputs, kept, device, evaluate);
    } else {
      write(rebuilt(node, inputs), kept, evaluate);
    }
  }
  std::vector<detail::Argument> sources;
  sources.reserve(roots_.size());
  std::vector<Store> stores;
  for (const std::size_t root : roots_)
    stores.push_back({&sources.emplace_back(values[root]), stores_[stores.size()].target});
  evaluate(stores);
}

}  // namespace weft::runtime
