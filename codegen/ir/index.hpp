#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <compare>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

namespace weft::codegen {

/// A loop variable, by its number within one plan.
using Variable = int;

struct Atom;

/// An integer expression for an extent, an offset or a position: a sum of products, kept in one canonical form. So
/// equal expressions compare equal, strides can be read off, and with constant extents everything folds.
class Index {
 public:
  struct Term {
    std::int64_t coefficient;
    std::vector<std::shared_ptr<const Atom>> factors;
  };

  Index(std::int64_t constant = 0) : constant_{constant, {}} {}
  /// It is at most `highest`, unless that is negative.
  static Index symbol(int number, double estimate, std::int64_t highest = -1);
  /// The start of a slice. It lies within [lowest, highest], unless `highest` is negative for "not known".
  static Index argument(int slot, std::int64_t lowest, std::int64_t highest, double estimate = 0);
  static Index variable(Variable variable);
  /// A position within `extent` that is read from an array of indices. A Subscript value of the body gives it. `place`
  /// tells apart the elements of that array, and so has the variables on which the position depends. With an extent
  /// of 0 it may be anything.
  static Index gathered(int array, const Index& place, const Index& extent);
  static Index of(Term term);

  friend Index operator+(const Index& a, const Index& b);
  friend Index operator*(const Index& a, const Index& b);
  friend Index operator-(const Index& a, const Index& b) { return a + b * -1; }
  /// Of an index that is not negative by one that is positive.
  friend Index operator/(const Index& a, const Index& b);
  friend Index operator%(const Index& a, const Index& b) { return a - a / b * b; }
  friend Index min(const Index& a, const Index& b);
  friend Index max(const Index& a, const Index& b);
  Index& operator+=(const Index& other) { return *this = *this + other; }
  Index& operator*=(const Index& other) { return *this = *this * other; }

  friend std::strong_ordering operator<=>(const Index& a, const Index& b);
  friend bool operator==(const Index& a, const Index& b) { return (a <=> b) == 0; }

  [[nodiscard]] std::span<const Term> terms() const {
    return shared_ != nullptr ? std::span(*shared_) : std::span(&constant_, constant_.coefficient != 0 ? 1 : 0);
  }
  [[nodiscard]] std::optional<std::int64_t> constant() const {
    return shared_ == nullptr ? std::optional(constant_.coefficient) : std::nullopt;
  }
  [[nodiscard]] bool depends_on(Variable variable) const;
  /// In increasing order.
  [[nodiscard]] std::vector<Variable> variables() const;
  /// How much it grows with each step of the variable, if that is always the same.
  [[nodiscard]] std::optional<Index> stride(Variable variable) const;
  /// The same, over long runs at least: away from the ends of a clamp, and between the steps of a quotient.
  [[nodiscard]] std::optional<Index> usual_stride(Variable variable) const;
  [[nodiscard]] bool is_gathered() const;
  /// Visits each factor, and those within quotients, minima and maxima.
  void for_each_atom(const std::function<void(const std::shared_ptr<const Atom>&)>& visit) const;
  [[nodiscard]] Index substitute(Variable variable, const Index& replacement) const;
  using Replacer = std::function<std::optional<Index>(const Atom&)>;
  /// Offers `replace` each factor that depends on the variable, and then the factors within those that it leaves.
  [[nodiscard]] Index rewritten(const Replacer& replace, Variable variable) const;
  /// A typical value, for cost models. Variables and slice starts count as 0.
  [[nodiscard]] double estimate() const;
  /// A bound that holds for all symbols, where one is easy to see. Variables are not negative.
  [[nodiscard]] std::optional<std::int64_t> upper_bound() const;
  /// How deeply quotients, minima and maxima nest.
  [[nodiscard]] int depth() const;

 private:
  static Index of_atom(Atom atom);
  static Index normalized(std::vector<Term> terms);
  /// For terms that are in order, distinct and not zero.
  static Index of_ordered(std::vector<Term> terms);

  // Plans are copied for every trial, so a copy allocates nothing, and neither does a constant.
  Term constant_;
  std::shared_ptr<const std::vector<Term>> shared_;  ///< Null for a constant.
};

/// A factor that is no sum or product.
struct Atom {
  enum class Kind : std::uint8_t { Symbol, Argument, Variable, Divide, Min, Max, Gathered };

  Kind kind;
  int id = 0;  ///< The number of the symbol, the slot, the variable or the array of indices.
  Index a{}, b{};
  std::int64_t lowest = 0, highest = -1;  ///< Of an argument or a symbol.
  double estimate = 0;
  int depth = 0;
  std::vector<Variable> variables{};
  bool is_gathered = false;  ///< It is, or holds, a gathered position.

  /// An offset that a product looks up in scratch. No node has a negative number.
  [[nodiscard]] bool is_from_a_table() const { return kind == Kind::Gathered && id < 0; }
};

Index min(const Index& a, const Index& b);
Index max(const Index& a, const Index& b);
/// The index that gives `a` when it is multiplied by `b`, if there is one.
[[nodiscard]] std::optional<Index> exact_quotient(Index a, const Index& b);

inline Index product_of(std::span<const Index> factors) {
  Index product = 1;
  for (const Index& factor : factors) product *= factor;
  return product;
}
inline Index ceil_divide(const Index& a, const Index& b) { return a == b ? Index(1) : (a + b - 1) / b; }
inline Index round_up(const Index& a, std::int64_t multiple) { return ceil_divide(a, multiple) * multiple; }

inline std::int64_t power_of_two_above(double count) {
  return static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(std::ceil(std::min(count, 0x1p62)))));
}

}  // namespace weft::codegen
