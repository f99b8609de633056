#pragma once

// ZIP archives, as far as .npz needs them: members that are stored or deflated, and the 64-bit extensions. A member's
// name is only text, and never used as a path.
//
// zlib does the compression, and minizip is not used for the rest. Its version 1.1 accepts a member that claims more
// bytes than it has, or has another name than in the directory, and reports other damage by a bare code. So the checks
// here would stay, and they need most of the parser. Its writer also seeks back, and so cannot write to a pipe. On
// conda-forge, the current minizip is another library, which needs OpenSSL.

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "core/files/reader.hpp"

namespace weft::io::zip {

// The signatures that start each kind of record.
inline constexpr std::string_view local_header = "PK\3\4", directory_entry = "PK\1\2", end_record = "PK\5\6",
                                  end_record64 = "PK\6\6", end_locator64 = "PK\6\7";

enum class Method : std::uint16_t { Stored = 0, Deflated = 8 };

/// A 32-bit size or offset that is given in the ZIP64 field instead.
inline constexpr std::uint64_t in_zip64 = 0xFFFFFFFF;
inline constexpr std::uint64_t zip64_field = 1;

struct Member {
  std::string name;
  Method method = Method::Stored;
  bool is_encrypted = false;
  std::uint64_t checksum = 0;
  std::uint64_t size = 0;
  std::uint64_t packed_size = 0;
  std::uint64_t header_offset = 0;
  std::uint64_t data_offset = 0;
};

/// Every member, having checked that they lie apart within the file.
[[nodiscard]] std::vector<Member> list_members(const InputFile& file);

/// Has `read` read from the unpacked member, and then checks its checksum, unless it was left where it is mapped.
/// First it checks that the member could unpack to the size that it claims.
void read_member(const InputFile& file, const Member& member, const std::string& path,
                 const std::function<void(Reader&)>& read);

/// The same without the checksum, so that only what `read` asks for is unpacked.
void peek_at_member(const InputFile& file, const Member& member, const std::string& path,
                    const std::function<void(Reader&)>& read);

/// Writes an archive from start to end. The same members give the same bytes.
class Writer {
 public:
  static constexpr std::size_t max_name_length = 0xFFFF;

  Writer(Output& output, Method method) : output_(output), method_(method) {}

  /// A member that holds these pieces. A stored one starts at a multiple of 64 bytes, so that it can be mapped.
  void add(std::string name, std::initializer_list<std::string_view> pieces);
  void finish();

 private:
  Output& output_;
  Method method_;
  std::string directory_;
  std::uint64_t count_ = 0;
};

}  // namespace weft::io::zip
