#pragma once

// What formulas over neighbouring elements are made of: borders, windows and differences.

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <utility>

#include <weft/detail/lazy_types.hpp>
#include <weft/detail/option_bases.hpp>
#include <weft/detail/options.hpp>
#include <weft/manipulation.hpp>

namespace weft {

/// What `pad` puts around the elements 1 2 3.
enum class PadMode : std::uint8_t {
  constant,   ///< 0 0 | 1 2 3 | 0 0
  edge,       ///< 1 1 | 1 2 3 | 3 3
  reflect,    ///< 3 2 | 1 2 3 | 2 1
  symmetric,  ///< 2 1 | 1 2 3 | 3 2
  wrap,       ///< 2 3 | 1 2 3 | 1 2
};

/// How many elements `pad` adds: `1` on every side, `{1, 2}` before and after along every axis, or a pair for each
/// axis, as `{{1, 1}, {0, 2}}` or in a container.
class PadWidths {
 public:
  struct Pair {
    constexpr Pair(detail::Integral auto leading, detail::Integral auto trailing) : before(leading), after(trailing) {}
    detail::Integer before, after;
  };

  PadWidths(detail::Integral auto width) : PadWidths(width, width) {}
  PadWidths(detail::Integral auto leading, detail::Integral auto trailing) : before(leading), after(trailing) {}
  PadWidths(std::initializer_list<Pair> pairs) { append(pairs); }
  template <class Range>
    requires(std::tuple_size<detail::range_element_t<const Range>>::value == 2)
  PadWidths(const Range& pairs) {
    append(pairs);
  }

  Shape before, after;

 private:
  template <class Range>
  void append(const Range& pairs) {
    for (const auto& [leading, trailing] : pairs) {
      before.push_back(detail::Integer(leading).value);
      after.push_back(detail::Integer(trailing).value);
    }
  }
};

/// How far apart sliding windows start: one step for all their axes, or one for each.
struct Step : detail::PerAxis {
  using PerAxis::PerAxis;
};

/// How far apart the elements of a window lie: one distance for all its axes, or one for each.
struct Dilation : detail::PerAxis {
  using PerAxis::PerAxis;
};

/// How many times `diff` takes differences: NumPy's `n`.
struct DiffOrder {
  explicit constexpr DiffOrder(detail::Integer order) : value(order.value) {}
  std::int64_t value;
};

/// A scalar or an array that `diff` first joins to the start of its operand.
struct Prepend : detail::Filler {
  using Filler::Filler;
};

/// The same for its end.
struct Append : detail::Filler {
  using Filler::Filler;
};

namespace detail {

NodeRef pad_with_mode(const Argument& x, const PadWidths& widths, PadMode mode);
NodeRef pad_with_value(const Argument& x, const PadWidths& widths, const Filler& value);
/// Takes null for "every axis".
NodeRef window_node(const Argument& x, const Shape& window, const Axes* axes, const Step& step,
                    const Dilation& dilation);

struct DiffOptions {
  void set(DiffOrder given) { order = given.value; }
  void set(const Prepend& given) { prepend = &given; }
  void set(const Append& given) { append = &given; }

  std::int64_t order = 1;
  const Filler* prepend = nullptr;
  const Filler* append = nullptr;
};

template <class Option>
concept DiffOption = std::same_as<Option, DiffOrder> || std::same_as<Option, Prepend> || std::same_as<Option, Append>;

NodeRef diff_node(const Argument& x, std::int64_t axis, const DiffOptions& options);
MaskedNodes diff_node(const MaskedNodes& x, std::int64_t axis, const DiffOptions& options);

}  // namespace detail

/// `x` within a border, which may be wider than `x`. Lazy.
template <Expression X>
auto pad(const X& x, const PadWidths& widths, PadMode mode = PadMode::constant) {
  return detail::rearrange<detail::lazy_t<X>>(x, detail::pad_with_mode, widths, mode);
}

/// The border holds a scalar, or the element of an operand of rank 0, in the dtype of `x`.
template <Expression X, Operand Value>
auto pad(const X& x, const PadWidths& widths, const Value& value) {
  detail::NodeRef values = detail::pad_with_value(detail::values_of(x), widths, detail::Filler(value));
  if constexpr (detail::MaskedOperand<X>) {
    return detail::lazy_t<X>(
        detail::MaskedNodes{std::move(values), detail::pad_with_mode(parts_of(x).mask, widths, PadMode::constant)});
  } else {
    return detail::lazy_t<X>(std::move(values));
  }
}

/// Every window of these extents that fits along `axes`. Those axes then count the windows, and the window's own axes
/// come last. Elements repeat, so a view of them is read-only.
template <Expression X>
auto sliding_window(const X& x, const Shape& window, const Axes& axes, const Step& step = Step{1},
                    const Dilation& dilation = Dilation{1}) {
  return detail::rearrange<typename detail::Rearranged<X>::ReadOnly>(x, detail::window_node, window, &axes, step,
                                                                     dilation);
}

template <Expression X>
auto sliding_window(const X& x, const Shape& window, const Axes& axes, const Dilation& dilation) {
  return sliding_window(x, window, axes, Step{1}, dilation);
}

/// The window has an extent for each axis of `x`.
template <Expression X>
auto sliding_window(const X& x, const Shape& window, const Step& step = Step{1},
                    const Dilation& dilation = Dilation{1}) {
  return detail::rearrange<typename detail::Rearranged<X>::ReadOnly>(x, detail::window_node, window, nullptr, step,
                                                                     dilation);
}

template <Expression X>
auto sliding_window(const X& x, const Shape& window, const Dilation& dilation) {
  return sliding_window(x, window, Step{1}, dilation);
}

/// Each element less the one before it along an axis or, for bools, whether they differ. Also takes a `DiffOrder`, a
/// `Prepend` and an `Append`.
template <Expression X, detail::DiffOption... Options>
auto diff(const X& x, detail::Integer axis, const Options&... given) {
  detail::DiffOptions options;
  (options.set(given), ...);
  if constexpr (detail::MaskedOperand<X>) {
    return detail::lazy_t<X>(detail::diff_node(parts_of(x), axis.value, options));
  } else {
    return detail::lazy_t<X>(detail::diff_node(x, axis.value, options));
  }
}

/// Along the last axis.
template <Expression X, detail::DiffOption... Options>
auto diff(const X& x, const Options&... given) {
  return diff(x, -1, given...);
}

}  // namespace weft
