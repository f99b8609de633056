#include "frontend/function/interface.hpp"

#include <algorithm>
#include <bit>
#include <ranges>

#include <fmt/format.h>

#include <weft/detail/formula.hpp>
#include <weft/error.hpp>

#include "core/process/joined.hpp"
#include "core/storage/layout.hpp"

namespace weft::runtime {

std::int64_t Polynomial::at(const Unknowns& values) const {
  std::int64_t sum = 0;
  bool overflows = false;
  for (const Term& term : terms) {
    std::int64_t product = term.coefficient;
    for (std::uint32_t rest = term.unknowns; rest != 0; rest &= rest - 1) {
      overflows |= __builtin_mul_overflow(product, values[static_cast<std::size_t>(std::countr_zero(rest))], &product);
    }
    overflows |= __builtin_add_overflow(sum, product, &sum);
  }
  if (overflows) throw ShapeError(fmt::format("the size {} overflows the limit of 63 bits", to_string(*this)));
  return sum;
}

std::string to_string(const Polynomial& polynomial) {
  std::string text;
  for (const Polynomial::Term& term : std::views::reverse(polynomial.terms)) {
    std::vector<std::string> factors;
    if (std::abs(term.coefficient) != 1 || term.unknowns == 0)
      factors.push_back(fmt::to_string(std::abs(term.coefficient)));
    for (std::uint32_t rest = term.unknowns; rest != 0; rest &= rest - 1)
      factors.push_back(fmt::format("n{}", std::countr_zero(rest)));
    text += fmt::format("{}{}",
                        term.coefficient < 0 ? " - "
                        : text.empty()       ? ""
                                             : " + ",
                        runtime::joined(factors, "*"));
  }
  return text.empty() ? "0" : text;
}

Shape Parameter::shape_at(const Unknowns& values) const {
  Shape shape;
  for (const Polynomial& extent : extents) shape.push_back(extent.at(values));
  return shape;
}

Spec Parameter::spec() const {
  Shape shape;
  for (const Polynomial& extent : extents) shape.push_back(extent.is_constant() ? extent.at({}) : -1);
  return {dtype, shape};
}

std::vector<Parameter> parameters_of(std::span<const Spec> specs, std::span<const std::size_t> unknowns) {
  std::vector<Parameter> parameters;
  auto unknown = unknowns.begin();
  for (const Spec& spec : specs) {
    Parameter& parameter = parameters.emplace_back(Parameter{spec.dtype(), {}});
    for (const std::int64_t extent : spec.shape())
      parameter.extents.push_back(extent == -1 ? Polynomial{{{1U << *unknown++, 1}}} : Polynomial::constant(extent));
  }
  return parameters;
}

std::string to_string(const Parameter& parameter) {
  std::vector<std::string> extents;
  for (const Polynomial& extent : parameter.extents) extents.push_back(to_string(extent));
  return fmt::format("{} ({}{})", name_of(parameter.dtype), runtime::joined(extents, ", "),
                     extents.size() == 1 ? "," : "");
}

std::uint64_t SlotSource::word_at(const Unknowns& values) const {
  if (kind == Kind::Word) return value;
  const std::int64_t number = polynomial.at(values);
  return detail::capture_scalar(number, dtype, "a compiled function").bits;
}

bool Interface::fits(std::size_t input, DType dtype, const Shape& shape, Unknowns& values) const {
  const Parameter& parameter = inputs[input];
  if (dtype != parameter.dtype || shape.size() != parameter.extents.size()) return false;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const Polynomial& extent = parameter.extents[axis];
    if (!extent.is_constant()) {
      std::int64_t& value = values[static_cast<std::size_t>(std::countr_zero(extent.terms[0].unknowns))];
      if (value == -1) value = shape[axis];
    }
    if (shape[axis] != extent.at(values)) return false;
  }
  return true;
}

void Interface::bind(std::string_view caller, std::size_t input, DType dtype, const Shape& shape,
                     Unknowns& values) const {
  if (fits(input, dtype, shape, values)) return;
  const Parameter& parameter = inputs[input];
  const std::string message = fmt::format("{}: input {} is {} {}, and must be {}", caller, input, name_of(dtype),
                                          to_string(shape), to_string(parameter));
  if (dtype != parameter.dtype) throw TypeError(message);
  if (!fits_pattern(shape, parameter.spec().shape())) throw ShapeError(message);
  std::size_t axis = 0;
  while (shape[axis] == parameter.extents[axis].at(values)) ++axis;
  const Polynomial& tied = parameter.extents[axis];
  throw ShapeError(fmt::format("{} with {} = {}", message, to_string(tied), tied.at(values)));
}

std::optional<std::size_t> Interface::out_of_range(const Unknowns& values) const {
  for (std::size_t unknown = 0; unknown < values.size(); ++unknown) {
    if (values[unknown] >= least[unknown] && values[unknown] <= most[unknown]) continue;
    const bool is_empty_batch = takes_empty_batch && values[unknown] == 0 && least[unknown] == 1 && !has_work(values);
    if (!is_empty_batch) return unknown;
  }
  return std::nullopt;
}

void Interface::check_range(std::string_view caller, const Unknowns& values) const {
  const std::optional<std::size_t> unknown = out_of_range(values);
  if (!unknown) return;
  const bool is_below = values[*unknown] < least[*unknown];
  throw ShapeError(fmt::format("{}: the extent n{} is {}, and must be at {} {}", caller, *unknown, values[*unknown],
                               is_below ? "least" : "most", (is_below ? least : most)[*unknown]));
}

bool Interface::has_work(const Unknowns& values) const {
  return !std::ranges::all_of(outputs, [&](const Parameter& output) {
    const Shape shape = output.shape_at(values);
    return std::ranges::count(shape, 0) > 0 && std::ranges::min(shape) == 0;
  });
}

std::vector<std::int64_t> Interface::symbols_at(const Unknowns& values) const {
  std::vector<std::int64_t> computed;
  for (const Polynomial& symbol : symbols) computed.push_back(symbol.at(values));
  return computed;
}

std::vector<std::uint64_t> Interface::arguments_at(const Unknowns& values, const Addresses& addresses) const {
  std::vector<std::uint64_t> arguments;
  for (const SlotSource& slot : slots) {
    const std::vector<const void*>* const list = slot.kind == SlotSource::Kind::Input      ? &addresses.inputs
                                                 : slot.kind == SlotSource::Kind::Output   ? &addresses.outputs
                                                 : slot.kind == SlotSource::Kind::Captured ? &addresses.captured
                                                                                           : nullptr;
    arguments.push_back(list != nullptr ? reinterpret_cast<std::uintptr_t>((*list)[slot.value]) : slot.word_at(values));
  }
  return arguments;
}

}  // namespace weft::runtime
