#include "graph/math/builder.hpp"

#include <algorithm>
#include <cstddef>
#include <tuple>

#include "graph/math/portable/routines.hpp"

namespace weft::math {
namespace {

auto fields_of(const RecipeStep& step) {
  return std::tie(step.kind, step.dtype, step.op, step.routine, step.arguments, step.bits);
}

Value append_call(RecipeStep::Kind kind, Routine routine, Value x, std::initializer_list<Value> arguments) {
  return x.builder->append({.kind = kind, .dtype = x.dtype, .routine = routine}, arguments);
}

/// Whether the portable formula serves a CPU too. These are faster than SLEEF's, which carry more digits than needed.
bool is_inline(Routine routine, Value x) {
  using enum Routine;
  constexpr Routine in_either[] = {Atan, Atan2, Sinh, Cosh, Asinh, Acosh, Atanh, Expm1, Log1p, Log2, Log10};
  constexpr Routine in_single[] = {Asin, Acos, Pow};
  return has_fma(x) && (std::ranges::count(in_either, routine) > 0 ||
                        (x.dtype == DType::Float32 && std::ranges::count(in_single, routine) > 0));
}

}  // namespace

Value Builder::input(int index, DType dtype) {
  return append({.kind = RecipeStep::Kind::Input, .dtype = dtype, .bits = static_cast<std::uint64_t>(index)}, {});
}

Value Builder::constant(DType dtype, std::uint64_t bits) {
  return append({.kind = RecipeStep::Kind::Constant, .dtype = dtype, .bits = bits}, {});
}

Value Builder::append(RecipeStep step, std::initializer_list<Value> arguments) {
  std::ranges::transform(arguments, step.arguments.begin(), &Value::step);
  auto found = std::ranges::find(steps_, fields_of(step), fields_of);
  if (found == steps_.end()) found = steps_.insert(found, step);
  return {this, static_cast<int>(found - steps_.begin()), step.dtype};
}

Recipe Builder::finish(Value result) const {
  // Depth first from the result, so that the order of the steps does not depend on the order in which the C++ compiler
  // happened to evaluate a formula's operands. Recipes are less than a hundred steps deep.
  Recipe recipe;
  std::vector<int> new_index(steps_.size(), -1);
  const auto place = [&](const auto& self, int old_index) -> int {
    int& index = new_index[static_cast<std::size_t>(old_index)];
    if (index >= 0) return index;
    RecipeStep step = steps_[static_cast<std::size_t>(old_index)];
    for (int& argument : step.arguments) {
      if (argument >= 0) argument = self(self, argument);
    }
    index = static_cast<int>(recipe.steps.size());
    recipe.steps.push_back(step);
    return index;
  };
  recipe.result = place(place, result.step);
  return recipe;
}

Value Operand::beside(const Operand& other) const {
  const auto like = std::bit_cast<Value>(is_value() ? words_ : other.words_);
  if (is_value()) return like;
  return words_.tag == real ? constant(like, std::bit_cast<double>(words_.bits))
                            : constant(like, static_cast<std::int64_t>(words_.bits));
}

Value primitive(Op op, DType result, std::initializer_list<Value> arguments) {
  return arguments.begin()->builder->append({.kind = RecipeStep::Kind::Primitive, .dtype = result, .op = op},
                                            arguments);
}

Value combine(Op op, Operand a, Operand b) {
  const Value first = a.beside(b);
  return primitive(op, first.dtype, {first, b.beside(a)});
}

Value compare(Op op, Operand a, Operand b) { return primitive(op, DType::Bool, {a.beside(b), b.beside(a)}); }

Value where(Value condition, Operand a, Operand b) {
  const Value first = a.beside(b);
  return primitive(Op::Where, first.dtype, {condition, first, b.beside(a)});
}

Value convert(Value x, DType dtype) { return x.dtype == dtype ? x : primitive(Op::Cast, dtype, {x}); }

Value bits_of(Value x) { return primitive(Op::Bitcast, detail::integer_dtype(size_of(x.dtype), false), {x}); }

Value from_bits(Value bits) {
  return primitive(Op::Bitcast, size_of(bits.dtype) == 4 ? DType::Float32 : DType::Float64, {bits});
}

Value multiply_add(Operand a, Operand b, Operand c) {
  const Value first = a.beside(b);
  if (!has_fma(first)) return first * b + c;
  return primitive(Op::Fma, first.dtype, {first, b.beside(first), c.beside(first)});
}

Value polynomial(Value x, std::span<const double> coefficients) {
  if (coefficients.size() == 1) return constant(x, coefficients.front());
  return multiply_add(polynomial(x, coefficients.subspan(1)), x, coefficients.front());
}

Value subtract_multiple(Value x, Value n, std::span<const double> parts) {
  for (const double part : parts) x = multiply_add(n, -part, x);
  return x;
}

Value call(Routine routine, Value x) {
  return is_inline(routine, x) ? portable::define(routine, x, x) : append_call(RecipeStep::Kind::Call, routine, x, {x});
}

Value call(Routine routine, Value x, Value y) {
  return is_inline(routine, x) ? portable::define(routine, x, y)
                               : append_call(RecipeStep::Kind::Call, routine, x, {x, y});
}

Value call_if(Value condition, Value usual, Routine routine, Value x) {
  return append_call(RecipeStep::Kind::CallIf, routine, x, {condition, usual, x});
}

Value call_if(Value condition, Value usual, Routine routine, Value x, Value y) {
  return append_call(RecipeStep::Kind::CallIf, routine, x, {condition, usual, x, y});
}

}  // namespace weft::math
