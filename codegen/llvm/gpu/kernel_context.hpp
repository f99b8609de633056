#pragma once

#include <map>
#include <string_view>
#include <utility>
#include <vector>

#include "codegen/llvm/function_context.hpp"
#include "codegen/llvm/gpu/int.hpp"

namespace weft::codegen::gpu {

/// The state of emitting one GPU kernel. Its one parameter holds just the slots and symbols that it uses.
class KernelContext final : public FunctionContext {
 public:
  KernelContext(llvm::Function& function, const LoopPlan& loop_plan, const Nest& nest, const runtime::Target& gpu);

  /// As runtime::GpuKernel has them.
  [[nodiscard]] const std::vector<int>& words() const { return words_; }
  llvm::Value* argument(int slot, llvm::Type* type) override;
  llvm::Value* base_of(const Array& array) override;

  [[nodiscard]] Int of(llvm::Value* value) { return {builder, value}; }
  [[nodiscard]] Int of(const Index& value) { return of(index(value)); }
  [[nodiscard]] Int of(int value) { return of(integer(value)); }
  /// This folds constants, so that what is known to hold, or known not to, takes no branch.
  llvm::Value* both(llvm::Value* a, llvm::Value* b);

  [[nodiscard]] int threads() const { return threads_; }
  [[nodiscard]] Int thread() const { return thread_; }
  /// Within the warp, in 32 bits.
  [[nodiscard]] Int lane() const;
  [[nodiscard]] Int block() const { return block_; }

  /// Binds the loops' variables to those of one of their iterations, by its number.
  void bind_iteration(llvm::ArrayRef<Loop> loops, llvm::Value* number, bool is_narrow);
  /// for (i = begin; i < end; i += step) body(i), where `begin` is below `step`.
  void strided_loop(llvm::Value* begin, const Index& end, std::int64_t step,
                    llvm::function_ref<void(llvm::Value*)> body);
  /// while (goes_on(carried)) carried = body(carried)
  Values repeat_while(Values carried, llvm::function_ref<llvm::Value*(const Values&)> goes_on,
                      llvm::function_ref<Values(const Values&)> body);
  /// Ends the kernel. All threads of the block must agree.
  void leave_if(llvm::Value* condition);

  /// PTX, in which $0, $1... are the results and then the operands.
  Values instruction(std::string_view text, llvm::ArrayRef<llvm::Type*> results, const Values& operands,
                     bool touches_memory = false);
  /// Every thread of the block must reach it.
  void barrier();
  enum class Shuffle : std::uint8_t { Down, Up, From, Across };
  /// The value that another thread of the warp has, or the thread's own if there is no such one. All must reach it.
  llvm::Value* shuffle(Shuffle kind, llvm::Value* value, Int lanes);
  /// In how many threads of the warp it holds. All must reach it.
  Int count_in_warp(llvm::Value* condition);

  /// So many elements further on.
  llvm::Value* moved(llvm::Value* address, Int elements, DType dtype = DType::UInt8);
  /// An address in shared memory, as instructions take it.
  llvm::Value* shared_offset(llvm::Value* address) { return builder.CreatePtrToInt(address, builder.getInt32Ty()); }
  /// Whether an index is a multiple of a power of two, whatever its variables are. All threads agree.
  llvm::Value* is_multiple(const Index& index, std::int64_t of);
  /// Whether each run of `count` elements that starts at a multiple of that in `variable` takes wide accesses.
  llvm::Value* is_aligned(const Access& access, Variable variable, int count);
  /// These take such a run, or a single element.
  Values load_run(const Access& access, int count);
  Values load_run(llvm::Value* address, DType dtype, int count, bool is_constant = false);
  void store_run(llvm::Value* address, DType dtype, const Values& values);

  /// What each step of a thread along a row has loaded. See Fold::is_held.
  std::map<std::pair<Access, int>, llvm::Value*> held;

 private:
  llvm::Value* symbol(int number) override;
  Int special_register(const char* name, std::uint32_t limit);

  llvm::Function& kernel_;
  int threads_;
  Int thread_, block_;
  std::set<ArrayId> written_;
  std::vector<int> words_;
};

}  // namespace weft::codegen::gpu
