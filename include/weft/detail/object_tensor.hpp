#pragma once

// Tensor and View for elements without a dtype, such as std::string. Their members mean what they do for numbers.

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <type_traits>
#include <utility>

#include <weft/detail/object_storage.hpp>
#include <weft/tensor.hpp>

namespace weft {

namespace detail {

/// The right side of an assignment to objects: a tensor, a view, braces or one value.
template <class T>
struct ObjectSource {
  template <OfObjects X>
  ObjectSource(const X& array, Site caller = Site::current()) : view(array), site(caller) {}
  template <ObjectValue<T> X>
    requires(!std::is_same_v<std::remove_cvref_t<X>, ObjectSource>)
  ObjectSource(X&& value, Site caller = Site::current())
      : view(Tensor<T>::from(NestedObjects<T>(std::forward<X>(value)))), site(caller) {}
  ObjectSource(std::initializer_list<NestedObjects<T>> values, Site caller = Site::current())
      : view(Tensor<T>(values)), site(caller) {}

  View<const T> view;
  Site site;
};

}  // namespace detail

template <detail::Object T>
class View<T> : public detail::ObjectArray {
 public:
  using value_type = std::remove_const_t<T>;
  using iterator = detail::StridedIterator<T>;
  using const_iterator = iterator;

  View() = default;
  View(Tensor<value_type>& tensor) : View(positions_of(tensor), tensor.data()) {}
  View(Tensor<value_type>&& tensor) : View(tensor) { tensor = Tensor<value_type>(); }
  View(const Tensor<value_type>& tensor)
    requires std::is_const_v<T>
      : View(positions_of(tensor), tensor.data()) {}
  template <std::same_as<value_type> Mutable>
    requires std::is_const_v<T>
  View(const View<Mutable>& view) : View(positions_of(view), view.data()) {}

  // Declaring these leaves out the moves, so that the node is never null.
  View(const View&) = default;
  View& operator=(const View&) & = default;
  ~View() = default;

  template <class Whole>
    requires(std::is_same_v<std::remove_cvref_t<Whole>, Tensor<value_type>> && !std::is_const_v<T>)
  View& operator=(Whole&& tensor) & {
    detail::require_no_write_meant(*node_);
    return *this = View(std::forward<Whole>(tensor));
  }

  View& operator=(const detail::ObjectSource<value_type>& source) && {
    fill(source);
    return *this;
  }

  [[nodiscard]] std::int64_t nbytes() const { return size() * static_cast<std::int64_t>(sizeof(T)); }
  [[nodiscard]] T* data() const { return first_; }
  [[nodiscard]] iterator begin() const { return {first_, node_->layout, 0}; }
  [[nodiscard]] iterator end() const { return {first_, node_->layout, size()}; }

  template <detail::Integral... Indices>
  T& operator()(Indices... indices) const {
    return first_[detail::element_offset(*node_->layout, indices...)];
  }
  template <class... Indices>
    requires detail::WindowIndices<Indices...>
  View operator()(Indices... indices) const {
    return window_at(*this, detail::subscript(node_, {indices...}));
  }
  View operator[](detail::Subscript index) const { return window_at(*this, detail::subscript(node_, {index})); }

  [[nodiscard]] View view() const { return *this; }
  [[nodiscard]] View view(const Shape& shape) const {
    return window_at(*this, detail::reshape_in_place(*node_, shape));
  }
  [[nodiscard]] Tensor<value_type> copy() const { return *this; }

  /// Copies first and then moves, so overlap does no harm, and a copy that throws changes nothing.
  void fill(const detail::ObjectSource<value_type>& source) const {
    static_assert(!std::is_const_v<T>,
                  "weft: cannot write through a View<const T>; view a Tensor that is not const, or write to a copy()");
    Tensor<value_type> copies =
        window_at(source.view, detail::stretch_to_target(*positions_of(source.view), *node_, source.site));
    value_type* next = copies.data();
    for (T& element : *this) element = std::move(*next++);
  }

 private:
  View(detail::NodeRef node, T* first) : ObjectArray(std::move(node)), first_(first) {}

  /// The view of another window on the same storage.
  friend View window_at(const View& view, detail::NodeRef node) {
    T* const first = view.first_ + (static_cast<char*>(node->data) - static_cast<char*>(view.node_->data));
    return View(std::move(node), first);
  }

  T* first_ = nullptr;
};

template <detail::Object T>
class Tensor<T> : public detail::ObjectArray {
  static_assert(!std::is_const_v<T>, "weft: write const Tensor<T> or View<const T>, not Tensor<const T>");
  using Objects = detail::Objects<T>;

 public:
  using value_type = T;
  using iterator = T*;
  using const_iterator = const T*;

  Tensor() = default;
  Tensor(std::initializer_list<detail::NestedObjects<T>> values) : Tensor(from(values)) {}
  template <class Viewed>
    requires std::is_same_v<const Viewed, const T>
  Tensor(const View<Viewed>& view) : Tensor(copy_of(view, view.size(), view.size()), view.shape()) {}
  /// Takes as many objects as the shape has elements.
  explicit Tensor(Objects&& objects, const Shape& shape) : objects_(new Objects(std::move(objects))) {
    const auto destroy = [](void* kept) { delete static_cast<Objects*>(kept); };
    node_ = detail::first_objects(*detail::adopt_node(DType::UInt8, data(), 0, nullptr, destroy, objects_), shape);
  }

  Tensor(const Tensor& other) : Tensor(other.view()) {}
  Tensor(Tensor&& other) noexcept { *this = std::move(other); }
  ~Tensor() = default;

