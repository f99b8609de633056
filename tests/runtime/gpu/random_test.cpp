// The random programs of tests/random_programs_test.cpp on a GPU, with the same variables.

#include <algorithm>
#include <iostream>
#include <map>

#include "codegen/gpu/choose_dots.hpp"
#include "core/devices/staging.hpp"
#include "graph/complex/split_complex.hpp"
#include "runtime/dispatch/transfer.hpp"
#include "runtime/plan/signature.hpp"
#include "tests/runtime/gpu/support.hpp"
#include "tests/support/random/generate.hpp"
#include "tests/support/random/print.hpp"
#include "tests/support/random/seeds.hpp"
#include "tests/support/sanitizer.hpp"
#include "tests/support/settings.hpp"

namespace weft::testing {
namespace {

using detail::NodeRef;
using runtime::gpu::Gpu;

std::uint64_t program_count() { return program_count_or(WEFT_TEST_HAS_ASAN ? 100 : 500); }

/// A program with its buffers on the GPU, each in an allocation of its exact size.
class Mirror {
 public:
  explicit Mirror(const Program& program) : program_(program) {
    for (const Buffer& buffer : program.buffers) {
      buffer.reset();
      runtime::gpu::Address& address = addresses_.emplace_back();
      REQUIRE(Gpu::Current(gpu_)->allocate(&address, std::max<std::size_t>(bytes_of(buffer), 1)) == 0);
      gpu_.upload(address, buffer.at(0), bytes_of(buffer));
    }
  }
  Mirror(const Mirror&) = delete;
  Mirror& operator=(const Mirror&) = delete;
  ~Mirror() {
    for (const runtime::gpu::Address address : addresses_) Gpu::Current(gpu_)->free(address);
  }

  Outcome run(bool explains) {
    std::vector<NodeRef> nodes(program_.results.size());
    std::vector<NodeRef> moved;
    std::deque<detail::Argument> sources;
    std::vector<detail::Assignment> assignments;
    for (std::size_t i = 0; const Program::Result& result : program_.results) {
      NodeRef& node = nodes[i++];
      if (result.target) node = stored_on_gpu(*result.target->node());
      const NodeRef& source = moved.emplace_back(runtime::bound_to(gpu, on_gpu(*result.source)));
      assignments.push_back(
          {&sources.emplace_back(source), result.dtype(), node.get(), result.target ? nullptr : &node});
    }
    if (explains) std::cout << detail::explain_all(nullptr, moved) << std::endl;
    detail::evaluate(assignments.data(), assignments.size(), detail::Site::current());
    synchronize();
    for (const Buffer& buffer : program_.buffers) gpu_.download(buffer.at(0), addresses_[buffer.id], bytes_of(buffer));
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      if (!program_.results[i].target) nodes[i] = runtime::brought_to(cpu, nodes[i]);
    }
    return program_.outcome(nodes);
  }

 private:
  static std::size_t bytes_of(const Buffer& buffer) {
    return static_cast<std::size_t>(buffer.size * size_of(buffer.dtype));
  }

  NodeRef stored_on_gpu(const detail::Node& node) {
    const auto* const first = static_cast<const std::byte*>(detail::data_of(node));
    for (const Buffer& buffer : program_.buffers) {
      if (node.layout->size == 0 || first < buffer.at(0) || first >= buffer.at(buffer.size)) continue;
      NodeRef window = make_node(runtime::NodeKind::Load, node.dtype, detail::LayoutRef::share(node.layout), {});
      return runtime::placed(window, gpu, addresses_[buffer.id] + static_cast<std::uint64_t>(first - buffer.at(0)));
    }
    return runtime::mirrored(gpu, node);
  }

  NodeRef on_gpu(const detail::Node& node) {
    if (const auto known = moved_.find(&node); known != moved_.end()) return known->second;
    if (runtime::is_stored(node)) return moved_[&node] = stored_on_gpu(node);
    const runtime::NodeRecord& record = runtime::record_of(node);
    std::vector<const detail::Node*> inputs;
    for (const detail::Node* input : record.inputs()) inputs.push_back(on_gpu(*input).get());
    return moved_[&node] =
               make_node(record.kind, node.dtype, detail::LayoutRef::share(node.layout), inputs, record.words());
  }

