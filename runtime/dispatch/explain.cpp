#include <algorithm>
#include <memory>
#include <ostream>
#include <vector>

#include <fmt/format.h>

#include <weft/error.hpp>
#include <weft/explain.hpp>

#include "core/devices/gpu.hpp"
#include "core/devices/process_group.hpp"
#include "core/process/lifetime.hpp"
#include "core/process/settings.hpp"
#include "runtime/dispatch/evaluate.hpp"
#include "runtime/plan/compiler.hpp"

namespace weft {
namespace detail {

/// One evaluation, or on a group the local ones and the exchanges between them.
class Explained {
 public:
  explicit Explained(Device device)
      : target_(device.is_cuda() ? runtime::gpu::Gpu::of(device).target(gpu_options())
                                 : runtime::current_settings().target) {}

  void add(std::span<const runtime::Store> stores) {
    runtime::FlatCall call;
    call.flatten(stores);
    const graph::Graph& graph = graphs_.emplace_back(call.to_graph());
    const int threads = num_threads();
    const auto held = lock(runtime::Lock::Compiler);
    const runtime::Outline added = runtime::compiler_for("explain").outline(graph, target_, threads, graph::absent);
    outline.kernels += added.kernels;
    outline.temporary_bytes = std::max(outline.temporary_bytes, added.temporary_bytes);
    outline.scratch_bytes = std::max(outline.scratch_bytes, added.scratch_bytes);
    outline.loops += added.loops;
  }

  [[nodiscard]] std::string list(runtime::Listing listing) const {
    const auto held = lock(runtime::Lock::Compiler);
    std::string text;
    for (const graph::Graph& graph : graphs_)
      text += runtime::compiler_for("explain").list(graph, target_, listing, graph::absent);
    return text;
  }

  runtime::Outline outline;
  std::int64_t sent_messages = 0, sent_bytes = 0;

 private:
  std::vector<graph::Graph> graphs_;
  runtime::Target target_;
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
  auto all = std::make_unique<Explained>(device);
  if (device.is_group()) {
    const auto add_exchange = [&](const std::string& text, std::int64_t messages, std::int64_t bytes) {
      all->outline.loops += text;
      all->sent_messages += messages;
      all->sent_bytes += bytes;
    };
    runtime::group_of(device).explain(stores, {[&](auto local) { all->add(local); }, add_exchange});
  } else {
    all->add(stores);
  }
  return all.release();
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
    : kernels(explained->outline.kernels),
      temporary_bytes(explained->outline.temporary_bytes),
      scratch_bytes(explained->outline.scratch_bytes),
      sent_messages(explained->sent_messages),
      sent_bytes(explained->sent_bytes),
      explained_(explained) {}

Explanation::Explanation(const Explanation& other) : Explanation(new detail::Explained(*other.explained_)) {}

Explanation& Explanation::operator=(const Explanation& other) {
  Explanation copy(other);
  kernels = other.kernels;
  temporary_bytes = other.temporary_bytes;
  scratch_bytes = other.scratch_bytes;
  sent_messages = other.sent_messages;
  sent_bytes = other.sent_bytes;
  std::swap(explained_, copy.explained_);
  return *this;
}

Explanation::~Explanation() { delete explained_; }

std::string Explanation::loops() const { return explained_->outline.loops; }
std::string Explanation::llvm_ir() const { return explained_->list(runtime::Listing::LlvmIr); }
std::string Explanation::assembly() const { return explained_->list(runtime::Listing::Assembly); }

std::ostream& operator<<(std::ostream& out, const Explanation& explanation) { return out << explanation.loops(); }

}  // namespace weft
