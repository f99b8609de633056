#include "frontend/io/safetensors_header.hpp"

#include <algorithm>
#include <bit>
#include <optional>
#include <tuple>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "core/process/joined.hpp"

namespace weft::io {
namespace {

using Json = nlohmann::json;

constexpr std::string_view metadata_key = "__metadata__";
constexpr int length_size = 8;

struct Spelling {
  DType dtype;
  std::string_view code;
};

constexpr Spelling spellings[] = {
    {DType::Bool, "BOOL"},   {DType::Int8, "I8"},       {DType::Int16, "I16"},     {DType::Int32, "I32"},
    {DType::Int64, "I64"},   {DType::UInt8, "U8"},      {DType::UInt16, "U16"},    {DType::UInt32, "U32"},
    {DType::UInt64, "U64"},  {DType::Float16, "F16"},   {DType::BFloat16, "BF16"}, {DType::Float32, "F32"},
    {DType::Float64, "F64"}, {DType::Complex64, "C64"},
};

/// Takes the header's values as they come. A tree of them could be many times the size of the file, and would hide a
/// name that is given twice.
class HeaderParser final : public Json::json_sax_t {
 public:
  explicit HeaderParser(std::string_view path) : path_(path) {}

  SafetensorsHeader parse(const std::string& text) && {
    Json::sax_parse(text, this);
    return std::move(header_);
  }

  bool start_object(std::size_t /*size*/) override {
    if (depth_ > Depth::names) unexpected("an object");
    return descend();
  }
  bool start_array(std::size_t /*size*/) override {
    if (depth_ != Depth::fields || key_ == "dtype") unexpected("a list");
    return descend();
  }
  bool end_array() override { return ascend(); }
  bool end_object() override {
    if (depth_ == Depth::fields && name_ != metadata_key) finish_entry();
    return ascend();
  }

  bool key(std::string& text) override {
    if (depth_ == Depth::names) {
      name_ = std::move(text);
      fields_ = {};
    } else if (depth_ == Depth::fields) {
      key_ = std::move(text);
      if (name_ == metadata_key) return true;
      if (key_ == "dtype") start_field(fields_.code);
      if (key_ == "shape") start_field(fields_.shape);
      if (key_ == "data_offsets") start_field(fields_.offsets);
    }
    return true;
  }

  bool string(std::string& text) override {
    if (depth_ == Depth::fields && name_ == metadata_key) header_.metadata[key_] = text;
    if (is_ignored()) return true;
    if (depth_ != Depth::fields || key_ != "dtype") return unexpected("a string");
    fields_.code = std::move(text);
    return true;
  }

  bool number_unsigned(std::uint64_t number) override {
    if (is_ignored()) return true;
    if (depth_ != Depth::list) return unexpected("a number");
    if (number > INT64_MAX) fail(fmt::format("the number {} overflows 63 bits", number));
    std::vector<std::int64_t>& list = key_ == "shape" ? *fields_.shape : *fields_.offsets;
    if (std::ssize(list) <= max_rank) list.push_back(static_cast<std::int64_t>(number));
    return true;
  }

  bool number_integer(std::int64_t /*number*/) override { return unexpected("a negative number"); }
  bool number_float(double /*number*/, const std::string& text) override { return unexpected(excerpt(text)); }
  bool null() override { return unexpected("null"); }
  bool boolean(bool /*value*/) override { return unexpected("true or false"); }
  bool binary(Json::binary_t& /*bytes*/) override { return unexpected("bytes"); }

  bool parse_error(std::size_t position, const std::string& /*token*/, const Json::exception& /*error*/) override {
    throw_unreadable(path_, fmt::format("the header is damaged: it is not valid JSON at byte {}", position));
  }

 private:
  /// What the enclosing brackets hold, by their number.
  struct Depth {
    static constexpr std::int64_t names = 1, fields = 2, list = 3;
  };

  struct Fields {
    std::optional<std::string> code;
    std::optional<std::vector<std::int64_t>> shape, offsets;
  };

  bool descend() {
    ++depth_;
    return true;
  }
  bool ascend() {
    --depth_;
    return true;
  }

  /// The metadata and any unknown field may hold anything.
  [[nodiscard]] bool is_ignored() const {
    if (depth_ >= Depth::names && name_ == metadata_key) return true;
    return depth_ >= Depth::fields && key_ != "dtype" && key_ != "shape" && key_ != "data_offsets";
  }

  [[noreturn]] void fail(std::string_view cause) const {
    throw_unreadable(depth_ >= Depth::names ? entry_path(path_, name_) : std::string(path_), cause);
  }

  bool unexpected(std::string_view value) const {
    if (is_ignored()) return true;
    fail(fmt::format("the header is damaged: it has {} out of place", value));
  }

  template <class T>
  void start_field(std::optional<T>& field) const {
    if (field) fail(fmt::format("the header gives \"{}\" twice", key_));
    field.emplace();
  }

  void finish_entry() {
    if (!fields_.code) fail("the header lacks \"dtype\"");
    if (!fields_.shape) fail("the header lacks \"shape\"");
    if (!fields_.offsets || fields_.offsets->size() != 2) fail("the header lacks the two \"data_offsets\"");
    header_.entries.push_back(
        {name_, *fields_.code, *fields_.shape, fields_.offsets->front(), fields_.offsets->back()});
  }

