#include "codegen/llvm/nest.hpp"

#include <algorithm>
#include <ranges>

#include <llvm/IR/IntrinsicsX86.h>

#include "codegen/llvm/statements.hpp"
#include "core/process/check.hpp"

namespace weft::codegen {
namespace {

llvm::Function& declare(llvm::Module& module, const std::string& name, const runtime::Target& target) {
  llvm::IRBuilder<> types(module.getContext());
  auto* const type = llvm::FunctionType::get(
      types.getVoidTy(), {types.getPtrTy(), types.getPtrTy(), types.getPtrTy(), types.getInt64Ty(), types.getInt64Ty()},
      false);
  auto& function = *llvm::Function::Create(type, llvm::Function::ExternalLinkage, name, module);
  for (unsigned i = 0; const char* const parameter : {"arguments", "symbols", "scratch", "first", "last"})
    function.getArg(i++)->setName(parameter);
  function.setDoesNotThrow();
  const std::string vector_bits = std::to_string(8 * target.vector_bytes());
  function.addFnAttr("min-legal-vector-width", vector_bits);
  function.addFnAttr("prefer-vector-width", vector_bits);
  // For the host too: LLVM infers it from the name of the CPU, which it may not know.
  if (target.has_byte_dots && !target.is_x86()) function.addFnAttr("target-features", "+dotprod");
  return function;
}

void bind_tile(FunctionContext& context, const Nest& nest, llvm::Value* tile) {
  for (const Loop& loop : std::views::reverse(nest.tiles)) {
    if (&loop == &nest.tiles.front()) return context.bind(loop.variable, tile);
    llvm::Value* const extent = context.index(loop.extent);
    context.bind(loop.variable, context.builder.CreateURem(tile, extent));
    tile = context.builder.CreateUDiv(tile, extent);
  }
}

void emit_blocks(FunctionContext& context, const Nest& nest) {
  for (const Block& block : nest.blocks) {
    context.hoist_here();
    emit_statement(context, block);
  }
}

bool has_streaming_stores(const Block& block) {
  const auto* const sweep = last_sweep_of(block);
  return sweep != nullptr && std::ranges::any_of(sweep->stores, [](const Store& store) { return store.streams != 0; });
}

template <class ForGpu>
  requires(std::is_same_v<ForGpu, SharedProduct> || std::is_same_v<ForGpu, Collective>)
void emit_statement(FunctionContext& /*context*/, const ForGpu& /*statement*/) {
  runtime::fail("a nest for a CPU has a statement for a GPU");
}

}  // namespace

void emit_statement(FunctionContext& context, const Block& block) {
  context.loops(block.loops, [&] {
    for (const Statement& statement : block.statements)
      std::visit([&](const auto& known) { emit_statement(context, known); }, statement);
  });
}

llvm::Function& emit_nest(llvm::Module& module, const std::string& name, const LoopPlan& plan, const Nest& nest,
                          const runtime::Target& target) {
  llvm::Function& function = declare(module, name, target);
  FunctionContext context(function, plan, target);
  if (nest.tiles.empty() || nest.call) {
    emit_blocks(context, nest);
  } else if (!nest.window_extents.empty()) {
    context.loops(nest.tiles, [&] { emit_blocks(context, nest); });
  } else {
    context.loop(function.getArg(3), function.getArg(4), 1, {}, [&](llvm::Value* tile, const Values&) {
      bind_tile(context, nest, tile);
      emit_blocks(context, nest);
      return Values();
    });
  }
  // Streaming stores are not ordered with the release that tells other threads that the tiles are done.
  if (std::ranges::any_of(nest.blocks, has_streaming_stores)) {
    context.builder.CreateIntrinsic(context.builder.getVoidTy(), llvm::Intrinsic::x86_sse_sfence, {});
  }
  context.builder.CreateRetVoid();
  return function;
}

}  // namespace weft::codegen
