// weft's side of `./dev bench --peers`. files.py writes the inputs, and checks the results.

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <iostream>
#include <string_view>

#include <fmt/format.h>

#include "benchmarks/peers/measure.hpp"
#include "benchmarks/peers/workload.hpp"

namespace peers {
namespace {

namespace fs = std::filesystem;

constexpr double seconds_on_gpu = 0.1;

constexpr std::string_view usage = R"(usage: weft-peers [--cuda] [--save | --explain | --assembly] FOLDER WORKLOAD...

Times each workload on FOLDER/WORKLOAD/input0.npy, input1.npy..., and prints a JSON line.
The workload NAME.SUFFIX has the formula of NAME, and the suffix bfloat16 narrows its inputs.
With - for a workload, their names come from standard input.

  --cuda      run on the first GPU, with and without NVIDIA's libraries
  --save      also write result0.npy... beside the inputs
  --explain   print the loops, and run nothing
  --assembly  print the machine code, and run nothing
)";

Arrays load_inputs(const fs::path& folder, weft::Device device) {
  Arrays inputs;
  const auto next = [&] { return folder / fmt::format("input{}.npy", inputs.size()); };
  do {
    weft::AnyTensor input = weft::load(next());
    if (folder.extension() == ".bfloat16") input = weft::AnyTensor(astype(input, weft::DType::BFloat16));
    inputs.push_back(device.is_cpu() ? input : input.to(device));
  } while (fs::exists(next()));
  return inputs;
}

void save_results(const fs::path& folder, const Arrays& results) {
  for (std::size_t i = 0; const weft::AnyTensor& result : results) {
    const bool is_narrow = result.dtype() == weft::DType::BFloat16;
    weft::save(folder / fmt::format("result{}.npy", i++),
               astype(result, is_narrow ? weft::DType::Float32 : result.dtype()));
  }
}

std::int64_t bytes_of(const Arrays& arrays) {
  std::int64_t bytes = 0;
  for (const weft::AnyTensor& array : arrays) bytes += array.nbytes();
  return bytes;
}

std::string plan_fields(const Job& job) {
  if (!job.explain) return "";
  const weft::Explanation plan = job.explain();
  return fmt::format(R"("kernels": {}, "temporary_bytes": {}, "scratch_bytes": {}, )", plan.kernels,
                     plan.temporary_bytes, plan.scratch_bytes);
}

void print_times(const std::string& name, const Job& job, const Arrays& inputs) {
  const double first_call = seconds_of(job.run);
  const double seconds = median_seconds(job.run);
  const std::int64_t bytes = bytes_of(inputs) + bytes_of(job.results());
  const Limit limit = limit_of(job.run, seconds, bytes, has_doubles(inputs));
  fmt::print(R"({{"workload": "{}", "peer": "weft", "seconds": {:.4g}, "first_call": {:.4g}, {}"bytes": {}, )"
             R"("flops": {:.4g}, "bound": "{}", "share_of_limit": {:.3f}, "threads": {}, "target": "{}"}})"
             "\n",
             name, seconds, first_call, plan_fields(job), bytes, limit.flops, limit.bound,
             std::min(limit.seconds / seconds, 1.0), weft::num_threads(), weft::target());
}

/// Nothing unless the job has a product that a library would compute.
std::string library_fields(const Job& job) {
  if (!job.explain || job.explain().loops().find("cuBLASLt") == std::string::npos) return "";
  const weft::GpuOptions options = weft::gpu_options();
  weft::set_gpu_options({.tf32 = options.tf32, .atomic_sums = options.atomic_sums, .libraries = false});
  const double seconds = median_seconds(job.run, seconds_on_gpu);
  weft::set_gpu_options(options);
  return fmt::format(R"("seconds_without_libraries": {:.4g}, )", seconds);
}

void print_gpu_times(const std::string& name, const Job& job, const Arrays& inputs) {
  const double first_call = seconds_of(job.run);
  const double seconds = median_seconds(job.run, seconds_on_gpu);
  fmt::print(R"({{"workload": "{}", "peer": "weft", "seconds": {:.4g}, "first_call": {:.4g}, {}"bytes": {}, )"
             R"("copy_bytes_per_second": {:.4g}}})"
             "\n",
             name, seconds, first_call, library_fields(job), bytes_of(inputs) + bytes_of(job.results()),
             copy_bytes_per_second(inputs[0].device()));
}

void run(std::string_view option, weft::Device device, const fs::path& folder, const std::string& name) {
  const Arrays inputs = load_inputs(folder / name, device);
  const Job job = name == "train_step" ? training_job(inputs) : job_of(name, inputs);
  if (!job.explain && (option == "--explain" || option == "--assembly")) {
    throw weft::Error("it cannot be explained; run it with WEFT_PROFILE=1 to see its kernels");
  }
  if (option == "--explain") {
    std::cout << name << ": " << job.explain() << '\n';
  } else if (option == "--assembly") {
    std::cout << job.explain().assembly() << '\n';
  } else {
    (device.is_cpu() ? print_times : print_gpu_times)(name, job, inputs);
    if (option == "--save") save_results(folder / name, job.results());
    weft::release_device_memory();
  }
  std::fflush(stdout);
}

}  // namespace
}  // namespace peers

int main(int argc, char** argv) {
  const bool is_on_gpu = argc > 1 && argv[1] == std::string_view("--cuda");
  const int first = is_on_gpu ? 2 : 1;
  const std::string_view option = argc > first && argv[first][0] == '-' ? argv[first] : "";
  const int folder = option.empty() ? first : first + 1;
  const bool is_known = option.empty() || option == "--save" || option == "--explain" || option == "--assembly";
  if (!is_known || argc < folder + 2) {
    std::cerr << peers::usage;
    return 2;
  }
  // A first call should compile, not load what an earlier run left.
  weft::set_cache_dir("off");
  if (is_on_gpu) weft::set_gpu_options({.libraries = true});
  int status = 0;
  const auto run = [&](const std::string& name) {
    try {
      peers::run(option, is_on_gpu ? weft::Device::cuda(0) : weft::Device::cpu(), argv[folder], name);
    } catch (const std::exception& error) {
      std::cerr << "weft-peers: " << name << ": " << error.what() << '\n';
      status = 1;
    }
  };
  for (int i = folder + 1; i < argc; ++i) {
    if (argv[i] != std::string_view("-")) {
      run(argv[i]);
      continue;
    }
    for (std::string name; status == 0 && std::getline(std::cin, name);) run(name);
  }
  return status;
}
