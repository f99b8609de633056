#include <ostream>
#include <vector>

#include <fmt/format.h>

#include <weft/error.hpp>
#include <weft/explain.hpp>

#include "core/devices/gpu.hpp"
#include "core/process/lifetime.hpp"
#include "core/process/settings.hpp"
#include "runtime/dispatch/evaluate.hpp"
#include "runtime/plan/compiler.hpp"

namespace weft {
namespace detail {

class Explained {
 public:
  Explained(graph::Graph graph, Device device)
      : graph_(std::move(graph)),
        target_(device.is_cpu() ? runtime::current_settings().target
                                : runtime::gpu::Gpu::of(device).target(gpu_options())) {
    const int threads = num_threads();
    const auto held = lock(runtime::Lock::Compiler);
    outline_ = runtime::compiler_for("explain").outline(graph_, target_, threads, graph::absent);
  }

  [[nodiscard]] const runtime::Outline& outline() const { return outline_; }

  [[nodiscard]] std::string list(runtime::Listing listing) const {
    const auto held = lock(runtime::Lock::Compiler);
    return runtime::compiler_for("explain").list(graph_, target_, listing, graph::absent);
  }

 private:
  graph::Graph graph_;
  runtime::Target target_;
  runtime::Outline outline_;
};

namespace {

Explained* explained(const Target* targets, std::span<const Argument> sources) {
  std::vector<NodeRef> unallocated;
  std::vector<runtime::Store> stores;
  std::vector<Assignment> assignments;
  NodeRef new_tensor;
  for (const Argument& source : sources) {
    const auto [from, dtype, window, owner] = assignments.emplace_back(
        targets != nullptr ? targets++->from(source) : Assignment{&source, source.dtype(), nullptr, &new_tensor});
    const Node* target = window;
    if (window != nullptr) {
      check_fits(*source.layout, *window->layout, Site());
    } else if (has_shape_of(*owner, source)) {
      target = owner->get();
    } else {
      target = unallocated.emplace_back(runtime::unallocated_node(dtype, *source.layout)).get();
    }
    stores.push_back({from, target});
  }
  const Device device = device_for(assignments);
  runtime::FlatCall call;
  call.flatten(stores);
  return new Explained(call.to_graph(), device);
}

}  // namespace

Explanation explain_each(const Target* targets, std::initializer_list<Argument> sources) {
  return Explanation(explained(targets, sources));
}

Explanation explain_all(const std::vector<Target>* targets, const std::vector<NodeRef>& sources) {
  if (targets != nullptr && targets->size() != sources.size())
    throw ShapeError(fmt::format("explain: {} targets, but {} sources", targets->size(), sources.size()));
  const std::vector<Argument> arguments(sources.begin(), sources.end());
  return Explanation(explained(targets != nullptr ? targets->data() : nullptr, arguments));
}

}  // namespace detail

Explanation::Explanation(const detail::Explained* explained)
    : kernels(explained->outline().kernels),
      temporary_bytes(explained->outline().temporary_bytes),
      scratch_bytes(explained->outline().scratch_bytes),
      explained_(explained) {}

Explanation::Explanation(const Explanation& other) : Explanation(new detail::Explained(*other.explained_)) {}

Explanation& Explanation::operator=(const Explanation& other) {
  Explanation copy(other);
  kernels = other.kernels;
  temporary_bytes = other.temporary_bytes;
  scratch_bytes = other.scratch_bytes;
  std::swap(explained_, copy.explained_);
  return *this;
}

Explanation::~Explanation() { delete explained_; }

std::string Explanation::loops() const { return explained_->outline().loops; }
std::string Explanation::llvm_ir() const { return explained_->list(runtime::Listing::LlvmIr); }
std::string Explanation::assembly() const { return explained_->list(runtime::Listing::Assembly); }

std::ostream& operator<<(std::ostream& out, const Explanation& explanation) { return out << explanation.loops(); }

}  // namespace weft
