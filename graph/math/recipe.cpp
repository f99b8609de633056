#include "graph/math/recipe.hpp"

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <iterator>
#include <memory>

#include "graph/math/formulas.hpp"

namespace weft::math {
namespace {

constexpr std::size_t op_count = std::size(detail::op_table);
constexpr std::size_t dtype_count = std::size(detail::dtype_table);

// No lock, which a forked child could inherit held, and no destructor, since a static object's own may still evaluate.
constinit std::atomic<const Recipe*> recipes[op_count][dtype_count][dtype_count][2]{};

/// A primitive's recipe has no steps.
Recipe build_recipe(Signature signature, bool has_fma) {
  Builder builder(has_fma);
  std::vector<Value> operands;
  for (int index = 0; index < detail::info_of(signature.op).arity; ++index) {
    const bool is_condition = signature.op == Op::Where && index == 0;
    operands.push_back(builder.input(index, is_condition ? DType::Bool : signature.operand));
  }
  Recipe recipe = builder.finish(define(signature, operands));
  const RecipeStep& last = recipe.steps.back();
  const bool is_defined_as_itself =
      last.kind == RecipeStep::Kind::Primitive && last.op == signature.op && recipe.steps.size() == operands.size() + 1;
  return is_defined_as_itself ? Recipe{} : recipe;
}

int primitive_cost(Op op) {
  switch (op) {
    case Op::Bitcast: return 0;
    case Op::Divide:
    case Op::Sqrt: return 8;
    case Op::QuotientInRange: return 40;  // One lane at a time.
    default: return 1;
  }
}

int primitive_flops(Op op, DType dtype) {
  constexpr Op arithmetic[] = {Op::Add, Op::Subtract, Op::Multiply, Op::Divide,     Op::Sqrt,
                               Op::Fma, Op::Fma,      Op::PickLess, Op::PickGreater};
  return is_float(dtype) ? static_cast<int>(std::ranges::count(arithmetic, op)) : 0;
}

int step_cost(const RecipeStep& step) {
  switch (step.kind) {
    case RecipeStep::Kind::Primitive: return primitive_cost(step.op);
    case RecipeStep::Kind::Call: return step.routine == Routine::Pow ? 150 : 60;
    case RecipeStep::Kind::CallIf: return 2;
    default: return 0;
  }
}

}  // namespace

const Recipe* recipe_for(Signature signature, bool has_fma) {
  auto& slot = recipes[static_cast<std::size_t>(signature.op)][static_cast<std::size_t>(signature.operand)]
                      [static_cast<std::size_t>(signature.result)][has_fma ? 1 : 0];
  const Recipe* recipe = slot.load(std::memory_order_acquire);
  if (recipe == nullptr) {
    auto built = std::make_unique<const Recipe>(build_recipe(signature, has_fma));
    if (slot.compare_exchange_strong(recipe, built.get(), std::memory_order_acq_rel)) recipe = built.release();
  }
  return recipe->steps.empty() ? nullptr : recipe;
}

int cost_of(Signature signature) {
  const Recipe* recipe = recipe_for(signature, true);
  if (recipe == nullptr) return primitive_cost(signature.op);
  int cost = 0;
  for (const RecipeStep& step : recipe->steps) cost += step_cost(step);
  return cost;
}

int flops_of(Signature signature) {
  const Recipe* recipe = recipe_for(signature, true);
  if (recipe == nullptr) return primitive_flops(signature.op, signature.result);
  int flops = 0;
  for (const RecipeStep& step : recipe->steps) {
    if (step.kind == RecipeStep::Kind::Primitive) flops += primitive_flops(step.op, step.dtype);
    if (step.kind == RecipeStep::Kind::Call) flops += step_cost(step);
  }
  return flops;
}

}  // namespace weft::math
