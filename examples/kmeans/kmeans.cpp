// Clusters the rows of a matrix: a greedy k-means++ start, then Lloyd's algorithm until no label changes.

#include <charconv>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <stdexcept>
#include <string_view>
#include <utility>

#include <fmt/format.h>

#include <weft/weft.hpp>

#include "../common/processes.hpp"

namespace {

using namespace weft;
using std::int64_t;
using Clock = std::chrono::steady_clock;

Processes processes;

template <class... Values>
void report(fmt::format_string<Values...> format, Values&&... values) {
  if (processes.is_first) fmt::print(format, std::forward<Values>(values)...);
  std::fflush(stdout);
}

/// From each row of `a` to each row of `b`. It is lazy: it fuses into whatever reads it, and no pair is ever stored.
auto squared_distances(const auto& a, const auto& b) {
  const auto d = a(_, newaxis) - b;
  return sum(d * d, -1);
}

/// Draws a few rows with odds in proportion to their squared distance from the centres so far, keeps the one that
/// helps most, and repeats. Gives fewer than `k` centres if there are fewer distinct rows.
template <class T>
Tensor<T> choose_centres(const Tensor<T>& points, int64_t k) {
  Generator rng(0);  // A fixed seed: the same file gets the same labels.
  const int tries = 2 + static_cast<int>(std::log(k));
  Tensor centres = zeros(spec<T>({k, points.shape(1)}, points.device(), {SplitAxis::none}));  // Whole on every process.

  centres[0] = points[item(rng.integers(1, 0, points.shape(0)))];
  Tensor nearest = squared_distances(centres(slice(1)), points)[0];
  for (int64_t found = 1; found < k; ++found) {
    const Tensor odds = cumulative_sum(astype<double>(nearest));
    const double total = item(odds[-1]);
    if (total == 0) return centres(slice(found));
    // The fractions are in (0, 1], so a row whose odds are zero is never drawn.
    const Tensor candidates = points(searchsorted(odds, (1 - rng.uniform(tries)) * total));
    const Tensor outcomes = minimum(nearest, squared_distances(candidates, points));
    const int64_t best = item(argmin(sum(astype<double>(outcomes), 1)));
    centres[found] = candidates[best];
    nearest = outcomes[best];
  }
  return centres;
}

/// Moves each centre to the mean of its points. Those that have none move to the points that are served worst.
template <class T>
void move_centres(Tensor<T>& centres, const Tensor<T>& points, const Tensor<int64_t>& labels, const Tensor<T>& errors) {
  const Tensor counts = bincount(labels, MinLength{centres.shape(0)});
  Tensor sums = zeros_like<double>(centres);
  sums(labels) += points;
  centres = sums / counts(_, newaxis);
  const int64_t unused = item(count_nonzero(counts == 0));
  if (unused > 0) centres(counts == 0) = points(top_k(errors, unused).indices);
}

double milliseconds_since(Clock::time_point start) {
  return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

template <class T>
Tensor<int64_t> cluster(const Tensor<T>& points, int64_t k) {
  auto start = Clock::now();
  Tensor centres = choose_centres(points, k);
  report("chose {} centres in {:.1f} ms, working in {}\n", centres.shape(0), milliseconds_since(start),
         name_of(points.dtype()));
  if (centres.shape(0) < k && processes.is_first)
    fmt::print(stderr, "kmeans: warning: only {} rows are distinct\n", centres.shape(0));

  // A formula, which reads the centres as they are each time it is evaluated.
  const auto distances = squared_distances(points, centres);
  Tensor labels = full_like<int64_t>(points(_, 0), -1);
  constexpr int max_iterations = 10'000;  // Rounding could make two labellings alternate for ever.
  start = Clock::now();
  for (int iteration = 1;; ++iteration) {
    auto [nearest, errors] = eval(argmin(distances, 1), min(distances, 1));
    const int64_t moved = item(count_nonzero(nearest != labels));
    labels = std::move(nearest);
    const bool is_last = moved == 0 || iteration == max_iterations;
    if (iteration < 10 || iteration % 10 == 0 || is_last) {
      report("iteration {:4}: inertia {:.7g}, {} moved\n", iteration, item(sum(astype<double>(errors))), moved);
    }
    if (is_last) {
      report("{} after {} iterations in {:.1f} ms\n", moved == 0 ? "converged" : "still not converged", iteration,
             milliseconds_since(start));
      return labels;
    }
    move_centres(centres, points, labels, errors);
  }
}

/// Works in float where that holds the data and its squares, and otherwise in double.
Tensor<int64_t> cluster(const AnyTensor& data, int64_t k) {
  const Lazy<double> values = data;
  const double largest = item(max(abs(values)));
  if (!std::isfinite(largest)) throw std::runtime_error("the matrix holds NaN or infinity");
  const auto is_within = [largest](double limit) { return largest == 0 || (1 / limit < largest && largest < limit); };
  if (!is_within(1e140))
    throw std::runtime_error(fmt::format("values of {:g} cannot be squared; rescale them", largest));
  const bool fits_float = result_type(data.dtype(), DType::Float32) == DType::Float32 && is_within(1e12);
  return fits_float ? cluster(Tensor<float>(values), k) : cluster(Tensor<double>(values), k);
}

AnyTensor load_matrix(const char* path) {
  AnyTensor data = load(path, processes.device);
  if (data.ndim() == 2 && data.size() != 0) return data;
  throw std::runtime_error(
      fmt::format("'{}' has shape {}, but must be a matrix with a point in each row", path, to_string(data.shape())));
}

int64_t parse_k(std::string_view text, int64_t rows) {
  int64_t k = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), k).ptr != text.data() + text.size() || k < 1 ||
      k > rows) {
    throw std::runtime_error(fmt::format("K must be a whole number from 1 to the {} rows, not '{}'", rows, text));
  }
  return k;
}

}  // namespace

int main(int argc, char** argv) try {
  processes = choose_processes(argc, argv);
  if (argc != 4) {
    fmt::print(stderr, "usage: kmeans [--mpi] FILE.npy K LABELS.npy\n");
    return 2;
  }
  const AnyTensor data = load_matrix(argv[1]);
  const int64_t k = parse_k(argv[2], data.shape(0));
  report("{}: {} rows of {} {} values\n", argv[1], data.shape(0), data.shape(1), name_of(data.dtype()));
  save(argv[3], cluster(data, k));
  report("wrote {}\n", argv[3]);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "kmeans: %s\n", error.what());
  return 1;
}
