#include "core/files/reader.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

namespace weft::io {

void Reader::read(void* buffer, std::size_t size) {
  if (std::cmp_greater(size, remaining_) || !fetch(buffer, size)) throw_unreadable(path_, "the file is truncated");
  remaining_ -= static_cast<std::int64_t>(size);
}

std::string Reader::read(std::size_t size) {
  std::string bytes(size, '\0');
  read(bytes.data(), size);
  return bytes;
}

std::string Reader::read_header(std::uint64_t size) {
  if (size > max_header_bytes) {
    throw_unreadable(path_, fmt::format("a header of {} bytes is over the limit of 100 MB", size));
  }
  if (std::cmp_greater(size, remaining_)) {
    throw_unreadable(
        path_, fmt::format("the file is truncated: its header needs {} bytes, and {} are left", size, remaining_));
  }
  return read(size);
}

std::string Reader::read_up_to(std::size_t size) { return read(std::min(size, static_cast<std::size_t>(remaining_))); }

FileReader::FileReader(const InputFile& file, std::string path, std::uint64_t offset, std::uint64_t size)
    : Reader(std::move(path), static_cast<std::int64_t>(size)),
      file_(file),
      end_(static_cast<std::int64_t>(offset + size)) {
  const auto available = static_cast<std::uint64_t>(file.size());
  if (offset > available || size > available - offset) {
    throw_unreadable(this->path(), fmt::format("the file is truncated: it has {} bytes, and needs {} at offset {}",
                                               available, size, offset));
  }
}

std::shared_ptr<std::byte> FileReader::mapping() const {
  if (file_.mapping() == nullptr) return nullptr;
  return {file_.mapping(), file_.mapping().get() + (end_ - remaining())};
}

bool FileReader::fetch(void* buffer, std::size_t size) {
  return file_.read_at(end_ - remaining(), buffer, size) == size;
}

std::uint64_t little_endian(std::string_view bytes) {
  std::uint64_t value = 0;
  for (std::size_t i = bytes.size(); i-- > 0;) value = value << 8 | static_cast<unsigned char>(bytes[i]);
  return value;
}

void append_little_endian(std::string& bytes, std::uint64_t value, int size) {
  for (int i = 0; i < size; ++i, value >>= 8) bytes.push_back(static_cast<char>(value));
}

}  // namespace weft::io
