#include "codegen/llvm/machine.hpp"

#include <algorithm>
#include <map>
#include <memory>
#include <utility>

#include <llvm/ADT/SmallString.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/ExecutionEngine/Orc/JITTargetMachineBuilder.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Verifier.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Pass.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Support/raw_ostream.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/Transforms/Scalar.h>
#include <llvm/Transforms/Utils.h>

#include "codegen/llvm/unwrap.hpp"
#include "core/process/lifetime.hpp"

namespace weft::codegen {
namespace {

void initialize_llvm(const runtime::Target& target) {
  if (target.is_x86()) {
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86Target();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86AsmPrinter();
  } else if (target.is_gpu()) {
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
  } else {
    LLVMInitializeAArch64TargetInfo();
    LLVMInitializeAArch64Target();
    LLVMInitializeAArch64TargetMC();
    LLVMInitializeAArch64AsmPrinter();
  }
}

const llvm::orc::JITTargetMachineBuilder& host() {
  static const auto* const detected =
      new llvm::orc::JITTargetMachineBuilder(unwrap(llvm::orc::JITTargetMachineBuilder::detectHost()));
  return *detected;
}

/// ORC's builder makes only machines that have a JIT. PTX 8.1 is the first to allow parameters of over 4 KB.
std::unique_ptr<llvm::TargetMachine> make_gpu_machine(const runtime::Target& target) {
#if LLVM_VERSION_MAJOR >= 21
  const llvm::Triple triple("nvptx64-nvidia-cuda");
#else
  const std::string triple = "nvptx64-nvidia-cuda";
#endif
  std::string problem;
  const llvm::Target* const nvptx = llvm::TargetRegistry::lookupTarget(triple, problem);
  if (nvptx == nullptr) runtime::fail(problem);
  llvm::TargetOptions options;
  options.AllowFPOpFusion = llvm::FPOpFusion::Strict;
  return std::unique_ptr<llvm::TargetMachine>(nvptx->createTargetMachine(
      triple, target.name(), "+ptx81", options, std::nullopt, std::nullopt, llvm::CodeGenOptLevel::Less));
}

std::unique_ptr<llvm::TargetMachine> make_machine(const runtime::Target& target) {
  initialize_llvm(target);
  if (target.is_gpu()) return make_gpu_machine(target);
  llvm::orc::JITTargetMachineBuilder builder(
      llvm::Triple(target.is_x86() ? "x86_64-unknown-linux-gnu" : "aarch64-unknown-linux-gnu"));
  if (target.is_native) {
    builder = host();
  } else {
    builder.setCPU(std::string(target.is_x86() ? target.name() : "generic"));
  }
  builder.setRelocationModel(llvm::Reloc::PIC_)
      .setCodeModel(llvm::CodeModel::Small)
      .setCodeGenOptLevel(llvm::CodeGenOptLevel::Less);
  builder.getOptions().AllowFPOpFusion = llvm::FPOpFusion::Strict;
  builder.getOptions().UseInitArray = true;
  return unwrap(builder.createTargetMachine());
}

llvm::TargetMachine& machine_for(const runtime::Target& target) {
  auto& machine = runtime::immortal<
      std::map<int, std::unique_ptr<llvm::TargetMachine>>>()[target.is_native ? -1 : static_cast<int>(target.isa)];
  if (machine == nullptr) machine = make_machine(target);
  return *machine;
}

/// LLVM's code generator, without strength reduction and the pass that prepares for it. The emitter has done their
/// work, and they would take a third of the time. The passes that remain cannot be listed instead: each target adds its
/// own, which no public header declares. TargetPassConfig::disablePass does not reach these two.
class ShortPipeline final : public llvm::legacy::PassManager {
 public:
  void add(llvm::Pass* pass) override {
    if (pass->getPassID() == strength_reduction_->getPassID() || pass->getPassID() == preparation_->getPassID()) {
      delete pass;
    } else {
      PassManager::add(pass);
    }
  }

 private:
  std::unique_ptr<llvm::Pass> strength_reduction_{llvm::createLoopStrengthReducePass()};
  std::unique_ptr<llvm::Pass> preparation_{llvm::createCanonicalizeFreezeInLoopsPass()};
};

class AfterFunction final : public llvm::FunctionPass {
 public:
  explicit AfterFunction(const std::function<void()>& notify) : FunctionPass(id), notify_(notify) {}
  void getAnalysisUsage(llvm::AnalysisUsage& usage) const override { usage.setPreservesAll(); }
  bool runOnFunction(llvm::Function& /*function*/) override {
    notify_();
    return false;
  }

 private:
  static inline char id = 0;
  const std::function<void()>& notify_;
};

void verify(const llvm::Module& module) {
  std::string problems;
  llvm::raw_string_ostream stream(problems);
  if (llvm::verifyModule(module, &stream)) runtime::fail("LLVM refuses a kernel: " + problems);
}

}  // namespace

const std::string& describe_host() {
  static const auto* const description = [] {
    std::vector<std::string> features = host().getFeatures().getFeatures();
    std::ranges::sort(features);
    return new std::string(host().getCPU() + llvm::join(features, ""));
  }();
  return *description;
}

std::unique_ptr<llvm::Module> make_module(llvm::LLVMContext& context, const runtime::Target& target, Format format) {
  const llvm::TargetMachine& machine = machine_for(target);
  context.setDiscardValueNames(format != Format::LlvmIr);
  auto module = std::make_unique<llvm::Module>("weft", context);
  module->setDataLayout(machine.createDataLayout());
#if LLVM_VERSION_MAJOR >= 21
  module->setTargetTriple(machine.getTargetTriple());
#else
  module->setTargetTriple(machine.getTargetTriple().str());
#endif
  return module;
}

std::string compile_module(llvm::Module& module, const runtime::Target& target, Format format,
                           const std::function<void()>& after_function) {
  llvm::TargetMachine& machine = machine_for(target);
  verify(module);

  // The loops come vectorised, unrolled and hoisted, so they need only tidying before instruction selection.
  llvm::SmallString<0> output;
  llvm::raw_svector_ostream stream(output);
  ShortPipeline passes;
  // Without this, LLVM takes the CPU to have no masked moves, and branches on each lane.
  if (!target.is_gpu()) passes.add(llvm::createTargetTransformInfoWrapperPass(machine.getTargetIRAnalysis()));
  passes.add(llvm::createEarlyCSEPass());
  passes.add(llvm::createDeadCodeEliminationPass());
  if (format != Format::LlvmIr) {
    const auto type =
        format == Format::Object ? llvm::CodeGenFileType::ObjectFile : llvm::CodeGenFileType::AssemblyFile;
    runtime::check(!machine.addPassesToEmitFile(passes, stream, nullptr, type),
                   "LLVM cannot write code for the target");
  }
  if (after_function) passes.add(new AfterFunction(after_function));
  passes.run(module);
  if (format == Format::LlvmIr) module.print(stream, nullptr);
  return std::string(output);
}

}  // namespace weft::codegen
