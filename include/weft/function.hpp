#pragma once

// Functions that are compiled for all the shapes that fit their specs, and libraries of them for C.

#include <cstddef>
#include <initializer_list>
#include <new>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include <weft/any_tensor.hpp>
#include <weft/io.hpp>
#include <weft/spec.hpp>

namespace weft {

class Function;

namespace detail {

class CompiledFunction;
void retain(const CompiledFunction* function) noexcept;
void release(const CompiledFunction* function) noexcept;

/// A callable from parameters to results, without its type.
struct Traceable {
  void* object = nullptr;
  std::size_t size = 0;  ///< 0 if it has no state.
  std::size_t alignment = 1;
  std::vector<NodeRef> (*call)(void* object, const NodeRef* parameters) = nullptr;
  /// Moves or copies it into new memory. Null if it has to be called where it is.
  void (*construct)(void* object, void* memory) = nullptr;
  void (*destroy)(void* object) = nullptr;
  bool is_lasting = false;
};

Function compile_function(const Traceable& function, const std::vector<Spec>& specs);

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

/// `Callable` is a reference if the function has a name, and `Ts` are the element types of its parameters.
template <class Callable, class... Ts>
Traceable traceable(std::remove_reference_t<Callable>& function) {
  using Object = std::remove_reference_t<Callable>;
  using Copy = std::remove_const_t<Object>;
  Traceable erased{const_cast<Copy*>(__builtin_addressof(function)), std::is_empty_v<Object> ? 0 : sizeof(Object),
                   alignof(Object)};
  erased.call = [](void* object, const NodeRef* parameters) {
    const auto call = [object](const auto&... lazy) {
      return detail::nodes_of((*static_cast<Object*>(object))(lazy...));
    };
    return [&]<std::size_t... i>(std::index_sequence<i...>) {
      return call(Lazy<Ts>(parameters[i])...);
    }(std::index_sequence_for<Ts...>());
  };
  // A copy of a named model would have its own weights, and miss the later writes to the model's.
  constexpr bool may_copy = std::is_trivially_copyable_v<Object> || std::is_same_v<Callable, Copy>;
  if constexpr (may_copy && std::is_constructible_v<Copy, Callable>) {
    erased.construct = [](void* object, void* memory) {
      [[maybe_unused]] Copy* const copy = new (memory) Copy(static_cast<Callable&&>(*static_cast<Object*>(object)));
#if __has_builtin(__builtin_clear_padding)
      // What is left in the gaps between its members could pass for an address.
      if constexpr (std::is_trivially_copyable_v<Copy>) __builtin_clear_padding(copy);
#endif
    };
    erased.destroy = [](void* object) { static_cast<Copy*>(object)->~Copy(); };
  }
  return erased;
}

template <class Callable>
struct Lasting {
  Callable function;
};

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

namespace detail {

template <class Callable, class... Ts>
Function compile_as(Callable&& function, bool is_lasting, const SpecOf<Ts>&... specs) {
  if constexpr (std::is_function_v<std::remove_pointer_t<std::remove_cvref_t<Callable>>>) {
    // Code lives as long as the program.
    return compile_as([code = +function](const auto&... lazy) { return code(lazy...); }, true, specs...);
  } else {
    Traceable erased = traceable<Callable, Ts...>(function);
    erased.is_lasting = is_lasting;
    return compile_function(erased, {specs...});
  }
}

}  // namespace detail

/// `function` gets a Lazy for each spec and returns an expression of them, or a tuple of expressions. It is called many
/// times: now, and perhaps when the Function meets a new shape or a captured tensor is replaced. So it must have no
/// side effects, and what it refers to must outlive the Function.
template <class Callable, class First, class... Rest>
Function compile(Callable&& function, const SpecOf<First>& first, const SpecOf<Rest>&... rest) {
  return detail::compile_as(std::forward<Callable>(function), false, first, rest...);
}

/// Promises `compile` that all that `function` refers to outlives the Function, where weft cannot see that for itself.
template <class Callable>
detail::Lasting<Callable> lasting(Callable&& function) {
  return {std::forward<Callable>(function)};
}

template <class Callable, class First, class... Rest>
Function compile(detail::Lasting<Callable> marked, const SpecOf<First>& first, const SpecOf<Rest>&... rest) {
  return detail::compile_as(std::forward<Callable>(marked.function), true, first, rest...);
}

/// Named functions, to be written as a static library with a C header.
class Library {
 public:
  /// Throws Error unless the name is a C identifier that is not reserved or taken.
  void add(std::string_view name, const Function& function);

  /// Writes STEM.a and STEM.h. The targets are named as for weft-aot; by default, they are every level of this CPU's
  /// architecture. Throws ShapeError for a function that is not one formula for all its shapes.
  void write(const detail::Path& stem, const std::vector<std::string>& targets = {}) const;

 private:
  std::vector<std::pair<std::string, Function>> functions_;
};

}  // namespace weft
