#pragma once

// A random program, and the ways to run it.

#include <algorithm>
#include <cmath>
#include <cstring>
#include <deque>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <fmt/format.h>
#include <weft/weft.hpp>

#include "runtime/plan/signature.hpp"
#include "tests/support/random/memory.hpp"

namespace weft::testing {

/// Everything that a run could have written: each buffer whole, then each new tensor.
struct Outcome {
  struct Block {
    std::string name;
    DType dtype;
    Bytes bytes;
  };
  std::vector<Block> blocks;
};

/// Where two blocks first differ, if they do. All NaNs count as one value.
template <class T>
std::string first_difference(const Outcome::Block& expected, const Outcome::Block& actual) {
  if (expected.bytes.size() != actual.bytes.size()) return expected.name + " has the wrong size";
  if (expected.bytes.empty() || std::memcmp(expected.bytes.data(), actual.bytes.data(), actual.bytes.size()) == 0)
    return "";
  std::string first;
  std::size_t differences = 0;
  for (std::size_t at = 0; at < expected.bytes.size(); at += sizeof(T)) {
    if (std::memcmp(&expected.bytes[at], &actual.bytes[at], sizeof(T)) == 0) continue;
    std::conditional_t<std::is_same_v<T, bool>, std::uint8_t, T> want{}, got{};
    std::memcpy(&want, &expected.bytes[at], sizeof(T));
    std::memcpy(&got, &actual.bytes[at], sizeof(T));
    using Shown = std::conditional_t<is_half(dtype_of<T>), float, decltype(want)>;
    if (std::isnan(Shown(want)) && std::isnan(Shown(got))) continue;
    if (differences++ == 0)
      first = fmt::format("{}[{}] is {}, not {}", expected.name, at / sizeof(T), Shown(got), Shown(want));
  }
  return differences == 0 ? ""
                          : fmt::format("{} ({} of {} differ)", first, differences, actual.bytes.size() / sizeof(T));
}

inline std::string first_difference(const Outcome& expected, const Outcome& actual) {
  for (std::size_t i = 0; i < expected.blocks.size(); ++i) {
    std::string difference = visit_real_dtype(real_dtype(expected.blocks[i].dtype), [&]<class T>(T) {
      return first_difference<T>(expected.blocks[i], actual.blocks[i]);
    });
    if (!difference.empty()) return difference;
  }
  return "";
}

struct Program {
  static constexpr std::size_t max_results = 3;

  /// One value. Later lines call it by its position: v0, v1 and so on.
  struct Line {
    std::string code;  ///< C++ that uses the public API.
    detail::NodeRef node;
    Key key;
    std::vector<std::size_t> inputs;
    std::optional<Window> window;  ///< Present if it is stored.
  };

  struct Result {
    [[nodiscard]] DType dtype() const { return target ? target->dtype : source->dtype; }
    detail::NodeRef source;
    std::size_t line;
    std::optional<Window> target;  ///< Absent for a new tensor.
  };

  /// Those from which some result is computed, in order.
  [[nodiscard]] std::vector<std::size_t> needed_lines() const {
    std::set<std::size_t> needed;
    for (const Result& result : results) needed.insert(result.line);
    for (std::size_t id = lines.size(); id-- > 0;) {
      if (needed.contains(id)) needed.insert(lines[id].inputs.begin(), lines[id].inputs.end());
    }
    return {needed.begin(), needed.end()};
  }

  [[nodiscard]] std::vector<Window> needed_windows() const {
    std::vector<Window> windows;
    for (const std::size_t id : needed_lines()) {
      if (lines[id].window) windows.push_back(*lines[id].window);
    }
    for (const Result& result : results) {
      if (result.target) windows.push_back(*result.target);
    }
    return windows;
  }

  [[nodiscard]] std::vector<const Buffer*> needed_buffers() const {
    const std::vector<Window> windows = needed_windows();
    std::vector<const Buffer*> needed;
    for (const Buffer& buffer : buffers) {
      if (std::ranges::count(windows, &buffer, &Window::buffer) > 0) needed.push_back(&buffer);
    }
    return needed;
  }

  /// The graph of one evaluation into the targets.
  [[nodiscard]] graph::Graph graph() const {
    std::deque<detail::Argument> sources;
    std::vector<detail::NodeRef> targets;
    std::vector<runtime::Store> stores;
    for (const Result& result : results) {
      const detail::Argument& source = sources.emplace_back(result.source);
      targets.push_back(result.target ? result.target->node() : runtime::allocate_node(result.dtype(), *source.layout));
      stores.push_back({&source, targets.back().get()});
    }
    runtime::FlatCall call;
    call.flatten(stores);
    return call.to_graph();
  }

  /// One evaluation, straight into the targets.
  [[nodiscard]] Outcome run() const { return outcome(evaluate(true)); }

  /// What assignment means: evaluates into new tensors, and then copies them to the targets in order.
  [[nodiscard]] Outcome run_through_copies() const {
    const std::vector<detail::NodeRef> tensors = evaluate(false);
    for (std::size_t i = 0; i < results.size(); ++i) {
      if (!results[i].target) continue;
      store(*results[i].target, static_cast<const std::byte*>(tensors[i]->data), tensors[i]->layout->shape);
    }
    return outcome(tensors);
  }

  [[nodiscard]] Explanation explain() const {
    std::deque<Tensor<bool>> owners;
    std::vector<detail::Target> targets;
    for (const Result& result : results) {
      detail::Target& target = targets.emplace_back(owners.emplace_back());
      target.dtype = result.dtype();
      *target.owner = detail::empty_node(target.dtype);
      if (!result.target) continue;
      target.owner = nullptr;
      target.window = result.target->node();
    }
    switch (results.size()) {
      case 1: return detail::explain_each(targets.data(), {results[0].source});
      case 2: return detail::explain_each(targets.data(), {results[0].source, results[1].source});
      default: return detail::explain_each(targets.data(), {results[0].source, results[1].source, results[2].source});
    }
  }

  /// The buffers as they are now, and the new tensors.
  [[nodiscard]] Outcome outcome(const std::vector<detail::NodeRef>& tensors) const {
    Outcome all;
    for (const Buffer& buffer : buffers) {
      all.blocks.push_back({fmt::format("buffer{}", buffer.id), buffer.dtype, buffer.contents()});
    }
    for (std::size_t i = 0; i < results.size(); ++i) {
      if (results[i].target) continue;
      const auto* const first = static_cast<const std::byte*>(tensors[i]->data);
      const std::int64_t bytes = tensors[i]->layout->size * size_of(tensors[i]->dtype);
      all.blocks.push_back({fmt::format("result{}", i), tensors[i]->dtype, Bytes(first, first + bytes)});
    }
    return all;
  }

  std::deque<Buffer> buffers;
  std::vector<Line> lines;
  std::vector<Result> results;

 private:
  [[nodiscard]] std::vector<detail::NodeRef> evaluate(bool into_targets) const {
    for (const Buffer& buffer : buffers) buffer.reset();
    std::vector<detail::NodeRef> nodes(results.size());
    std::deque<detail::Argument> sources;
    std::vector<detail::Assignment> assignments;
    for (std::size_t i = 0; i < results.size(); ++i) {
      const bool is_window = into_targets && results[i].target;
      if (is_window) nodes[i] = results[i].target->node();
      assignments.push_back({&sources.emplace_back(results[i].source), results[i].dtype(), nodes[i].get(),
                             is_window ? nullptr : &nodes[i]});
    }
    detail::evaluate(assignments.data(), assignments.size(), detail::Site::current());
    return nodes;
  }
};

}  // namespace weft::testing
