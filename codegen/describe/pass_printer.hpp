#pragma once

#include <string>
#include <string_view>

#include "codegen/ir/loops.hpp"
#include "graph/graph.hpp"

namespace weft::codegen {

/// Shows on standard error what each pass made, for those who work on the compiler.
class PassPrinter {
 public:
  explicit PassPrinter(bool is_on = false) : is_on_(is_on) {}

  [[nodiscard]] bool is_on() const { return is_on_; }
  void after(std::string_view pass, const Choices& choices);
  void after(std::string_view pass, const graph::Graph& graph);
  void after(std::string_view pass, const LoopPlan& plan);

 private:
  void show(std::string_view pass, std::string text);

  bool is_on_;
  std::string last_;
};

}  // namespace weft::codegen
