#pragma once

// .npy, .npz and .safetensors: a file is refused with an IoError that names it, or gives the same arrays whether it is
// read, mapped, or saved and read again.

#include <map>
#include <optional>
#include <string>
#include <tuple>

#include <weft/weft.hpp>

#include "frontend/io/safetensors_header.hpp"
#include "frontend/tensor/stored.hpp"
#include "tests/fuzz/target.hpp"

namespace weft::testing::fuzz {

using Arrays = std::map<std::string, AnyTensor>;

inline bool are_same(const Arrays& first, const Arrays& second) {
  const auto facts = [](const Arrays::value_type& entry) {
    const auto& [name, array] = entry;
    require(array.is_contiguous(), "what is loaded is row-major");
    return std::tuple(name, array.dtype(), array.shape(), runtime::bytes_of(*node_of(array)));
  };
  return std::ranges::equal(first, second, {}, facts, facts);
}

inline Arrays load_arrays(const std::string& path, bool is_mapped) {
  return path.ends_with(".npy") ? Arrays{{"", load(path, Mapped(is_mapped))}} : load_all(path, Mapped(is_mapped));
}

inline std::optional<Arrays> try_loading(const std::string& path, bool is_mapped) try {
  return load_arrays(path, is_mapped);
} catch (const IoError& error) {
  check_message(error, path);
  return std::nullopt;
}

/// Either format's name may hold the other format, and a zip archive has names and dtypes that weft does not write.
inline bool can_be_saved(const Arrays& arrays, std::string_view path) {
  return std::ranges::all_of(arrays, [&](const Arrays::value_type& entry) {
    const auto& [name, array] = entry;
    if (!io::is_utf8(name)) return false;
    if (path.ends_with(".npz")) return name.find('\0') == name.npos;
    return path.ends_with(".npy") || (name != "__metadata__" && array.dtype() != DType::Complex128);
  });
}

inline void check_tensor_file(const MemoryFile& file, const std::string& input) {
  const std::string& path = file.path();
  file.fill(input);
  const std::optional<Arrays> read = try_loading(path, false);
  {
    // A mapped member's checksum is not looked at, so it may load where reading does not.
    const std::optional<Arrays> in_place = try_loading(path, true);
    if (!read) return;
    require(in_place && are_same(*read, *in_place), "mapping gives what reading does");
  }
  if (!path.ends_with(".npy")) {
    std::size_t loadable = 0;
    for (const FileEntry& entry : list_entries(path)) {
      if (!entry.dtype) continue;
      ++loadable;
      const auto array = read->find(entry.name);
      require(array != read->end() && array->second.dtype() == entry.dtype && array->second.shape() == entry.shape,
              "an entry is listed as it is loaded");
    }
    require(loadable == read->size(), "every entry that is loaded is listed");
  }
  if (!can_be_saved(*read, path)) return;
  if (path.ends_with(".npy")) {
    save(path, read->at(""));
  } else {
    save(path, *read);
  }
  require(are_same(*read, load_arrays(path, false)), "what was loaded is saved and loaded unchanged");
}

inline void check_npy(const std::string& input) {
  static const MemoryFile file("input.npy");
  check_tensor_file(file, input);
}

inline void check_npz(const std::string& input) {
  static const MemoryFile file("input.npz");
  check_tensor_file(file, input);
}

inline void check_safetensors(const std::string& input) {
  static const MemoryFile file("input.safetensors");
  check_tensor_file(file, input);
}

inline std::string sample_file(std::string_view name) {
  return contents_of(fs::path(WEFT_SOURCE_DIR) / "tests/frontend/io/data" / name);
}

inline Texts npy_seeds() {
  const std::string elements(200, '\2');
  return {sample_file("version1.npy"),
          sample_file("version2.npy"),
          sample_file("version3.npy"),
          npy(dict(">c8", "(2, 3)", "True"), elements),
          npy(dict("|b1", "(0, 3000000000, 3000000000)")),
          npy(dict("<f2", "(2, 1, 3)", "True"), elements, 2),
          npy("{u'shape': (+2L,), # comment\n \"descr\": '''bool''', r'fortran_order': False}", elements)};
}

inline Texts npy_words() {
  return {"True", "False", "b1", "i1", "u2", "i4", "u8", "f2", "f4", "f8", "V2", "c8", "c16", "O", "U3", "double"};
}

inline Texts npz_seeds() {
  const fs::path empty = scratch() / "empty.npz";
  save(empty, Arrays());
  return {sample_file("stored.npz"), sample_file("deflated.npz"), sample_file("savez.npz"),
          sample_file("savez_compressed.npz"), contents_of(empty)};
}

inline Texts safetensors_seeds() {
  const auto file = [](const std::string& json, std::size_t bytes) {
    std::string length;
    io::append_little_endian(length, json.size(), 8);
    return length + json + std::string(bytes, '\2');
  };
  return {
      sample_file("model.safetensors"), file("{}", 0),
      file(R"({"__metadata__":{"a":[1,-2.5,null,true]},"e":{"dtype":"F64","shape":[0,7],"data_offsets":[0,0]}})", 0),
      file(R"({"b":{"dtype":"BOOL","shape":[3],"data_offsets":[0,3],"x":{"y":[]}},)"
           R"("\u00e9":{"data_offsets":[3,7],"shape":[],"dtype":"I32"}}  )",
           7)};
}

inline Texts safetensors_words() {
  return {"BOOL", "I8",  "U8",  "I16",     "U32", "I64",   "F16",   "BF16",
          "F32",  "F64", "C64", "F8_E4M3", "F4",  "dtype", "shape", "null"};
}

}  // namespace weft::testing::fuzz
