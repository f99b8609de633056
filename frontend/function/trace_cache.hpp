#pragma once

#include <cstdint>
#include <list>
#include <memory>

#include "frontend/function/trace.hpp"

namespace weft::runtime {

/// The traces of the shapes that a function met last. Any number of threads may use it at once.
class TraceCache {
 public:
  /// Null if there is none, or only one that is out of date.
  [[nodiscard]] std::shared_ptr<const Trace> find(const Inputs& inputs);
  /// `bytes` are those of the tensors that the function made for this trace alone.
  void add(const Inputs& inputs, std::shared_ptr<const Trace> trace, std::int64_t bytes);

 private:
  struct Entry {
    Inputs inputs;
    std::shared_ptr<const Trace> trace;
    std::int64_t bytes;
  };

  std::list<Entry> entries_;  ///< The one used last comes first. Needs Lock::Functions.
};

}  // namespace weft::runtime
