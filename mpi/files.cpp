#include "mpi/files.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <string>

#include <weft/manipulation.hpp>

#include "frontend/io/conversion.hpp"
#include "frontend/io/entries.hpp"
#include "frontend/io/npy_header.hpp"
#include "frontend/tensor/stored.hpp"
#include "mpi/evaluate.hpp"
#include "mpi/fingerprint.hpp"
#include "mpi/write.hpp"

namespace weft::mpi {
namespace {

/// The elements for each position on the split axis.
std::int64_t row_size_of(const Division& division) {
  return Box::whole(std::span(division.shape).subspan(division.axis + 1)).size();
}

/// An array whose parts lie in long runs in the file, if any split gives that.
NodeRef ready_to_save(const Job& job, const NodeRef& source) {
  constexpr std::int64_t least_run_bytes = 16 << 10;
  NodeRef stored = evaluated(job, {source})[0];
  place_by_default(job, array_of(*stored));
  const Division& division = array_of(*stored).division;
  if (division.axis <= 0 || division.shape[0] < job.size() || stored->layout->size == 0) return stored;
  const std::int64_t run = division.shape[division.axis] / job.size() * row_size_of(division) * size_of(stored->dtype);
  return run >= least_run_bytes ? stored : split_along(job, stored, 0);
}

/// The new contents of a file, which the first process has made.
class SharedFile {
 public:
  SharedFile(std::string_view path, const std::string& name)
      : path_(path), file_(::open(name.c_str(), O_WRONLY | O_CLOEXEC)) {
    if (!file_.is_open() && errno == ENOENT)
      io::throw_unwritable(path, "its folder is not on a file system that all processes share");
    if (!file_.is_open()) io::throw_unwritable(path, errno);
  }

  void write(std::int64_t offset, std::string_view bytes) const {
    if (static_cast<std::uint64_t>(offset) + bytes.size() > limit_) io::throw_unwritable(path_, EFBIG);
    while (!bytes.empty()) {
      const ssize_t written = ::pwrite(file_.get(), bytes.data(), bytes.size(), offset);
      if (written < 0 && errno != EINTR) io::throw_unwritable(path_, errno);
      offset += std::max<ssize_t>(written, 0);
      bytes.remove_prefix(std::max<ssize_t>(written, 0));
    }
  }

  // EINVAL comes from a file system that has no way to sync.
  void sync() const {
    if (::fsync(file_.get()) != 0 && errno != EINVAL) io::throw_unwritable(path_, errno);
  }

 private:
  std::string_view path_;
  io::Descriptor file_;
  std::uint64_t limit_ = io::file_size_limit();
};

void write_own_part(const SharedFile& file, const Array& array, std::int64_t start, bool is_first) {
  const Division& division = array.division;
  if (!array.own || (division.is_everywhere() && !is_first)) return;
  std::string_view bytes = runtime::bytes_of(*array.own->node);
  if (division.axis == no_axis) return file.write(start, bytes);
  const std::int64_t row_bytes = row_size_of(division) * size_of(array.dtype);
  const Range rows = array.own->box[division.axis];
  for (std::int64_t row = rows.first; !bytes.empty(); row += division.shape[division.axis]) {
    file.write(start + row * row_bytes, bytes.substr(0, rows.size() * row_bytes));
    bytes.remove_prefix(rows.size() * row_bytes);
  }
}

}  // namespace

void save_in_parts(const Job& job, std::string_view path, NodeRef source) {
  // As on one process, a transposed tensor is written as it lies in memory.
  const bool is_column_major = runtime::is_stored(*source) && !source->layout->is_contiguous &&
                               source->layout->size > 0 && detail::permute_axes(source, nullptr)->layout->is_contiguous;
  const std::string header = io::format_npy_header(source->dtype, source->layout->shape, is_column_major);
  source = ready_to_save(job, is_column_major ? detail::permute_axes(source, nullptr) : source);
  const bool is_first = job.rank() == 0;
  const auto write_together = [&](const std::string& own_name) {
    const SharedFile file(path, job.communicator().text_of_first(own_name));
    if (is_first) file.write(0, header);
    write_own_part(file, array_of(*source), std::ssize(header), is_first);
    file.sync();
    job.agree();
  };
  is_first ? io::share_file(path, write_together) : write_together("");
  job.agree();
}

NodeRef load_in_parts(const Job& job, std::string_view path, const DType* dtype) {
  const io::InputFile file(path);
  io::FileReader reader(file);
  const io::NpyHeader header = io::read_npy_header(reader);
  if (!header.encoding) {  // That reader has the message.
    io::FileReader again(file);
    return io::read_npy(again, dtype, job.site());
  }
  const DType result = io::choose_dtype(header.encoding->dtype, dtype, path);
  job.communicator().note(runtime::mix(hash_of(result, header.shape), header.is_column_major ? 1 : 0));
  Shape shape = header.shape;
  if (header.is_column_major) std::ranges::reverse(shape);
  NodeRef stored = job.new_array(result, job.division_for(shape, {}));
  if (std::optional<Part>& own = array_of(*stored).own) {
    const std::int64_t bytes = own->box.size() * size_of(header.encoding->dtype);
    const std::int64_t skipped = shape.empty() ? 0 : bytes / own->box.shape[0] * own->box.start[0];
    io::FileReader part(file, file.path(), file.size() - reader.remaining() + skipped, bytes);
    own->node = {};
    own->node = io::converted(io::read_elements(part, *header.encoding, own->box.shape), result, path, job.site());
  }
  job.agree();
  if (!header.is_column_major || shape.size() < 2) return stored;
  return written(job, detail::permute_axes(stored, nullptr), job.division_for(header.shape, {}));
}

}  // namespace weft::mpi
