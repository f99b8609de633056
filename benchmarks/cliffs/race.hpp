#pragma once

// Ordinary code beside a reference that does the same work, or more. cliffs.py has the limit of each ratio.

#include <weft/weft.hpp>

#include "benchmarks/program/measure.hpp"

namespace bench {

/// The two take turns for that long, so that the machine's noise falls on both.
inline Figures race(double budget, const Call& natural, const Call& reference) {
  const auto sampler_of = [](const Call& call) {
    call();
    const auto calls = std::max<std::int64_t>(1, static_cast<std::int64_t>(0.005 / seconds_of(call)));
    return [&call, calls] { return seconds_of(call, calls); };
  };
  const auto first = sampler_of(natural), second = sampler_of(reference);
  std::vector<double> ours, theirs;
  const auto end = std::chrono::steady_clock::now() + std::chrono::duration<double>(budget);
  do {
    ours.push_back(first());
    theirs.push_back(second());
  } while (std::chrono::steady_clock::now() < end);
  return Figures().number("seconds", median_of(ours)).number("reference_seconds", median_of(theirs));
}

/// Each of the two builds an expression, which is evaluated by a plan for its own shape.
Figures race_formulas(double budget, auto natural, auto reference) {
  weft::set_specialization(weft::Specialization::always);
  return race(budget, [&] { static_cast<void>(eval(natural())); }, [&] { static_cast<void>(eval(reference())); });
}

/// The same, but throws if their values differ.
Figures race_spellings(double budget, auto natural, auto reference) {
  const weft::Tensor<double> got = weft::astype<double>(natural()), want = weft::astype<double>(reference());
  if (got.shape() != want.shape() || !allclose(got, want, 1e-4, 1e-3)) throw weft::Error("the two spellings differ");
  return race_formulas(budget, natural, reference);
}

}  // namespace bench
