// Runs and times whatever is registered. The scripts write the inputs, check the results and make the reports.

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <iostream>
#include <optional>
#include <sstream>
#include <string_view>
#include <thread>

#include "benchmarks/program/kernel_source.hpp"
#include "benchmarks/program/limit.hpp"
#include "benchmarks/program/measure.hpp"
#include "benchmarks/rivals/rival.hpp"
#include "benchmarks/workloads/workload.hpp"

namespace bench {
namespace {

namespace fs = std::filesystem;

constexpr double seconds_on_cpu = 0.7, seconds_on_gpu = 0.1;

constexpr std::string_view usage = R"(usage: weft-peers [--cuda] [--save | --explain | --assembly] FOLDER REQUEST...

Answers each request with a JSON line. With - for a request, they come from standard input, one to a line.
weft-bench is the same program, with the C++ rivals, the single operations and the probes of overheads.

  WORKLOAD                     times it on FOLDER/WORKLOAD/input0.npy, input1.npy..., with its first call and its limit
  "WORKLOAD SECONDS"           times it for that long; with 0, runs it once and writes result0.npy... beside the inputs
  "WORKLOAD SECONDS CONTENDER" the same into existing outputs, by a rival or by weft (see kernel_source.hpp)
  "PROBE SECONDS"              measures an overhead, such as warm_call

The workload NAME.SUFFIX has the formula of NAME, and the suffix bfloat16 narrows its inputs.

  --cuda      run on the first GPU, with and without NVIDIA's libraries
  --save      also write the results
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
               is_narrow ? weft::AnyTensor(astype(result, weft::DType::Float32)) : result);
  }
}

std::int64_t bytes_of(const Arrays& arrays) {
  std::int64_t bytes = 0;
  for (const weft::AnyTensor& array : arrays) bytes += array.nbytes();
  return bytes;
}

Figures plan_of(const Job& job) {
  if (!job.explain) return {};
  const weft::Explanation plan = job.explain();
  return Figures()
      .number("kernels", plan.kernels)
      .number("temporary_bytes", plan.temporary_bytes)
      .number("scratch_bytes", plan.scratch_bytes);
}

Figures profile_on_cpu(const Job& job, const Arrays& inputs) {
  const double first_call = seconds_of(job.run);
  const double seconds = median_seconds(job.run, seconds_on_cpu);
  const std::int64_t bytes = bytes_of(inputs) + bytes_of(job.results());
  const Limit limit = limit_of(job.run, seconds, bytes, has_doubles(inputs));
  return plan_of(job)
      .number("seconds", seconds)
      .number("first_call", first_call)
      .number("bytes", bytes)
      .number("flops", limit.flops)
      .word("bound", limit.bound)
      .number("share_of_limit", std::min(limit.seconds / seconds, 1.0));
}

Figures profile_on_gpu(const Job& job, const Arrays& inputs) {
  Figures figures;
  figures.number("first_call", seconds_of(job.run));
  figures.number("seconds", median_seconds(job.run, seconds_on_gpu));
  if (job.explain && job.explain().loops().find("cuBLASLt") != std::string::npos) {
    const weft::GpuOptions options = weft::gpu_options();
    weft::set_gpu_options({.tf32 = options.tf32, .atomic_sums = options.atomic_sums, .libraries = false});
    figures.number("seconds_without_libraries", median_seconds(job.run, seconds_on_gpu));
    weft::set_gpu_options(options);
  }
  figures.number("bytes", bytes_of(inputs) + bytes_of(job.results()));
  return figures.number("copy_bytes_per_second", copy_bytes_per_second(inputs[0].device()));
}

Call rival_call(const std::string& name, const InPlace& in_place) {
  Buffers buffers;
  for (const Arrays* arrays : {&in_place.inputs, &in_place.outputs}) {
    for (const weft::AnyTensor& array : *arrays) buffers.all.push_back({array.data(), array.size(), array.nbytes()});
  }
  return Rivals::find(name)(buffers);
}

/// The idle workers of OpenMP and oneTBB spin for some milliseconds. This lets the last contender's fall asleep, then
/// wakes this one's and fills the caches.
void take_over(const Call& call) {
  std::this_thread::sleep_for(std::chrono::milliseconds(40));
  for (double spent = 0; spent < 0.02;) spent += seconds_of(call);
}

class Session {
 public:
  Session(std::string_view option, weft::Device device, fs::path folder)
      : option_(option), device_(device), folder_(std::move(folder)) {}

