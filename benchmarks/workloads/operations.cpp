// The single operations that are timed beside NumPy, under the names in numpy_cases.py. The operands decide the dtype,
// so one entry serves them all.

#include <array>
#include <cstdint>
#include <utility>

#include "benchmarks/workloads/workload.hpp"

namespace bench {
namespace {

using namespace weft;

/// Those that an operation does not take are empty.
using Operands = std::array<AnyTensor, 4>;

Generator generator;

Arrays outputs_of(const AnyLazy& expression) { return {eval(expression)}; }
Arrays outputs_of(Arrays outputs) { return outputs; }
template <class T>
Arrays outputs_of(Tensor<T>&& computed) {
  return {AnyTensor(std::move(computed))};
}
Arrays outputs_of(const std::vector<Tensor<std::int64_t>>& computed) { return {computed.begin(), computed.end()}; }

Tensor<std::int64_t> plan_of(const auto& expression) {
  const Explanation plan = explain(expression);
  return {plan.kernels, plan.temporary_bytes};
}

Tensor<float> extended(const AnyTensor& row, std::int64_t calls) {
  const View<float> values = row.as<float>();
  Tensor rows = empty<float>({0, row.size()});
  for (std::int64_t call = 0; call < calls; ++call) rows.extend(values);
  return rows;
}

/// `operation` does what the NumPy call does: builds the expression, allocates the results and computes them.
std::function<Job(const Arrays&)> workload_of(Arrays (*operation)(const Operands&)) {
  return [operation](const Arrays& inputs) {
    Operands operands;
    for (std::size_t i = 0; i < inputs.size(); ++i) operands.at(i) = inputs[i];
    const auto call = [operation, operands] { return operation(operands); };
    return Job{.run = call, .results = call};
  };
}

// The expression may use the operands `a` to `d`.
#define OPERATION(name, ...)                                  \
  {"numpy/" #name, workload_of([](const Operands& operands) { \
     [[maybe_unused]] const auto& [a, b, c, d] = operands;    \
     return outputs_of(__VA_ARGS__);                          \
   })}
