#pragma once

// Stored masked tensors. Under a soft mask, an element that is assigned a value is no longer masked. Under a hard one,
// a masked element ignores assignment. A compound assignment leaves masked elements alone under either.

#include <initializer_list>
#include <utility>

#include <weft/detail/updatable.hpp>
#include <weft/masked_lazy.hpp>

namespace weft {

namespace detail {

/// What is assigned to masked elements.
struct MaskedWrite {
  NodeRef values;  ///< Of the target's dtype, or null if the elements are only to be masked.
  NodeRef mask;    ///< Null if nothing is masked.
  bool is_scalar;
  Site site;
};

/// The right side of such an assignment. The conversion to it learns the caller's line.
template <class T>
struct MaskedSource : MaskedWrite {
  template <Operand X>
  MaskedSource(const X& operand, Site caller = Site::current())
      : MaskedWrite{node_of(Lazy<T>(values_of(operand))), mask_node(operand), Scalar<X>, caller} {}
  MaskedSource(MaskedConstant /*masked*/, Site caller = Site::current()) : MaskedWrite{{}, {}, true, caller} {}
};

/// Writes in place. The source broadcasts.
void write_masked(const MaskedNodes& target, const MaskedWrite& source);
/// The same, but keeps the values that end up masked, however soft the mask is.
void update_masked(const MaskedNodes& target, const MaskedWrite& source);
/// Writes in place if the source is a scalar or has the owner's shape, and otherwise gives the owner new storage.
void assign_masked(MaskedNodes& owner, const MaskedWrite& source);

}  // namespace detail

/// What `m(1, 2)` gives: the element as it was then, and a way to write it until it is given a name.
template <class T>
class MaskedElement : public MaskedValue<T>, public detail::UpdatableUntilNamed<MaskedElement<T>> {
 public:
  MaskedElement(T& value, bool& is_missing, bool is_hard)
      : MaskedValue<T>(value, is_missing), target_(value), mask_(is_missing), is_hard_(is_hard) {}
  MaskedElement(const MaskedElement&) = default;
  ~MaskedElement() = default;

  template <Scalar X>
  MaskedElement& operator=(X value) && {
    return write({detail::to_element<T>(value, "assign"), false}, is_hard_);
  }
  MaskedElement& operator=(detail::MaskedConstant /*masked*/) && { return write({target_, true}, true); }
  MaskedElement& operator=(const MaskedValue<T>& other) && { return write(other, is_hard_); }
  MaskedElement& operator=(const MaskedElement& other) && { return write(other, is_hard_); }

 private:
  friend detail::UpdatableUntilNamed<MaskedElement>;

  /// It goes through the op that `m += x` uses, so that no input is undefined.
  template <detail::Op op, class X>
  MaskedElement& update(const X& right, detail::Site site) {
    return write({item<T>(detail::make_expression<op>(Lazy<T>(target_), right), site), false}, true);
  }

  MaskedElement& write(MaskedValue<T> source, bool is_hard) {
    mask_ = source.is_masked_ || (is_hard && mask_);
    if (!is_hard || !mask_) target_ = source.value_;
    this->value_ = target_;
    this->is_masked_ = mask_;
    return *this;
  }

