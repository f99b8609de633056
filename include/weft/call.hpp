#pragma once

// Adding an operation whose body is ordinary C++, such as a solver or a transform. <weft/weft.hpp> leaves this out.

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include <weft/any_lazy.hpp>

namespace weft {

/// One input or result of a Call, for one position in the batch. It is row-major, with no gaps.
struct CallArray {
  /// Throws TypeError unless `T` is the dtype.
  template <class T>
  [[nodiscard]] std::span<T> as() const {
    require_dtype(dtype_of<std::remove_const_t<T>>);
    return {static_cast<T*>(data), static_cast<std::size_t>(size)};
  }

  DType dtype = DType::Bool;
  void* data = nullptr;
  std::int64_t size = 0;  ///< The number of elements.
  Shape shape{};          ///< Without the axes of the batch.

 private:
  void require_dtype(DType wanted) const;
};

using CallInputs = std::span<const CallArray>;
using CallResults = std::span<const CallArray>;

/// What a Call's gradient is asked for. The expressions include the axes of the batch.
struct CallGradient {
  std::vector<AnyLazy> inputs, results;
  std::size_t input = 0;  ///< Return the gradient with respect to this input, as far as it comes through this result.
  std::size_t result = 0;
  AnyLazy cotangent;  ///< The gradient of the loss with respect to that result.
};

struct CallDefinition {
  /// Letters, digits, `_` and `.`, as in "mylib.solve". Recordings and precompiled kernels hold it.
  std::string_view name;
  /// For each input, how many of its last axes the body takes. The axes before those are the batch, and broadcast.
  Axes ranks{};
  int result_count = 1;
  /// Sets the dtype and shape of each result, or throws if the inputs do not suit. They have no data yet.
  void (*shapes)(CallInputs inputs, std::span<CallArray> results) = nullptr;
  /// Writes the results for one position in the batch. Threads call it at once, and the same inputs must give the same
  /// results. What it throws reaches the statement that is being evaluated, which then writes nothing.
  void (*cpu)(CallInputs inputs, CallResults results) = nullptr;
  /// Queues the whole batch on a CUDA stream. The arrays are on the GPU, and each starts `count` that lie end to end.
  void (*gpu)(CallInputs inputs, CallResults results, std::int64_t count, void* stream) = nullptr;
  AnyLazy (*gradient)(const CallGradient& wanted) = nullptr;
  /// About how many simple operations the body spends on each element of its arrays. It decides the number of threads.
  int cost = 10;
  /// For ranks of 0: `cpu` is given many neighbouring elements at once, and `size` says how many.
  bool takes_runs = false;
  /// For one result: `cpu` throws only if memory runs out, so it may write the statement's target itself.
  bool never_throws = false;
};

/// Registers a definition under its name, for as long as it lives. Make one for each, outside any function.
class Call {
 public:
  /// Throws Error if the name is taken, or the definition is not complete.
  explicit Call(const CallDefinition& definition);
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call();

  /// The results, which are lazy. Those that are evaluated together share one run of the body.
  [[nodiscard]] std::vector<AnyLazy> operator()(const std::vector<AnyLazy>& inputs) const;

  [[nodiscard]] const CallDefinition& definition() const { return *definition_; }

 private:
  const CallDefinition* definition_;
};

}  // namespace weft