  std::string_view path_;
  SafetensorsHeader header_;
  std::int64_t depth_ = 0;
  std::string name_, key_;
  Fields fields_;
};

/// An entry that weft cannot hold is never read, so it may have any size.
void check_size(const SafetensorsEntry& entry, std::string_view path) {
  const std::int64_t size = entry.end - entry.begin;
  if (const std::optional<Encoding> encoding = encoding_of(entry); encoding && std::ssize(entry.shape) <= max_rank) {
    const Shape shape(entry.shape);
    const std::int64_t bytes = bytes_claimed(encoding->float8 != nullptr ? DType::UInt8 : encoding->dtype, shape, path);
    if (size == bytes) return;
    throw_unreadable(path, fmt::format("shape {} of {} needs {} bytes, and its offsets are {} and {}", to_string(shape),
                                       entry.code, bytes, entry.begin, entry.end));
  }
  if (size < 0) throw_unreadable(path, fmt::format("its offsets are {} and {}", entry.begin, entry.end));
}

/// `expected_begin` is where the entry before it ends.
void check_place(const SafetensorsEntry& entry, std::int64_t expected_begin, const Reader& reader) {
  const std::string path = entry_path(reader.path(), entry.name);
  check_size(entry, path);
  if (entry.end > reader.remaining()) {
    throw_unreadable(path, fmt::format("the file is truncated: the entry ends at byte {}, and {} follow the header",
                                       entry.end, reader.remaining()));
  }
  if (entry.begin < expected_begin) throw_unreadable(path, "its bytes overlap those of another entry");
  if (entry.begin > expected_begin) {
    throw_unreadable(path, fmt::format("a hole of {} bytes comes before it", entry.begin - expected_begin));
  }
}

std::string format_metadata(const std::map<std::string, std::string>& metadata, std::string_view path) {
  std::vector<std::string> members;
  for (const auto& [key, value] : metadata) {
    if (!is_utf8(key) || !is_utf8(value))
      throw_unwritable(path, fmt::format("the metadata under {} is not UTF-8", excerpt(key)));
    members.push_back(fmt::format("{}:{}", Json(key).dump(), Json(value).dump()));
  }
  return fmt::format(R"("{}":{{{}}})", metadata_key, runtime::joined(members, ","));
}

}  // namespace

std::optional<Encoding> encoding_of(const SafetensorsEntry& entry) {
  if (const Float8Values* const values = float8_values(entry.code)) return Encoding{DType::Float32, false, values};
  const Spelling* const spelling = std::ranges::find(spellings, entry.code, &Spelling::code);
  if (spelling == std::end(spellings)) return std::nullopt;
  return Encoding{spelling->dtype, std::endian::native != std::endian::little};
}

std::string safetensors_code(DType dtype, std::string_view path) {
  const Spelling* const spelling = std::ranges::find(spellings, dtype, &Spelling::dtype);
  if (spelling == std::end(spellings))
    throw_unwritable(path, fmt::format("the format has no dtype {}", name_of(dtype)));
  return std::string(spelling->code);
}

SafetensorsHeader read_safetensors_header(Reader& reader) {
  const std::string text = reader.read_header(little_endian(reader.read(length_size)));
  SafetensorsHeader header = HeaderParser(reader.path()).parse(text);
  std::ranges::sort(header.entries, {}, [](const SafetensorsEntry& entry) { return std::tie(entry.begin, entry.end); });
  std::int64_t end = 0;
  for (SafetensorsEntry& entry : header.entries) {
    check_place(entry, end, reader);
    end = entry.end;
    entry.begin += length_size + std::ssize(text);
    entry.end += length_size + std::ssize(text);
  }
  if (end != reader.remaining()) {
    throw_unreadable(reader.path(), fmt::format("its last {} bytes belong to no entry", reader.remaining() - end));
  }
  return header;
}

std::string format_safetensors_header(const SafetensorsHeader& header, std::string_view path) {
  std::vector<std::string> members;
  if (!header.metadata.empty()) members.push_back(format_metadata(header.metadata, path));
  for (const SafetensorsEntry& entry : header.entries) {
    if (entry.name == metadata_key) throw_unwritable(entry_path(path, entry.name), "the format reserves that name");
    members.push_back(fmt::format(R"({}:{{"dtype":"{}","shape":[{}],"data_offsets":[{},{}]}})", Json(entry.name).dump(),
                                  entry.code, runtime::joined(entry.shape, ","), entry.begin, entry.end));
  }
  std::string text = fmt::format("{{{}}}", runtime::joined(members, ","));
  text.append(-text.size() % 8, ' ');
  if (text.size() > max_header_bytes) {
    throw_unwritable(path, fmt::format("a header of {} bytes is over the limit of 100 MB", text.size()));
  }
  std::string length;
  append_little_endian(length, text.size(), length_size);
  return length + text;
}

bool is_utf8(std::string_view text) {
  try {
    return !Json(text).dump().empty();
  } catch (const Json::type_error&) {
    return false;
  }
}

}  // namespace weft::io
