#include <doctest/doctest.h>

#include <algorithm>
#include <regex>
#include <sstream>
#include <string>
#include <vector>

#include <weft/weft.hpp>

#include "tests/support/checks.hpp"
#include "tests/support/data.hpp"
#include "tests/support/settings.hpp"

namespace weft::testing {
namespace {

bool mentions(const std::string& text, const char* word) { return text.find(word) != std::string::npos; }

std::string printed(const Explanation& explanation) {
  std::ostringstream out;
  out << explanation;
  return out.str();
}

Verdict says(const Explanation& why, const char* words) { return {mentions(why.loops(), words) ? "" : why.loops()}; }

/// Whether every array that weft adds has a reason, and so has the end of every loop nest but the last.
Verdict gives_every_reason(const Explanation& why) {
  std::vector<std::string> lines;
  std::istringstream text(why.loops());
  for (std::string line; std::getline(text, line);) lines.push_back(line);
  const auto ends_in_reason = [](const std::string& line) {
    return std::ranges::count(line.substr(line.rfind(':')), ' ') >= 3;
  };
  int nests = 0;
  for (std::size_t i = 1; i < lines.size(); ++i) {
    const bool is_added_array =
        nests == 0 && (lines[i].starts_with("  temporary") || lines[i].starts_with("  scratch"));
    if (is_added_array && !ends_in_reason(lines[i])) return {why.loops()};
    if (lines[i].starts_with(' ') || nests++ == 0) continue;
    if (!lines[i - 1].starts_with("  # Not fused with what follows:") || !ends_in_reason(lines[i - 1]))
      return {why.loops()};
  }
  return {nests >= why.kernels ? "" : why.loops()};
}

TEST_CASE("explain runs nothing") {
  Tensor<float> a = {1, 2};
  Tensor<float> reshaped;
  const Stats before = stats();
  CHECK(explain(into(a, reshaped), a + 1, a * 2).kernels == 1);
  CHECK(holds(a, {1, 2}));
  CHECK(reshaped.shape() == Shape{0});
  CHECK(stats().interpreted == before.interpreted);

  const auto too_large_to_run = broadcast_to(a, {1 << 20, 1 << 20, 2}) + 1;
  CHECK(explain(too_large_to_run).kernels == 1);
}

TEST_CASE("a convolution's inner loop divides nothing") {
  const Tensor planes = noise({2, 64, 28, 28}), pixels = noise({30, 30, 64});
  const Tensor filters = noise({64, 64, 3, 3}), taps = noise({3, 3, 64, 32});
  const auto windows = [](const auto& x, const Axes& axes) { return sliding_window(x, {3, 3}, axes); };
  const Explanation convolutions[] = {
      explain(einsum("nchwij,ocij->nohw", windows(pad(planes, {{0, 0}, {0, 0}, {1, 1}, {1, 1}}), {2, 3}), filters)),
      explain(einsum("hwcij,ijco->hwo", windows(pad(pixels, {{1, 1}, {1, 1}, {0, 0}}), {0, 1}), taps)),
      explain(einsum("hwcij,ijco->hwo", windows(pixels, {0, 1}), taps))};
  for (const Explanation& why : convolutions) {
    const std::string loops = why.loops();
    INFO(loops);
    // The window's quotients are in a table. Those of a patch's rows, K, do not change in the loop over the depth.
    CHECK(std::regex_search(loops, std::regex(R"(offset\d+ = scratch\d+\[)")));
    std::istringstream lines(loops);
    for (std::string line; std::getline(lines, line);) {
      if (!mentions(line, ".flat[") || !mentions(line, "offset")) continue;
      CHECK_FALSE(std::regex_search(line, std::regex(R"(\b[ijkl]\b[^(]*//)")));
    }
  }
}

TEST_CASE("an explanation prints its loops, its IR and its assembly") {
  const Tensor x = noise({1234});
  const Explanation why = explain(sqrt(x) + 1);
  CHECK(mentions(why.loops(), "1234"));
  CHECK(mentions(why.loops(), "sqrt"));
  CHECK(mentions(printed(why), why.loops().c_str()));
  CHECK(mentions(why.llvm_ir(), "define"));
  CHECK(mentions(why.llvm_ir(), " x float>"));
  CHECK(mentions(why.assembly(), "sqrt"));
}

TEST_CASE("a tail of unknown length takes masked moves, and no branch for each lane") {
  const SavedSettings saved;
  // Tiles overlap by two elements, so the last one has another tail than the rest.
  const auto costly = exp(empty<float>({1'000'003}));
  const auto stencil = costly(slice(2, _)) + costly(slice(1, -1)) + costly(slice(-2));
  for (const std::string& name : available_targets()) {
    if (name != "x86-64-v3" && name != "x86-64-v4") continue;
    set_target(name);
    const std::string code = explain(stencil).assembly();
    CHECK(mentions(code, name == "x86-64-v3" ? "vmaskmovps" : "} {z}"));
    CHECK_FALSE(mentions(code, "vextractps"));
  }
}

TEST_CASE("an explanation reads as loops over the axes") {
  const Explanation why = explain(noise({30, 64}) + noise({64}));
  CHECK(says(why, "1 kernel, 0 bytes of temporaries\n"));
  CHECK(says(why, "in0: float32 (30, 64), strides (64, 1)\n"));
  CHECK(says(why, "for i in 0..30:"));
  CHECK(says(why, "for j in 0..64:"));
  CHECK(says(why, "out0[i, j] = in0[i, j] + in1[j]\n"));
  CHECK_FALSE(says(why, "Not fused"));
}

TEST_CASE("an explanation shows tiles and threads") {
  const SavedSettings saved;
  const Tensor large = empty<float>({1 << 20});
  set_num_threads(3);
  CHECK(says(explain(large + 1), " tiles on 3 threads:\n  for I in 0..1048576 by "));
  CHECK(says(explain(large + 1), "out0[I + i] = in0[I + i] + "));
  CHECK(says(explain(noise({16}) + 1), "kernel 1, 1 tile on 1 thread:"));
  set_num_threads(1);
  CHECK(says(explain(large + 1), " on 1 thread:"));
}

TEST_CASE("an explanation shows the lanes of the target's vectors") {
  const SavedSettings saved;
  for (const std::string& name : available_targets()) {
    set_target(name);
    const Explanation floats = explain(noise({1024}) + 1), doubles = explain(noise<double>({1024}) + 1);
    CHECK(says(floats, name == "x86-64-v2" ? " 4 lanes" : name == "x86-64-v3" ? " 8 lanes" : " lanes"));
    CHECK(says(doubles, name == "x86-64-v2" ? " 2 lanes" : name == "x86-64-v3" ? " 4 lanes" : " lanes"));
  }
}

TEST_CASE("an explanation says what scratch holds") {
  const Tensor a = empty<float>({1024, 1024}), b = empty<float>({1024, 1024});
  const auto e = exp(a - max(a, -1, keepdims));
  const Explanation rows = explain(e / sum(e, -1, keepdims));
  CHECK(rows.scratch_bytes >= 1024 * 4);
  CHECK(says(rows, "for each thread: holds the max along axis 1\n"));
  CHECK(says(rows, "for each thread: holds a value that would be costly to compute"));
  CHECK(says(rows, "for each thread: holds the sum along axis 1\n"));
  CHECK(says(explain(a + transpose(b)), "for each thread: holds a transposed block"));
}

TEST_CASE("an explanation gives the reason for a temporary, and for the end of a kernel") {
  Tensor a = empty<float>({1024, 1024});
  const Explanation overlap = explain(into(a), transpose(a));
  CHECK(says(overlap, "2 kernels, 4194304 bytes of temporaries\n"));
  CHECK(says(overlap, "temporary0: float32 (1024, 1024), 4194304 bytes: the target overlaps an operand"));
  CHECK(says(overlap, "every operand must be read before a target that overlaps it is written.\nkernel 2, "));

  const Tensor v = empty<float>({1 << 20});
  const Explanation centred = explain(v - mean(v));
  CHECK(says(centred, "4 bytes: holds the sum along axis 0\n"));
  CHECK(says(centred, "\nto finish kernel 1, "));
  CHECK(says(centred, "needs its values along a whole axis"));
  CHECK(says(explain(v + 1, a + 1), "another shape"));
}

TEST_CASE("no boundary or temporary lacks a reason") {
  Tensor a = empty<float>({1024, 1024}), b = empty<float>({1024, 1024}), v = empty<float>({1 << 20});
  const auto centred = v - mean(v);
  Lazy<float> long_chain = a + 1;
  for (int step = 0; step < 300; ++step) long_chain = sin(long_chain) + b;
  const Explanation explanations[] = {
      explain(centred / sqrt(mean(centred * centred))),
      explain(a - mean(a, 0)),
      explain(sum(a, 0) + sum(a, 1)),
      explain(sum(a, 0), sum(a, 1), max(v)),
      explain(argmax(v), v + 1, a(slice(0, 3)) * 2),
      explain(reshape(transpose(a + b), {1 << 20}) + v),
      explain(into(a), transpose(a)),
      explain(into(a, b), transpose(b), flip(a)),
      explain(into(v(slice(1, _))), v(slice(_, -1)) + sum(v)),
      explain(long_chain),
  };
  for (const Explanation& why : explanations) CHECK(gives_every_reason(why));
}

TEST_CASE("an explanation is a value that outlives its operands") {
  Explanation copy = explain(noise({3}) + 1);
  {
    const Explanation original = explain(sum(noise({777})));
    copy = original;
  }
  CHECK(mentions(copy.loops(), "777"));
  CHECK_FALSE(copy.assembly().empty());
}

TEST_CASE("explain checks shapes as assign does") {
  Tensor a = noise({2, 3});
  CHECK_ERROR(ShapeError, explain(into(a[0]), a + 1), "(3,)", "(2, 3)");
}

}  // namespace
}  // namespace weft::testing
