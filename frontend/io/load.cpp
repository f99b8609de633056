#include <algorithm>
#include <functional>
#include <map>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include <weft/io.hpp>

#include "core/devices/process_group.hpp"
#include "core/process/warn.hpp"
#include "frontend/io/conversion.hpp"
#include "frontend/io/entries.hpp"
#include "runtime/dispatch/transfer.hpp"

namespace weft {
namespace {

using io::Catalog;
using io::InputFile;

using Visit = std::function<void(const InputFile& file, const std::string& name, const Catalog::Entry& entry)>;

const Catalog::Entry& find_in_shard(const Catalog& catalog, std::string_view name, const InputFile& shard) {
  const Catalog::Entry& entry = catalog.find(name, shard.path());
  if (!std::holds_alternative<io::SafetensorsEntry>(entry))
    io::throw_unreadable(shard.path(), "a shard must be a .safetensors file");
  return entry;
}

/// Calls `visit` on each entry, with the file that holds it. Each shard is opened once.
void for_each_entry(std::string_view path, Mapped access, const Visit& visit) {
  InputFile file(path);
  if (access.value) file.map();
  const Catalog catalog = io::read_catalog(file);
  std::map<std::string, std::vector<std::string>> names_by_shard;
  for (const auto& [name, entry] : catalog.entries) {
    if (const auto* const sharded = std::get_if<io::ShardedEntry>(&entry)) {
      names_by_shard[io::path_of_shard(path, *sharded)].push_back(name);
    } else {
      visit(file, name, entry);
    }
  }
  for (const auto& [shard_path, names] : names_by_shard) {
    InputFile shard(shard_path);
    if (access.value) shard.map();
    const Catalog contents = io::read_catalog(shard);
    for (const std::string& name : names) visit(shard, name, find_in_shard(contents, name, shard));
  }
}

detail::NodeRef load_from(InputFile& file, std::string_view name, const Catalog::Entry& entry, const DType* dtype,
                          Mapped access, detail::Site site) {
  if (access.value) file.map();
  io::Loaded loaded = io::read_entry(file, name, entry, site);
  const std::string place = io::entry_path(file.path(), name);
  if (!loaded.refusal.empty()) io::throw_unreadable(place, loaded.refusal);
  const DType result = io::choose_dtype(loaded.array->dtype, dtype, place);
  return io::converted(std::move(loaded.array), result, place, site);
}

/// The entries that load_all leaves out, by the reason.
using LeftOut = std::map<std::string, std::vector<std::string>>;

void warn_of(const LeftOut& left_out, std::string_view path) {
  std::string text;
  for (const auto& [refusal, names] : left_out) {
    for (const std::string& name : names) text += fmt::format("\"{}\", ", io::printable(name));
    text += fmt::format("since {}; ", refusal);
  }
  runtime::warn(
      fmt::format("load_all: of '{}' it leaves out {}to load the rest with no warning, use list_entries(path) "
                  "and load(path, name)",
                  io::printable(path), text));
}

}  // namespace

detail::NodeRef detail::load_array(Path path, const DType* dtype, Site site, Mapped access) {
  InputFile file(path.text);
  if (access.value) file.map();
  io::FileReader reader(file);
  return io::read_npy(reader, dtype, site);
}

detail::NodeRef detail::load_array_on(Device device, Path path, const DType* dtype, Site site) {
  if (device.is_group()) return runtime::group_of(device).load(path.text, dtype, site);
  return runtime::brought_to(device, load_array(path, dtype, site), site);
}

detail::NodeRef detail::load_entry(Path path, std::string_view name, const DType* dtype, Mapped access, Site site) {
  InputFile file(path.text);
  const std::shared_ptr<const Catalog> catalog = io::recall_catalog(file);
  const Catalog::Entry& entry = catalog->find(name, path.text);
  const auto* const sharded = std::get_if<io::ShardedEntry>(&entry);
  if (sharded == nullptr) return load_from(file, name, entry, dtype, access, site);
  InputFile shard(io::path_of_shard(path.text, *sharded));
  const std::shared_ptr<const Catalog> contents = io::recall_catalog(shard);
  return load_from(shard, name, find_in_shard(*contents, name, shard), dtype, access, site);
}

std::map<std::string, AnyTensor> load_all(detail::Path path, Mapped access, detail::Site site) {
  std::map<std::string, AnyTensor> arrays;
  LeftOut left_out;
  for_each_entry(path.text, access, [&](const InputFile& file, const std::string& name, const Catalog::Entry& entry) {
    io::Loaded loaded = io::read_entry(file, name, entry, site);
    if (!loaded.refusal.empty()) {
      left_out[loaded.refusal].push_back(name);
    } else if (!arrays.emplace(name, AnyTensor(std::move(loaded.array))).second) {
      io::throw_unreadable(io::entry_path(path.text, name), "two entries have that name");
    }
  });
  // Some other zip archive, such as a checkpoint of PyTorch's.
  if (arrays.empty() && left_out.size() == 1 && left_out.contains(std::string(io::no_array)))
    io::throw_unreadable(io::entry_path(path.text, left_out.begin()->second.front()), io::no_array);
  if (!left_out.empty()) warn_of(left_out, path.text);
  return arrays;
}

std::vector<FileEntry> list_entries(detail::Path path) {
  std::vector<FileEntry> entries;
  for_each_entry(path.text, Mapped(false),
                 [&](const InputFile& file, const std::string& name, const Catalog::Entry& entry) {
                   entries.push_back(io::describe_entry(file, name, entry));
                 });
  std::ranges::sort(entries, {}, &FileEntry::name);
  return entries;
}

Metadata load_metadata(detail::Path path) { return io::read_catalog(InputFile(path.text)).metadata; }

}  // namespace weft
