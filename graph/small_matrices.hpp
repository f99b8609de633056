#pragma once

// Elimination on matrices of up to 8 by 8, with no branch on a value. weft::linalg runs it on numbers, and the compiler
// on the nodes of a graph, so a plan has the same bits whether or not it generates the code.

#include <array>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <utility>

namespace weft::graph::small {

inline constexpr int largest_order = 8;

/// The results of each start with a bool that says whether it failed, but for those of Determinant.
enum class Method : std::uint8_t {
  Solve,       ///< Of a matrix and a vector: the solution.
  Substitute,  ///< The same, from the upper triangle.
  Inverse,
  Adjugate,  ///< The determinant times the inverse, which a singular matrix has too.
  Determinant,
  Cholesky,  ///< The lower factor, from the lower triangle.
};

inline constexpr Method methods[] = {Method::Solve,    Method::Substitute,  Method::Inverse,
                                     Method::Adjugate, Method::Determinant, Method::Cholesky};

constexpr bool takes_a_vector(Method method) { return method == Method::Solve || method == Method::Substitute; }

/// The name of the Call. It holds the order, so that even a generic plan knows that.
inline std::string call_name(Method method, int order) {
  constexpr std::string_view names[] = {"solve", "solve_upper", "inv", "adj", "det", "cholesky"};
  return "linalg." + std::string(names[static_cast<int>(method)]) + static_cast<char>('0' + order);
}

// What a real number must offer beside arithmetic and comparisons. Nodes have their own.
using std::abs, std::sqrt;
template <std::floating_point T>
T where(bool condition, T a, T b) {
  return condition ? a : b;
}
template <std::floating_point T>
T constant(T /*like*/, double value) {
  return static_cast<T>(value);
}

template <class Real>
struct Pair {
  friend Pair operator-(Pair a) { return {-a.real, -a.imaginary}; }
  friend Pair operator-(Pair a, Pair b) { return {a.real - b.real, a.imaginary - b.imaginary}; }
  friend Pair operator*(Pair a, Pair b) {
    return {a.real * b.real - a.imaginary * b.imaginary, a.real * b.imaginary + a.imaginary * b.real};
  }
  friend Pair operator/(Pair a, Real b) { return {a.real / b, a.imaginary / b}; }
  /// Scaled, so that the squares stay in range.
  friend Pair operator/(Pair a, Pair b) {
    const Real size = abs(b.real) + abs(b.imaginary);
    const Pair unit = b / size;
    return a * Pair{unit.real, -unit.imaginary} / (b.real * unit.real + b.imaginary * unit.imaginary);
  }
  template <class Flag>
  friend Pair where(Flag condition, Pair a, Pair b) {
    return {where(condition, a.real, b.real), where(condition, a.imaginary, b.imaginary)};
  }

  Real real, imaginary;
};

/// `Number` is `Real` or a Pair of them. Arrays are row-major.
template <class Real, class Number>
class Matrix {
 public:
  using Flag = decltype(std::declval<Real>() < std::declval<Real>());

  Matrix(int order, const Number* elements)
      : n_(order), zero_(constant(real_of(elements[0]), 0)), has_failed_(zero_ < zero_) {
    for (int i = 0; i < n_ * n_; ++i) rows_[i / n_][i % n_] = elements[i];
  }

  [[nodiscard]] Flag has_failed() const { return has_failed_; }

  /// Only the methods that take a vector read `b`.
  void run(Method method, const Number* b, Number* result) {
    for (int i = 0; i < n_ && takes_a_vector(method); ++i) rows_[i][n_] = b[i];
    switch (method) {
      case Method::Solve: eliminate(1); return solve_upper(result);
      case Method::Substitute: return solve_upper(result);
      case Method::Inverse: return invert(result);
      case Method::Adjugate: return adjugate(result);
      case Method::Determinant:
        eliminate(0);
        *result = product_of_pivots();
        return;
      case Method::Cholesky: return cholesky(result);
    }
  }

 private:
  void solve_upper(Number* x) {
    note_zero_pivots();
    substitute(0, x, 1, [&](Number sum, int i) { return sum / rows_[i][i]; });
  }

  void invert(Number* inverse) {
    eliminate_beside_identity();
    std::array<Number, largest_order> reciprocals{};
    for (int i = 0; i < n_; ++i) reciprocals[i] = number(constant(zero_, 1)) / rows_[i][i];
    for (int j = 0; j < n_; ++j)
      substitute(j, inverse + j, n_, [&](Number sum, int i) { return sum * reciprocals[i]; });
  }

