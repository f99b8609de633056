// Finding the members of an archive, by way of the directory at its end.

#include <algorithm>

#include <fmt/format.h>

#include "frontend/io/zip.hpp"

namespace weft::io::zip {
namespace {

constexpr std::size_t end_record_size = 22, end_record64_size = 56, end_locator64_size = 20, local_header_size = 30;
constexpr std::size_t shortest_directory_entry = 46, longest_comment = 0xFFFF;

[[noreturn]] void throw_damaged(std::string_view path, std::string_view cause) {
  throw_unreadable(path, fmt::format("the archive is damaged: {}", cause));
}

/// Takes the fields of records, one after another.
class Fields {
 public:
  Fields(std::string_view bytes, std::string_view path) : rest_(bytes), path_(path) {}

  [[nodiscard]] bool is_empty() const { return rest_.empty(); }

  std::string_view bytes(std::uint64_t count) {
    if (count > rest_.size()) throw_damaged(path_, "a record is cut short");
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }
  std::uint64_t number(std::size_t size) { return little_endian(bytes(size)); }
  void skip(std::uint64_t count) { bytes(count); }
  void expect(std::string_view signature) {
    if (bytes(signature.size()) != signature) throw_damaged(path_, "a record is not where it should be");
  }

 private:
  std::string_view rest_;
  std::string_view path_;
};

std::string read_part(const InputFile& file, std::uint64_t offset, std::uint64_t size) {
  return FileReader(file, file.path(), offset, size).read_header(size);
}

struct Directory {
  std::uint64_t count = 0, size = 0, offset = 0;
};

Directory read_end_record64(const InputFile& file, std::string_view locator) {
  const std::string record = read_part(file, little_endian(locator.substr(8, 8)), end_record64_size);
  Fields fields(record, file.path());
  fields.expect(end_record64);
  fields.skip(28);  // Its size, the versions, and what concerns archives in several parts.
  return {.count = fields.number(8), .size = fields.number(8), .offset = fields.number(8)};
}

Directory find_directory(const InputFile& file) {
  const auto size = static_cast<std::uint64_t>(file.size());
  const std::uint64_t searched = std::min(size, end_locator64_size + end_record_size + longest_comment);
  const std::string tail = read_part(file, size - searched, searched);
  const std::size_t end = searched >= end_record_size ? tail.rfind(end_record, searched - end_record_size) : tail.npos;
  if (end == std::string::npos) throw_unreadable(file.path(), "it is truncated, or not a zip archive such as .npz");
  if (end >= end_locator64_size) {
    const std::string_view locator = std::string_view(tail).substr(end - end_locator64_size);
    if (locator.starts_with(end_locator64)) return read_end_record64(file, locator);
  }
  Fields fields(std::string_view(tail).substr(end), file.path());
  fields.skip(10);  // The signature, and what concerns archives in several parts.
  return {.count = fields.number(2), .size = fields.number(4), .offset = fields.number(4)};
}

void read_zip64_field(Fields extras, Member& member, std::string_view path) {
  if (member.size != in_zip64 && member.packed_size != in_zip64 && member.header_offset != in_zip64) return;
  while (!extras.is_empty()) {
    const std::uint64_t kind = extras.number(2);
    Fields field(extras.bytes(extras.number(2)), path);
    if (kind != zip64_field) continue;
    for (std::uint64_t* const value : {&member.size, &member.packed_size, &member.header_offset}) {
      if (*value == in_zip64) *value = field.number(8);
    }
    return;
  }
}

Member read_entry(Fields& fields, std::string_view path) {
  Member member;
  fields.expect(directory_entry);
  fields.skip(4);  // The versions.
  member.is_encrypted = (fields.number(2) & 1) != 0;
  member.method = static_cast<Method>(fields.number(2));
  fields.skip(4);  // The time.
  member.checksum = fields.number(4);
  member.packed_size = fields.number(4);
  member.size = fields.number(4);
  const std::uint64_t name_size = fields.number(2);
  const std::uint64_t extras_size = fields.number(2);
  const std::uint64_t comment_size = fields.number(2);
  fields.skip(8);  // The part, and the attributes.
  member.header_offset = fields.number(4);
  member.name = fields.bytes(name_size);
  read_zip64_field({fields.bytes(extras_size), path}, member, path);
  fields.skip(comment_size);
  return member;
}

std::vector<Member> read_directory(const InputFile& file, const Directory& directory) {
  if (directory.size > max_header_bytes) {
    throw_unreadable(file.path(),
                     fmt::format("a zip directory of {} bytes is over the limit of 100 MB", directory.size));
  }
  const std::string entries = read_part(file, directory.offset, directory.size);
  std::vector<Member> members;
  // Growing would take three times the memory, which for the largest directory is most of a gigabyte.
  members.reserve(entries.size() / shortest_directory_entry);
  for (Fields fields(entries, file.path()); !fields.is_empty();) members.push_back(read_entry(fields, file.path()));
  if (members.size() != directory.count) {
    throw_damaged(file.path(), fmt::format("its directory lists {} members, not {}", members.size(), directory.count));
  }
  return members;
}

/// Only the directory's sizes count, since a writer that cannot seek leaves them out of the local header.
std::uint64_t find_data(const InputFile& file, const Member& member) {
  const std::string header = read_part(file, member.header_offset, local_header_size + member.name.size());
  Fields fields(header, file.path());
  fields.expect(local_header);
  fields.skip(22);
  const std::uint64_t name_size = fields.number(2);
  const std::uint64_t extras_size = fields.number(2);
  if (name_size != member.name.size() || fields.bytes(name_size) != member.name) {
    throw_damaged(entry_path(file.path(), member.name), "the member has another name than in the directory");
  }
  return member.header_offset + header.size() + extras_size;
}

}  // namespace

std::vector<Member> list_members(const InputFile& file) {
  const Directory directory = find_directory(file);
  std::vector<Member> members = read_directory(file, directory);
  // Members that shared their bytes would let a small file claim any amount of memory.
  std::ranges::sort(members, {}, &Member::header_offset);
  for (std::size_t i = 0; i < members.size(); ++i) {
    Member& member = members[i];
    const std::string path = entry_path(file.path(), member.name);
    member.data_offset = find_data(file, member);
    const std::uint64_t limit = i + 1 < members.size() ? members[i + 1].header_offset : directory.offset;
    if (member.data_offset > limit || member.packed_size > limit - member.data_offset) {
      throw_damaged(path, fmt::format("its {} bytes overlap what follows them", member.packed_size));
    }
  }
  return members;
}

}  // namespace weft::io::zip
