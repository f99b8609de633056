#include <sys/resource.h>
#include <unistd.h>

#include <filesystem>

#include "core/files/file.hpp"
#include "tests/mpi/support.hpp"

namespace weft::testing {
namespace {

/// A new folder, with the same name on all processes.
class SharedFolder {
 public:
  SharedFolder() {
    int id = getpid();
    MPI_Bcast(&id, 1, MPI_INT, 0, communicator());
    path_ = std::filesystem::temp_directory_path() / ("weft-mpi-" + std::to_string(id));
    std::filesystem::create_directory(path_);
  }
  SharedFolder(const SharedFolder&) = delete;
  SharedFolder& operator=(const SharedFolder&) = delete;
  ~SharedFolder() {
    MPI_Barrier(communicator());
    if (world_rank() == 0) std::filesystem::remove_all(path_);
    MPI_Barrier(communicator());
  }

  [[nodiscard]] std::string operator/(const std::string& name) const { return path_ / name; }
  [[nodiscard]] auto count_files() const { return std::distance(std::filesystem::directory_iterator(path_), {}); }

 private:
  static MPI_Comm communicator() {
    static_cast<void>(mpi::world());
    return MPI_COMM_WORLD;
  }

  std::filesystem::path path_;
};

TEST_CASE("a file has the bytes that one process writes, and loads on any number") {
  const SharedFolder folder;
  const std::string own = folder / std::to_string(world_rank());
  for (const Shape& shape : {Shape{}, Shape{0, 3}, Shape{2, 7}, Shape{11, 6, 3}, Shape{6, 12'000}}) {
    CAPTURE(to_string(shape));
    const Tensor x = uneven_values(shape, Device::cpu());
    for (const SplitAxis split : {SplitAxis{0}, SplitAxis{-1}, mpi::replicated}) {
      const Tensor spread = mpi::place(x, mpi::world(), split);
      const auto check = [&](const auto& on_group, const auto& on_host) {
        save(folder / "x.npy", on_group);
        save(own, on_host);
        CHECK(io::read_file(folder / "x.npy") == io::read_file(own));
        on_each_group([&](Device group) {
          CHECK(have_same_bits(load(folder / "x.npy", group), Tensor(on_host)));
          CHECK(have_same_bits(load<float>(folder / "x.npy", group), load<float>(own)));
        });
      };
      check(spread, x);
      check(transpose(spread), transpose(x));
      check(spread > 0, x > 0);
    }
  }
}

TEST_CASE("each process loads only its own rows") {
  const SharedFolder folder;
  save(folder / "x.npy", arange(1000).to(mpi::world()));
  Tensor<std::int64_t> x;
  CHECK(traffic_of(mpi::world(), [&] { x = load<std::int64_t>(folder / "x.npy", mpi::world()); }).bytes == 0);
  CHECK(array_equal(mpi::local(x), arange(1000)(mpi::local_rows(x))));
}

TEST_CASE("a process that cannot write fails the save on all, and the old file stays") {
  const SharedFolder folder;
  const Tensor x = arange(10'000.0).to(mpi::world());
  save(folder / "x.npy", x);
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit low{1000, usual.rlim_max};
  if (world_rank() == 3) setrlimit(RLIMIT_FSIZE, &low);
  CHECK_THROWS_WITH_AS(save(folder / "x.npy", 2 * x), doctest::Contains("File too large"), IoError);
  setrlimit(RLIMIT_FSIZE, &usual);
  CHECK(array_equal(load<double>(folder / "x.npy", mpi::world()), x));
  CHECK(folder.count_files() == 1);
  CHECK_THROWS_WITH_AS(save(folder / "missing/x.npy", x), doctest::Contains("No such file"), IoError);
  CHECK_THROWS_WITH_AS(save("/dev/null", x), doctest::Contains("regular file"), IoError);
  CHECK_THROWS_WITH_AS(save(folder / std::to_string(world_rank()), x), doctest::Contains("disagree"), DeviceError);
}

TEST_CASE("a file that one process cannot load fails on all") {
  const SharedFolder folder;
  save(folder / "x.npy", arange(300).to(mpi::world()));
  CHECK_THROWS_AS(static_cast<void>(load<std::uint8_t>(folder / "x.npy", mpi::world())), TypeError);
  CHECK_THROWS_AS(static_cast<void>(load(folder / (world_rank() == 2 ? "missing.npy" : "x.npy"), mpi::world())),
                  IoError);
}

}  // namespace
}  // namespace weft::testing
