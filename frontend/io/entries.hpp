#pragma once

// Reading one array: a .npy file, or an entry of a file of several.

#include <string>
#include <string_view>

#include <weft/io.hpp>

#include "frontend/io/catalog.hpp"

namespace weft::io {

/// Keeps the file's dtype if `dtype` is null.
[[nodiscard]] detail::NodeRef read_npy(Reader& reader, const DType* dtype, detail::Site site);

/// An entry in its own dtype, or else the reason why weft has none for it. One that is damaged throws instead.
struct Loaded {
  detail::NodeRef array;
  std::string refusal;
};

/// The refusal of a member of an archive that is some other kind of file.
inline constexpr std::string_view no_array = "it is not a .npy file";

/// These take an entry of the file itself, not one in a shard.
[[nodiscard]] Loaded read_entry(const InputFile& file, std::string_view name, const Catalog::Entry& entry,
                                detail::Site site);
[[nodiscard]] FileEntry describe_entry(const InputFile& file, std::string_view name, const Catalog::Entry& entry);

}  // namespace weft::io
