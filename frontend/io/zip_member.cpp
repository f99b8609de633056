// Unpacking one member of an archive.

#include <zlib.h>

#include <algorithm>
#include <new>

#include <fmt/format.h>

#include "frontend/io/zip.hpp"

namespace weft::io::zip {
namespace {

/// Small enough to be still in the cache when its checksum is taken.
constexpr std::size_t chunk_size = std::size_t{1} << 18;
/// Deflate needs two bits at least to repeat 258 bytes.
constexpr std::uint64_t best_ratio = 1032;

void check_packing(const Member& member, std::string_view path) {
  if (member.is_encrypted) throw_unreadable(path, "it is encrypted");
  const bool is_stored = member.method == Method::Stored;
  if (!is_stored && member.method != Method::Deflated) {
    throw_unreadable(path, fmt::format("compression method {} is not supported; weft reads stored and deflated members",
                                       static_cast<int>(member.method)));
  }
  if (member.size > INT64_MAX ||
      (is_stored ? member.size != member.packed_size : member.size / best_ratio > member.packed_size)) {
    throw_unreadable(
        path, fmt::format("the archive is damaged: {} bytes cannot unpack to {}", member.packed_size, member.size));
  }
}

class MemberReader final : public Reader {
 public:
  MemberReader(const InputFile& file, const Member& member, const std::string& path)
      : Reader(path, static_cast<std::int64_t>(member.size)),
        packed_(file, path, member.data_offset, member.packed_size),
        is_deflated_(member.method == Method::Deflated) {
    check_packing(member, path);
    // A negative window size asks for bare deflate, without zlib's own header.
    if (is_deflated_ && inflateInit2(&stream_, -MAX_WBITS) != Z_OK) throw std::bad_alloc();
  }
  ~MemberReader() {
    if (is_deflated_) inflateEnd(&stream_);
  }

  [[nodiscard]] std::shared_ptr<std::byte> mapping() const override {
    return is_deflated_ ? nullptr : packed_.mapping();
  }

  /// Of the whole member, so it reads what is left.
  [[nodiscard]] std::uint64_t checksum() {
    while (remaining() > 0) static_cast<void>(read_up_to(chunk_size));
    return checksum_;
  }

 private:
  bool fetch(void* buffer, std::size_t size) override {
    for (std::size_t done = 0; done < size; done += chunk_size) {
      Bytef* const chunk = static_cast<Bytef*>(buffer) + done;
      const auto count = static_cast<uInt>(std::min(chunk_size, size - done));
      if (is_deflated_) {
        if (!inflate_into(chunk, count)) return false;
      } else {
        packed_.read(chunk, count);
      }
      checksum_ = crc32(checksum_, chunk, count);
    }
    return true;
  }

  bool inflate_into(Bytef* chunk, uInt count) {
    stream_.next_out = chunk;
    stream_.avail_out = count;
    for (int status = Z_OK; status == Z_OK && stream_.avail_out > 0;) {
      if (stream_.avail_in == 0) {
        input_ = packed_.read_up_to(chunk_size);
        stream_.next_in = reinterpret_cast<Bytef*>(input_.data());
        stream_.avail_in = static_cast<uInt>(input_.size());
      }
      status = inflate(&stream_, Z_NO_FLUSH);
      if (status == Z_MEM_ERROR) throw std::bad_alloc();
      if (status == Z_DATA_ERROR) throw_unreadable(path(), "the archive is damaged: the member cannot be unpacked");
    }
    return stream_.avail_out == 0;
  }

  FileReader packed_;
  bool is_deflated_;
  z_stream stream_{};
  std::string input_;
  uLong checksum_ = 0;
};

}  // namespace

void read_member(const InputFile& file, const Member& member, const std::string& path,
                 const std::function<void(Reader&)>& read) {
  MemberReader reader(file, member, path);
  read(reader);
  // Checking a member that is used where it is mapped would read it after all.
  if (reader.mapping() != nullptr && reader.remaining() > 0) return;
  if (reader.checksum() != member.checksum) throw_unreadable(path, "the archive is damaged: the checksum is wrong");
}

void peek_at_member(const InputFile& file, const Member& member, const std::string& path,
                    const std::function<void(Reader&)>& read) {
  MemberReader reader(file, member, path);
  read(reader);
}

}  // namespace weft::io::zip
