#include "processes.hpp"

#include <stdexcept>
#include <string_view>

#ifdef EXAMPLE_HAS_MPI
#include <weft/mpi.hpp>
#endif

Processes choose_processes(int& argc, char**& argv) {
  if (argc < 2 || std::string_view(argv[1]) != "--mpi") return {};
  --argc;
  ++argv;
#ifdef EXAMPLE_HAS_MPI
  const weft::Device cluster = weft::mpi::world();
  return {cluster, weft::mpi::rank(cluster) == 0};
#else
  throw std::runtime_error("--mpi: this program was built without weft::mpi");
#endif
}
