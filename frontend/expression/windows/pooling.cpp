#include <algorithm>
#include <cmath>
#include <limits>
#include <string_view>
#include <utility>

#include <fmt/format.h>

#include <weft/convolution.hpp>
#include <weft/error.hpp>
#include <weft/manipulation.hpp>

#include "frontend/expression/along_axis.hpp"
#include "frontend/expression/compose.hpp"
#include "frontend/expression/creating/sequence.hpp"
#include "frontend/expression/primitives.hpp"
#include "frontend/expression/products/contract.hpp"
#include "frontend/expression/windows/geometry.hpp"

namespace weft::detail {
namespace {

/// The windows with the padding that was asked for, and with the overhang of `ceil_mode` too.
std::pair<Geometry, Geometry> pool_geometry(std::string_view caller, const Shape& shape, const Shape& window,
                                            WindowOptions options) {
  if (options.step == nullptr) options.step = &window;
  const Geometry asked = geometry_of(caller, shape, window, options);
  Geometry whole = asked;
  for (WindowAxis& along : whole) {
    if (!options.keeps_size && 2 * along.before > along.taps) {
      throw ShapeError(
          fmt::format("{}: the Padding {} is over half of the window {}", caller, along.before, to_string(window)));
    }
    if (!options.rounds_up) continue;
    const std::int64_t slack = add_extents(caller, shape[along.axis], along.before + along.after) - along.span();
    const std::int64_t overhang = (along.step - slack % along.step) % along.step;
    // The last window must start before the padding does.
    if (slack > -along.step && overhang < along.span() - along.after) along.after += overhang;
  }
  require_room(caller, shape, whole);
  return {asked, whole};
}

NodeRef lowest_of(DType dtype) {
  if (is_float(dtype)) return Filler(-std::numeric_limits<double>::infinity()).as(dtype, "max_pool");
  if (!is_signed(dtype)) return zero_of(dtype);
  return Filler(INT64_MIN >> (64 - 8 * size_of(dtype))).as(dtype, "max_pool");
}

/// How many elements of each window along an axis lie within [begin, end) of the padded one.
NodeRef counts_within(const WindowAxis& along, std::int64_t windows, std::int64_t begin, std::int64_t end) {
  const NodeRef start = compose(Op::Multiply, {make_iota(windows), along.step});
  return compose(Op::Subtract, {compose(Op::Minimum, {compose(Op::Add, {start, along.taps}), end}),
                                compose(Op::Maximum, {start, begin})});
}

}  // namespace

NodeRef max_pool_node(const Argument& x, const Shape& window, const WindowOptions& options) {
  if (is_complex(x.dtype())) throw TypeError("max_pool: complex numbers have no order");
  const Geometry geometry = pool_geometry("max_pool", x.layout->shape, window, options).second;
  const DType working = working_dtype(x.dtype());
  NodeRef result = windows_in(padded_for(convert(to_node(x), working), geometry, lowest_of(working)), geometry);
  result = compose(Op::FirstOfEquals, {result});
  for (std::size_t i = 0; i < window.size(); ++i)
    result = reduce_axis(runtime::Reducer::Max, result, std::ssize(result->layout->shape) - 1);
  return convert(std::move(result), x.dtype());
}

NodeRef avg_pool_node(const Argument& x, const Shape& window, const WindowOptions& options) {
  const Shape& shape = x.layout->shape;
  const auto [asked, geometry] = pool_geometry("avg_pool", shape, window, options);
  const DType dtype = statistic_dtype(Statistic::Mean, x.dtype());
  const DType working = working_dtype(dtype);
  NodeRef total = windows_in(padded_for(convert(to_node(x), working), geometry, zero_of(working)), geometry);
  for (std::size_t i = 0; i < window.size(); ++i) total = add_up(std::move(total), -1);
  double size = 1;
  for (const std::int64_t taps : window) size *= static_cast<double>(taps);
  if (options.counts_padding && !options.rounds_up) return convert(compose(Op::Divide, {total, size}), dtype);
  NodeRef count = one_of(real_dtype(working));
  for (const WindowAxis& along : asked) {
    const std::int64_t end = along.before + shape[along.axis];
    const NodeRef counts =
        counts_within(along, total->layout->shape[along.axis], options.counts_padding ? 0 : along.before,
                      options.counts_padding ? end + along.after : end);
    count = compose(Op::Multiply, {count, lying_along(convert(counts, count->dtype), along.axis, shape.size())});
  }
  return convert(compose(Op::Divide, {total, count}), dtype);
}

}  // namespace weft::detail
