#pragma once

// Masked operands indexed by arrays of integers, by masks and by meshes.

#include <utility>

#include <weft/indexing.hpp>
#include <weft/masked.hpp>

namespace weft {

namespace detail {

MaskedNodes read_masked_picks(const MaskedNodes& source, const Mesh& indices);
void write_masked_picks(Change change, const MaskedNodes& target, const Mesh& indices, const MaskedWrite& source);

/// A masked condition picks nothing where it is masked.
template <class Index>
AnyIndex plain_index(const Index& index) {
  if constexpr (MaskedOperand<Index>) {
    static_assert(std::is_same_v<element_t<Index>, bool>, "weft: masked integers cannot index; use filled(x, value)");
    return filled(index, false);
  } else {
    return index;
  }
}

}  // namespace detail

/// Elements that were picked from a Masked or a MaskedView: a MaskedLazy that can also be assigned to, by the rules of
/// a Selection and of the mask's hardness.
template <class T>
class MaskedSelection : public detail::MaskedBase, public detail::UpdatableUntilNamed<MaskedSelection<T>> {
 public:
  using value_type = T;

  MaskedSelection(detail::MaskedNodes target, detail::Mesh indices)
      : MaskedBase(detail::read_masked_picks(target, indices)),
        target_(std::move(target)),
        indices_(std::move(indices)) {}
  MaskedSelection(const MaskedSelection&) = default;
  ~MaskedSelection() = default;

  MaskedSelection& operator=(const detail::MaskedSource<T>& source) && { return write(detail::Change::Set, source); }
  // `m(i) = m(j)` writes elements, so this template takes the place of copy assignment.
  MaskedSelection& operator=(const volatile MaskedSelection&) = delete;
  template <std::same_as<MaskedSelection> Self>
  MaskedSelection& operator=(const Self& other) && {
    return write(detail::Change::Set, detail::MaskedSource<T>(other));
  }

 private:
  friend detail::UpdatableUntilNamed<MaskedSelection>;

  /// Values that are masked, or become so, stay as they were.
  template <detail::Op op, class X>
  MaskedSelection& update(const X& right, detail::Site site) {
    if constexpr (op == detail::Op::Add) {
      return write(detail::Change::Add, detail::MaskedSource<T>(right, site));
    } else if constexpr (op == detail::Op::Subtract) {
      using Converted = std::conditional_t<detail::MaskedOperand<X>, MaskedLazy<T>, Lazy<T>>;
      return update<detail::Op::Add>(-Converted(right), site);
    } else {
      const auto result = detail::make_expression<op>(*this, right);
      const auto is_gone = mask_of(result);
      const auto kept = where(is_gone, detail::values_of(*this), detail::values_of(result));
      return write(detail::Change::Set, detail::MaskedSource<T>(masked(kept, is_gone), site));
    }
  }

  MaskedSelection& write(detail::Change change, const detail::MaskedWrite& source) {
    detail::write_masked_picks(change, target_, indices_, source);
    return *this;
  }

  detail::MaskedNodes target_;
  detail::Mesh indices_;
};

namespace detail {

template <MaskedOperand X, class... Indices>
auto pick(X& x, const Indices&... indices) {
  Mesh given({plain_index(indices)...});
  if constexpr (requires { x.reset_mask(); }) {  // It is stored, and can be written.
    return MaskedSelection<element_t<X>>(parts_of(x), std::move(given));
  } else {
    return lazy_t<X>(read_masked_picks(parts_of(x), given));
  }
}

}  // namespace detail
}  // namespace weft
