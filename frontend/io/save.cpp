#include <algorithm>
#include <bit>
#include <functional>
#include <set>
#include <span>
#include <utility>

#include <fmt/format.h>

#include <weft/io.hpp>
#include <weft/manipulation.hpp>

#include "core/devices/process_group.hpp"
#include "frontend/io/npy_header.hpp"
#include "frontend/io/safetensors_header.hpp"
#include "frontend/io/zip.hpp"
#include "frontend/tensor/stored.hpp"

namespace weft::detail {
namespace {

/// The two parts of a .npy file.
struct Npy {
  Npy(const Argument& array, Site site) : stored(runtime::stored_elements(array, site)) {
    const bool is_row_major = stored->layout->is_contiguous || stored->layout->size == 0;
    // As in NumPy, a transposed tensor is written as it lies in memory, which needs no copy.
    const bool is_column_major = !is_row_major && permute_axes(stored, nullptr)->layout->is_contiguous;
    if (!is_row_major && !is_column_major) stored = evaluate_as(stored->dtype, stored, site);
    header = io::format_npy_header(stored->dtype, stored->layout->shape, is_column_major);
  }

  NodeRef stored;
  std::string header;
};

void check_names(std::string_view path, std::span<const Named> entries) {
  std::set<std::string_view> names;
  for (const Named& entry : entries) {
    if (!io::is_utf8(entry.name))
      io::throw_unwritable(path, fmt::format("the name {} is not UTF-8", io::excerpt(entry.name)));
    if (!names.insert(entry.name).second) {
      io::throw_unwritable(io::entry_path(path, entry.name), "two entries have that name");
    }
  }
}

// Both formats evaluate one entry at a time, so a model that is converted as it is saved is never in memory twice.

void save_npz(std::string_view path, std::span<const Named> entries, io::zip::Method method, Site site) {
  const std::string suffix = ".npy";
  for (const Named& entry : entries) {
    // Python would cut the name short at a NUL.
    if (entry.name.size() + suffix.size() > io::zip::Writer::max_name_length ||
        entry.name.find('\0') != entry.name.npos) {
      io::throw_unwritable(io::entry_path(path, entry.name), "the name is too long or contains a NUL character");
    }
  }
  io::stream_file(path, [&](io::Output& output) {
    io::zip::Writer archive(output, method);
    for (const Named& entry : entries) {
      const Npy npy(entry.array, site);
      archive.add(entry.name + suffix, {npy.header, runtime::bytes_of(*npy.stored)});
    }
    archive.finish();
  });
}

void save_safetensors(std::string_view path, std::span<const Named> entries, const Metadata& metadata, Site site) {
  static_assert(std::endian::native == std::endian::little);
  // With the widest elements first, each entry is aligned and so can be mapped.
  std::vector<const Named*> order;
  for (const Named& entry : entries) order.push_back(&entry);
  std::ranges::stable_sort(order, std::greater(), [](const Named* entry) { return size_of(entry->array->dtype); });
  std::vector<io::SafetensorsEntry> places;
  for (const Named* entry : order) {
    const Node& array = *entry->array;
    const std::int64_t begin = places.empty() ? 0 : places.back().end;
    std::int64_t end = 0;
    if (__builtin_add_overflow(begin, runtime::bytes_for(array.dtype, *array.layout), &end)) {
      io::throw_unwritable(path, "its size overflows the limit of 63 bits");
    }
    places.push_back({entry->name,
                      io::safetensors_code(array.dtype, io::entry_path(path, entry->name)),
                      {array.layout->shape.begin(), array.layout->shape.end()},
                      begin,
                      end});
  }
  const std::string header = io::format_safetensors_header({std::move(places), metadata}, path);
  io::stream_file(path, [&](io::Output& output) {
    output.write(header);
    for (const Named* entry : order) {
      output.write(runtime::bytes_of(*runtime::contiguous_elements(entry->array, entry->array->dtype, site)));
    }
  });
}

}  // namespace

void save_array(Path path, const Argument& array, Site site) {
  // Other programs go by the name, and would find such a file damaged.
  for (const std::string_view suffix : {".npz", ".safetensors"}) {
    if (io::has_extension(path.text, suffix)) {
      io::throw_unwritable(path.text,
                           fmt::format(R"({} files hold named arrays; use save(path, {{{{"name", x}}}}))", suffix));
    }
  }
  if (const Device device = device_of(array); device.is_group())
    return runtime::group_of(device).save(path.text, to_node(array), site);
  const Npy npy(array, site);
  io::write_file(path.text, {npy.header, runtime::bytes_of(*npy.stored)});
}

void save_arrays(Path path, const Named* entries, std::size_t count, Compressed compression, const Metadata& metadata,
                 Site site) {
  check_names(path.text, {entries, count});
  if (io::has_extension(path.text, ".npz")) {
    if (!metadata.empty()) io::throw_unwritable(path.text, "only .safetensors files hold metadata");
    using io::zip::Method;
    return save_npz(path.text, {entries, count}, compression.value ? Method::Deflated : Method::Stored, site);
  }
  if (!io::has_extension(path.text, ".safetensors")) {
    io::throw_unwritable(path.text, "the name of a file of named arrays must end in .npz or .safetensors");
  }
  if (compression.value) io::throw_unwritable(path.text, "only .npz files can be compressed");
  save_safetensors(path.text, {entries, count}, metadata, site);
}

}  // namespace weft::detail
