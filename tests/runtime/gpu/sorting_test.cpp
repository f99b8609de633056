// Sorts and searches, and the sums of scatters, which rest on them.

#include "tests/runtime/gpu/support.hpp"
#include "tests/support/settings.hpp"

namespace weft::testing {
namespace {

/// With many ties, both zeros and NaNs.
Tensor<float> awkward(const Shape& shape) {
  const Tensor x = sample(shape);
  return where(abs(x) > 1.95, copysign(nan32, x), round(x * 20) / 8);
}

TEST_CASE("sorts are stable, within a tile and across several") {
  const SavedSettings saved;
  for (const Shape& shape : {Shape{700, 7}, Shape{3, 2048}, Shape{2, 2049}, Shape{1, 13'001}}) {
    CAPTURE(to_string(shape));
    set_specialization(shape[1] % 2 == 0 || shape[0] == 2 ? Specialization::always : Specialization::never);
    AGREES((auto& a), argsort(a), awkward(shape));
    AGREES((auto& a), sort(a, -1, descending), eval(astype<double>(awkward(shape))));
  }
  AGREES((auto& a), argsort(a, 0, descending), eval(astype<std::int8_t>(sample({300, 9}) * 60)));
  AGREES((auto& a), sort(a), eval(astype<std::int64_t>(sample({5000}) * 1e18)));
  AGREES((auto& a), argsort(a > 0), sample({100}));
}

TEST_CASE("top_k and median") {
  for (const std::int64_t k : {1, 50, 2500}) AGREES((auto& a), top_k(a, k).indices, awkward({9000}));
  AGREES((auto& a), top_k(a, 3, 0, smallest).values, awkward({40, 30}));
  AGREES((auto& a), median(a, 1), awkward({200, 6}));
  AGREES((auto& a), median(a), sample<double>({4101}));
}

TEST_CASE("searches") {
  for (const Side side : {Side::left, Side::right})
    AGREES((auto& a, auto& b), searchsorted(sort(a), b, side), awkward({1000}), awkward({30, 20}));
  AGREES((auto& a), searchsorted(sort(a), 0.5), sample({1}));
}

const auto added = [](auto& target, auto& at, auto& values) {
  target(at) += values;
  return target;
};

TEST_CASE("additions to one element keep the CPU's order") {
  CHECK(agrees(added, sample({50, 40}), sample_indices({300}, 50), sample({300, 40}, 1)));
  CHECK(agrees(added, sample<double>({30}), sample_indices({60, 70}, 30), sample<double>({60, 70})));
  CHECK(agrees(added, eval(astype<bfloat16>(sample({9}))), sample_indices({500}, 9),
               eval(astype<bfloat16>(sample({500})))));
  AGREES((auto& a, auto& i), grad(sum(exp(take_along_axis(a, i, 1))), a), sample({7, 20}), sample_indices({7, 90}, 20));
}

TEST_CASE("very many are added in pieces, the same each time") {
  Tensor ids = sample_indices({6000}, 5);
  ids(slice(_, 700)) = 6;
  const Tensor eighths = round(sample({6000, 3}) * 8) / 8;
  CHECK(agrees(added, ones<float>({8, 3}), ids, eighths));
  CHECK(agrees(added, ones<std::int16_t>({8, 3}), ids, eval(astype<std::int16_t>(eighths * 900))));
  const auto sums = [&] { return at(zeros<float>(8).to(gpu), ids.to(gpu)).add(sample({6000}).to(gpu)); };
  CHECK(holds(sums().to(cpu), sums().to(cpu)));
  CHECK_FALSE(has(explain(sums()).loops(), "atomically"));

  const SavedSettings saved;
  set_gpu_options({.atomic_sums = true});
  CHECK(has(explain(sums()).loops(), "atomically"));
  CHECK(agrees(added, ones<float>({8, 3}), ids, eighths));
}

}  // namespace
}  // namespace weft::testing