  const Program& program_;
  Gpu& gpu_ = Gpu::of(gpu);
  std::vector<runtime::gpu::Address> addresses_;
  std::map<const detail::Node*, NodeRef> moved_;
};

graph::Graph graph_of(const Program& program) {
  std::deque<detail::Argument> sources;
  std::vector<NodeRef> targets;
  std::vector<runtime::Store> stores;
  for (const Program::Result& result : program.results) {
    targets.push_back(runtime::unallocated_node(result.dtype(), *result.source->layout));
    stores.push_back({&sources.emplace_back(result.source), targets.back().get()});
  }
  runtime::FlatCall call;
  call.flatten(stores);
  return split_complex(call.to_graph());
}

/// Whether a node takes its elements in another order than on the CPU. docs/gpu.md lists these.
bool has_another_order(const graph::Graph& graph, const graph::Node& node, bool is_generic) {
  if (!is_float(node.dtype)) return false;
  if (node.kind() == graph::NodeKind::Scan)
    return node.as<kind::Scan>().reducer == graph::Reducer::Sum && (is_generic || node.shape[node.axis()].value > 32);
  if (node.is(graph::Reducer::Dot)) {
    const auto is_narrow = [&](graph::NodeId factor) { return codegen::gpu::narrow_dtype(graph, factor).has_value(); };
    return std::ranges::all_of(node.inputs, is_narrow) && (is_generic || count_elements(shape_of(node.shape)) >= 1024);
  }
  return node.kind() == graph::NodeKind::Scatter && node.as<kind::Scatter>().update == graph::Update::Add &&
         count_elements(shape_of(domain_of(graph, node))) > 256;
}

/// Whether it calls a math routine, for which a GPU has formulas of its own. math_test.cpp checks those.
bool has_other_formulas(const graph::Graph& graph, const graph::Node& node) {
  const math::Recipe* const recipe =
      node.kind() == graph::NodeKind::Elementwise ? math::recipe_for(signature_of(graph, node), true) : nullptr;
  return recipe != nullptr && std::ranges::any_of(recipe->steps, [](const math::RecipeStep& step) {
           return step.kind >= math::RecipeStep::Kind::Call && step.routine != math::Routine::Fmod;
         });
}

/// Returns whether it was compared with the interpreter. Otherwise its kernels are compared with each other, or at
/// least run without a fault.
bool check_program(std::uint64_t seed) {
  const Program program = generate_program(seed);
  const graph::Graph graph = graph_of(program);
  const auto has = [&](auto test) {
    return std::ranges::any_of(graph.nodes, [&](const graph::Node& node) { return test(graph, node); });
  };
  const auto overlaps_itself = [](const Program::Result& result) {
    return result.target && runtime::may_overlap_itself(*result.target->node()->layout);
  };
  if (std::ranges::any_of(program.results, overlaps_itself)) {
    Mirror mirror(program);
    CHECK_THROWS_AS(mirror.run(false), DeviceError);
    synchronize();  // Kernels may have been launched before the refusal, and must finish before their memory is freed.
    return false;
  }
  if (program_count() == 1) std::cout << print_steps(program);

  const SavedSettings saved;
  set_backend(Backend::interpreter);
  const bool is_comparable = !has(has_other_formulas) && available_targets().size() > 2;
  Outcome expected = program.run_through_copies();
  set_backend(Backend::jit);
  bool is_compared = false;
  for (const Specialization choice : {Specialization::always, Specialization::never}) {
    const bool is_generic = choice == Specialization::never;
    set_specialization(choice);
    const Outcome actual = Mirror(program).run(program_count() == 1 && !is_generic);
    if (has([=](const auto& all, const auto& node) { return has_another_order(all, node, is_generic); })) continue;
    if (!is_comparable && !is_generic) expected = actual;
    const std::string difference = first_difference(expected, actual);
    CHECK_MESSAGE(difference.empty(), fmt::format("{}: {}", is_generic ? "generic" : "specialised", difference));
    is_compared = is_comparable;
  }
  return is_compared;
}

TEST_CASE("random programs match the interpreter") {
  std::uint64_t compared = 0;
  for (std::uint64_t seed = first_seed(); seed < first_seed() + program_count(); ++seed) {
    INFO(fmt::format("WEFT_TEST_SEED={} WEFT_TEST_PROGRAMS=1", seed));
    CHECK_NOTHROW(compared += check_program(seed) ? 1 : 0);
  }
  MESSAGE(compared, " of ", program_count(), " programs were compared with the interpreter, bit for bit");
  if (program_count() >= 500 && available_targets().size() > 2) CHECK(3 * compared >= 2 * program_count());
}

}  // namespace
}  // namespace weft::testing