#define UNARY(name) OPERATION(name, name(a))
#define BINARY(name) OPERATION(name, name(a, b))
#define ALONG_EACH_AXIS(name) OPERATION(name##_0, name(a, 0)), OPERATION(name##_1, name(a, 1))
#define REDUCTION(name) UNARY(name), ALONG_EACH_AXIS(name)
// clang-format off
#define MASKED(name)                                              \
  OPERATION(masked_##name, filled(name(masked(a, b)), 0)),        \
  OPERATION(masked_##name##_0, filled(name(masked(a, b), 0), 0)), \
  OPERATION(masked_##name##_1, filled(name(masked(a, b), 1), 0))
// A write returns its target, and copies nothing.
#define INDEXING(name, ...)                                              \
  OPERATION(read_##name, a(__VA_ARGS__)),                                \
  OPERATION(write_##name, (a.as<float>()(__VA_ARGS__) = b, Arrays{a})), \
  OPERATION(add_##name, (a.as<float>()(__VA_ARGS__) += b, Arrays{a})),  \
  OPERATION(at_set_##name, at(a, __VA_ARGS__).set(b)),                   \
  OPERATION(at_add_##name, at(a, __VA_ARGS__).add(b))
// clang-format on

const Workloads registered = {
    // Elementwise.
    UNARY(abs),
    UNARY(acos),
    UNARY(acosh),
    UNARY(asin),
    UNARY(asinh),
    UNARY(atan),
    UNARY(atanh),
    UNARY(bitwise_invert),
    UNARY(ceil),
    UNARY(conj),
    UNARY(cos),
    UNARY(cosh),
    UNARY(erf),
    UNARY(exp),
    UNARY(expm1),
    UNARY(floor),
    UNARY(imag),
    UNARY(isfinite),
    UNARY(isinf),
    UNARY(isnan),
    UNARY(log),
    UNARY(log10),
    UNARY(log1p),
    UNARY(log2),
    UNARY(logical_not),
    UNARY(negative),
    UNARY(positive),
    UNARY(real),
    UNARY(reciprocal),
    UNARY(round),
    UNARY(rsqrt),
    UNARY(sigmoid),
    UNARY(sign),
    UNARY(signbit),
    UNARY(sin),
    UNARY(sinh),
    UNARY(sqrt),
    UNARY(square),
    UNARY(tan),
    UNARY(tanh),
    UNARY(trunc),
    BINARY(add),
    BINARY(atan2),
    BINARY(bitwise_and),
    BINARY(bitwise_left_shift),
    BINARY(bitwise_or),
    BINARY(bitwise_right_shift),
    BINARY(bitwise_xor),
    BINARY(copysign),
    BINARY(divide),
    BINARY(equal),
    BINARY(floor_divide),
    BINARY(greater),
    BINARY(greater_equal),
    BINARY(hypot),
    BINARY(less),
    BINARY(less_equal),
    BINARY(logaddexp),
    BINARY(logical_and),
    BINARY(logical_or),
    BINARY(logical_xor),
    BINARY(maximum),
    BINARY(minimum),
    BINARY(multiply),
    BINARY(nextafter),
    BINARY(not_equal),
    BINARY(pow),
    BINARY(remainder),
    BINARY(subtract),
    OPERATION(clip, clip(a, -1, 1)),
    OPERATION(cube, pow(a, 3)),
    OPERATION(fma, fma(a, b, c)),
    OPERATION(where, where(a, b, c)),
    OPERATION(astype, astype(a, b.dtype())),
    OPERATION(saturate, saturate<std::uint8_t>(a)),

    // Creation.
    OPERATION(arange, arange(a.size())),
    OPERATION(linspace, linspace(0, 1, a.size())),
    OPERATION(eye, eye(a.shape(0))),
    OPERATION(full, full_like(a, 2)),

    // Reductions and scans.
    REDUCTION(all),
    REDUCTION(any),
    REDUCTION(argmax),
    REDUCTION(argmin),
    REDUCTION(count_nonzero),
    REDUCTION(logsumexp),
    REDUCTION(max),
    REDUCTION(mean),
    REDUCTION(median),
    REDUCTION(min),
    REDUCTION(norm),
    REDUCTION(prod),
    REDUCTION(stddev),
    REDUCTION(sum),
    REDUCTION(var),
    ALONG_EACH_AXIS(softmax),
    UNARY(cumulative_sum),
    ALONG_EACH_AXIS(cumulative_sum),
    UNARY(cumulative_prod),
    ALONG_EACH_AXIS(cumulative_prod),
    OPERATION(masked_add, filled(masked(a, b) + masked(c, d), 0)),
    MASKED(max),
    MASKED(mean),
    MASKED(sum),
    MASKED(var),

    // Indexing. `b` holds the values, and `c` and `d` the indices.
    INDEXING(slice, slice(1, -1), slice(_, _, 2)),
    INDEXING(ids, c),
    INDEXING(columns, _, c),
    INDEXING(pairs, c, d),
    INDEXING(mesh, mesh(c, d)),
    INDEXING(batched_mesh, batched_mesh(_, c, d)),
    OPERATION(take, take(a, b)),
    OPERATION(take_along_axis, take_along_axis(a, b, 1)),
    OPERATION(embedding_mean, mean(a(b), 1)),

    // Shapes.
    OPERATION(concat_0, concat({a, b}, 0)),
    OPERATION(concat_1, concat({a, b}, 1)),
    OPERATION(stack_0, stack({a, b}, 0)),
    OPERATION(stack_last, stack({a, b}, -1)),
    OPERATION(transpose, transpose(a)),
    OPERATION(flip, flip(a)),
    OPERATION(pad_constant, pad(a, 2)),
    OPERATION(pad_edge, pad(a, 2, PadMode::edge)),
    OPERATION(pad_reflect, pad(a, 2, PadMode::reflect)),
    OPERATION(pad_symmetric, pad(a, 2, PadMode::symmetric)),
    OPERATION(pad_wrap, pad(a, 2, PadMode::wrap)),
    OPERATION(roll, roll(a, 7)),
    OPERATION(roll_0, roll(a, 7, 0)),
    OPERATION(roll_1, roll(a, 7, 1)),
    OPERATION(tile, tile(a, {2, 2})),
    OPERATION(repeat, repeat(a, 3)),
    OPERATION(repeat_0, repeat(a, 3, 0)),
    OPERATION(repeat_counts, repeat(a, b)),
    OPERATION(window_sum, sum(sliding_window(a, {16}), 1)),
    OPERATION(window_sum_3x3, sum(sliding_window(a, {3, 3}), {2, 3})),
    OPERATION(max_pool, max(sliding_window(a, {2, 2}, Step{2}), {2, 3})),
    UNARY(tril),
    UNARY(triu),
    ALONG_EACH_AXIS(diff),

    // Sorting, searching and counting.
    UNARY(sort),
    UNARY(argsort),
    UNARY(bincount),
    UNARY(nonzero),
    UNARY(unique_values),
    ALONG_EACH_AXIS(sort),
    ALONG_EACH_AXIS(argsort),
    BINARY(searchsorted),
    OPERATION(top_k, top_k(a, 10).indices),
    OPERATION(bincount_weighted, bincount(a, b)),
    OPERATION(histogram, histogram(a, 100).counts),
    OPERATION(histogram_edges, histogram(a, b).counts),
    OPERATION(unique_counts, unique_counts(a).counts),
    OPERATION(unique_inverse, unique_inverse(a).inverse_indices),
    OPERATION(unique_all, unique_all(a).indices),

    // Random draws.
    OPERATION(uniform, generator.uniform(a.shape())),
    OPERATION(uniform_float, generator.uniform<float>(a.shape())),
    OPERATION(normal, generator.normal(a.shape())),
    OPERATION(normal_float, generator.normal<float>(a.shape())),
    OPERATION(integers, generator.integers(a.shape(), 0, 1000)),
    OPERATION(permutation, generator.permutation(a.size())),
    OPERATION(categorical, generator.categorical(a)),

    // Contractions.
    BINARY(matmul),
    BINARY(vecdot),
    BINARY(outer),
    BINARY(convolve),
    OPERATION(tensordot, tensordot(a, b, 2)),
    OPERATION(einsum_rows, einsum("ij,ij->i", a, b)),
    OPERATION(einsum_bilinear, einsum("i,ij,j", a, b, c)),
    OPERATION(einsum_batched, einsum("bij,bjk->bik", a, b)),

    // For the targets that have no rival.
    OPERATION(embedding_mean_plan, plan_of(mean(a(b), 1))),
    OPERATION(masked_mean_plan, plan_of(mean(masked(a, b)))),
    OPERATION(extend, extended(a, item<std::int64_t>(b))),
};

}  // namespace
}  // namespace bench
