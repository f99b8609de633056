#pragma once

// NumPy's .npy files. Whatever cannot be read, understood or written throws an IoError that names the file.

#include <string_view>
#include <type_traits>

#include <weft/any_tensor.hpp>

namespace weft {

namespace detail {

/// The name of a file, borrowed for one call.
struct Path {
  Path(const char* name) : text(name != nullptr ? name : "") {}
  template <class String>
    requires std::is_class_v<String> && std::is_convertible_v<const String&, std::string_view>
  Path(const String& name) : text(name) {}
  /// A std::filesystem::path, known by its members because <filesystem> is slow to compile.
  template <class FilesystemPath>
    requires std::is_convertible_v<decltype(std::declval<const FilesystemPath&>().native()), std::string_view>
  Path(const FilesystemPath& name) : text(name.native()) {}

  std::string_view text;
};

/// Keeps the file's dtype if `dtype` is null.
NodeRef load_array(Path path, const DType* dtype, Site site);
void save_array(Path path, const Argument& array, Site site);

}  // namespace detail

/// Reads a .npy file of any version, byte order and memory order, and converts by the rule of assignment. Throws
/// TypeError where that rule forbids it.
template <Element T>
[[nodiscard]] Tensor<T> load(detail::Path path, detail::Site site = detail::Site::current()) {
  return Tensor<T>(detail::load_array(path, &dtype_of<T>, site));
}

/// Reads a .npy file in its own dtype. The result is row-major.
[[nodiscard]] inline AnyTensor load(detail::Path path, detail::Site site = detail::Site::current()) {
  return AnyTensor(detail::load_array(path, nullptr, site));
}

/// Writes the bytes that numpy.save would, under exactly this name. It is atomic: if it fails or is killed, a file that
/// was there stays whole.
template <Expression X>
void save(detail::Path path, const X& x, detail::Site site = detail::Site::current()) {
  detail::save_array(path, x, site);
}

inline void save(detail::Path path, const AnyTensor& x, detail::Site site = detail::Site::current()) {
  detail::save_array(path, node_of(x), site);
}

}  // namespace weft
