#pragma once

// Elements as unsigned keys whose order is that of a sort: -0.0 equals 0.0, and every NaN is the highest key.

#include <bit>
#include <cstdint>
#include <limits>
#include <type_traits>

#include <weft/dtype.hpp>

namespace weft::runtime {

enum class Direction : std::uint8_t { Ascending, Descending };

/// `Unsigned` stands for every bool and integer type of its size, so that they share their code.
template <class Unsigned>
class IntegerOrder {
 public:
  using Element = Unsigned;
  using Key = std::conditional_t<sizeof(Unsigned) == 8, std::uint64_t, std::uint32_t>;

  explicit IntegerOrder(bool has_sign = false, Direction direction = Direction::Ascending)
      : flipped_((has_sign ? all ^ (all >> 1) : 0) ^ (direction == Direction::Descending ? all : 0)) {}

  [[nodiscard]] Key key(Element element) const { return element ^ flipped_; }
  [[nodiscard]] Element element(Key key) const { return static_cast<Element>(key ^ flipped_); }
  [[nodiscard]] bool is_up_to(Element element, Element limit) const { return key(element) <= key(limit); }

 private:
  static constexpr Key all = std::numeric_limits<Unsigned>::max();
  Key flipped_;
};

template <class Float>
class FloatOrder {
 public:
  using Element = Float;
  using Key = std::conditional_t<sizeof(Float) == 8, std::uint64_t, std::uint32_t>;

  static constexpr Key nan_key = ~Key{0};
  static constexpr Key zero_key = nan_key ^ (nan_key >> 1);

  explicit FloatOrder(Direction direction) : flipped_(direction == Direction::Descending ? sign : 0) {}

  /// Has no branch, since signs are often random.
  [[nodiscard]] Key key(Element element) const {
    const Key bits = std::bit_cast<Key>(element) ^ flipped_;
    const Key magnitude = bits & ~sign;
    const Key negative = mask_if(bits >= sign);
    return (zero_key + ((magnitude ^ negative) - negative)) | mask_if(magnitude > infinity);
  }

  /// The sign of a zero and the payload of a NaN are lost.
  [[nodiscard]] Element element(Key key) const {
    const Key negative = mask_if(key < zero_key);
    const Key magnitude = ((key - zero_key) ^ negative) - negative;
    return std::bit_cast<Element>((magnitude | (negative & sign)) ^ flipped_);
  }

  /// Quicker than comparing keys, but false if either is NaN.
  [[nodiscard]] bool is_up_to(Element element, Element limit) const {
    const Element unit = flipped_ != 0 ? -1 : 1;
    return element * unit <= limit * unit;
  }

 private:
  static constexpr Key sign = zero_key;
  static constexpr Key infinity = std::bit_cast<Key>(std::numeric_limits<Float>::infinity());
  static Key mask_if(bool condition) { return Key{0} - Key{condition}; }

  Key flipped_;
};

/// Whether `visit_order` takes the dtype.
constexpr bool has_order(DType dtype) {
  return dtype == DType::Bool || is_integer(dtype) || dtype == DType::Float32 || dtype == DType::Float64;
}

template <class Function>
void visit_order(DType dtype, Direction direction, const Function& function) {
  if (dtype == DType::Float32) return function(FloatOrder<float>(direction));
  if (dtype == DType::Float64) return function(FloatOrder<double>(direction));
  switch (size_of(dtype)) {
    case 1: return function(IntegerOrder<std::uint8_t>(is_signed(dtype), direction));
    case 2: return function(IntegerOrder<std::uint16_t>(is_signed(dtype), direction));
    case 4: return function(IntegerOrder<std::uint32_t>(is_signed(dtype), direction));
    default: return function(IntegerOrder<std::uint64_t>(is_signed(dtype), direction));
  }
}

}  // namespace weft::runtime
