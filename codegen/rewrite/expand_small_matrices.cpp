#include "codegen/rewrite/expand_small_matrices.hpp"

#include <map>
#include <numeric>
#include <optional>

#include "codegen/rewrite/rebuild.hpp"
#include "graph/generalize.hpp"
#include "graph/small_matrices.hpp"

namespace weft::codegen {
namespace {

using graph::Dim;
using graph::Dims;
using graph::NodeId;
using graph::Op;
using graph::small::Method;

constexpr double shortest_batch = 64;

/// One number or bool for each matrix of the batch.
struct Lane {
  [[nodiscard]] DType dtype() const { return (*builder)[id].dtype; }
  [[nodiscard]] Lane with(Op op, Lane other, std::optional<DType> result = {}) const {
    return {builder, builder->apply(op, result.value_or(dtype()), {id, other.id})};
  }
  [[nodiscard]] Lane of(Op op) const { return {builder, builder->apply(op, dtype(), {id})}; }

  friend Lane operator+(Lane a, Lane b) { return a.with(Op::Add, b); }
  friend Lane operator-(Lane a, Lane b) { return a.with(Op::Subtract, b); }
  friend Lane operator*(Lane a, Lane b) { return a.with(Op::Multiply, b); }
  friend Lane operator/(Lane a, Lane b) { return a.with(Op::Divide, b); }
  friend Lane operator||(Lane a, Lane b) { return a.with(Op::LogicalOr, b); }
  friend Lane operator<(Lane a, Lane b) { return a.with(Op::Less, b, DType::Bool); }
  friend Lane operator<=(Lane a, Lane b) { return a.with(Op::LessEqual, b, DType::Bool); }
  friend Lane operator==(Lane a, Lane b) { return a.with(Op::Equal, b, DType::Bool); }
  friend Lane operator-(Lane x) { return x.of(Op::Negative); }
  friend Lane abs(Lane x) { return x.of(Op::Abs); }
  friend Lane sqrt(Lane x) { return x.of(Op::Sqrt); }
  friend Lane where(Lane condition, Lane a, Lane b) {
    return {a.builder, a.builder->apply(Op::Where, a.dtype(), {condition.id, a.id, b.id})};
  }
  friend Lane constant(Lane like, double value) {
    const bool is_single = like.dtype() == DType::Float32;
    return {like.builder, like.builder->constant(like.dtype(), is_single ? runtime::bits_of(static_cast<float>(value))
                                                                         : runtime::bits_of(value))};
  }

  graph::GraphBuilder* builder = nullptr;
  NodeId id = graph::absent;
};

struct Small {
  Method method;
  int order;
};

std::optional<Small> small_call(const graph::Node& node) {
  if (node.kind() != graph::NodeKind::Call) return std::nullopt;
  for (const Method method : graph::small::methods) {
    for (int order = 1; order <= graph::small::largest_order; ++order) {
      if (node.as<kind::Call>().callee.name() == graph::small::call_name(method, order)) return Small{method, order};
    }
  }
  return std::nullopt;
}

/// The extents that each result of a Call has for one matrix, with a last one for the parts of a complex number.
std::vector<Dims> rows_of_results(Small small, bool is_complex) {
  const Dim n{small.order};
  const auto numbers = [=](Dims dims) {
    if (is_complex) dims.push_back({2});
    return dims;
  };
  if (small.method == Method::Determinant) return {numbers({})};
  return {{}, takes_a_vector(small.method) ? numbers({n}) : numbers({n, n})};
}

std::int64_t size_of_row(const Dims& row) {
  return std::accumulate(row.begin(), row.end(), std::int64_t{1},
                         [](std::int64_t size, Dim dim) { return size * dim.value; });
}

/// Collects the extent that each symbol in the Call's rows must have. False if a recording has other arrays than the
/// Call takes.
bool fits(const graph::Graph& graph, const graph::Node& node, Small small, std::map<std::int64_t, Dim>& known) {
  const auto& call = node.as<kind::Call>();
  const bool is_complex = call.complex_inputs != 0;
  const auto has_row = [&](const graph::Node& array, const Dims& row) {
    if (array.shape.size() != call.axis + row.size()) return false;
    return std::ranges::equal(std::span(array.shape).subspan(call.axis), row, [&](Dim own, Dim wanted) {
      return (own.is_symbol ? known.try_emplace(own.value, wanted).first->second : own) == wanted;
    });
  };
  const std::vector<Dims> results = rows_of_results(small, is_complex);
  const DType dtype = graph[node.inputs[0]].dtype;
  const bool is_status = small.method != Method::Determinant && call.result == 0;
  if (!is_float(dtype) || is_half(dtype) || node.dtype != (is_status ? DType::Bool : dtype) ||
      node.inputs.size() != (takes_a_vector(small.method) ? 2U : 1U) || call.result >= results.size())
    return false;
  if (takes_a_vector(small.method) &&
      (graph[node.inputs[1]].dtype != dtype || !has_row(graph[node.inputs[1]], results[1])))
    return false;
  return has_row(graph[node.inputs[0]], rows_of_results({Method::Cholesky, small.order}, is_complex)[1]) &&
         has_row(node, results[call.result]);
}

/// One Call. All its results lie in one array, with the batch innermost, and after a first row for the status.
class Expansion {
 public:
  Expansion(graph::GraphBuilder& builder, graph::Node call, Small small)
      : builder_(builder),
        call_(std::move(call)),
        small_(small),
        dtype_(builder[call_.inputs[0]].dtype),
        batch_(call_.shape.begin(), call_.shape.begin() + call_.axis()) {}

