// Every member is written in the ZIP64 form, so that large archives take no path that small ones do not.

#include <zlib.h>

#include <algorithm>
#include <memory>
#include <new>

#include "frontend/io/zip.hpp"

namespace weft::io::zip {
namespace {

constexpr std::uint64_t zip64_version = 45;
constexpr std::uint64_t made_on_unix = 3 << 8 | zip64_version;

struct Field {
  std::uint64_t value;
  int size;
};

std::string pack(std::initializer_list<Field> fields) {
  std::string bytes;
  for (const Field field : fields) append_little_endian(bytes, field.value, field.size);
  return bytes;
}

/// Feeds zlib all of `input`, and appends what comes out.
void deflate_chunk(z_stream& stream, std::string_view input, int flush, std::string& packed) {
  stream.next_in = reinterpret_cast<const Bytef*>(input.data());
  stream.avail_in = static_cast<uInt>(input.size());
  do {
    char buffer[1 << 14];
    stream.next_out = reinterpret_cast<Bytef*>(buffer);
    stream.avail_out = sizeof buffer;
    deflate(&stream, flush);
    packed.append(buffer, sizeof buffer - stream.avail_out);
  } while (stream.avail_out == 0);
}

std::string deflated(std::initializer_list<std::string_view> pieces) {
  constexpr int default_memory_level = 8;
  constexpr std::size_t chunk_size = std::size_t{1} << 20;  // zlib counts in 32 bits.
  z_stream stream{};
  if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, -MAX_WBITS, default_memory_level, Z_DEFAULT_STRATEGY) !=
      Z_OK) {
    throw std::bad_alloc();
  }
  const std::unique_ptr<z_stream, decltype(&deflateEnd)> ender(&stream, deflateEnd);
  std::string packed;
  for (const std::string_view piece : pieces) {
    for (std::size_t done = 0; done < piece.size(); done += chunk_size) {
      deflate_chunk(stream, piece.substr(done, chunk_size), Z_NO_FLUSH, packed);
    }
  }
  deflate_chunk(stream, {}, Z_FINISH, packed);
  return packed;
}

/// The fields that the local header and the directory's entry share.
std::string describe(const Member& member, std::string_view extras) {
  constexpr std::uint64_t name_is_utf8 = 1 << 11;
  constexpr std::uint64_t start_of_1980 = (1 << 5 | 1) << 16;
  return pack({{zip64_version, 2},
               {name_is_utf8, 2},
               {static_cast<std::uint64_t>(member.method), 2},
               {start_of_1980, 4},
               {member.checksum, 4},
               {in_zip64, 4},
               {in_zip64, 4},
               {member.name.size(), 2},
               {extras.size(), 2}});
}

std::string format_local_header(const Member& member) {
  constexpr std::uint64_t alignment = 64;
  constexpr std::uint64_t padding_field = 0xD935;  // That of Android's zipalign.
  const auto header_with = [&](std::uint64_t padding) {
    const std::string extras = pack({{zip64_field, 2}, {16, 2}, {member.size, 8}, {member.packed_size, 8}}) +
                               pack({{padding_field, 2}, {2 + padding, 2}, {alignment, 2}}).append(padding, '\0');
    return std::string(local_header) + describe(member, extras) + member.name + extras;
  };
  return header_with(-(member.header_offset + header_with(0).size()) % alignment);
}

std::string format_directory_entry(const Member& member) {
  constexpr std::uint64_t regular_file = 0100644;
  const std::string extras =
      pack({{zip64_field, 2}, {24, 2}, {member.size, 8}, {member.packed_size, 8}, {member.header_offset, 8}});
  // The zeros are the length of a comment, the part of the archive, and the internal attributes.
  return std::string(directory_entry) + pack({{made_on_unix, 2}}) + describe(member, extras) +
         pack({{0, 6}, {regular_file << 16, 4}, {in_zip64, 4}}) + member.name + extras;
}

}  // namespace

void Writer::add(std::string name, std::initializer_list<std::string_view> pieces) {
  Member member{.name = std::move(name), .method = method_, .header_offset = output_.size()};
  for (const std::string_view piece : pieces) {
    if (piece.empty()) continue;  // A null pointer would reset the checksum.
    member.checksum = crc32_z(member.checksum, reinterpret_cast<const Bytef*>(piece.data()), piece.size());
    member.size += piece.size();
  }
  const std::string packed = method_ == Method::Deflated ? deflated(pieces) : std::string();
  member.packed_size = method_ == Method::Deflated ? packed.size() : member.size;
  output_.write(format_local_header(member));
  if (method_ == Method::Deflated) {
    output_.write(packed);
  } else {
    for (const std::string_view piece : pieces) output_.write(piece);
  }
  directory_ += format_directory_entry(member);
  ++count_;
}

void Writer::finish() {
  const std::uint64_t offset = output_.size();
  const std::uint64_t size = directory_.size();
  output_.write(directory_);
  // NumPy knows an empty archive by the end record at its start, so that has no ZIP64 records. The zeros in the records
  // are disk numbers.
  if (count_ > 0) {
    output_.write(std::string(end_record64) + pack({{44, 8}, {made_on_unix, 2}, {zip64_version, 2}, {0, 8}}) +
                  pack({{count_, 8}, {count_, 8}, {size, 8}, {offset, 8}}));
    output_.write(std::string(end_locator64) + pack({{0, 4}, {offset + size, 8}, {1, 4}}));
  }
  const std::uint64_t count = std::min<std::uint64_t>(count_, 0xFFFF);
  output_.write(
      std::string(end_record) +
      pack({{0, 4}, {count, 2}, {count, 2}, {std::min(size, in_zip64), 4}, {std::min(offset, in_zip64), 4}, {0, 2}}));
}

}  // namespace weft::io::zip
