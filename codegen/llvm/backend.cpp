#include "codegen/llvm/backend.hpp"

#include <map>
#include <memory>
#include <utility>

#include <fmt/format.h>
#include <llvm/ADT/SmallString.h>
#include <llvm/ExecutionEngine/Orc/JITTargetMachineBuilder.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Pass.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Support/raw_ostream.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/Transforms/Scalar.h>

#include "codegen/llvm/nest.hpp"
#include "codegen/llvm/unwrap.hpp"
#include "runtime/process/lifetime.hpp"

namespace weft::codegen {
namespace {

std::unique_ptr<llvm::TargetMachine> make_machine(const runtime::Target& target) {
  initialize_llvm();
  llvm::orc::JITTargetMachineBuilder builder(llvm::Triple("x86_64-unknown-linux-gnu"));
  if (target.is_native) {
    builder = unwrap(llvm::orc::JITTargetMachineBuilder::detectHost());
  } else {
    builder.setCPU(std::string(target.name()));
  }
  builder.setRelocationModel(llvm::Reloc::PIC_)
      .setCodeModel(llvm::CodeModel::Small)
      .setCodeGenOptLevel(llvm::CodeGenOptLevel::Less);
  builder.getOptions().AllowFPOpFusion = llvm::FPOpFusion::Strict;
  return unwrap(builder.createTargetMachine());
}

llvm::TargetMachine& machine_for(const runtime::Target& target) {
  auto& machine =
      runtime::immortal<std::map<int, std::unique_ptr<llvm::TargetMachine>>>()[target.is_native ? 0 : target.level];
  if (machine == nullptr) machine = make_machine(target);
  return *machine;
}

/// LLVM's code generator, without the passes that redo what the emitter has done. Strength reduction alone would take
/// a third of the time.
class ShortPipeline final : public llvm::legacy::PassManager {
 public:
  void add(llvm::Pass* pass) override {
    const llvm::StringRef name = pass->getPassName();
    if (name == "Loop Strength Reduction" || name == "Canonicalize Freeze Instructions in Loops") {
      delete pass;
    } else {
      PassManager::add(pass);
    }
  }
};

void verify(const llvm::Module& module) {
  std::string problems;
  llvm::raw_string_ostream stream(problems);
  if (llvm::verifyModule(module, &stream)) runtime::fail("LLVM refuses a kernel: " + problems);
}

}  // namespace

void initialize_llvm() {
  [[maybe_unused]] static const bool is_done = [] {
    llvm::InitializeNativeTarget();
    llvm::InitializeNativeTargetAsmPrinter();
    return true;
  }();
}

std::string nest_symbol(std::string_view plan_name, std::size_t nest) { return fmt::format("{}_{}", plan_name, nest); }

std::string emit(const LoopPlan& plan, std::string_view plan_name, const runtime::Target& target, Format format) {
  llvm::TargetMachine& machine = machine_for(target);
  llvm::LLVMContext context;
  context.setDiscardValueNames(format != Format::LlvmIr);
  llvm::Module module("weft", context);
  module.setDataLayout(machine.createDataLayout());
#if LLVM_VERSION_MAJOR >= 21
  module.setTargetTriple(machine.getTargetTriple());
#else
  module.setTargetTriple(machine.getTargetTriple().str());
#endif
  for (std::size_t nest = 0; nest < plan.nests.size(); ++nest)
    emit_nest(module, nest_symbol(plan_name, nest), plan, plan.nests[nest], target);
  verify(module);

  // The loops come vectorised, unrolled and hoisted, so they need only tidying before instruction selection.
  llvm::SmallString<0> output;
  llvm::raw_svector_ostream stream(output);
  ShortPipeline passes;
  passes.add(llvm::createEarlyCSEPass());
  passes.add(llvm::createDeadCodeEliminationPass());
  if (format != Format::LlvmIr) {
    const auto type =
        format == Format::Object ? llvm::CodeGenFileType::ObjectFile : llvm::CodeGenFileType::AssemblyFile;
    runtime::check(!machine.addPassesToEmitFile(passes, stream, nullptr, type),
                   "LLVM cannot write code for the target");
  }
  passes.run(module);
  if (format == Format::LlvmIr) module.print(stream, nullptr);
  return std::string(output);
}

}  // namespace weft::codegen
