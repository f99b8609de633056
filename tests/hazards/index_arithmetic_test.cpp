#include <doctest/doctest.h>

#include <sys/resource.h>
#include <cstdint>
#include <cstring>

#include <fmt/format.h>
#include <weft/weft.hpp>

#include "tests/frontend/io/scratch.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/data.hpp"
#include "tests/support/settings.hpp"
#include "tests/support/soak.hpp"
#include "tests/support/tiling.hpp"

namespace weft::testing {
namespace {

TEST_CASE("positions past 2^31 are reached") {
  const SavedSettings saved;
  set_backend(Backend::jit);  // The interpreter would store every node of this size.
  constexpr std::int64_t size = (std::int64_t{1} << 31) + 8;
  Tensor a = zeros<std::uint8_t>({size});
  a(-1) = 7;
  CHECK(item(max(a + 1)) == 8);
  CHECK(item(argmax(a)) == 2'147'483'655);

  for (const Specialization choice : {Specialization::always, Specialization::never}) {
    set_specialization(choice);
    CHECK(holds(a(slice(_, _, size - 1)) + 1, {1, 8}));
    CHECK(holds((a + 1)(slice(-2, _)), {1, 8}));
    CHECK(holds(reshape(a + 1, {2, -1})(_, -1), {1, 8}));
  }
}

/// A matrix whose long form has over 2^31 elements. The quick form is a small one, which keeps these checks in repair.
struct Huge {
  using Bytes = Tensor<std::uint8_t>;

  Huge() {
    set_backend(Backend::jit);
    matrix = astype<std::uint8_t>((3 * arange(rows)(_, newaxis) + arange(columns)) & 127);
  }

  static int value_at(std::int64_t row, std::int64_t column) { return static_cast<int>((3 * row + column) & 127); }

  /// Whether `x` holds `value(row, column)` in its first, middle and last few rows. Those lie past position 2^31.
  template <class Value>
  static bool has_values(const Bytes& x, Value value) {
    const std::int64_t height = x.shape()[0];
    const std::int64_t width = x.shape()[1];
    for (const std::int64_t row : {std::int64_t{0}, height / 2, height - 3, height - 2, height - 1}) {
      for (std::int64_t column = 0; column < width; ++column) {
        if (x.data()[row * width + column] != value(row, column)) return false;
      }
    }
    return true;
  }

  /// The sum of the first `count` elements of a row, with a step of 1, or of a column, with 3.
  static std::uint64_t sum_from(std::int64_t first, std::int64_t step, std::int64_t count) {
    auto total = static_cast<std::uint64_t>(count / 128 * (127 * 128 / 2));
    for (std::int64_t i = 0; i < count % 128; ++i) total += static_cast<std::uint64_t>((first + step * i) & 127);
    return total;
  }

  void check_writes_and_transposes() const {
    CHECK(has_values(matrix, value_at));
    Bytes turned = transpose(matrix);
    CHECK(has_values(turned, [](std::int64_t row, std::int64_t column) { return value_at(column, row); }));
    turned += 1;
    CHECK(item(all(transpose(turned) == matrix + 1)));
  }

  void check_reductions() const {
    CHECK(holds(sum(matrix, 1), tabulate<std::uint64_t>({rows}, [&](auto i) { return sum_from(3 * i, 1, columns); })));
    CHECK(holds(sum(matrix, 0), tabulate<std::uint64_t>({columns}, [&](auto i) { return sum_from(i, 3, rows); })));
    CHECK(item(count_nonzero(matrix < 128)) == rows * columns);
  }

  void check_scans() const {
    const Bytes running = astype<std::uint8_t>(cumulative_sum(matrix, 1) & 255);
    CHECK(has_values(running,
                     [](auto row, auto column) { return static_cast<int>(sum_from(3 * row, 1, column + 1) & 255); }));
  }

  void check_gathers_and_scatters() const {
    const Tensor backwards = eval(flip(arange(rows)));
    const auto upside_down = [&](std::int64_t row, std::int64_t column) { return value_at(rows - 1 - row, column); };
    Bytes moved = matrix(backwards);
    CHECK(has_values(moved, upside_down));
    moved.fill(0);
    moved(backwards) = matrix;
    CHECK(has_values(moved, upside_down));

    View<std::uint8_t> flat = wrap(moved.data(), {moved.size()});
    const Tensor<std::int64_t> ends = {flat.size() - 1, 0, -2};
    flat(ends) = Bytes{201, 202, 203};
    CHECK(holds(flat(ends), {201, 202, 203}));
    CHECK(moved(-1, -1) == 201);
    CHECK(holds(nonzero(flat > 200)[0], {0, flat.size() - 2, flat.size() - 1}));
  }

  void check_concats() const {
    const Bytes wider = concat({matrix(_, slice(5, _)), matrix(_, slice(9)) + 1}, 1);
    CHECK(has_values(wider, [&](std::int64_t row, std::int64_t column) {
      return column < columns - 5 ? value_at(row, column + 5) : value_at(row, column - columns + 5) + 1;
    }));
  }

  void check_sorts() const {
    const Bytes sorted = sort(reshape(matrix, {-1}));
    CHECK(item(all(sorted(slice(1, _)) >= sorted(slice(-1)))));
    CHECK(item(sum(sorted)) == item(sum(matrix)));
    CHECK(holds(searchsorted(sorted, Bytes{0, 128}), {0, rows * columns}));
  }

  void check_files() const {
    const Scratch scratch;
    save(scratch / "huge.npy", matrix);
    const Bytes loaded = load<std::uint8_t>(scratch / "huge.npy");
    REQUIRE(loaded.shape() == matrix.shape());
    CHECK(std::memcmp(loaded.data(), matrix.data(), static_cast<std::size_t>(matrix.size())) == 0);
  }

  SavedSettings saved;
  std::int64_t rows = is_soak() ? 32'771 : 131;
  std::int64_t columns = is_soak() ? 65'539 : 259;
  Bytes matrix;
};

TEST_CASE_FIXTURE(Huge, "every kind of operation reaches them") {
  for (const Specialization choice : {Specialization::always, Specialization::never}) {
    set_specialization(choice);
    check_writes_and_transposes();
    check_reductions();
    check_scans();
    check_gathers_and_scatters();
    check_concats();
  }
  check_sorts();
  check_files();
  if (rusage usage{}; is_soak() && getrusage(RUSAGE_SELF, &usage) == 0)
    fmt::print("{} elements, in at most {} MB\n", matrix.size(), usage.ru_maxrss * 1024 / 1'000'000);
}

TEST_CASE("the far end of a lazy array of 2^62 elements is reached") {
  const SavedSettings saved;
  set_backend(Backend::jit);
  constexpr std::int64_t side = std::int64_t{1} << 31;
  constexpr std::int64_t size = side * side;
  const Lazy x = arange(size);
  const Tensor<std::int64_t> picks = {-1, side};
  for (const Specialization choice : {Specialization::always, Specialization::never}) {
    set_specialization(choice);
    CHECK(holds(roll(x, 5, 0)(slice(-2, _)), {size - 7, size - 6}));
    CHECK(holds(pad(x, 1)(slice(-2, _)), {size - 1, 0}));
    CHECK(holds(matrix_transpose(reshape(x, {side, side}))(-1, slice(-2, _)), {size - side - 1, size - 1}));
    CHECK(holds(x(picks), {size - 1, side}));
  }
}

TEST_CASE("a reversed block is dense, and not contiguous") {
  at_every_scale([](const Tiling& tile) {
    const Tensor x = tile.f32({1, 2, 3, 4});
    Tensor o = zeros_like(x);
    o(slice(_, _, -1)) = x(slice(_, _, -1)) * 3 + x;
    CHECK(holds(o, tile.f32({7, 9, 11, 13})));
  });
}

}  // namespace
}  // namespace weft::testing
