#include "frontend/io/shard_index.hpp"

#include <algorithm>
#include <filesystem>
#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace weft::io {
namespace {

using Json = nlohmann::json;

/// Takes the values as they come. A tree of them would hide a name that is given twice.
class IndexParser final : public Json::json_sax_t {
 public:
  explicit IndexParser(std::string_view path) : path_(path) {}

  ShardIndex parse(const std::string& text) && {
    Json::sax_parse(text, this);
    if (!has_map_) throw_unreadable(path_, "it is not the index of a sharded checkpoint: it has no \"weight_map\"");
    return std::move(index_);
  }

  bool start_object(std::size_t /*size*/) override {
    if (depth_ != 1 || section_ != "weight_map") return descend();
    has_map_ = true;
    ++depth_;
    return true;
  }
  bool start_array(std::size_t /*size*/) override { return descend(); }
  bool end_object() override { return ascend(); }
  bool end_array() override { return ascend(); }

  bool key(std::string& text) override {
    (depth_ == 1 ? section_ : name_) = std::move(text);
    return true;
  }

  bool string(std::string& text) override {
    if (!is_member_of("weight_map")) return other(std::move(text));
    index_.entries.push_back({name_, std::move(text)});
    return true;
  }
  bool number_unsigned(std::uint64_t number) override { return other(fmt::to_string(number)); }
  bool number_integer(std::int64_t number) override { return other(fmt::to_string(number)); }
  bool number_float(double /*number*/, const std::string& text) override { return other(text); }
  bool boolean(bool value) override { return other(fmt::to_string(value)); }
  bool null() override { return refuse_in_map(); }
  bool binary(Json::binary_t& /*bytes*/) override { return refuse_in_map(); }

  bool parse_error(std::size_t position, const std::string& /*token*/, const Json::exception& /*error*/) override {
    throw_unreadable(path_, fmt::format("the index is damaged: it is not valid JSON at byte {}", position));
  }

 private:
  [[nodiscard]] bool is_member_of(std::string_view section) const { return depth_ == 2 && section_ == section; }

  bool descend() {
    refuse_in_map();
    ++depth_;
    return true;
  }
  bool ascend() {
    --depth_;
    return true;
  }

  bool other(std::string text) {
    if (is_member_of("metadata")) index_.metadata[name_] = std::move(text);
    return refuse_in_map();
  }

  bool refuse_in_map() const {
    if (depth_ == 0 || section_ != "weight_map") return true;
    throw_unreadable(path_, "the index is damaged: its \"weight_map\" must give the name of a file for each entry");
  }

  std::string_view path_;
  ShardIndex index_;
  std::int64_t depth_ = 0;  ///< The number of enclosing brackets.
  std::string section_, name_;
  bool has_map_ = false;
};

}  // namespace

ShardIndex read_shard_index(Reader& reader) {
  return IndexParser(reader.path()).parse(reader.read_header(static_cast<std::uint64_t>(reader.remaining())));
}

std::string path_of_shard(std::string_view index_path, const ShardedEntry& entry) {
  const std::filesystem::path shard = entry.shard;
  if (shard.empty() || shard.is_absolute() || std::count(shard.begin(), shard.end(), "..") > 0) {
    throw_unreadable(entry_path(index_path, entry.name),
                     fmt::format("its shard {} is not a file within the index's folder", excerpt(entry.shard)));
  }
  return std::filesystem::path(index_path).parent_path() / shard;
}

}  // namespace weft::io
