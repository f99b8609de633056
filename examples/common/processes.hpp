#pragma once

// The flag --mpi, for an example that can run on the processes of an MPI job.

#include <weft/device.hpp>

struct Processes {
  weft::Device device;   ///< The job's group, or without the flag the CPU.
  bool is_first = true;  ///< The one that reports.
};

/// Takes a leading --mpi off the arguments. Throws if there is one, and the program was built without weft::mpi.
Processes choose_processes(int& argc, char**& argv);
