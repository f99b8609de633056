// What the code generator relies on: recipes hold only the listed primitives, and the routines that they call exist.

#include <dlfcn.h>
#include <doctest/doctest.h>

#include <algorithm>
#include <cstring>
#include <functional>
#include <thread>

#include "tests/graph/math/support.hpp"

namespace weft::math::test {
namespace {

using detail::Accepts;
using detail::TypeRule;

bool works_in(const detail::OpInfo& info, DType dtype) {
  if (info.accepts == Accepts::Numbers && dtype == DType::Bool) return false;
  if (info.accepts == Accepts::Bits && is_float(dtype)) return false;
  switch (info.rule) {
    case TypeRule::Numeric: return dtype != DType::Bool;
    case TypeRule::Quotient:
    case TypeRule::Floating:
    case TypeRule::Predicate: return is_float(dtype);
    case TypeRule::Logical: return dtype == DType::Bool;
    case TypeRule::Joining: return false;
    case TypeRule::Word: return dtype == DType::UInt64;
    default: return true;
  }
}

/// Every signature that a user's expression can lead to, once complex numbers are split.
std::vector<Signature> user_signatures() {
  std::vector<DType> dtypes;
  for (std::size_t index = 0; index < std::size(detail::dtype_table); ++index) {
    if (!is_complex(static_cast<DType>(index))) dtypes.push_back(static_cast<DType>(index));
  }
  std::vector<Signature> signatures;
  for (const detail::OpInfo& info : detail::op_table) {
    if (info.reach == detail::Reach::Recipe) continue;
    const bool gives_bool = info.rule == TypeRule::Predicate || info.rule == TypeRule::Comparison;
    for (const DType operand : dtypes) {
      if (!works_in(info, operand)) continue;
      for (const DType result : dtypes) {
        if (info.rule == TypeRule::Conversion || result == (gives_bool ? DType::Bool : operand)) {
          signatures.push_back({info.op, operand, result});
        }
      }
    }
  }
  return signatures;
}

bool is_well_formed(const Recipe& recipe, int index) {
  const auto step_at = [&](int i) -> const RecipeStep& { return recipe.steps.at(static_cast<std::size_t>(i)); };
  const RecipeStep& step = step_at(index);
  if (std::ranges::max(step.arguments) >= index) return false;
  if (step.kind != RecipeStep::Kind::Primitive) return true;

  const int arity = detail::info_of(step.op).arity;
  if (std::ranges::count(step.arguments, -1) != 4 - arity) return false;
  const DType operand = step_at(step.arguments[step.op == Op::Where ? 1 : 0]).dtype;
  for (std::size_t i = 0; i < static_cast<std::size_t>(arity); ++i) {
    if (step_at(step.arguments[i]).dtype != (step.op == Op::Where && i == 0 ? DType::Bool : operand)) return false;
  }
  return true;
}

TEST_CASE("every op has a meaning in every dtype that it accepts") {
  const std::uint64_t zero = 0;
  const std::array<const void*, 3> zeros{&zero, &zero, &zero};
  for (const Signature signature : user_signatures()) {
    for (const bool has_fma : fma_settings()) {
      INFO(name_of(signature.op), " from ", name_of(signature.operand), " to ", name_of(signature.result));
      // Evaluating refuses anything that is not a listed primitive.
      alignas(8) std::byte result[8];
      CHECK_NOTHROW(evaluate(signature, has_fma, zeros, result, 1));
      const Recipe* recipe = recipe_for(signature, has_fma);
      if (recipe == nullptr) continue;
      CHECK(recipe->steps.at(static_cast<std::size_t>(recipe->result)).dtype == signature.result);
      for (int index = 0; index < std::ssize(recipe->steps); ++index) REQUIRE(is_well_formed(*recipe, index));
    }
  }
}

TEST_CASE("threads that ask for a recipe together get the same one") {
  const std::vector<Signature> signatures = user_signatures();
  std::vector<const Recipe*> seen[2];
  const auto ask = [&](std::vector<const Recipe*>& recipes) {
    for (const Signature signature : signatures) recipes.push_back(recipe_for(signature, true));
  };
  std::thread other(ask, std::ref(seen[0]));
  ask(seen[1]);
  other.join();
  CHECK(seen[0] == seen[1]);
}

TEST_CASE("the hot recipes stay short") {
  const auto cost = [](Op op) { return cost_of({op, DType::Float32, DType::Float32}); };
  CHECK(cost(Op::Add) == 1);
  CHECK(cost(Op::Maximum) <= 5);
  CHECK(cost(Op::Exp) <= 16);
  CHECK(cost(Op::Tanh) <= 23);
}

#ifdef __x86_64__

// Calls `function` on one vector from each of `x` and `y`. It is assembly because Clang passes wide vectors to a
// function pointer by the rules of the whole file's target, in memory, whatever the calling function's own target is.
#define WEFT_VECTOR_CALLER(name, move, reg)                                                                          \
  extern "C" void name(void* function, const void* x, const void* y, void* result);                                  \
  asm(".pushsection .text\n" #name ": push %rbx; mov %rcx, %rbx; " move " (%rsi), %" reg "0; " move " (%rdx), %" reg \
      "1; call *%rdi; " move " %" reg "0, (%rbx); pop %rbx; ret\n.popsection");
WEFT_VECTOR_CALLER(call_sse, "movups", "xmm")
WEFT_VECTOR_CALLER(call_avx2, "vmovups", "ymm")
WEFT_VECTOR_CALLER(call_avx512, "vmovups", "zmm")

TEST_CASE_TEMPLATE("each routine's vector forms exist and match its scalar form", T, float, double) {
  struct Width {
    int bytes;
    bool is_supported;
    decltype(&call_sse) call;
  };
  const Width widths[] = {{16, __builtin_cpu_supports("sse4.1") != 0, call_sse},
                          {32, __builtin_cpu_supports("avx2") && cpu_has_fma(), call_avx2},
                          {64, __builtin_cpu_supports("avx512f") != 0, call_avx512}};
  const Pairs<T> inputs = sample_pairs<T>(20'000);
  for (int index = 0; index <= static_cast<int>(Routine::Fmod); ++index) {
    const auto routine = static_cast<Routine>(index);
    for (const Width& width : widths) {
      const Symbol symbol =
          symbol_of(routine, dtype_of<T>, {.isa = static_cast<runtime::Target::Isa>(&width - widths)});
      CAPTURE(symbol.name);
      void* function = dlsym(RTLD_DEFAULT, symbol.name.c_str());
      REQUIRE(function != nullptr);
      if (!width.is_supported || symbol.lanes == 1) continue;

      const auto lanes = static_cast<std::size_t>(symbol.lanes);
      std::size_t differences = 0;
      for (std::size_t start = 0; start + lanes <= inputs.x.size(); start += lanes) {
        T results[16];
        width.call(function, &inputs.x[start], &inputs.y[start], results);
        for (std::size_t lane = 0; lane < lanes; ++lane) {
          // Without FMA the two disagree near 0, but the recipe for cos only sends it huge arguments.
          if (routine == Routine::Cos && std::abs(inputs.x[start + lane]) < 1) continue;
          const T scalar = call_routine(routine, width.bytes > 16, inputs.x[start + lane], inputs.y[start + lane]);
          if (!is_same_value(results[lane], scalar)) ++differences;
        }
      }
      CHECK(differences == 0);
    }
  }
}

#endif

}  // namespace
}  // namespace weft::math::test
