#pragma once

// A workload is a function from tensors to an expression, or to a tuple of them, spelled as in workloads.py.

#include <functional>
#include <memory>
#include <string>
#include <tuple>
#include <vector>

#include <weft/weft.hpp>

#include "benchmarks/registry.hpp"

namespace bench {

using Arrays = std::vector<weft::AnyTensor>;

/// A workload that writes into tensors which exist already, so that the C++ rivals can use the same memory.
struct InPlace {
  Arrays inputs, outputs;
  std::function<void()> run;
};

/// A workload with its inputs. The last two members are empty if its expressions are not the job's to show.
struct Job {
  /// Builds the expressions, evaluates them into new tensors and drops those, as a call of a peer does.
  std::function<void()> run;
  std::function<Arrays()> results;
  std::function<weft::Explanation()> explain = nullptr;
  std::function<InPlace()> in_place = nullptr;
};

using Workloads = Registry<std::function<Job(const Arrays& inputs)>>;

/// The workload NAME.SUFFIX has the formula of NAME.
Job job_of(const std::string& name, const Arrays& inputs);

/// Whether any of them is float64.
bool has_doubles(const Arrays& arrays);

/// Calls `function` with a tuple's members, or with the one value that is no tuple.
template <class Function, class Values>
auto spread(Function function, const Values& values) {
  if constexpr (weft::Expression<Values>) {
    return function(values);
  } else {
    return std::apply(function, values);
  }
}

/// `build` gives an expression for each of the new `outputs`.
template <class... Ts>
InPlace writing_into(auto build, Arrays inputs, weft::Tensor<Ts>... outputs) {
  const auto run = [build, targets = weft::into(outputs.view()...)] {
    spread([&](const auto&... xs) { weft::assign(targets, xs...); }, build());
  };
  return {std::move(inputs), Arrays{std::move(outputs)...}, run};
}

/// `formula` takes a tensor of each of the `Ts`.
template <class... Ts>
Job make_typed_job(auto formula, const Arrays& arrays) {
  if (arrays.size() != sizeof...(Ts)) {
    throw weft::Error("expected " + std::to_string(sizeof...(Ts)) + " inputs, not " + std::to_string(arrays.size()));
  }
  auto next = arrays.begin();
  using Inputs = std::tuple<weft::Tensor<Ts>...>;
  const auto inputs = std::make_shared<Inputs>(Inputs{weft::Tensor<Ts>((next++)->as<Ts>())...});
  const auto build = [formula, inputs] { return std::apply(formula, *inputs); };
  const auto evaluate = [build] { return spread([](const auto&... xs) { return weft::eval(xs...); }, build()); };
  const auto in_place = [build, inputs] {
    const Arrays shared = std::apply([](const auto&... xs) { return Arrays{xs...}; }, *inputs);
    return spread(
        [&]<class... Xs>(const Xs&... xs) {
          return writing_into(build, shared, weft::empty<weft::element_t<Xs>>(xs.shape())...);
        },
        build());
  };
  return {
      .run = evaluate,
      .results = [evaluate] { return spread([](const auto&... xs) { return Arrays{xs...}; }, evaluate()); },
      .explain = [build] { return spread([](const auto&... xs) { return weft::explain(xs...); }, build()); },
      .in_place = in_place,
  };
}

template <class Result, class... Ts>
Job make_job(Result (*formula)(const weft::Tensor<Ts>&...), const Arrays& arrays) {
  return make_typed_job<Ts...>(formula, arrays);
}

auto with_formula(auto* formula) {
  return [formula](const Arrays& inputs) { return make_job(formula, inputs); };
}

/// The inputs' dtypes choose between a formula's two instances.
auto in_either(auto* in_float, auto* in_double) {
  return [=](const Arrays& inputs) {
    return has_doubles(inputs) ? make_job(in_double, inputs) : make_job(in_float, inputs);
  };
}

/// The same, with a third for bfloat16.
auto in_any(auto* in_float, auto* in_double, auto* in_bfloat16) {
  return [=](const Arrays& inputs) {
    return inputs[0].dtype() == weft::DType::BFloat16 ? make_job(in_bfloat16, inputs)
                                                      : in_either(in_float, in_double)(inputs);
  };
}

/// Takes a cotangent after the formula's inputs, and gives the result and then a gradient for each of them.
template <class Result, class... Ts>
auto with_vjp(Result (*formula)(const weft::Tensor<Ts>&...)) {
  using Cotangent = weft::element_t<Result>;
  const auto both_passes = [formula](const weft::Tensor<Ts>&... inputs, const weft::Tensor<Cotangent>& cotangent) {
    const Result result = formula(inputs...);
    return spread([&](const auto&... gradients) { return std::tuple(result, gradients...); },
                  weft::vjp(result, cotangent, inputs...));
  };
  return [both_passes](const Arrays& inputs) { return make_typed_job<Ts..., Cotangent>(both_passes, inputs); };
}

}  // namespace bench
