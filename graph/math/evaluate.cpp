#include "graph/math/evaluate.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstring>
#include <memory>

#include "graph/math/primitives.hpp"

namespace weft::math {
namespace {

/// Long enough to hide the dispatch of a step, and short enough to keep a recipe's values in the cache.
constexpr std::size_t block_length = 256;

using Arguments = std::array<const void*, 4>;

std::size_t bytes_of(DType dtype, std::size_t count) { return count * static_cast<std::size_t>(size_of(dtype)); }

void fill(const RecipeStep& step, void* result, std::size_t count) {
  visit_dtype(step.dtype, [&]<class T>(T) {
    T element;
    std::memcpy(&element, &step.bits, sizeof element);
    std::fill_n(static_cast<T*>(result), count, element);
  });
}

template <class T>
void evaluate_call(const RecipeStep& step, bool has_fma, const Arguments& arguments, void* result, std::size_t count) {
  const bool is_conditional = step.kind == RecipeStep::Kind::CallIf;
  const std::size_t first = is_conditional ? 2 : 0;
  const auto* x = static_cast<const T*>(arguments[first]);
  const auto* y = arguments[first + 1] != nullptr ? static_cast<const T*>(arguments[first + 1]) : x;
  for (std::size_t i = 0; i < count; ++i) {
    const bool is_called = !is_conditional || static_cast<const bool*>(arguments[0])[i];
    static_cast<T*>(result)[i] =
        is_called ? call_routine(step.routine, has_fma, x[i], y[i]) : static_cast<const T*>(arguments[1])[i];
  }
}

/// Holds a block of elements for each step of a recipe.
class BlockEvaluator {
 public:
  BlockEvaluator(const Recipe& recipe, bool has_fma, std::size_t length)
      : recipe_(recipe),
        has_fma_(has_fma),
        block_bytes_(length * sizeof(double)),
        blocks_(std::make_unique_for_overwrite<std::byte[]>(recipe.steps.size() * block_bytes_)) {
    for (int index = 0; index < std::ssize(recipe.steps); ++index) {
      if (step(index).kind == RecipeStep::Kind::Constant) fill(step(index), block(index), length);
    }
  }

  /// The results for `count` elements from `start` on, valid until the next call.
  const void* run(std::span<const void* const> operands, std::size_t start, std::size_t count) {
    for (int index = 0; index < std::ssize(recipe_.steps); ++index) {
      const RecipeStep& current = step(index);
      if (current.kind == RecipeStep::Kind::Input) {
        const auto* operand = static_cast<const std::byte*>(operands[current.bits]);
        std::memcpy(block(index), operand + bytes_of(current.dtype, start), bytes_of(current.dtype, count));
      } else if (current.kind != RecipeStep::Kind::Constant) {
        compute(current, block(index), count);
      }
    }
    return block(recipe_.result);
  }

 private:
  [[nodiscard]] const RecipeStep& step(int index) const { return recipe_.steps[static_cast<std::size_t>(index)]; }
  [[nodiscard]] void* block(int index) const { return &blocks_[static_cast<std::size_t>(index) * block_bytes_]; }

  void compute(const RecipeStep& current, void* result, std::size_t count) const {
    Arguments arguments{};
    for (std::size_t i = 0; i < arguments.size() && current.arguments[i] >= 0; ++i) {
      arguments[i] = block(current.arguments[i]);
    }
    if (current.kind == RecipeStep::Kind::Primitive) {
      const DType operand = current.op == Op::Where ? current.dtype : step(current.arguments[0]).dtype;
      evaluate_primitive({current.op, operand, current.dtype}, arguments, result, count);
    } else if (current.dtype == DType::Float32) {
      evaluate_call<float>(current, has_fma_, arguments, result, count);
    } else {
      evaluate_call<double>(current, has_fma_, arguments, result, count);
    }
  }

  const Recipe& recipe_;
  bool has_fma_;
  std::size_t block_bytes_;
  std::unique_ptr<std::byte[]> blocks_;
};

}  // namespace

void evaluate(Signature signature, bool has_fma, std::span<const void* const> operands, void* result,
              std::int64_t count) {
  if (count <= 0) return;
  const auto total = static_cast<std::size_t>(count);
  const Recipe* recipe = recipe_for(signature, has_fma);
  if (recipe == nullptr) return evaluate_primitive(signature, operands, result, total);

  BlockEvaluator evaluator(*recipe, has_fma, std::min(total, block_length));
  for (std::size_t start = 0; start < total; start += block_length) {
    const std::size_t length = std::min(block_length, total - start);
    std::memcpy(static_cast<std::byte*>(result) + bytes_of(signature.result, start),
                evaluator.run(operands, start, length), bytes_of(signature.result, length));
  }
}

}  // namespace weft::math
