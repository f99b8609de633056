#include "jit/session.hpp"

#include <unistd.h>

#include <memory>
#include <new>
#include <tuple>
#include <utility>
#include <vector>

#include <llvm/ExecutionEngine/Orc/Core.h>
#include <llvm/ExecutionEngine/Orc/ObjectLinkingLayer.h>
#include <llvm/Object/ELFObjectFile.h>
#include <llvm/Support/MemoryBuffer.h>
#if LLVM_VERSION_MAJOR >= 20
#include <llvm/ExecutionEngine/Orc/AbsoluteSymbols.h>
#endif
#if LLVM_VERSION_MAJOR >= 21
#include <llvm/ExecutionEngine/Orc/SelfExecutorProcessControl.h>
#endif

#include "codegen/llvm/backend.hpp"
#include "codegen/llvm/unwrap.hpp"
#include "core/process/lifetime.hpp"
#include "core/process/settings.hpp"
#include "jit/debugger.hpp"
#include "jit/library_functions.hpp"
#include "jit/llvm_headroom.hpp"
#include "jit/perf_files.hpp"

namespace weft::jit {
namespace {

namespace orc = llvm::orc;
using codegen::unwrap;

class LibraryFunctions final : public orc::DefinitionGenerator {
 public:
  llvm::Error tryToGenerate(orc::LookupState& /*state*/, orc::LookupKind /*kind*/, orc::JITDylib& library,
                            orc::JITDylibLookupFlags /*flags*/, const orc::SymbolLookupSet& wanted) override {
    orc::SymbolMap found;
    for (const auto& [name, flags] : wanted) {
      if (void* const address = find_library_function((*name).str())) {
        found[name] = {orc::ExecutorAddr::fromPtr(address), llvm::JITSymbolFlags::Exported};
      }
    }
    return found.empty() ? llvm::Error::success() : library.define(orc::absoluteSymbols(std::move(found)));
  }
};

/// Only ORC's linker, and none of LLJIT's compilers, which a run from the disk cache would wait for. Needs Lock::Code.
struct Session {
  Session() { libraries.addGenerator(std::make_unique<LibraryFunctions>()); }

  orc::ExecutionSession execution{unwrap(orc::SelfExecutorProcessControl::Create())};
  llvm::jitlink::InProcessMemoryManager memory{static_cast<std::uint64_t>(getpagesize())};
  orc::ObjectLinkingLayer linker{execution, memory};
  orc::JITDylib& libraries = execution.createBareJITDylib("libraries");
  std::uint64_t plan_count = 0;
};

/// Code and constants are mapped apart, in whole pages.
std::int64_t mapped_bytes(const std::string& object) {
  const auto page = static_cast<std::uint64_t>(getpagesize());
  const auto file = unwrap(llvm::object::ObjectFile::createObjectFile({object, "kernel"}));
  std::uint64_t code = 0;
  std::uint64_t constants = 0;
  for (const llvm::object::SectionRef section : file->sections()) {
    if (section.isText() || section.isData()) (section.isText() ? code : constants) += section.getSize();
  }
  return static_cast<std::int64_t>(llvm::alignTo(code, page) + llvm::alignTo(constants, page));
}

/// Needs Lock::Code.
std::vector<LoadedFunction> functions_of(const std::string& object, orc::JITDylib& library) {
  const auto file = unwrap(llvm::object::ObjectFile::createObjectFile({object, "kernel"}));
  std::vector<LoadedFunction> functions;
  for (const llvm::object::ELFSymbolRef symbol : file->symbols()) {
    if (symbol.getELFType() != llvm::ELF::STT_FUNC || symbol.getSize() == 0) continue;
    const llvm::StringRef name = unwrap(symbol.getName());
    const auto found = unwrap(library.getExecutionSession().lookup({&library}, name));
    functions.push_back({name.str(), found.getAddress().getValue(), symbol.getSize(), unwrap(symbol.getValue())});
  }
  return functions;
}

/// One plan's code. Each has a library of its own, so plans need no distinct symbols.
class Code {
 public:
  explicit Code(std::int64_t bytes) : bytes_(bytes) {
    const auto held = lock(runtime::Lock::Code);
    auto& session = runtime::immortal<Session>();
    library_ = &session.execution.createBareJITDylib(std::to_string(session.plan_count++));
    library_->addToLinkOrder(session.libraries);
    runtime::counters.code_bytes += bytes_;
  }
  Code(const Code&) = delete;
  Code& operator=(const Code&) = delete;

  ~Code() {
    runtime::counters.code_bytes -= bytes_;
    try_to_unload();
    std::ignore = debugged_.release();  // If the code stays, so does the debugger's link to this.
  }

  [[nodiscard]] orc::JITDylib& library() const { return *library_; }

  /// Needs Lock::Code.
  void announce(const std::string& object) {
    const std::vector<LoadedFunction> functions = functions_of(object, *library_);
    if (functions.empty()) return;
    tell_perf(functions);
    debugged_ = std::make_unique<DebuggedObject>(object, functions[0].address - functions[0].offset);
  }

 private:
  void try_to_unload() try {
    const LlvmHeadroom headroom;
    const auto held = lock(runtime::Lock::Code);
    if (runtime::is_exiting()) return;
    debugged_.reset();
    orc::ExecutionSession& execution = library_->getExecutionSession();
    llvm::consumeError(execution.removeJITDylib(*library_));
    execution.getSymbolStringPool()->clearDeadEntries();  // For perf, each plan has names of its own.
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): ORC needs memory even to free some.
  }

  std::int64_t bytes_;
  orc::JITDylib* library_ = nullptr;
  std::unique_ptr<DebuggedObject> debugged_;
};

}  // namespace

void load(runtime::Plan& plan, const std::string& object, std::string_view plan_name, bool is_announced) {
  plan.code_bytes = mapped_bytes(object);
  const auto code = std::make_shared<Code>(plan.code_bytes);
  plan.code = code;
  const auto held = lock(runtime::Lock::Code);
  auto& session = runtime::immortal<Session>();
  unwrap(session.linker.add(code->library(), llvm::MemoryBuffer::getMemBufferCopy(object)));
  for (std::size_t nest = 0; nest < plan.program.launches.size(); ++nest) {
    const auto symbol = unwrap(session.execution.lookup({&code->library()}, codegen::nest_symbol(plan_name, nest)));
    plan.functions.push_back(symbol.getAddress().toPtr<runtime::NestFunction>());
  }
  if (is_announced) code->announce(object);
}

}  // namespace weft::jit