  /// The same node for each result of a Call.
  NodeId all_results() {
    call_.as<kind::Call>().complex_inputs != 0 ? compute<graph::small::Pair<Lane>>() : compute<Lane>();
    graph::Node packed{kind::Concat{0}, dtype_, with_batch({{std::ssize(values_)}})};
    for (const NodeId value : values_) {
      std::vector<int> axes(builder_[value].shape.size());
      std::iota(axes.begin(), axes.end(), 1);
      packed.inputs.push_back(add_view(builder_, value, axes, with_batch({{1}})));
    }
    return builder_.add(std::move(packed));
  }

  NodeId own_result(NodeId packed) {
    const auto& call = call_.as<kind::Call>();
    const std::vector<Dims> rows = rows_of_results(small_, call.complex_inputs != 0);
    const Dims& row = rows[call.result];
    kind::View cut{{{.axis = row.empty() ? graph::absent : 0, .offset = small_.method == Method::Determinant ? 1 : 0}}};
    for (std::size_t earlier = 0; earlier < call.result; ++earlier) cut.reads[0].offset += size_of_row(rows[earlier]);
    for (int axis = 0; axis < call.axis; ++axis) cut.reads.push_back({.axis = axis + (row.empty() ? 0 : 1)});
    if (row.empty()) return builder_.cast(builder_.add({std::move(cut), dtype_, batch_, {packed}}), call_.dtype);

    const NodeId flat = builder_.add({std::move(cut), dtype_, with_batch({{size_of_row(row)}}), {packed}});
    kind::Reshape split{{{1, row.size()}}};
    split.groups.resize(1 + batch_.size(), {1, 1});
    std::vector<int> axes(call_.shape.size());
    std::iota(axes.begin(), axes.end(), 0);
    std::rotate(axes.begin(), axes.begin() + call.axis, axes.end());
    return add_view(builder_, builder_.add({std::move(split), dtype_, with_batch(row), {flat}}), axes, call_.shape);
  }

 private:
  [[nodiscard]] Dims with_batch(Dims row) const {
    row.insert(row.end(), batch_.begin(), batch_.end());
    return row;
  }

  template <class Number>
  std::vector<Number> elements_of(NodeId input) {
    const Dims shape = builder_[input].shape;
    const Dims row(shape.begin() + call_.axis(), shape.end());
    std::vector<Lane> lanes;
    for (std::int64_t position = 0; position < size_of_row(row); ++position) {
      kind::View view;
      for (int axis = 0; axis < call_.axis(); ++axis) view.reads.push_back({.axis = axis});
      for (std::int64_t stride = size_of_row(row); const Dim extent : row)
        view.reads.push_back({.offset = position / (stride /= extent.value) % extent.value});
      lanes.push_back({&builder_, builder_.add({std::move(view), dtype_, batch_, {input}})});
    }
    if constexpr (std::same_as<Number, Lane>) {
      return lanes;
    } else {
      std::vector<Number> pairs;
      for (std::size_t i = 0; i < lanes.size(); i += 2) pairs.push_back({lanes[i], lanes[i + 1]});
      return pairs;
    }
  }

  void keep(Lane value) { values_.push_back(value.id); }
  void keep(graph::small::Pair<Lane> value) { values_.insert(values_.end(), {value.real.id, value.imaginary.id}); }

  template <class Number>
  void compute() {
    graph::small::Matrix<Lane, Number> matrix(small_.order, elements_of<Number>(call_.inputs[0]).data());
    const std::vector<Number> b =
        call_.inputs.size() == 2 ? elements_of<Number>(call_.inputs[1]) : std::vector<Number>();
    std::vector<Number> numbers(static_cast<std::size_t>(size_of_row(rows_of_results(small_, false).back())));
    matrix.run(small_.method, b.data(), numbers.data());
    values_ = {builder_.cast(matrix.has_failed().id, dtype_)};
    for (const Number& number : numbers) keep(number);
  }

  graph::GraphBuilder& builder_;
  graph::Node call_;
  Small small_;
  DType dtype_;
  Dims batch_;
  std::vector<NodeId> values_;
};

}  // namespace

std::set<NodeId> expand_small_matrices(SizedGraph& sized, bool is_for_gpu, std::set<NodeId>& kept) {
  graph::Graph& graph = sized.graph;
  std::map<NodeId, Small> chosen;
  std::map<std::int64_t, Dim> known;
  for (NodeId id = 0; id < graph.size(); ++id) {
    const graph::Node& node = graph[id];
    const std::optional<Small> small = small_call(node);
    if (!small || !fits(graph, node, *small, known)) continue;
    if (is_for_gpu || sized.size_of({node.shape.begin(), node.shape.begin() + node.axis()}) >= shortest_batch)
      chosen[id] = *small;
  }
  if (chosen.empty()) return {};
  for_each_dim(graph, [&](Dim& dim) { dim = dim.is_symbol && known.contains(dim.value) ? known[dim.value] : dim; });

  std::vector<NodeId> followed;
  std::vector<bool> is_packed;
  const auto follow = [&](NodeId id, bool packs) {
    is_packed.push_back(packs);
    return followed.emplace_back(id);
  };
  const auto replace = [&](graph::GraphBuilder& builder, NodeId id, graph::Node node, const auto&) {
    if (!chosen.contains(id))
      return kept.contains(id) ? follow(builder.add(std::move(node)), false) : builder.add(std::move(node));
    Expansion expansion(builder, std::move(node), chosen[id]);
    return expansion.own_result(follow(expansion.all_results(), true));
  };
  graph = rebuilt(graph, replace, &followed);
  kept.clear();
  std::set<NodeId> concats;
  for (std::size_t i = 0; i < followed.size(); ++i) (is_packed[i] ? concats : kept).insert(followed[i]);
  return concats;
}

}  // namespace weft::codegen
