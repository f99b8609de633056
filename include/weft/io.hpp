#pragma once

// NumPy's .npy and .npz files, and .safetensors. Whatever cannot be read, understood or written throws an IoError that
// names the file.

#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include <weft/any_tensor.hpp>
#include <weft/detail/option_bases.hpp>

namespace weft {

/// The type of `mapped`.
struct Mapped : detail::Flag {
  using Flag::Flag;
};

/// Maps a file rather than reading it, wherever its elements lie as they would in memory. Writing to them never changes
/// the file, and saving over the file never changes them.
inline constexpr Mapped mapped{true};

/// The type of `compressed`.
struct Compressed : detail::Flag {
  using Flag::Flag;
};

/// Deflates the members of a .npz file, as numpy.savez_compressed does.
inline constexpr Compressed compressed{true};

/// The texts that a .safetensors file holds beside its entries, such as `{{"format", "pt"}}`.
using Metadata = std::map<std::string, std::string>;

/// What a file says of one of its entries.
struct FileEntry {
  std::string name;
  std::optional<DType> dtype{};  ///< What it loads as. Nothing if it cannot be loaded.
  std::string stored_as{};  ///< The file's name for its dtype, such as "<U3" or "F8_E4M3". Empty if it is no array.
  Shape shape{};
};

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

/// One entry of a file that holds several: `{"w", w}`.
struct Named {
  template <Expression X>
  Named(std::string_view entry, const X& x) : name(entry), array(to_node(x)) {}
  Named(std::string_view entry, const AnyTensor& x) : name(entry), array(node_of(x)) {}

  std::string name;
  NodeRef array;
};

template <class Range>
concept PairRange =
    !Expression<Range> && requires(range_element_t<const Range> pair) { Named(pair.first, pair.second); };

template <PairRange Range>
std::vector<Named> entries_of(const Range& pairs) {
  std::vector<Named> entries;
  for (const auto& pair : pairs) entries.emplace_back(pair.first, pair.second);
  return entries;
}

/// Keeps the file's dtype if `dtype` is null.
NodeRef load_array(Path path, const DType* dtype, Site site, Mapped access = Mapped(false));
NodeRef load_array_on(Device device, Path path, const DType* dtype, Site site);
NodeRef load_entry(Path path, std::string_view name, const DType* dtype, Mapped access, Site site);
void save_array(Path path, const Argument& array, Site site);
void save_arrays(Path path, const Named* entries, std::size_t count, Compressed compression, const Metadata& metadata,
                 Site site);

}  // namespace detail

/// Reads a .npy file of any version, byte order and memory order, and converts by the rule of assignment. Throws
/// TypeError where that rule forbids it, or an integer does not fit.
template <Element T>
[[nodiscard]] Tensor<T> load(detail::Path path, detail::Site site = detail::Site::current()) {
  return Tensor<T>(detail::load_array(path, &dtype_of<T>, site));
}

template <Element T>
[[nodiscard]] Tensor<T> load(detail::Path path, Mapped access, detail::Site site = detail::Site::current()) {
  return Tensor<T>(detail::load_array(path, &dtype_of<T>, site, access));
}

/// Reads a .npy file in its own dtype. The result is row-major.
[[nodiscard]] inline AnyTensor load(detail::Path path, detail::Site site = detail::Site::current()) {
  return AnyTensor(detail::load_array(path, nullptr, site));
}

[[nodiscard]] inline AnyTensor load(detail::Path path, Mapped access, detail::Site site = detail::Site::current()) {
  return AnyTensor(detail::load_array(path, nullptr, site, access));
}

/// Reads a .npy file onto a device. Each process of a group reads only its own rows.
template <Element T>
[[nodiscard]] Tensor<T> load(detail::Path path, std::same_as<Device> auto device,
                             detail::Site site = detail::Site::current()) {
  return Tensor<T>(detail::load_array_on(device, path, &dtype_of<T>, site));
}

[[nodiscard]] AnyTensor load(detail::Path path, std::same_as<Device> auto device,
                             detail::Site site = detail::Site::current()) {
  return AnyTensor(detail::load_array_on(device, path, nullptr, site));
}

/// Reads one entry of a .npz or .safetensors file, or of a sharded checkpoint by its index. Floats of 8 bits are
/// widened to float.
template <Element T>
[[nodiscard]] Tensor<T> load(detail::Path path, std::string_view name, Mapped access = Mapped(false),
                             detail::Site site = detail::Site::current()) {
  return Tensor<T>(detail::load_entry(path, name, &dtype_of<T>, access, site));
}

[[nodiscard]] inline AnyTensor load(detail::Path path, std::string_view name, Mapped access = Mapped(false),
                                    detail::Site site = detail::Site::current()) {
  return AnyTensor(detail::load_entry(path, name, nullptr, access, site));
}

/// Reads every entry of such a file, each in its own dtype and row-major. Those with no dtype in weft, such as strings,
/// are left out with a warning.
[[nodiscard]] std::map<std::string, AnyTensor> load_all(detail::Path path, Mapped access = Mapped(false),
                                                        detail::Site site = detail::Site::current());

/// Every entry of such a file, in the order of their names. It reads no elements.
[[nodiscard]] std::vector<FileEntry> list_entries(detail::Path path);

/// That of a .safetensors file, or of the index of a sharded checkpoint. A .npz file has none.
[[nodiscard]] Metadata load_metadata(detail::Path path);

/// Writes the bytes that numpy.save would, under exactly this name. It is atomic: if it fails or is killed, a file that
/// was there stays whole.
template <Expression X>
void save(detail::Path path, const X& x, detail::Site site = detail::Site::current()) {
  detail::save_array(path, x, site);
}

inline void save(detail::Path path, const AnyTensor& x, detail::Site site = detail::Site::current()) {
  detail::save_array(path, node_of(x), site);
}

/// Writes a .npz or a .safetensors file, by the end of its name: `save("model.npz", {{"w", w}, {"b", 2 * b}})`. It is
/// atomic too.
inline void save(detail::Path path, std::initializer_list<detail::Named> entries,
                 Compressed compression = Compressed(false), detail::Site site = detail::Site::current()) {
  detail::save_arrays(path, entries.begin(), entries.size(), compression, {}, site);
}

/// The same from a map, or any other range of pairs.
template <detail::PairRange Range>
void save(detail::Path path, const Range& pairs, Compressed compression = Compressed(false),
          detail::Site site = detail::Site::current()) {
  const std::vector<detail::Named> entries = detail::entries_of(pairs);
  detail::save_arrays(path, entries.data(), entries.size(), compression, {}, site);
}

/// Writes a .safetensors file with metadata.
inline void save(detail::Path path, std::initializer_list<detail::Named> entries, const Metadata& metadata,
                 detail::Site site = detail::Site::current()) {
  detail::save_arrays(path, entries.begin(), entries.size(), Compressed(false), metadata, site);
}

template <detail::PairRange Range>
void save(detail::Path path, const Range& pairs, const Metadata& metadata,
          detail::Site site = detail::Site::current()) {
  const std::vector<detail::Named> entries = detail::entries_of(pairs);
  detail::save_arrays(path, entries.data(), entries.size(), Compressed(false), metadata, site);
}

}  // namespace weft
