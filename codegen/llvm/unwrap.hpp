#pragma once

#include <utility>

#include <llvm/Support/Error.h>

#include <weft/error.hpp>

#include "core/process/check.hpp"

namespace weft::codegen {

/// Turns LLVM's errors into exceptions. They come from the system, such as a refusal to map executable memory.
inline void unwrap(llvm::Error error) {
  if (error) throw Error("LLVM: " + llvm::toString(std::move(error)));
}

template <class T>
T unwrap(llvm::Expected<T> expected) {
  unwrap(expected.takeError());
  return std::forward<T>(*expected);
}

}  // namespace weft::codegen
