// Large expressions that would be slow if they were computed as they are written, or planned without their sizes.

#include "benchmarks/cliffs/race.hpp"
#include "benchmarks/workloads/windows.hpp"

namespace bench {
namespace {

using namespace weft;

Tensor<std::uint8_t> picture_of(std::int64_t height, std::int64_t width) {
  return Generator(0).integers<std::uint8_t>({height, width, 3}, 0, 256);
}

Figures blur_of_any_size(double budget) {
  const Tensor picture = picture_of(1500, 2000);
  const Tensor taps = full<float>({7}, 1.0f / 7);
  const Function any = compile([](const auto& x, const auto& weights) { return blur(x, weights); },
                               spec<std::uint8_t>({-1, -1, 3}), spec<float>({7}));
  return race(
      budget, [&] { static_cast<void>(any(picture, taps)); }, [&] { static_cast<void>(eval(blur(picture, taps))); });
}

Figures convolution_of_any_batch(double budget) {
  Generator rng(0);
  const Tensor x = rng.normal<float>({1, 64, 56, 56}), filters = rng.normal<float>({64, 64, 3, 3});
  const Function any = compile([](const auto& a, const auto& b) { return convolution(a, b); },
                               spec<float>({-1, 64, 56, 56}), spec<float>({64, 64, 3, 3}));
  return race(
      budget, [&] { static_cast<void>(any(x, filters)); }, [&] { static_cast<void>(eval(convolution(x, filters))); });
}

/// A named target is planned for 8 cores, as weft-aot does.
Figures blur_for_a_named_target(double budget) {
  const Lazy<std::uint8_t> blurred = blur(picture_of(1500, 2000), Tensor(full<float>({7}, 1.0f / 7)));
  const std::string before = target();
  const auto on = [&](const char* name) {
    return [&, name] {
      set_target(name);
      static_cast<void>(eval(blurred));
      set_target(before);
    };
  };
  set_specialization(Specialization::always);
#ifdef __aarch64__
  return race(budget, on("aarch64"), on("native"));
#else
  return race(budget, on("x86-64-v3"), on("native"));
#endif
}

Figures whole_power(double budget) {
  const Tensor x = Generator(0).uniform({1'000'000});
  return race_spellings(budget, [&] { return pow(x, 4); }, [&] { return square(square(x)); });
}

Figures scattered_contraction(double budget) {
  const Tensor x = Generator(0).normal({8, 8, 8, 8, 8, 8});
  return race_spellings(
      budget, [&] { return reshape(tensordot(x, x, {1, 3, 5}, {0, 2, 4}), {512, 512}); },
      [&] {
        Tensor sorted = permute_dims(x, {0, 2, 4, 1, 3, 5});
        return matmul(sorted.view({512, 512}), sorted.view({512, 512}));
      });
}

Figures row_of_a_product(double budget) {
  const Tensor m = Generator(0).normal({1000, 1000});
  return race_spellings(budget, [&] { return matmul(m, m)[3]; }, [&] { return matmul(m[3], m); });
}

Figures gather_from_a_product(double budget) {
  const Tensor m = Generator(0).normal({1000, 1000});
  const Tensor<std::int64_t> rows = {3, 700, 12};
  return race_spellings(budget, [&] { return tanh(matmul(m, m))(rows); }, [&] { return tanh(matmul(m(rows), m)); });
}

Figures reflected_border(double budget) {
  const Tensor picture = picture_of(2000, 2000);
  const PadWidths widths = {{8, 8}, {8, 8}, {0, 0}};
  return race_formulas(
      budget, [&] { return pad(picture, widths, PadMode::reflect); }, [&] { return pad(picture, widths); });
}

Figures short_median(double budget) {
  const Tensor picture = picture_of(2000, 2000);
  const auto windows = sliding_window(picture(slice(500), slice(500)), {3, 3}, Axes{0, 1});
  return race_formulas(
      budget, [&] { return astype<std::uint8_t>(median(windows, {3, 4})); }, [&] { return max(windows, {3, 4}); });
}

Figures search_in_a_column(double budget) {
  const Tensor table = broadcast_to(arange<double>(4'000'000)(_, newaxis), {4'000'000, 2});
  const Tensor column = table(_, 0), needle = {7.5};
  return race_spellings(
      budget, [&] { return searchsorted(table(_, 0), needle); }, [&] { return searchsorted(column, needle); });
}

Figures many_draws(double budget) {
  Generator rng(0);
  const Tensor logits = rng.normal({5000});
  return race_formulas(
      budget, [&] { return rng.categorical(broadcast_to(logits, {5000, 5000})); },
      [&] { return searchsorted(eval(cumulative_sum(softmax(logits))), rng.uniform({5000})); });
}

Figures early_any(double budget) {
  const Tensor x = Generator(0).normal({4000, 2000});
  return race_formulas(budget, [&] { return any(x > 1); }, [&] { return any(x > 100); });
}

Figures sparse_masked_write(double budget) {
  Tensor x = Generator(0).normal({4000, 2000});
  const Tensor few = x > 4;
  return race(budget, [&] { x(few) = 0; }, [&] { x += 1; });
}

const Probes registered = {
    {"cliff_blur_of_any_size", blur_of_any_size},
    {"cliff_convolution_of_any_batch", convolution_of_any_batch},
    {"cliff_blur_for_a_named_target", blur_for_a_named_target},
    {"cliff_whole_power", whole_power},
    {"cliff_scattered_contraction", scattered_contraction},
    {"cliff_row_of_a_product", row_of_a_product},
    {"cliff_gather_from_a_product", gather_from_a_product},
    {"cliff_reflected_border", reflected_border},
    {"cliff_short_median", short_median},
    {"cliff_search_in_a_column", search_in_a_column},
    {"cliff_many_draws", many_draws},
    {"cliff_early_any", early_any},
    {"cliff_sparse_masked_write", sparse_masked_write},
};

}  // namespace
}  // namespace bench