  /// A substitution that multiplies the other rows by a pivot, where it would divide its own.
  void adjugate(Number* x) {
    eliminate_beside_identity();
    for (int column = n_; column < 2 * n_; ++column) {
      for (int j = n_; j-- > 0;) {
        for (int i = 0; i < j; ++i) rows_[i][column] = rows_[i][column] * rows_[j][j] - rows_[i][j] * rows_[j][column];
      }
      Number above = number(sign_);
      for (int i = 0; i < n_; above = above * rows_[i][i], ++i) x[i * n_ + column - n_] = above * rows_[i][column];
    }
  }

  void cholesky(Number* factor) {
    for (int j = 0; j < n_; ++j) {
      Real root = zero_;
      for (int i = 0; i < n_; ++i) {
        Number sum = i < j ? number(zero_) : rows_[i][j];
        for (int k = 0; k < j && i >= j; ++k) sum = sum - factor[i * n_ + k] * conjugate(factor[j * n_ + k]);
        if (i == j) {
          has_failed_ = has_failed_ || real_of(sum) <= zero_;
          root = sqrt(real_of(sum));
        }
        factor[i * n_ + j] = i < j ? sum : i == j ? number(root) : sum / root;
      }
    }
  }

  static constexpr bool is_real = std::same_as<Real, Number>;

  static Real real_of(Real x) { return x; }
  static Real real_of(Pair<Real> z) { return z.real; }
  static Real size_of(Real x) { return abs(x); }
  static Real size_of(Pair<Real> z) { return abs(z.real) + abs(z.imaginary); }
  static Real conjugate(Real x) { return x; }
  static Pair<Real> conjugate(Pair<Real> z) { return {z.real, -z.imaginary}; }
  [[nodiscard]] Number number(Real x) const {
    if constexpr (is_real) {
      return x;
    } else {
      return {x, zero_};
    }
  }

  void note_zero_pivots() {
    for (int i = 0; i < n_; ++i) has_failed_ = has_failed_ || size_of(rows_[i][i]) == zero_;
  }

  void eliminate_beside_identity() {
    for (int i = 0; i < n_ * n_; ++i) rows_[i / n_][n_ + i % n_] = number(constant(zero_, i / n_ == i % n_ ? 1 : 0));
    eliminate(n_);
    note_zero_pivots();
  }

  /// Makes the matrix upper triangular, with partial pivoting, and takes the columns beside it along.
  void eliminate(int extra_columns) {
    sign_ = constant(zero_, 1);
    for (int k = 0; k < n_; ++k) {
      for (int i = k + 1; i < n_; ++i) {
        const Flag swaps = size_of(rows_[k][k]) < size_of(rows_[i][k]);
        sign_ = where(swaps, -sign_, sign_);
        for (int j = k; j < n_ + extra_columns; ++j) swap_if(swaps, rows_[k][j], rows_[i][j]);
      }
      const Number divisor = where(size_of(rows_[k][k]) == zero_, number(constant(zero_, 1)), rows_[k][k]);
      for (int i = k + 1; i < n_; ++i) {
        // A reciprocal would not cancel equal rows exactly.
        const Number multiple = rows_[i][k] / divisor;
        for (int j = k + 1; j < n_ + extra_columns; ++j) rows_[i][j] = rows_[i][j] - multiple * rows_[k][j];
      }
    }
  }

  template <class Divide>
  void substitute(int column, Number* x, int stride, Divide by_pivot) const {
    for (int i = n_; i-- > 0;) {
      Number sum = rows_[i][n_ + column];
      for (int j = i + 1; j < n_; ++j) sum = sum - rows_[i][j] * x[j * stride];
      x[i * stride] = by_pivot(sum, i);
    }
  }

  /// A large product takes the least pivot next, and a small one the greatest, so it leaves the range only for good.
  [[nodiscard]] Number product_of_pivots() {
    Number product = where(sign_ < zero_, -rows_[0][0], rows_[0][0]);
    for (int i = 1; i < n_; ++i) {
      const Flag is_small = size_of(product) < constant(zero_, 1);
      for (int j = i + 1; j < n_; ++j) {
        const Real own = size_of(rows_[i][i]), other = size_of(rows_[j][j]);
        swap_if(where(is_small, own, other) < where(is_small, other, own), rows_[i][i], rows_[j][j]);
      }
      product = product * rows_[i][i];
    }
    return product - number(-zero_);  // Never -0.
  }

  static void swap_if(Flag swaps, Number& a, Number& b) {
    const Number first = std::exchange(a, where(swaps, b, a));
    b = where(swaps, first, b);
  }

  int n_;
  Real zero_, sign_{};
  Flag has_failed_;
  std::array<std::array<Number, 2 * largest_order>, largest_order> rows_{};
};

}  // namespace weft::graph::small
