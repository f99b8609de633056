#pragma once

// Gradients across assignments. Once a tensor has been given `set_requires_grad(true)`, each evaluation that depends on
// it is kept on a tape, with copies of the values that it read.

#include <weft/gradient.hpp>

namespace weft {

namespace detail {
void run_backward(const NodeRef& result, const NodeRef& cotangent, Site site);
}  // namespace detail

/// Adds the gradient of a loss of one element to the `grad()` of each tensor that requires one, and frees the part of
/// the tape that it used. It throws as `grad` does, and Error if the loss is not on the tape, or needs a part that
/// is gone. Nothing changes then.
template <Expression Loss>
void backward(const Loss& loss, detail::Site site = detail::Site::current()) {
  detail::run_backward(detail::result_node(loss), {}, site);
}

/// The same for `sum(result * cotangent)`, as in `vjp`.
template <Expression Result, Operand Cotangent>
void backward(const Result& result, const Cotangent& cotangent, detail::Site site = detail::Site::current()) {
  detail::run_backward(detail::result_node(result), detail::cotangent_node(cotangent), site);
}

/// While one lives, what this thread evaluates is a constant to the tape.
class NoGrad {
 public:
  [[nodiscard]] NoGrad();
  NoGrad(const NoGrad&) = delete;
  NoGrad& operator=(const NoGrad&) = delete;
  ~NoGrad();

 private:
  bool was_paused_;
};

}  // namespace weft
