// The random programs of tests/random_programs_test.cpp on groups of 1, 2, 3 and 5 processes, with the same variables.

#include <algorithm>
#include <iostream>
#include <map>

#include "core/storage/overlap.hpp"
#include "core/storage/placement.hpp"
#include "frontend/expression/along_axis.hpp"
#include "runtime/dispatch/transfer.hpp"
#include "tests/mpi/support.hpp"
#include "tests/support/random/generate.hpp"
#include "tests/support/random/print.hpp"
#include "tests/support/random/seeds.hpp"
#include "tests/support/sanitizer.hpp"
#include "tests/support/settings.hpp"

namespace weft::testing {
namespace {

using detail::NodeRef;

std::uint64_t programs_on_groups() { return program_count_or(WEFT_TEST_HAS_ASAN ? 40 : 500); }

/// A program with its memory on a group. An operand is a tensor of its own, or a view of its buffer. A buffer is an
/// array whose rows follow the strides of a view of it, or else cut across them.
class OnGroup {
 public:
  OnGroup(const Program& program, Device group, std::uint64_t seed) : program_(program), group_(group), dice_(seed) {
    for (const Buffer& buffer : program.buffers) {
      buffer.reset();
      const NodeRef padded = detail::allocate_zeros(buffer.dtype, shape_for(buffer));
      std::copy_n(buffer.at(0), buffer.size * size_of(buffer.dtype), static_cast<std::byte*>(data_of(*padded)));
      arrays_.push_back(placed(padded));
    }
  }

  Outcome run() {
    std::vector<NodeRef> nodes(program_.results.size());
    std::vector<NodeRef> moved;
    std::deque<detail::Argument> sources;
    std::vector<detail::Assignment> assignments;
    for (std::size_t i = 0; const Program::Result& result : program_.results) {
      NodeRef& node = nodes[i++];
      if (result.target) node = view_of_buffer(*result.target->node());
      const NodeRef& source = moved.emplace_back(runtime::bound_to(group_, on_group(*result.source)));
      assignments.push_back(
          {&sources.emplace_back(source), result.dtype(), node.get(), result.target ? nullptr : &node});
    }
    if (programs_on_groups() == 1 && world_rank() == 0) std::cout << detail::explain_all(nullptr, moved) << std::endl;
    detail::evaluate(assignments.data(), assignments.size(), detail::Site::current());
    for (const Buffer& buffer : program_.buffers) {
      const NodeRef whole = runtime::brought_to(Device::cpu(), arrays_[buffer.id]);
      std::copy_n(static_cast<const std::byte*>(data_of(*whole)), buffer.size * size_of(buffer.dtype), buffer.at(0));
    }
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      if (!program_.results[i].target) nodes[i] = runtime::brought_to(Device::cpu(), nodes[i]);
    }
    return program_.outcome(nodes);
  }

 private:
  Shape shape_for(const Buffer& buffer) {
    std::vector<std::int64_t> strides = {dice_.between(1, 7)};
    for (const Window& window : program_.needed_windows()) {
      if (window.buffer != &buffer || !dice_.percent(85)) continue;
      strides = {1};
      for (const std::int64_t stride : window.strides) strides.push_back(std::abs(stride));
    }
    std::ranges::sort(strides);
    Shape shape;
    std::int64_t inner = 1;
    for (const std::int64_t stride : strides) {
      if (stride > inner && stride % inner == 0 && stride <= buffer.size)
        shape.push_back(stride / std::exchange(inner, stride));
    }
    shape.push_back((buffer.size + inner - 1) / inner);
    std::ranges::reverse(shape);
    return shape;
  }

  NodeRef placed(const NodeRef& on_host) {
    const std::size_t rank = on_host->layout->shape.size();
    const SplitAxis split =
        rank == 0 || dice_.percent(10) ? mpi::replicated : SplitAxis{dice_.percent(60) ? 0 : dice_.below(rank)};
    return detail::place_on_group(on_host, group_, split, {});
  }

