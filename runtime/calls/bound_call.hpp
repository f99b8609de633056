#pragma once

// Running a Call. Compiled plans and the interpreter both do it here.

#include <cstdint>
#include <functional>
#include <tuple>
#include <vector>

#include <weft/call.hpp>

#include "graph/graph.hpp"

namespace weft::runtime {

/// Whether this thread is in the body of a Call, and so in the middle of an evaluation.
extern constinit thread_local bool is_in_a_call;

/// A Call with the arrays of its whole batch.
class BoundCall {
 public:
  void start(graph::Callee callee);
  /// The array's shape is that of one position in the batch. Inputs come first, in order.
  void add(CallArray array, graph::CallRole role);
  /// Checks the results by the shape rule, and takes memory for those that nothing reads.
  void finish(std::int64_t count, const std::function<void*(std::size_t bytes)>& allocate);

  /// Runs positions [first, last) of the batch. Threads call it at once.
  void run(std::int64_t first, std::int64_t last) const;
  /// Throws DeviceError if the Call has no body for a GPU.
  void queue_on_gpu(std::int64_t count, void* stream) const;

 private:
  void run_body(CallInputs arrays) const;

  const CallDefinition* call_ = nullptr;
  bool is_builtin_ = false;
  std::vector<CallArray> arrays_;  ///< The inputs, and then the results.
  std::size_t input_count_ = 0;
  std::uint32_t shared_inputs_ = 0;  ///< A bit for each.
};

}  // namespace weft::runtime
