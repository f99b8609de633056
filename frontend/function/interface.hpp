#pragma once

// How a compiled function's arguments become its plan's slots and symbols.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include <weft/spec.hpp>

#include "graph/graph.hpp"

namespace weft::runtime {

/// The values of a function's unknown extents. Extents that must be equal are one unknown.
using Unknowns = std::vector<std::int64_t>;

/// An integer that depends on the unknowns: a sum of products in which each appears at most once.
struct Polynomial {
  struct Term {
    std::uint32_t unknowns;  ///< A bit for each factor.
    std::int64_t coefficient;

    friend bool operator==(const Term&, const Term&) = default;
    static auto fields(auto& self) { return std::tie(self.unknowns, self.coefficient); }
  };

  [[nodiscard]] static Polynomial constant(std::int64_t value) {
    return value == 0 ? Polynomial() : Polynomial{{{0, value}}};
  }

  /// Throws ShapeError if it overflows.
  [[nodiscard]] std::int64_t at(const Unknowns& values) const;
  [[nodiscard]] bool is_constant() const { return terms.empty() || (terms.size() == 1 && terms[0].unknowns == 0); }

  std::vector<Term> terms;

  friend bool operator==(const Polynomial&, const Polynomial&) = default;
  static auto fields(auto& self) { return std::tie(self.terms); }
};

/// As "n0*n1 - 2".
[[nodiscard]] std::string to_string(const Polynomial& polynomial);

/// An input or an output, which is row-major. Each extent of an input is a constant or one unknown.
struct Parameter {
  DType dtype{};
  std::vector<Polynomial> extents;

  [[nodiscard]] Shape shape_at(const Unknowns& values) const;
  [[nodiscard]] Spec spec() const;

  static auto fields(auto& self) { return std::tie(self.dtype, self.extents); }
};

/// `unknowns` has the number of the unknown for each extent of -1, in order.
[[nodiscard]] std::vector<Parameter> parameters_of(std::span<const Spec> specs,
                                                   std::span<const std::size_t> unknowns = {});

/// As "float32 (n0, 768)".
[[nodiscard]] std::string to_string(const Parameter& parameter);

struct SlotSource {
  enum class Kind : std::uint8_t {
    Word,      ///< `value` itself.
    Computed,  ///< `polynomial`, as an element of `dtype`.
    Input,     ///< The address of input number `value`.
    Output,
    Captured,  ///< The address of a tensor that the function refers to.
  };
  Kind kind = Kind::Word;
  std::uint64_t value = 0;
  DType dtype = DType::Int64;
  Polynomial polynomial{};

  /// For a word or a computed one.
  [[nodiscard]] std::uint64_t word_at(const Unknowns& values) const;

  static auto fields(auto& self) { return std::tie(self.kind, self.value, self.dtype, self.polynomial); }
};

/// The addresses of one call's arrays.
struct Addresses {
  std::vector<const void*> inputs, outputs, captured;
};

struct Interface {
  /// Whether an input fits its parameter. It gives their values to the unknowns that are still -1.
  [[nodiscard]] bool fits(std::size_t input, DType dtype, const Shape& shape, Unknowns& values) const;
  /// The same, but it throws ShapeError or TypeError, which name `caller`.
  void bind(std::string_view caller, std::size_t input, DType dtype, const Shape& shape, Unknowns& values) const;
  /// The first unknown whose value is outside the range for which the function is this formula.
  [[nodiscard]] std::optional<std::size_t> out_of_range(const Unknowns& values) const;
  /// Throws ShapeError, which names `caller`, if there is one.
  void check_range(std::string_view caller, const Unknowns& values) const;
  /// Whether any output has an element.
  [[nodiscard]] bool has_work(const Unknowns& values) const;
  [[nodiscard]] std::vector<std::int64_t> symbols_at(const Unknowns& values) const;
  [[nodiscard]] std::vector<std::uint64_t> arguments_at(const Unknowns& values, const Addresses& addresses) const;

  Unknowns least, most;  ///< Outside these, the function is another formula, or none, or is not known.
  /// Whether an unknown whose least value is 1 may be 0 as well, if that leaves no work.
  bool takes_empty_batch = false;
  std::vector<Parameter> inputs, outputs;
  std::vector<Polynomial> symbols;
  std::vector<SlotSource> slots;

  static auto fields(auto& self) {
    return std::tie(self.least, self.most, self.takes_empty_batch, self.inputs, self.outputs, self.symbols, self.slots);
  }
};

/// A copy of the memory that a captured tensor spans.
struct CapturedBytes {
  std::string bytes;
  std::int64_t first = 0;  ///< Where in them its first element is.

  static auto fields(auto& self) { return std::tie(self.bytes, self.first); }
};

/// A function as a library holds it.
struct TracedFunction {
  std::string name;
  Interface interface;
  std::vector<CapturedBytes> captured;
  graph::Graph graph;  ///< Only the compiler needs it.

  static auto fields(auto& self) { return std::tie(self.name, self.interface, self.captured); }
};

}  // namespace weft::runtime