  /// Null unless it lies in a buffer, as that buffer's dtype.
  NodeRef view_of_buffer(const detail::Node& node) {
    if (node.layout->size == 0) return runtime::allocate_on(group_, node.dtype, *node.layout);
    const auto* const first = static_cast<const std::byte*>(detail::data_of(node));
    for (const Buffer& buffer : program_.buffers) {
      if (first < buffer.at(0) || first >= buffer.at(buffer.size) || node.dtype != buffer.dtype) continue;
      return runtime::window_on(*arrays_[buffer.id], detail::LayoutRef::share(node.layout),
                                (first - buffer.at(0)) / size_of(node.dtype));
    }
    return {};
  }

  NodeRef on_group(const detail::Node& node) {
    if (const auto known = moved_.find(&node); known != moved_.end()) return known->second;
    const runtime::NodeRecord& record = runtime::record_of(node);
    if (runtime::is_stored(node)) {
      const NodeRef view = dice_.percent(50) ? view_of_buffer(node) : NodeRef();
      return moved_[&node] = view.get() != nullptr ? view
                             : record.is_literal   ? NodeRef::share(&node)
                                                   : placed(NodeRef::share(&node));
    }
    std::vector<const detail::Node*> inputs;
    for (const detail::Node* input : record.inputs()) inputs.push_back(on_group(*input).get());
    return moved_[&node] =
               make_node(record.kind, node.dtype, detail::LayoutRef::share(node.layout), inputs, record.words());
  }

  const Program& program_;
  Device group_;
  Dice dice_;
  std::vector<NodeRef> arrays_;
  std::map<const detail::Node*, NodeRef> moved_;
};

/// Whether tensors on a group can stand for its targets: they neither repeat elements nor take them as another dtype.
bool has_plain_targets(const Program& program) {
  return std::ranges::none_of(program.results, [](const Program::Result& result) {
    return result.target && (runtime::may_overlap_itself(*result.target->node()->layout) ||
                             result.target->dtype != result.target->buffer->dtype);
  });
}

mpi::Thresholds random_thresholds(Dice& dice) {
  const mpi::Thresholds usual;
  return {dice.pick<std::int64_t>({0, 256, usual.small_bytes}), dice.pick<std::int64_t>({0, 0, usual.overlap_bytes}),
          dice.pick<std::int64_t>({1 << 14, usual.chunk_bytes}), dice.pick<std::int64_t>({4000, usual.message_bytes}),
          dice.pick({1, usual.most_direct_processes})};
}

/// Returns how many of this process's groups ran it. The others have refused a Call along the split axis.
std::size_t count_groups_that_match(std::uint64_t seed) {
  const Program program = generate_program(seed);
  if (!has_plain_targets(program)) return 0;
  if (programs_on_groups() == 1 && world_rank() == 0) std::cout << print_steps(program);
  const SavedSettings saved;
  const SavedThresholds thresholds;
  set_backend(Backend::interpreter);
  const Outcome expected = program.run_through_copies();
  Dice dice(seed);
  // What is particular to a group is the same for either, and compiling takes most of the time.
  if (dice.percent(8)) set_backend(Backend::jit);
  mpi::thresholds = random_thresholds(dice);
  std::size_t count = 0;
  on_each_group([&](Device group) {
    try {
      const std::string difference = first_difference(expected, OnGroup(program, group, seed).run());
      CHECK_MESSAGE(difference.empty(), difference);
      ++count;
    } catch (const DeviceError& error) {
      CHECK_MESSAGE(
          (mpi::size(group) > 1 && std::string(error.what()).find("has no form that works along") != std::string::npos),
          std::string(error.what()));
    } catch (const std::exception& error) {
      FAIL_CHECK(std::string(error.what()));
    }
  });
  return count;
}

TEST_CASE("random programs give the bits of one process") {
  std::uint64_t compared = 0;
  for (std::uint64_t seed = first_seed(); seed < first_seed() + programs_on_groups(); ++seed) {
    INFO(fmt::format("WEFT_TEST_SEED={} WEFT_TEST_PROGRAMS=1", seed));
    compared += count_groups_that_match(seed) == own_groups().size() ? 1 : 0;
  }
  if (world_rank() == 0) MESSAGE(compared, " of ", programs_on_groups(), " programs were compared on every group");
  if (programs_on_groups() >= 500) CHECK(4 * compared >= 3 * programs_on_groups());
}

}  // namespace
}  // namespace weft::testing
