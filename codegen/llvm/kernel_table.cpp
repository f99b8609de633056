#include "codegen/llvm/kernel_table.hpp"

#include <llvm/IR/IRBuilder.h>
#include <llvm/Object/ArchiveWriter.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

#include "codegen/llvm/gpu/kernel.hpp"
#include "codegen/llvm/machine.hpp"
#include "codegen/llvm/nest.hpp"
#include "codegen/llvm/unwrap.hpp"
#include "runtime/aot/kernel_table.hpp"

namespace weft::codegen {
namespace {

class TableWriter {
 public:
  TableWriter(const Table& table, Format format)
      : module_(make_module(context_, table.baseline, format)), builder_(context_) {
    std::vector<llvm::Constant*> entries;
    for (const TableEntry& entry : table.entries) entries.push_back(add_entry(entry));
    llvm::Type* const entry_type = entries.empty() ? builder_.getInt64Ty() : entries[0]->getType();
    table_ = global(llvm::ConstantStruct::getAnon({text(runtime::kernel_version()), text(table.name),
                                                   array(entry_type, entries), builder_.getInt64(entries.size())}));
  }

  [[nodiscard]] llvm::Module& module() const { return *module_; }

  /// A function that passes the table to the runtime's function of that name.
  llvm::Function* add_caller_of(const std::string& name) {
    llvm::Function* const caller =
        begin_function(name + ".call", builder_.getVoidTy(), 0, llvm::Function::InternalLinkage);
    builder_.CreateCall(module_->getOrInsertFunction(name, builder_.getVoidTy(), builder_.getPtrTy()), {table_});
    builder_.CreateRetVoid();
    return caller;
  }

  void add_export(const Export& exported, std::uint64_t number) {
    llvm::Function* const function =
        begin_function(exported.name, builder_.getInt32Ty(), exported.array_count, llvm::Function::ExternalLinkage);
    llvm::PointerType* const pointer = builder_.getPtrTy();
    llvm::Value* const arrays = builder_.CreateAlloca(llvm::ArrayType::get(pointer, exported.array_count));
    for (llvm::Argument& array : function->args())
      builder_.CreateStore(&array, builder_.CreateConstGEP1_32(pointer, arrays, array.getArgNo()));
    llvm::GlobalVariable* const loaded = global(llvm::ConstantPointerNull::get(pointer));
    loaded->setConstant(false);
    const llvm::FunctionCallee call = module_->getOrInsertFunction("weft_call_function", builder_.getInt32Ty(), pointer,
                                                                   builder_.getInt64Ty(), pointer, pointer);
    builder_.CreateRet(builder_.CreateCall(call, {table_, builder_.getInt64(number), loaded, arrays}));
  }

 private:
  llvm::Function* begin_function(const std::string& name, llvm::Type* result, std::size_t pointers,
                                 llvm::Function::LinkageTypes linkage) {
    auto* const type = llvm::FunctionType::get(result, std::vector<llvm::Type*>(pointers, builder_.getPtrTy()), false);
    llvm::Function* const function = llvm::Function::Create(type, linkage, name, *module_);
    function->setDoesNotThrow();
    function->setUWTableKind(llvm::UWTableKind::Async);
    builder_.SetInsertPoint(llvm::BasicBlock::Create(context_, "entry", function));
    return function;
  }

  llvm::GlobalVariable* global(llvm::Constant* value) {
    return new llvm::GlobalVariable(*module_, value->getType(), true, llvm::GlobalValue::PrivateLinkage, value,
                                    "weft.table");
  }

  /// Equal texts are stored once. The entries of one graph for several CPUs often have the same bytes.
  llvm::Constant* text(std::string_view bytes) {
    llvm::Constant* const value = llvm::ConstantDataArray::getString(context_, bytes);
    llvm::Constant*& stored = texts_[value];
    if (stored == nullptr) stored = global(value);
    return stored;
  }

  llvm::Constant* array(llvm::Type* type, const std::vector<llvm::Constant*>& items) {
    return global(llvm::ConstantArray::get(llvm::ArrayType::get(type, items.size()), items));
  }

  llvm::Constant* add_entry(const TableEntry& entry) {
    std::vector<llvm::Constant*> functions;
    for_each_nest(entry.plan, [&](const LoopPlan& own, const Nest& nest) {
      if (entry.target.is_gpu()) return;  // Its code is among its bytes.
      llvm::Function& function =
          emit_nest(*module_, nest_symbol(entry.symbol, functions.size()), own, nest, entry.target);
      function.setLinkage(llvm::Function::InternalLinkage);
      function.setUWTableKind(llvm::UWTableKind::Async);
      if (entry.target.is_x86()) function.addFnAttr("target-cpu", entry.target.name());
      functions.push_back(&function);
    });
    return llvm::ConstantStruct::getAnon(
        {builder_.getInt64(entry.key), builder_.getInt64(static_cast<std::uint64_t>(entry.target.isa)),
         text(entry.bytes), builder_.getInt64(entry.bytes.size()), array(builder_.getPtrTy(), functions)});
  }

  llvm::LLVMContext context_;
  std::unique_ptr<llvm::Module> module_;
  llvm::IRBuilder<> builder_;
  llvm::DenseMap<llvm::Constant*, llvm::Constant*> texts_;
  llvm::Constant* table_ = nullptr;
};

}  // namespace

std::string emit_registered(const Table& table, Format format, const Progress& progress) {
  // Before the program's own static objects, which may evaluate.
  constexpr int priority = 101;
  TableWriter writer(table, format);
  llvm::appendToGlobalCtors(writer.module(), writer.add_caller_of("weft_register_kernels"), priority);
  llvm::appendToGlobalDtors(writer.module(), writer.add_caller_of("weft_unregister_kernels"), priority);
  const auto total = static_cast<std::size_t>(
      llvm::count_if(writer.module(), [](const llvm::Function& function) { return !function.isDeclaration(); }));
  std::size_t done = 0;
  return compile_module(writer.module(), table.baseline, format, [&] {
    if (progress) progress(++done, total);
  });
}

std::string emit_ptx(const Table& table, Format format) {
  llvm::LLVMContext context;
  const std::unique_ptr<llvm::Module> module = make_module(context, table.baseline, format);
  for (const TableEntry& entry : table.entries) gpu::emit_kernels(*module, entry.symbol, entry.plan, entry.target);
  return compile_module(*module, table.baseline, format);
}

std::string emit_archive(const Table& table, std::span<const Export> exports) {
  TableWriter writer(table, Format::Object);
  for (std::uint64_t number = 0; const Export& exported : exports) writer.add_export(exported, number++);
  const std::string object = compile_module(writer.module(), table.baseline, Format::Object);
  const llvm::NewArchiveMember member(llvm::MemoryBufferRef(object, "kernels.o"));
  return unwrap(llvm::writeArchiveToBuffer(member, llvm::SymtabWritingMode::NormalSymtab, llvm::object::Archive::K_GNU,
                                           true, false))
      ->getBuffer()
      .str();
}

}  // namespace weft::codegen
