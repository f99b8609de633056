#pragma once

// Lets the arithmetic on a thread's positions read like a formula.

#include <cstdint>

#include <llvm/IR/IRBuilder.h>

namespace weft::codegen::gpu {

/// An integer of 32 or 64 bits in a kernel. Of two operands the narrower is widened, and a number takes the other's
/// width. Division is for those that are not negative.
class Int {
 public:
  Int(llvm::IRBuilder<>& builder, llvm::Value* value) : builder_(&builder), value_(value) {}
  Int(std::int64_t number) : number_(number) {}

  /// Expects a value of the kernel, and not an Int that was made from a C++ number.
  operator llvm::Value*() const { return value_; }
  [[nodiscard]] Int narrow() const { return {*builder_, builder_->CreateTrunc(value_, builder_->getInt32Ty())}; }
  [[nodiscard]] Int wide() const { return {*builder_, builder_->CreateSExt(value_, builder_->getInt64Ty())}; }

  // NOLINTBEGIN(bugprone-macro-parentheses)
#define WEFT_OPERATOR(sign, Result, create)                                                            \
  template <class A, class B>                                                                          \
    requires(std::is_same_v<A, Int> || std::is_same_v<B, Int>)                                         \
  friend Result operator sign(const A& a, const B& b) {                                                \
    return combine(a, b, [](llvm::IRBuilder<>& with, auto* x, auto* y) { return with.create(x, y); }); \
  }
  WEFT_OPERATOR(+, Int, CreateAdd)
  WEFT_OPERATOR(-, Int, CreateSub)
  WEFT_OPERATOR(*, Int, CreateMul)
  WEFT_OPERATOR(/, Int, CreateUDiv)
  WEFT_OPERATOR(%, Int, CreateURem)
  WEFT_OPERATOR(&, Int, CreateAnd)
  WEFT_OPERATOR(^, Int, CreateXor)
  WEFT_OPERATOR(<<, Int, CreateShl)
  WEFT_OPERATOR(>>, Int, CreateLShr)
  WEFT_OPERATOR(<, llvm::Value*, CreateICmpSLT)
  WEFT_OPERATOR(<=, llvm::Value*, CreateICmpSLE)
#undef WEFT_OPERATOR
  // NOLINTEND(bugprone-macro-parentheses)

  [[nodiscard]] llvm::Value* equals(const Int& other) const {
    return combine(*this, other, [](llvm::IRBuilder<>& with, auto* x, auto* y) { return with.CreateICmpEQ(x, y); });
  }
  friend Int where(llvm::Value* condition, const Int& a, const Int& b) {
    return combine(a, b, [=](llvm::IRBuilder<>& with, auto* x, auto* y) { return with.CreateSelect(condition, x, y); });
  }
  friend Int lesser(const Int& a, const Int& b) { return where(a < b, a, b); }
  friend Int greater(const Int& a, const Int& b) { return where(b < a, a, b); }

 private:
  [[nodiscard]] unsigned bits() const { return value_ != nullptr ? value_->getType()->getIntegerBitWidth() : 0; }

  template <class Create>
  static Int combine(const Int& a, const Int& b, Create create) {
    const Int& widest = a.bits() >= b.bits() ? a : b;
    llvm::IRBuilder<>& builder = *widest.builder_;
    const auto matched = [&](const Int& x) -> llvm::Value* {
      llvm::Type* const type = widest.value_->getType();
      return x.value_ != nullptr ? builder.CreateSExt(x.value_, type) : llvm::ConstantInt::getSigned(type, x.number_);
    };
    llvm::Value* const first = matched(a);
    return {builder, create(builder, first, matched(b))};
  }

  llvm::IRBuilder<>* builder_ = nullptr;
  llvm::Value* value_ = nullptr;
  std::int64_t number_ = 0;
};

}  // namespace weft::codegen::gpu