  void answer(const std::string& request) {
    std::istringstream words(request);
    std::string name, budget, contender;
    words >> name >> budget >> contender;
    if (option_ == "--explain" || option_ == "--assembly") return explain(name);
    Figures figures = measure(name, budget.empty() ? std::nullopt : std::optional(std::stod(budget)), contender);
    figures.word("peer", contender.empty() ? "weft" : contender);
    figures.number("threads", weft::num_threads()).word("target", weft::target());
    std::cout << R"({"workload": ")" << name << '"' << figures.json << '}' << std::endl;
  }

 private:
  void explain(const std::string& name) {
    const Job job = job_of(name, load_inputs(folder_ / name, device_));
    if (!job.explain) throw weft::Error("it cannot be explained; run it with WEFT_PROFILE=1 to see its kernels");
    if (option_ == "--explain") std::cout << name << ": " << job.explain() << std::endl;
    if (option_ == "--assembly") std::cout << job.explain().assembly() << std::endl;
  }

  Figures measure(const std::string& name, std::optional<double> budget, const std::string& contender) {
    if (Probes::contains(name)) {
      const int threads = weft::num_threads();
      Figures figures = Probes::find(name)(budget.value_or(seconds_on_cpu));
      weft::set_num_threads(threads);
      weft::set_specialization(weft::Specialization::automatic);
      return figures;
    }
    if (!contender.empty()) return measure_in_place(name, budget.value_or(0), contender);

    const Arrays inputs = load_inputs(folder_ / name, device_);
    const Job job = job_of(name, inputs);
    Figures figures;
    if (!budget) figures = (device_.is_cpu() ? profile_on_cpu : profile_on_gpu)(job, inputs);
    if (budget > 0) figures.number("seconds", median_seconds(job.run, *budget));
    if (budget == 0 || option_ == "--save") save_results(folder_ / name, job.results());
    weft::release_device_memory();
    return figures;
  }

  Figures measure_in_place(const std::string& name, double budget, const std::string& contender) {
    if (name != shared_name_) {
      const Job job = job_of(name, load_inputs(folder_ / name, device_));
      if (!job.in_place || !device_.is_cpu()) throw weft::Error("it cannot write into existing outputs");
      shared_ = job.in_place();
      shared_job_ = job;
      shared_name_ = name;
    }
    const bool is_weft = KernelSource::is_name(contender);
    const Call call = is_weft ? shared_.run : rival_call(name + "/" + contender, shared_);
    const KernelSource source(is_weft ? contender : "weft", folder_ / name);
    Figures figures;
    if (budget > 0) {
      take_over(call);
      figures.number("seconds", median_seconds(call, budget));
    } else {
      // All ones are a NaN or -1, so that an element which is not written cannot pass for a result.
      for (const weft::AnyTensor& output : shared_.outputs) std::memset(output.data(), 0xff, output.nbytes());
      call();
    }
    source.check();
    if (budget > 0) return figures;
    save_results(folder_ / name, shared_.outputs);
    return contender == "weft" ? plan_of(shared_job_) : figures;
  }

  std::string_view option_;
  weft::Device device_;
  fs::path folder_;
  // The workload on which contenders are taking turns.
  std::string shared_name_;
  Job shared_job_;
  InPlace shared_;
};

}  // namespace

int rival_threads() { return weft::num_threads(); }

}  // namespace bench

int main(int argc, char** argv) {
  const bool is_on_gpu = argc > 1 && argv[1] == std::string_view("--cuda");
  const int first = is_on_gpu ? 2 : 1;
  const std::string_view option = argc > first && argv[first][0] == '-' ? argv[first] : "";
  const int folder = option.empty() ? first : first + 1;
  const bool is_known = option.empty() || option == "--save" || option == "--explain" || option == "--assembly";
  if (!is_known || argc < folder + 2) {
    std::cerr << bench::usage;
    return 2;
  }
  // A first call should compile, not load what an earlier run left.
  weft::set_cache_dir("off");
  if (is_on_gpu) weft::set_gpu_options({.libraries = true});
  bench::Session session(option, is_on_gpu ? weft::Device::cuda(0) : weft::Device::cpu(), argv[folder]);
  int status = 0;
  const auto answer = [&](const std::string& request) {
    try {
      session.answer(request);
    } catch (const std::exception& error) {
      std::cerr << request << ": " << error.what() << '\n';
      status = 1;
    }
  };
  for (int i = folder + 1; i < argc; ++i) {
    if (argv[i] != std::string_view("-")) {
      answer(argv[i]);
      continue;
    }
    for (std::string request; status == 0 && std::getline(std::cin, request);) answer(request);
  }
  return status;
}
