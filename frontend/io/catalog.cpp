#include "frontend/io/catalog.hpp"

#include <algorithm>
#include <list>
#include <utility>

#include <fmt/format.h>

#include "core/process/lifetime.hpp"
#include "frontend/io/npy_header.hpp"

namespace weft::io {
namespace {

Catalog list_npz(const InputFile& file) {
  Catalog catalog;
  for (zip::Member& member : zip::list_members(file)) {
    std::string name = member.name;
    if (name.ends_with('/') && member.size == 0) continue;  // A folder.
    if (name.ends_with(npy_extension)) name.resize(name.size() - npy_extension.size());
    catalog.entries.emplace(std::move(name), std::move(member));
  }
  return catalog;
}

/// From a .safetensors header or the index of shards.
template <class Listing>
Catalog catalog_of(Listing listing) {
  Catalog catalog{{}, std::move(listing.metadata)};
  for (auto& entry : listing.entries) {
    std::string name = entry.name;
    catalog.entries.emplace(std::move(name), std::move(entry));
  }
  return catalog;
}

/// A thread's catalogs, the last used first.
class RecentCatalogs {
 public:
  std::shared_ptr<const Catalog> find(const FileVersion& version) {
    const auto found = std::ranges::find(kept_, version, &Kept::version);
    if (found == kept_.end()) return nullptr;
    kept_.splice(kept_.begin(), kept_, found);
    return found->catalog;
  }

  void add(const FileVersion& version, const std::shared_ptr<const Catalog>& catalog) {
    kept_.push_front({version, catalog});
    entries_ += catalog->entries.size();
    // Two are always kept, however long, since an index and one of its shards are used in turn.
    while (kept_.size() > most_files || (kept_.size() > 2 && entries_ > most_entries)) {
      entries_ -= kept_.back().catalog->entries.size();
      kept_.pop_back();
    }
  }

 private:
  static constexpr std::size_t most_files = 256, most_entries = 1 << 18;

  struct Kept {
    FileVersion version;
    std::shared_ptr<const Catalog> catalog;
  };

  std::list<Kept> kept_;
  std::size_t entries_ = 0;
};

}  // namespace

const Catalog::Entry& Catalog::find(std::string_view name, std::string_view path) const {
  const auto [first, last] = entries.equal_range(name);
  if (first == last) throw_unreadable(entry_path(path, name), "the file has no such entry");
  if (std::next(first) != last) throw_unreadable(entry_path(path, name), "two entries have that name");
  return first->second;
}

Catalog read_catalog(const InputFile& file) {
  const std::string& path = file.path();
  constexpr std::size_t length_size = 8;  // Before the JSON of a .safetensors file. Its high bytes are zero.
  const std::string start = FileReader(file).read_up_to(length_size + 1);
  if (start.empty()) throw_unreadable(path, "the file is empty");
  if (start.starts_with(npy_magic)) throw_unreadable(path, "it is a .npy file of one array; use load");
  FileReader whole(file);
  if (start.starts_with('{') && start.find('\0') == std::string::npos) return catalog_of(read_shard_index(whole));
  if (start.find('{', length_size) == length_size) return catalog_of(read_safetensors_header(whole));
  FileReader text(file);
  refuse_lfs_pointer(text);
  // Where the contents are damaged, the name decides whose complaint is heard.
  if (start.starts_with("PK") || has_extension(path, ".npz")) return list_npz(file);
  if (has_extension(path, ".safetensors")) return catalog_of(read_safetensors_header(whole));
  if (has_extension(path, ".json")) return catalog_of(read_shard_index(whole));
  throw_unreadable(path, fmt::format("it is not a .npz or a .safetensors file: it starts with {}", excerpt(start)));
}

std::shared_ptr<const Catalog> recall_catalog(const InputFile& file) {
  constexpr std::size_t fewest_worth_keeping = 8;
  auto& recent = runtime::per_thread<RecentCatalogs>();
  const std::optional<FileVersion>& version = file.version();
  if (std::shared_ptr<const Catalog> known = version ? recent.find(*version) : nullptr) return known;
  auto catalog = std::make_shared<const Catalog>(read_catalog(file));
  if (version && catalog->entries.size() >= fewest_worth_keeping) recent.add(*version, catalog);
  return catalog;
}

}  // namespace weft::io
