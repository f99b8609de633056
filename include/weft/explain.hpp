#pragma once

#include <cstdint>
#include <initializer_list>
#include <iosfwd>
#include <string>
#include <tuple>
#include <utility>

#include <weft/eval.hpp>

namespace weft {

namespace detail {
class Explained;
}  // namespace detail

/// How an evaluation would run. Printing it shows the loop nests, and the reason for each temporary.
class Explanation {
 public:
  explicit Explanation(const detail::Explained* explained);
  Explanation(const Explanation& other);
  Explanation& operator=(const Explanation& other);
  ~Explanation();

  /// The passes over the data.
  int kernels = 0;
  /// The most memory that holds values between kernels at one time.
  std::int64_t temporary_bytes = 0;
  /// The memory in which each thread holds the values of one tile.
  std::int64_t scratch_bytes = 0;
  /// On a group of processes, what this one sends, apart from what depends on the values of indices.
  std::int64_t sent_messages = 0, sent_bytes = 0;

  [[nodiscard]] std::string loops() const;
  /// The kernels' LLVM IR, after optimisation.
  [[nodiscard]] std::string llvm_ir() const;
  [[nodiscard]] std::string assembly() const;

 private:
  const detail::Explained* explained_;
};

std::ostream& operator<<(std::ostream& out, const Explanation& explanation);

namespace detail {
/// `targets` is null, or has one entry for each source.
Explanation explain_each(const Target* targets, std::initializer_list<Argument> sources);
/// Without targets, it explains `eval`.
Explanation explain_all(const std::vector<Target>* targets, const std::vector<NodeRef>& sources);

/// The one or two results that evaluating `x` computes.
template <class X>
auto results_of(const X& x) {
  if constexpr (MaskedOperand<X>) {
    return std::tie(parts_of(x).values, parts_of(x).mask);
  } else {
    return std::tie(x);
  }
}
}  // namespace detail

/// Explains `eval(expressions...)`, and runs nothing.
template <Expression First, Expression... Rest>
Explanation explain(const First& first, const Rest&... rest) {
  if constexpr ((detail::MaskedOperand<First> || ... || detail::MaskedOperand<Rest>)) {
    return std::apply([](const auto&... results) { return detail::explain_each(nullptr, {results...}); },
                      std::tuple_cat(detail::results_of(first), detail::results_of(rest)...));
  } else {
    return detail::explain_each(nullptr, {first, rest...});
  }
}

/// Explains `eval` of a range.
template <detail::ExpressionRange Range>
Explanation explain(const Range& expressions) {
  std::vector<detail::NodeRef> nodes;
  for (const auto& expression : expressions) detail::append_parts(nodes, expression);
  return detail::explain_all(nullptr, nodes);
}

/// Explains `assign(into(targets), sources)` for ranges.
template <class T, detail::ExpressionRange Range>
Explanation explain(const IntoRange<T>& targets, const Range& sources) {
  std::vector<detail::NodeRef> nodes;
  for (const auto& source : sources) nodes.push_back(detail::to_node(source));
  return detail::explain_all(&targets.targets, nodes);
}

/// Explains `assign(targets, sources...)`, with the temporaries that overlap calls for.
template <class... Ts>
Explanation explain(const Into<Ts...>& targets, const std::type_identity_t<detail::Source<Ts>>&... sources) {
  const detail::Target* next = targets.targets;
  return detail::explain_each(targets.targets, {sources.for_target((next++)->dtype)...});
}

}  // namespace weft
