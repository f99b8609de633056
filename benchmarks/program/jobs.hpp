#pragma once

// A program that takes turns with a peer. Its argument is a FOLDER, and it reads a job's name and a number of seconds
// from each line of standard input. The job's inputs are in FOLDER/NAME, and its result goes to result.npy there.

#include <cstdio>
#include <filesystem>
#include <functional>
#include <iostream>
#include <string>
#include <utility>

#include <weft/error.hpp>
#include <weft/io.hpp>

#include "benchmarks/program/measure.hpp"

namespace bench {

using Job = std::function<weft::AnyTensor()>;

inline int serve_jobs(int argc, char** argv,
                      Job (*job_of)(const std::string& name, const std::filesystem::path& folder)) try {
  // Shapes that share a line of code get their own plans in the background.
  constexpr double warming_seconds = 3;
  if (argc != 2) throw weft::Error("it takes one argument, the folder of the jobs");
  std::string name, current;
  Job job;
  for (double seconds = 0; std::cin >> name >> seconds;) {
    const std::filesystem::path folder = std::filesystem::path(argv[1]) / name;
    if (std::exchange(current, name) != name) {
      job = job_of(name, folder);
      weft::save(folder / "result.npy", job());
      median_seconds(job, warming_seconds);
    }
    fmt::print(R"({{"workload": "{}", "seconds": {}}})"
               "\n",
               name, median_seconds(job, seconds));
    std::fflush(stdout);
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s: %s\n", argv[0], error.what());
  return 1;
}

}  // namespace bench
