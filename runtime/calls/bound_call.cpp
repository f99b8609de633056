#include "runtime/calls/bound_call.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include <fmt/format.h>

#include "runtime/calls/calls.hpp"

namespace weft {

std::span<const CallDefinition* const> graph::builtin_calls() {
  static constexpr const CallDefinition* all[] = {&calls::check_index,
                                                  &calls::concat,
                                                  &calls::complex_products,
                                                  &calls::shuffle,
                                                  &calls::sort,
                                                  &calls::sort_descending,
                                                  &calls::argsort,
                                                  &calls::argsort_descending,
                                                  &calls::arg_largest,
                                                  &calls::arg_smallest,
                                                  &calls::middle,
                                                  &calls::search_left,
                                                  &calls::search_right,
                                                  &calls::recurrence,
                                                  &calls::select};
  return all;
}

namespace runtime {
namespace {

struct InACall {
  ~InACall() { is_in_a_call = was_in_a_call; }
  bool was_in_a_call = std::exchange(is_in_a_call, true);
};

}  // namespace

constinit thread_local bool is_in_a_call = false;

void BoundCall::start(graph::Callee callee) {
  call_ = &callee.definition();
  is_builtin_ = callee.is_builtin();
  arrays_.clear();
  input_count_ = 0;
  shared_inputs_ = 0;
}

void BoundCall::add(CallArray array, graph::CallRole role) {
  if (role.is_complex) {
    array.dtype = complex_dtype(array.dtype);
    array.shape = Shape(std::span(array.shape.data(), array.shape.size() - 1));
  }
  array.size = std::reduce(array.shape.begin(), array.shape.end(), std::int64_t{1}, std::multiplies());
  if (role.is_shared) shared_inputs_ |= 1U << input_count_;
  const std::size_t place = role.result == graph::absent ? input_count_++ : input_count_ + role.result;
  arrays_.resize(std::max(arrays_.size(), place + 1));
  arrays_[place] = array;
}

void BoundCall::finish(std::int64_t count, const std::function<void*(std::size_t bytes)>& allocate) {
  if (is_builtin_) return;
  const auto require = [this](bool holds) {
    if (!holds) throw Error(fmt::format("the Call {} has changed since this kernel was compiled", call_->name));
  };
  const std::size_t size = input_count_ + static_cast<std::size_t>(call_->result_count);
  require(arrays_.size() <= size);
  arrays_.resize(size);
  std::vector<CallArray> ruled = arrays_;
  for (CallArray& array : ruled) array.data = nullptr;
  const InACall in_a_call;
  graph::apply_shape_rule(*call_, std::span(ruled).first(input_count_), std::span(ruled).subspan(input_count_));
  for (std::size_t i = input_count_; i < size; ++i) {
    void* const data = arrays_[i].data;
    require(data == nullptr || (arrays_[i].dtype == ruled[i].dtype && arrays_[i].shape == ruled[i].shape));
    arrays_[i] = ruled[i];
    arrays_[i].data =
        data != nullptr ? data : allocate(static_cast<std::size_t>(count * ruled[i].size * size_of(ruled[i].dtype)));
  }
}

void BoundCall::run_body(CallInputs arrays) const {
  call_->cpu(arrays.first(input_count_), arrays.subspan(input_count_));
}

void BoundCall::run(std::int64_t first, std::int64_t last) const {
  const InACall in_a_call;
  if (last == 1) return run_body(arrays_);
  std::vector<CallArray> arrays = arrays_;
  const auto for_each_own = [&](const auto& change) {
    for (std::size_t i = 0; i < arrays.size(); ++i) {
      if (i >= kind::Call::most_arrays || (shared_inputs_ >> i & 1) == 0) change(arrays[i]);
    }
  };
  const auto advance = [&](std::int64_t steps) {
    for_each_own([steps](CallArray& array) {
      array.data = static_cast<std::byte*>(array.data) + steps * array.size * size_of(array.dtype);
    });
  };
  advance(first);
  if (call_->takes_runs) {
    for_each_own([&](CallArray& array) { array.size = last - first; });
    return run_body(arrays);
  }
  for (std::int64_t left = last - first; left > 0; --left) {
    run_body(arrays);
    advance(1);
  }
}

void BoundCall::queue_on_gpu(std::int64_t count, void* stream) const {
  if (call_->gpu == nullptr) {
    throw DeviceError(
        fmt::format("{} runs only on the CPU; copy its operands there with to(Device::cpu())", call_->name));
  }
  const InACall in_a_call;
  call_->gpu(std::span(arrays_).first(input_count_), std::span(arrays_).subspan(input_count_), count, stream);
}

}  // namespace runtime
}  // namespace weft
