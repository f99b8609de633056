#include "codegen/describe/pass_printer.hpp"

#include <cstdio>
#include <utility>

#include <fmt/format.h>

#include "codegen/ir/print.hpp"

namespace weft::codegen {

void PassPrinter::after(std::string_view pass, const Choices& choices) {
  if (is_on_) show(pass, to_string(choices));
}

void PassPrinter::after(std::string_view pass, const graph::Graph& graph) {
  if (is_on_) show(pass, to_string(graph));
}

void PassPrinter::after(std::string_view pass, const LoopPlan& plan) {
  if (!is_on_) return;
  std::string text;
  for (int number = 1; const Nest& nest : plan.nests)
    text += fmt::format("nest {}:\n{}", number++, to_string(plan, nest));
  show(pass, std::move(text));
}

void PassPrinter::show(std::string_view pass, std::string text) {
  const std::string shown = text == last_ ? " as before\n" : "\n" + text;
  std::fputs(fmt::format("weft: after {}:{}", pass, shown).c_str(), stderr);
  last_ = std::move(text);
}

}  // namespace weft::codegen
