// The tensors whose gradients are wanted.

#include <utility>

#include <fmt/format.h>

#include <weft/creation.hpp>
#include <weft/error.hpp>
#include <weft/tape.hpp>

#include "core/process/lifetime.hpp"
#include "core/storage/replacement.hpp"
#include "frontend/gradient/stored_window.hpp"
#include "frontend/tape/capture.hpp"
#include "frontend/tape/copies.hpp"
#include "frontend/tape/tape.hpp"
#include "runtime/dispatch/transfer.hpp"

namespace weft::detail {
namespace {

std::shared_ptr<tape::Total> total_of(const Node& tensor) {
  const std::optional<tape::History> history = tape::history_of(tensor);
  return history ? history->version->total : nullptr;
}

bool is_plain_copy(const tape::Record& write) {
  const tape::Source& source = *write.source;
  return write.is_first && write.target.is_whole() && source.reads.size() == 1 &&
         runtime::is_stored(*source.expression) &&
         runtime::same_layout(*source.expression->layout, *write.target.layout) &&
         runtime::same_layout(*source.expression->layout, *source.reads[0].region.version->frame);
}

/// A plain copy of a parameter, or of such a copy, is taken to be a parameter of its own, as when a model is copied.
bool passes_on(const tape::Record& last) {
  const auto held = runtime::lock(runtime::Lock::Tape);
  for (const tape::Record* write = &last; write->source != nullptr; write = write->earlier[0].get()) {
    if (!is_plain_copy(*write)) return true;
    if (write->earlier.empty()) break;
  }
  return false;
}

/// As if the frame had been assigned to itself, so that a new version has a total and still passes its gradient on.
std::shared_ptr<tape::Record> copy_to(const std::shared_ptr<const tape::Version>& version, const NodeRef& frame) {
  tape::Captured captured = tape::capture_for_later(frame);
  auto record = tape::new_record();
  record->evaluation = tape::new_evaluation_number();
  record->target = {version, version->frame};
  record->source = std::make_shared<tape::Source>(std::move(captured.source));
  record->earlier = std::move(captured.earlier);
  return record;
}

}  // namespace

void set_requires_grad(NodeRef& tensor, bool is_required) {
  if (!is_required) return tape::has_history(*tensor) ? tape::forget(*runtime::owner_of(*tensor)) : void();
  if (!is_float(tensor->dtype)) {
    throw TypeError(fmt::format("set_requires_grad: the tensor has the {} dtype {}, and gradients are for real floats",
                                is_complex(tensor->dtype) ? "complex" : "integer", name_of(tensor->dtype)));
  }
  if (total_of(*tensor) != nullptr) return;
  if (tape::frame_of(*tensor).get() == nullptr) replace_storage(tensor, tape::copy_of(*tensor));
  const NodeRef frame = tape::frame_of(*tensor);
  tape::History history;
  history.version = std::make_shared<tape::Version>(
      tape::Version{frame->dtype, LayoutRef::share(frame->layout), std::make_shared<tape::Total>(), device_of(*frame)});
  if (const std::optional<tape::History> old = tape::history_of(*tensor); old && passes_on(*old->last)) {
    history.last = copy_to(history.version, frame);
    history.expected = tape::copy_of(*frame);
  }
  tape::set_history(*frame, std::move(history));
  runtime::set_reports_reads(*tensor, true);
  tape::note_new_parameter();
}

bool requires_grad(const Node& tensor) { return tape::has_history(tensor) && !runtime::record_of(tensor).is_detached; }

NodeRef gradient_of(const Node& tensor) {
  const std::optional<tape::History> history = tape::history_of(tensor);
  if (!history || history->version->total == nullptr) {
    throw Error(
        fmt::format("grad: the tensor of shape {} keeps no gradient{}; call set_requires_grad(true) on it first",
                    to_string(tensor.layout->shape),
                    history ? ", as it was computed or copied from another"
                            : ", as none was asked for, or it was moved into or took another shape since"));
  }
  const std::int64_t offset = autodiff::offset_from(*tape::frame_of(tensor), tensor);
  const auto held = runtime::lock(runtime::Lock::Tape);
  tape::Total& total = *history->version->total;
  if (total.reach.is_only_as_number()) {
    throw Error(fmt::format(
        "grad: no backward has reached the tensor of shape {}, but its values were read as C++ numbers, which are "
        "constants; in a loss, write w[0] for w(0), and leave item out; to only look at them, use NoGrad or detach",
        to_string(tensor.layout->shape)));
  }
  if (total.values.get() == nullptr) {
    total.set(runtime::allocate_zeros_on(device_of(tensor), tensor.dtype, history->version->frame->shape));
    total.was_made_for_view = true;
  }
  return runtime::window_on(*total.values, LayoutRef::share(tensor.layout), offset);
}

void zero_grad(const Node& tensor) {
  const std::shared_ptr<tape::Total> total = total_of(tensor);
  if (total == nullptr) return;
  NodeRef old;  // Released after the lock, which freeing may take too.
  const auto writing = runtime::lock(runtime::Lock::TapeWrites);
  const auto held = runtime::lock(runtime::Lock::Tape);
  old = total->set(total->is_followed()
                       ? runtime::allocate_zeros_on(device_of(tensor), tensor.dtype, total->values->layout->shape)
                       : NodeRef());
}

}  // namespace weft::detail