  T& target_;
  bool& mask_;
  bool is_hard_;
};

/// A window on a Masked, which shares its values and its mask. It is assigned to as a View is. As in NumPy, its mask is
/// hard if the tensor's was when it was taken.
template <class T>
class MaskedView : public detail::MaskedBase,
                   public detail::Indexable<MaskedView<T>>,
                   public detail::Updatable<const MaskedView<T>&> {
 public:
  using value_type = T;

  explicit MaskedView(detail::MaskedNodes nodes)
      : MaskedBase({detail::held_by_view(std::move(nodes.values)), detail::held_by_view(std::move(nodes.mask)),
                    nodes.is_hard}) {}
  MaskedView(const MaskedView& other) : MaskedView(other.parts()) {}
  ~MaskedView() {
    detail::release_view(nodes_.values.leak());
    detail::release_view(nodes_.mask.leak());
  }

  /// A named view rebinds.
  MaskedView& operator=(const MaskedView& other) & {  // NOLINT(*unhandled-self-assignment)
    MaskedView copy(other);
    detail::note_rebinding(this);
    std::swap(nodes_, copy.nodes_);
    return *this;
  }
  /// One that was just made, as in `m(slice(1, _)) = x`, is written. The right side broadcasts.
  MaskedView& operator=(const detail::MaskedSource<T>& source) && {
    fill(source);
    return *this;
  }
  MaskedView& operator=(std::initializer_list<detail::Nested<T>> values) && {
    return std::move(*this) = Tensor<T>(detail::as_literal(detail::Nested<T>(values).store()));
  }

  /// The values, masked or not, and the mask. Writes through these ignore hardness.
  [[nodiscard]] View<T> values() const { return View<T>(parts().values); }
  [[nodiscard]] View<bool> mask() const { return View<bool>(parts().mask); }
  [[nodiscard]] bool has_hard_mask() const { return nodes_.is_hard; }

  using MaskedView::Indexable::operator();
  /// With one integer for each axis, that element, bounds-checked.
  template <detail::Integral... Indices>
  MaskedElement<T> operator()(Indices... indices) const {
    return {values()(indices...), mask()(indices...), nodes_.is_hard};
  }

  [[nodiscard]] MaskedView view() const { return *this; }
  /// The same elements in another shape. Throws ShapeError where that would take a copy.
  [[nodiscard]] MaskedView view(const Shape& shape) const {
    return MaskedView({node_of(values().view(shape)), node_of(mask().view(shape)), nodes_.is_hard});
  }

  void fill(const detail::MaskedSource<T>& value) const { detail::write_masked(nodes_, value); }
  /// Unmasks every element, or masks every one, even under a hard mask.
  void reset_mask(bool is_missing = false) const { mask().fill(is_missing); }

 private:
  friend void write_update(const MaskedView& target, const detail::MaskedSource<T>& result) {
    detail::update_masked(target.nodes_, result);
  }
};

/// Owns values and a mask, which starts soft. It is a value, as a Tensor is.
template <class T>
class Masked : public detail::MaskedBase,
               public detail::Indexable<Masked<T>, MaskedView<T>, MaskedLazy<T>>,
               public detail::Updatable<Masked<T>&> {
  static_assert(Element<T> && !std::is_const_v<T>, "weft: Masked<T> takes bool, an integer, a float or a std::complex");

 public:
  using value_type = T;

  /// Has shape (0,).
  Masked() : MaskedBase({detail::new_empty_node(dtype_of<T>), detail::new_empty_node(DType::Bool)}) {}
  /// Nothing is masked.
  Masked(std::initializer_list<detail::Nested<T>> values) : Masked(Tensor<T>(values)) {}
  /// Evaluates, and converts by the rule of assignment.
  template <Expression X>
  Masked(const X& expression, detail::Site site = detail::Site::current())
      : MaskedBase(detail::evaluate_masked(parts_of(MaskedLazy<T>(expression)), site)) {}
  template <Expression X = Tensor<T>, Operand Missing = detail::WrittenMask>
  Masked(const X& values, const Missing& missing, detail::Site site = detail::Site::current())
      : Masked(masked(values, missing), site) {}
  explicit Masked(detail::MaskedNodes nodes) : MaskedBase(std::move(nodes)) {}

  Masked(const Masked& other)
      : MaskedBase({detail::clone(*other.parts().values), detail::clone(*other.nodes_.mask), other.nodes_.is_hard}) {}
  Masked(Masked&& other) noexcept
      : MaskedBase({detail::move_storage(other.nodes_.values), detail::move_storage(other.nodes_.mask),
                    std::exchange(other.nodes_.is_hard, false)}) {}
  ~Masked() = default;

  /// Writes in place when the shape is the same, and otherwise takes the new shape and its mask.
  Masked& operator=(const detail::MaskedSource<T>& source) {
    detail::assign_masked(nodes_, source);
    return *this;
  }
  Masked& operator=(std::initializer_list<detail::Nested<T>> values) {
    return *this = Tensor<T>(detail::as_literal(detail::Nested<T>(values).store()));
  }
  // These templates take the place of copy and move assignment, as a Tensor's do. They copy the hardness too.
  Masked& operator=(const volatile Masked&) = delete;
  template <std::same_as<Masked> Self>
  Masked& operator=(const Self& other) {
    const bool is_hard = other.nodes_.is_hard;
    soften_mask();
    detail::assign_masked(nodes_, detail::MaskedSource<T>(other));
    nodes_.is_hard = is_hard;
    return *this;
  }
  template <std::same_as<Masked> Self>
  Masked& operator=(Self&& other) noexcept {
    Masked taken(std::forward<Self>(other));
    detail::replace_storage(nodes_.values, std::move(taken.nodes_.values));
    detail::replace_storage(nodes_.mask, std::move(taken.nodes_.mask));
    nodes_.is_hard = taken.nodes_.is_hard;
    return *this;
  }

  /// The values, masked or not, and the mask. Writes through these ignore hardness.
  [[nodiscard]] View<T> values() { return view().values(); }
  [[nodiscard]] View<const T> values() const { return View<const T>(detail::view_of(*parts().values)); }
  [[nodiscard]] View<bool> mask() { return view().mask(); }
  [[nodiscard]] View<const bool> mask() const { return View<const bool>(detail::view_of(*parts().mask)); }

  [[nodiscard]] bool has_hard_mask() const { return nodes_.is_hard; }
  void harden_mask() { nodes_.is_hard = true; }
  void soften_mask() { nodes_.is_hard = false; }
  /// Unmasks every element, or masks every one, even under a hard mask.
  void reset_mask(bool is_missing = false) { view().reset_mask(is_missing); }

  using Masked::Indexable::operator();
  /// With one integer for each axis, that element, bounds-checked.
  template <detail::Integral... Indices>
  MaskedElement<T> operator()(Indices... indices) {
    return view()(indices...);
  }
  template <detail::Integral... Indices>
  MaskedValue<T> operator()(Indices... indices) const {
    return {values()(indices...), mask()(indices...)};
  }

  [[nodiscard]] MaskedView<T> view() {
    return MaskedView<T>({detail::view_of(*parts().values), detail::view_of(*nodes_.mask), nodes_.is_hard});
  }
  [[nodiscard]] MaskedLazy<T> view() const { return MaskedLazy<T>(parts()); }
  /// The same elements in another shape, of which one extent may be -1.
  [[nodiscard]] MaskedView<T> view(const Shape& shape) { return view().view(shape); }
  [[nodiscard]] MaskedLazy<T> view(const Shape& shape) const { return MaskedView<T>(parts()).view(shape); }

  void fill(const detail::MaskedSource<T>& value) { detail::write_masked(nodes_, value); }

 private:
  friend void write_update(Masked& target, const detail::MaskedSource<T>& result) {
    detail::update_masked(target.nodes_, result);
  }
};

template <Expression X>
Masked(const X&) -> Masked<element_t<X>>;
template <Expression X, Operand Missing = detail::WrittenMask>
Masked(const X&, const Missing&) -> Masked<element_t<X>>;

}  // namespace weft
