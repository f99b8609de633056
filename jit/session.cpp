#include "jit/session.hpp"

#include <dlfcn.h>

#include <memory>
#include <utility>

#include <llvm/ExecutionEngine/Orc/LLJIT.h>
#include <llvm/Object/ObjectFile.h>
#include <llvm/Support/MemoryBuffer.h>

#include "codegen/llvm/backend.hpp"
#include "codegen/llvm/unwrap.hpp"
#include "runtime/process/lifetime.hpp"
#include "runtime/process/settings.hpp"

namespace weft::jit {
namespace {

namespace orc = llvm::orc;
using codegen::unwrap;

/// Finds the C library's and SLEEF's functions. Unlike ORC's own search, it sees the libraries that weft depends on
/// when weft is part of a plug-in.
class LibraryFunctions final : public orc::DefinitionGenerator {
 public:
  llvm::Error tryToGenerate(orc::LookupState& /*state*/, orc::LookupKind /*kind*/, orc::JITDylib& library,
                            orc::JITDylibLookupFlags /*flags*/, const orc::SymbolLookupSet& wanted) override {
    orc::SymbolMap found;
    for (const auto& [name, flags] : wanted) {
      if (void* const address = dlsym(RTLD_DEFAULT, (*name).str().c_str())) {
        found[name] = {orc::ExecutorAddr::fromPtr(address), llvm::JITSymbolFlags::Exported};
      }
    }
    return found.empty() ? llvm::Error::success() : library.define(orc::absoluteSymbols(std::move(found)));
  }
};

/// Needs Lock::Code.
struct Session {
  Session() {
    codegen::initialize_llvm();
    jit = unwrap(orc::LLJITBuilder()
                     .setPlatformSetUp(orc::setUpInactivePlatform)
                     .setLinkProcessSymbolsByDefault(false)
                     .create());
    jit->getMainJITDylib().addGenerator(std::make_unique<LibraryFunctions>());
  }
  std::unique_ptr<orc::LLJIT> jit;
  std::uint64_t library_count = 0;
};

/// Code and constants are mapped apart, in whole pages.
std::int64_t mapped_bytes(const std::string& object) {
  constexpr std::uint64_t page = 4096;
  const auto file = unwrap(llvm::object::ObjectFile::createObjectFile({object, "kernel"}));
  std::uint64_t code = 0;
  std::uint64_t constants = 0;
  for (const llvm::object::SectionRef section : file->sections()) {
    if (section.isText() || section.isData()) (section.isText() ? code : constants) += section.getSize();
  }
  return static_cast<std::int64_t>(llvm::alignTo(code, page) + llvm::alignTo(constants, page));
}

/// One plan's code. Each has a library of its own, so plans need no distinct symbols.
class Code {
 public:
  explicit Code(std::int64_t bytes) : bytes_(bytes) {
    const auto held = lock(runtime::Lock::Code);
    auto& session = runtime::immortal<Session>();
    library_ = &session.jit->getExecutionSession().createBareJITDylib(std::to_string(session.library_count++));
    library_->addToLinkOrder(session.jit->getMainJITDylib());
    runtime::counters.code_bytes += bytes_;
  }
  Code(const Code&) = delete;
  Code& operator=(const Code&) = delete;

  ~Code() {
    runtime::counters.code_bytes -= bytes_;
    if (runtime::is_exiting()) return;
    const auto held = lock(runtime::Lock::Code);
    llvm::consumeError(library_->getExecutionSession().removeJITDylib(*library_));
  }

  [[nodiscard]] orc::JITDylib& library() const { return *library_; }

 private:
  std::int64_t bytes_;
  orc::JITDylib* library_ = nullptr;
};

}  // namespace

void load(runtime::Plan& plan, const std::string& object, std::string_view plan_name) {
  plan.code_bytes = mapped_bytes(object);
  const auto code = std::make_shared<Code>(plan.code_bytes);
  plan.code = code;
  const auto held = lock(runtime::Lock::Code);
  orc::LLJIT& jit = *runtime::immortal<Session>().jit;
  unwrap(jit.addObjectFile(code->library(), llvm::MemoryBuffer::getMemBufferCopy(object)));
  for (std::size_t nest = 0; nest < plan.program.launches.size(); ++nest) {
    plan.functions.push_back(
        unwrap(jit.lookup(code->library(), codegen::nest_symbol(plan_name, nest))).toPtr<runtime::NestFunction>());
  }
}

}  // namespace weft::jit
