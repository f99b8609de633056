#include "codegen/ir/index.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <map>
#include <numeric>
#include <tuple>
#include <utility>

namespace weft::codegen {
namespace {

using Factor = std::shared_ptr<const Atom>;
using Term = Index::Term;

std::strong_ordering compare(const Factor& x, const Factor& y) {
  if (x == y) return std::strong_ordering::equal;
  return std::tie(x->kind, x->id, x->a, x->b) <=> std::tie(y->kind, y->id, y->a, y->b);
}

std::strong_ordering compare_factors(const Term& x, const Term& y) {
  return std::lexicographical_compare_three_way(x.factors.begin(), x.factors.end(), y.factors.begin(), y.factors.end(),
                                                compare);
}

/// Only the work and the bytes of absurdly large lazy shapes can overflow, and those may saturate.
std::int64_t times(std::int64_t a, std::int64_t b) {
  std::int64_t product = 0;
  return __builtin_mul_overflow(a, b, &product) ? INT64_MAX : product;
}

std::int64_t plus(std::int64_t a, std::int64_t b) {
  std::int64_t sum = 0;
  return __builtin_add_overflow(a, b, &sum) ? INT64_MAX : sum;
}

bool uses(const Factor& factor, Variable variable) { return std::ranges::binary_search(factor->variables, variable); }

Atom binary(Atom::Kind kind, const Index& a, const Index& b, double estimate) {
  Atom atom{.kind = kind, .a = a, .b = b, .estimate = estimate, .depth = std::max(a.depth(), b.depth()) + 1};
  std::ranges::set_union(a.variables(), b.variables(), std::back_inserter(atom.variables));
  atom.is_gathered = kind == Atom::Kind::Gathered || a.is_gathered() || b.is_gathered();
  return atom;
}

std::optional<Index> usual_stride_of(const Atom& atom, Variable variable) {
  constexpr double shortest_run = 32;
  if (atom.kind == Atom::Kind::Variable) return 1;
  if (atom.kind == Atom::Kind::Gathered) return std::nullopt;
  const std::optional<Index> a = atom.a.usual_stride(variable);
  const std::optional<Index> b = atom.b.usual_stride(variable);
  if (!a || !b) return std::nullopt;
  if (atom.kind != Atom::Kind::Divide) return atom.a.depends_on(variable) ? a : b;
  const bool is_steady = *b == 0 && std::abs(a->estimate()) * shortest_run <= atom.b.estimate();
  return is_steady ? std::optional(Index()) : std::nullopt;
}

std::optional<std::int64_t> upper_bound_of(const Atom& atom) {
  if (atom.highest >= 0) return atom.highest;
  if (atom.depth == 0 || atom.kind == Atom::Kind::Gathered) return std::nullopt;
  const std::optional<std::int64_t> a = atom.a.upper_bound();
  if (atom.kind == Atom::Kind::Divide) return a ? std::optional(*a / atom.b.constant().value_or(1)) : a;
  const std::optional<std::int64_t> b = atom.b.upper_bound();
  if (a && b) return atom.kind == Atom::Kind::Min ? std::min(*a, *b) : std::max(*a, *b);
  return atom.kind == Atom::Kind::Max ? std::nullopt : a ? a : b;
}

bool is_never_negative(const Factor& factor) {
  return factor->kind == Atom::Kind::Variable || factor->kind == Atom::Kind::Divide ||
         factor->kind == Atom::Kind::Argument || (factor->kind == Atom::Kind::Max && factor->b == 0);
}

/// An atom of the same kind, with other operands.
Index rebuilt(const Atom& atom, const Index& a, const Index& b) {
  if (atom.kind == Atom::Kind::Gathered) return Index::gathered(atom.id, a, b);
  return atom.kind == Atom::Kind::Divide ? a / b : atom.kind == Atom::Kind::Min ? min(a, b) : max(a, b);
}

/// The terms after `replace`, which gives nothing for a factor that stays. Nothing if they all do.
template <class Replace>
std::optional<std::vector<Term>> with_factors_replaced(std::span<const Term> terms, const Replace& replace) {
  std::optional<std::vector<Term>> changed;
  for (auto term = terms.begin(); term != terms.end(); ++term) {
    std::optional<Index> product;
    Term kept{term->coefficient, {}};
    for (const Factor& factor : term->factors) {
      if (std::optional<Index> other = replace(factor)) {
        product = product ? *product * *other : std::move(*other);
      } else {
        kept.factors.push_back(factor);
      }
    }
    if (product && !changed) changed.emplace(terms.begin(), term);
    if (product) {
      if (kept.coefficient != 1 || !kept.factors.empty()) *product *= Index::of(std::move(kept));
      changed->insert(changed->end(), product->terms().begin(), product->terms().end());
    } else if (changed) {
      changed->push_back(std::move(kept));
    }
  }
  return changed;
}

}  // namespace

Index Index::of_ordered(std::vector<Term> terms) {
  if (terms.empty()) return 0;
  if (terms.size() == 1 && terms[0].factors.empty()) return terms[0].coefficient;
  Index index;
  index.shared_ = std::make_shared<const std::vector<Term>>(std::move(terms));
  return index;
}

Index Index::of(Term term) {
  if (term.coefficient == 0 || term.factors.empty()) return term.coefficient;
  std::vector<Term> terms;
  terms.push_back(std::move(term));
  return of_ordered(std::move(terms));
}

Index Index::of_atom(Atom atom) { return of({1, {std::make_shared<const Atom>(std::move(atom))}}); }

Index Index::symbol(int number, double estimate, std::int64_t highest) {
  return of_atom({.kind = Atom::Kind::Symbol, .id = number, .highest = highest, .estimate = estimate});
}

Index Index::argument(int slot, std::int64_t lowest, std::int64_t highest, double estimate) {
  if (lowest == highest) return lowest;
  return of_atom(
      {.kind = Atom::Kind::Argument, .id = slot, .lowest = lowest, .highest = highest, .estimate = estimate});
}

Index Index::variable(Variable variable) {
  return of_atom({.kind = Atom::Kind::Variable, .id = variable, .variables = {variable}});
}

Index Index::gathered(int array, const Index& place, const Index& extent) {
  if (extent == 1) return 0;
  Atom atom = binary(Atom::Kind::Gathered, place, extent, 0);
  atom.id = array;
  return of_atom(std::move(atom));
}

Index Index::normalized(std::vector<Term> terms) {
  std::ranges::sort(terms, [](const Term& x, const Term& y) { return compare_factors(x, y) < 0; });
  for (std::size_t i = 1; i < terms.size(); ++i) {
    if (compare_factors(terms[i - 1], terms[i]) == 0)
      terms[i].coefficient = plus(std::exchange(terms[i - 1].coefficient, 0), terms[i].coefficient);
  }
  std::erase_if(terms, [](const Term& term) { return term.coefficient == 0; });
  return of_ordered(std::move(terms));
}

Index operator+(const Index& a, const Index& b) {
  if (a.constant() && b.constant()) return plus(*a.constant(), *b.constant());
  const std::span left = a.terms(), right = b.terms();
  if (left.empty() || right.empty()) return left.empty() ? b : a;
  std::vector<Term> sum;
  sum.reserve(left.size() + right.size());
  for (auto x = left.begin(), y = right.begin(); x != left.end() || y != right.end();) {
    const std::strong_ordering order = x == left.end()    ? std::strong_ordering::greater
                                       : y == right.end() ? std::strong_ordering::less
                                                          : compare_factors(*x, *y);
    if (order != 0) {
      sum.push_back(order < 0 ? *x++ : *y++);
      continue;
    }
    if (const std::int64_t both = plus(x->coefficient, y->coefficient); both != 0) sum.push_back({both, x->factors});
    ++x, ++y;
  }
  return Index::of_ordered(std::move(sum));
}

Index operator*(const Index& a, const Index& b) {
  if (a.constant() && b.constant()) return times(*a.constant(), *b.constant());
  if (a.constant()) return b * a;
  if (const std::optional<std::int64_t> scale = b.constant()) {
    if (*scale == 0 || *scale == 1) return *scale == 0 ? b : a;
    std::vector<Term> scaled = *a.shared_;
    for (Term& term : scaled) term.coefficient = times(term.coefficient, *scale);
    return Index::of_ordered(std::move(scaled));
  }
  std::vector<Term> terms;
  for (const Term& x : a.terms()) {
    for (const Term& y : b.terms()) {
      Term& product = terms.emplace_back(Term{times(x.coefficient, y.coefficient), {}});
      std::ranges::merge(x.factors, y.factors, std::back_inserter(product.factors),
                         [](const Factor& p, const Factor& q) { return compare(p, q) < 0; });
    }
  }
  return Index::normalized(std::move(terms));
}

Index operator/(const Index& a, const Index& b) {
  if (const std::optional<std::int64_t> divisor = b.constant()) {
    const auto divides = [&](const Term& term) { return term.coefficient % *divisor == 0; };
    if (a.constant()) return *a.constant() / *divisor;
    if (std::ranges::all_of(a.terms(), divides)) {
      std::vector<Term> terms = *a.shared_;
      for (Term& term : terms) term.coefficient /= *divisor;
      return Index::normalized(std::move(terms));
    }
    // (16 * i + 5) / 32 is i / 2.
    std::int64_t common = *divisor;
    for (const Term& term : a.terms()) common = term.factors.empty() ? common : std::gcd(common, term.coefficient);
    if (common > 1) {
      std::vector<Term> terms = *a.shared_;
      for (Term& term : terms) term.coefficient = term.coefficient / common - (term.coefficient % common < 0 ? 1 : 0);
      return Index::normalized(std::move(terms)) / (*divisor / common);
    }
  }
  if (a.terms().empty()) return 0;
  return Index::of_atom(binary(Atom::Kind::Divide, a, b, std::floor(a.estimate() / std::max(b.estimate(), 1.0))));
}

std::optional<Index> exact_quotient(Index a, const Index& b) {
  const auto leading = [](const Index& index) {
    return std::ranges::max(index.terms(), [](const Term& x, const Term& y) {
      return x.factors.size() != y.factors.size() ? x.factors.size() < y.factors.size() : compare_factors(x, y) < 0;
    });
  };
  if (b == 0) return std::nullopt;
  const Term divisor = leading(b);
  Index quotient;
  while (a != 0) {
    const Term term = leading(a);
    Term part{term.coefficient / divisor.coefficient, {}};
    std::ranges::set_difference(term.factors, divisor.factors, std::back_inserter(part.factors),
                                [](const Factor& p, const Factor& q) { return compare(p, q) < 0; });
    if (term.coefficient % divisor.coefficient != 0 ||
        part.factors.size() + divisor.factors.size() != term.factors.size())
      return std::nullopt;
    quotient += Index::of(part);
    a = a - Index::of(part) * b;
  }
  return quotient;
}

Index min(const Index& a, const Index& b) {
  if (const std::optional<std::int64_t> lead = (a - b).constant()) return *lead < 0 ? a : b;
  return Index::of_atom(binary(Atom::Kind::Min, a, b, std::min(a.estimate(), b.estimate())));
}

Index max(const Index& a, const Index& b) {
  if (const std::optional<std::int64_t> lead = (a - b).constant()) return *lead > 0 ? a : b;
  return Index::of_atom(binary(Atom::Kind::Max, a, b, std::max(a.estimate(), b.estimate())));
}

std::strong_ordering operator<=>(const Index& a, const Index& b) {
  if (a.shared_ != nullptr && a.shared_ == b.shared_) return std::strong_ordering::equal;
  const std::span left = a.terms(), right = b.terms();
  return std::lexicographical_compare_three_way(left.begin(), left.end(), right.begin(), right.end(),
                                                [](const Term& x, const Term& y) {
                                                  const std::strong_ordering order = compare_factors(x, y);
                                                  return order != 0 ? order : x.coefficient <=> y.coefficient;
                                                });
}

bool Index::depends_on(Variable variable) const {
  return std::ranges::any_of(terms(), [variable](const Term& term) {
    return std::ranges::any_of(term.factors, [variable](const Factor& factor) { return uses(factor, variable); });
  });
}

std::vector<Variable> Index::variables() const {
  std::vector<Variable> all;
  for (const Term& term : terms()) {
    for (const Factor& factor : term.factors) all.insert(all.end(), factor->variables.begin(), factor->variables.end());
  }
  std::ranges::sort(all);
  all.erase(std::unique(all.begin(), all.end()), all.end());
  return all;
}

std::optional<Index> Index::stride(Variable variable) const {
  const auto is_user = [variable](const Factor& factor) { return uses(factor, variable); };
  std::vector<Term> found;
  for (const Term& term : terms()) {
    const auto user = std::ranges::find_if(term.factors, is_user);
    if (user == term.factors.end()) continue;
    if ((*user)->kind != Atom::Kind::Variable || std::ranges::count_if(term.factors, is_user) > 1) return std::nullopt;
    Term& rest = found.emplace_back(Term{term.coefficient, {}});
    std::ranges::remove_copy_if(term.factors, std::back_inserter(rest.factors), is_user);
  }
  return normalized(std::move(found));
}

std::optional<Index> Index::usual_stride(Variable variable) const {
  const auto is_user = [variable](const Factor& factor) { return uses(factor, variable); };
  Index sum;
  for (const Term& term : terms()) {
    const auto user = std::ranges::find_if(term.factors, is_user);
    if (user == term.factors.end()) continue;
    const std::optional<Index> stride = usual_stride_of(**user, variable);
    if (std::ranges::count_if(term.factors, is_user) > 1 || !stride) return std::nullopt;
    Term rest{term.coefficient, {}};
    std::ranges::remove_copy_if(term.factors, std::back_inserter(rest.factors), is_user);
    sum += of(std::move(rest)) * *stride;
  }
  return sum;
}

bool Index::is_gathered() const {
  return std::ranges::any_of(terms(),
                             [](const Term& term) { return std::ranges::any_of(term.factors, &Atom::is_gathered); });
}

void Index::for_each_atom(const std::function<void(const std::shared_ptr<const Atom>&)>& visit) const {
  for (const Term& term : terms()) {
    for (const Factor& factor : term.factors) {
      visit(factor);
      if (factor->kind == Atom::Kind::Gathered) continue;
      factor->a.for_each_atom(visit);
      factor->b.for_each_atom(visit);
    }
  }
}

Index Index::substitute(Variable variable, const Index& replacement) const {
  if (!depends_on(variable)) return *this;
  return rewritten(
      [&](const Atom& atom) -> std::optional<Index> {
        if (atom.kind == Atom::Kind::Variable && atom.id == variable) return replacement;
        return std::nullopt;
      },
      variable);
}

Index Index::rewritten(const Replacer& replace, Variable variable) const {
  // Sums of many clamps and quotients share most of them.
  std::map<const Atom*, Index> done;
  const auto rewrite = [&](const auto& self, const Index& index) -> Index {
    std::optional<std::vector<Term>> changed = with_factors_replaced(index.terms(), [&](const Factor& factor) {
      if (!uses(factor, variable)) return std::optional<Index>();
      if (const auto known = done.find(factor.get()); known != done.end()) return std::optional(known->second);
      std::optional<Index> other = replace(*factor);
      if (!other && factor->depth > 0)
        other = done[factor.get()] = rebuilt(*factor, self(self, factor->a), self(self, factor->b));
      return other;
    });
    return changed ? normalized(std::move(*changed)) : index;
  };
  return rewrite(rewrite, *this);
}

double Index::estimate() const {
  double sum = 0;
  for (const Term& term : terms()) {
    auto product = static_cast<double>(term.coefficient);
    for (const Factor& factor : term.factors) product *= factor->estimate;
    sum += product;
  }
  return sum;
}

std::optional<std::int64_t> Index::upper_bound() const {
  std::int64_t sum = 0;
  for (const Term& term : terms()) {
    if (term.coefficient < 0 && !term.factors.empty()) {
      if (!std::ranges::all_of(term.factors, is_never_negative)) return std::nullopt;
      continue;
    }
    std::int64_t product = term.coefficient;
    for (const Factor& factor : term.factors) {
      const std::optional<std::int64_t> bound = upper_bound_of(*factor);
      if (!bound) return std::nullopt;
      product = times(product, *bound);
    }
    sum = plus(sum, product);
  }
  return sum;
}

int Index::depth() const {
  int deepest = 0;
  for (const Term& term : terms()) {
    for (const Factor& factor : term.factors) deepest = std::max(deepest, factor->depth);
  }
  return deepest;
}

}  // namespace weft::codegen
