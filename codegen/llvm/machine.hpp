#pragma once

// LLVM modules to machine code.

#include <functional>
#include <memory>
#include <string>

#include <llvm/IR/Module.h>

#include "codegen/llvm/backend.hpp"

namespace weft::codegen {

/// An empty module for the target's architecture.
[[nodiscard]] std::unique_ptr<llvm::Module> make_module(llvm::LLVMContext& context, const runtime::Target& target,
                                                        Format format);

/// Functions without a CPU of their own are compiled for `target`. `after_function` is called as each one is done.
[[nodiscard]] std::string compile_module(llvm::Module& module, const runtime::Target& target, Format format,
                                         const std::function<void()>& after_function = {});

}  // namespace weft::codegen