  template <class Viewed>
  Tensor& operator=(const View<Viewed>& source) {
    if (source.shape() == shape()) {
      fill(source);
    } else {
      take_storage(Tensor(source));
    }
    return *this;
  }
  Tensor& operator=(const Tensor& other) {
    *this = other.view();
    return *this;
  }
  Tensor& operator=(std::initializer_list<detail::NestedObjects<T>> values) {
    *this = Tensor(values).view();
    return *this;
  }
  Tensor& operator=(Tensor&& other) noexcept {
    identity_ = std::move(other.identity_);
    take_storage(std::move(other));
    return *this;
  }

  [[nodiscard]] std::int64_t nbytes() const { return view().nbytes(); }
  [[nodiscard]] T* data() { return objects_ != nullptr ? objects_->data() : nullptr; }
  [[nodiscard]] const T* data() const { return objects_ != nullptr ? objects_->data() : nullptr; }
  [[nodiscard]] T* begin() { return data(); }
  [[nodiscard]] T* end() { return data() + size(); }
  [[nodiscard]] const T* begin() const { return data(); }
  [[nodiscard]] const T* end() const { return data() + size(); }

  template <class... Indices>
  decltype(auto) operator()(Indices... indices) {
    return view()(indices...);
  }
  template <class... Indices>
  decltype(auto) operator()(Indices... indices) const {
    return view()(indices...);
  }
  View<T> operator[](detail::Subscript index) { return view()[index]; }
  View<const T> operator[](detail::Subscript index) const { return view()[index]; }

  [[nodiscard]] View<T> view() { return *this; }
  [[nodiscard]] View<const T> view() const { return *this; }
  [[nodiscard]] View<T> view(const Shape& shape) { return view().view(shape); }
  [[nodiscard]] View<const T> view(const Shape& shape) const { return view().view(shape); }
  [[nodiscard]] Tensor copy() const { return *this; }
  [[nodiscard]] TensorId id() const { return identity_.number(); }

  void fill(const detail::ObjectSource<T>& source) { view().fill(source); }

  [[nodiscard]] std::int64_t capacity() const {
    return objects_ != nullptr ? static_cast<std::int64_t>(objects_->capacity()) : 0;
  }
  void reserve(const Shape& room) {
    const auto count = static_cast<std::int64_t>(detail::count_objects("reserve", room, sizeof(T)));
    if (count > capacity()) take_storage(Tensor(copy_of(*this, size(), count), shape()));
  }
  void shrink_to_fit() {
    if (capacity() > size()) take_storage(copy());
  }
  /// New elements are value-initialised, here and in `extend(count)`.
  void resize(const Shape& new_shape) { change("resize", new_shape, detail::is_unshared(*node_), add_default); }
  void extend(detail::Integral auto count) {
    if constexpr (std::is_convertible_v<decltype(count), T>)
      detail::require_count_of_rows(shape(), detail::Integer(count).value);
    change("extend", detail::lengthened_shape(shape(), detail::Integer(count).value), true, add_default);
  }
  void extend(const detail::ObjectSource<T>& rows) {
    change("extend", detail::extended_shape(shape(), rows.view.shape()), true,
           [next = rows.view.begin()](Objects& objects) mutable { objects.push_back(*next++); });
  }
  void shrink(detail::Integer rows) { shorten(detail::shrunk_shape(shape(), rows.value)); }
  void clear() { shorten(detail::cleared_shape(shape())); }

 private:
  friend detail::ObjectSource<T>;

  /// Destroys the objects past the end of the tensor, whether or not a change of shape went through.
  struct Trimmer {
    ~Trimmer() {
      while (std::cmp_greater(tensor.objects_->size(), tensor.size())) tensor.objects_->pop_back();
    }
    Tensor& tensor;
  };

  static Tensor from(const detail::NestedObjects<T>& nested) {
    const auto count = static_cast<std::int64_t>(nested.values.size());
    return Tensor(copy_of(nested.values, count, count), nested.shape);
  }
  static Objects copy_of(const auto& range, std::int64_t count, std::int64_t room) {
    return detail::copy_objects<T>(range.begin(), count, detail::count_objects("Tensor", room, sizeof(T)));
  }
  static void add_default(Objects& objects) { objects.emplace_back(); }

  void take_storage(Tensor&& other) noexcept {
    objects_ = std::exchange(other.objects_, nullptr);
    node_ = std::exchange(other.node_, detail::empty_node(DType::UInt8));
  }

  void shorten(const Shape& new_shape) {
    change("shrink", new_shape, detail::is_unshared(*node_), [](Objects& /*objects*/) {});
  }

  /// `add` appends one object. Old ones are copied to new storage, not moved, so that a failure loses nothing.
  void change(const char* caller, const Shape& new_shape, bool may_stay, auto add) {
    if (new_shape == shape()) return;
    const auto count = static_cast<std::int64_t>(detail::count_objects(caller, new_shape, sizeof(T)));
    if (objects_ != nullptr && may_stay && count <= capacity()) {
      const Trimmer trimmer{*this};
      for (std::int64_t i = size(); i < count; ++i) add(*objects_);
      node_ = detail::first_objects(*node_, new_shape);
      return;
    }
    const std::int64_t room = count <= capacity() ? capacity() : count < 2 * capacity() ? 2 * capacity() : count;
    Objects objects = copy_of(*this, count < size() ? count : size(), room);
    for (std::int64_t i = size(); i < count; ++i) add(objects);
    take_storage(Tensor(std::move(objects), new_shape));
  }

  Objects* objects_ = nullptr;  ///< The node owns them.
  detail::Identity identity_;
};

template <detail::Object T>
Tensor(const View<T>&) -> Tensor<std::remove_const_t<T>>;

}  // namespace weft
