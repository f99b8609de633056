// explain, the profiler and the caches.

#include "tests/frontend/io/scratch.hpp"
#include "tests/runtime/gpu/support.hpp"
#include "tests/support/settings.hpp"

namespace weft::testing {
namespace {

TEST_CASE("explain shows the GPU's plan") {
  const View x = empty(spec<float>({4096, 1024}, gpu));
  const Explanation plan = explain(softmax(x, 1));
  CHECK(plan.kernels == 1);
  CHECK(plan.temporary_bytes == 0);
  CHECK(plan.scratch_bytes > 0);
  CHECK(has(plan.loops(), "of 128 threads"));
  CHECK(has(plan.loops(), "in shared memory"));
  CHECK(has(plan.assembly(), "shfl.sync"));
  CHECK(has(plan.llvm_ir(), "ptx_kernel"));
  CHECK(explain(tanh(matmul(x, transpose(x)) + 1)).temporary_bytes == 0);
  CHECK(has(explain(sort(x)).loops(), "argsort("));
}

TEST_CASE("the profiler has a row for each kernel, against the GPU's limits") {
  const Tensor x = sample({64, 100}).to(gpu);
  const Profiler profiler;
  for (int i = 0; i < 3; ++i) eval(x * x + 1);
  const Report report = profiler.report();
  REQUIRE(report.rows.size() == 1);
  const ProfileRow& row = report.rows[0];
  CHECK(row.device == gpu);
  CHECK(row.calls == 3);
  CHECK(row.bytes == 2 * x.nbytes());
  CHECK(row.memory_level == "GPU");
  CHECK(has(to_string(report), "cuda:0"));
  const Scratch folder;
  profiler.save_html(folder / "page.html");
  CHECK(has(contents_of(folder / "page.html"), ".entry"));
}

TEST_CASE("plans are kept apart from the CPU's, evicted, and loaded from disk") {
  const SavedSettings saved;
  const Scratch folder;
  set_cache_dir((folder / "cache").string());
  const Tensor x = sample({7, 11});
  const Tensor g = x.to(gpu);
  const auto run = [](const Tensor<float>& on) { return item(sum(on * on - 3)); };
  CHECK(plans_compiled_by([&] { CHECK(run(x) == run(g)); }) == 2);
  CHECK(plans_compiled_by([&] { run(g); }) == 0);
  set_code_cache_limit(0);
  eval(g - 1);
  const std::int64_t loaded = stats().loaded;
  CHECK(plans_compiled_by([&] { CHECK(run(g) == run(x)); }) == 0);
  CHECK(stats().loaded == loaded + 2);
  set_cache_dir("off");
}

}  // namespace
}  // namespace weft::testing
