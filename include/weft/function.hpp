#pragma once

// Functions that are compiled once for all the shapes that fit their specs, and libraries of them for C.

#include <cstddef>
#include <initializer_list>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include <weft/any_tensor.hpp>
#include <weft/io.hpp>
#include <weft/spec.hpp>

namespace weft {

class Function;

namespace detail {

struct CompiledFunction;
void retain(const CompiledFunction* function) noexcept;
void release(const CompiledFunction* function) noexcept;

/// A callable from parameters to results, without its type.
struct Traceable {
  void* callable;
  std::vector<NodeRef> (*call)(void* callable, const NodeRef* parameters);
};

Function compile_function(Traceable function, const std::vector<Spec>& specs);

template <class Results>
std::vector<NodeRef> nodes_of(const Results& results) {
  if constexpr (Expression<Results>) {
    return {to_node(results)};
  } else {
    static_assert(
        requires { std::tuple_size<Results>::value; },
        "weft: compile takes a function that returns an expression, or a tuple of them");
    return std::apply([](const auto&... result) { return std::vector<NodeRef>{to_node(result)...}; }, results);
  }
}

/// An argument of a Function. The conversion to it learns the caller's line.
struct FunctionArgument {
  template <Expression X>
  FunctionArgument(const X& expression, Site caller = Site::current()) : node(to_node(expression)), site(caller) {}

  NodeRef node;
  Site site;
};

}  // namespace detail

/// What `compile` returns. Copies share the code, and any number of threads may call it at once.
class Function {
 public:
  explicit Function(detail::Ref<detail::CompiledFunction> compiled) : compiled_(std::move(compiled)) {}
  // Declaring these leaves out the moves, so that a Function is never empty.
  Function(const Function&) = default;
  Function& operator=(const Function&) = default;
  ~Function() = default;

  /// Takes tensors, views or AnyTensors that fit the specs, and otherwise throws ShapeError or TypeError.
  template <class... Arguments>
  AnyTensor operator()(const detail::FunctionArgument& first, const Arguments&... rest) const {
    return only_result(call({first, rest...}));
  }
  /// The same for a function that returns a tuple.
  template <class... Arguments>
  [[nodiscard]] std::vector<AnyTensor> results(const detail::FunctionArgument& first, const Arguments&... rest) const {
    return call({first, rest...});
  }

  [[nodiscard]] std::vector<Spec> input_specs() const;
  [[nodiscard]] std::vector<Spec> output_specs() const;

 private:
  friend class Library;
  [[nodiscard]] std::vector<AnyTensor> call(std::initializer_list<detail::FunctionArgument> arguments) const;
  static AnyTensor only_result(const std::vector<AnyTensor>& results);

  detail::Ref<detail::CompiledFunction> compiled_;
};

/// Compiles now, and never later. `function` gets a Lazy for each spec and returns an expression of them, or a tuple
/// of expressions. To find how it depends on extents that are not known, it is called many times, with other extents.
template <class Callable, class First, class... Rest>
Function compile(Callable&& function, const SpecOf<First>& first, const SpecOf<Rest>&... rest) {
  auto traced = [&function]<std::size_t... i>(const detail::NodeRef* parameters, std::index_sequence<i...>) {
    return [&](const auto&... lazy) { return detail::nodes_of(function(lazy...)); }(Lazy<First>(parameters[0]),
                                                                                    Lazy<Rest>(parameters[i + 1])...);
  };
  const auto call = [](void* callable, const detail::NodeRef* parameters) {
    return (*static_cast<decltype(traced)*>(callable))(parameters, std::index_sequence_for<Rest...>());
  };
  return detail::compile_function({&traced, call}, {first, rest...});
}

/// Named functions, to be written as a static library with a C header.
class Library {
 public:
  /// Throws Error unless the name is a C identifier that is not reserved or taken.
  void add(std::string_view name, const Function& function);

  /// Writes STEM.a and STEM.h. The targets are named as for weft-aot; by default, they are every level of this CPU's
  /// architecture.
  void write(const detail::Path& stem, const std::vector<std::string>& targets = {}) const;

 private:
  std::vector<std::pair<std::string, Function>> functions_;
};

}  // namespace weft
