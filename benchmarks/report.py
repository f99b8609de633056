"""Runs the benchmarks, and prints Markdown tables of the medians and of weft's targets."""

import argparse
import json
import re
import statistics
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import against_numpy
import build_time
import deployment
from results import Result, Results, Row, milliseconds, print_table, target, workload_names

RIVALS = {"eigen": "Eigen", "xtensor": "xtensor", "hand": "hand loop"}
LIBRARIES = {"weft": "weft", **RIVALS}
OPERATIONS = "weft-operations"
SECONDS_PER_UNIT = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1.0}
COUNTERS = ("kernels", "temporary_bytes", "input_bytes", "allocations", "digest", "seconds_before", "seconds_after")


def run_benchmarks(folder: Path, pattern: str, repetitions: int, seconds: float) -> tuple[Results, dict[str, str]]:
    """The results by name in the order of registration, and the run's context. Exits if any result was wrong."""
    program = [str(folder / "weft-bench"), f"--benchmark_filter={pattern}"]
    if not subprocess.run([*program, "--benchmark_list_tests"], capture_output=True, check=True).stdout:
        return {}, {}
    output = folder / "results.json"
    options = [
        f"--benchmark_repetitions={repetitions}",
        f"--benchmark_min_time={seconds}",
        "--benchmark_enable_random_interleaving=true",
        "--benchmark_display_aggregates_only=true",
        f"--benchmark_out={output}",
    ]
    subprocess.run([*program, *options], stdout=sys.stderr, check=True)
    report = json.loads(output.read_text())
    results: Results = defaultdict(Result)
    for run in sorted(report["benchmarks"], key=lambda run: run["family_index"]):
        name = re.sub(r"(/iterations:\d+)?/real_time$", "", run["run_name"])
        if run.get("error_occurred"):
            sys.exit(f"{name}: {run['error_message']}")
        if run["run_type"] == "iteration":
            result = results[name]
            result.times.append(run["real_time"] * SECONDS_PER_UNIT[run["time_unit"]])
            if "profiled_seconds" in run:
                result.profiled_times.append(run["profiled_seconds"])
            for counter in COUNTERS:
                if counter in run:
                    result.counters[counter] = max(run[counter], result.counters.get(counter, 0))
    return dict(results), report["context"]


def speed_ratios(results: Results) -> dict[str, float]:
    """weft's speed over the best rival's, for the workloads that ran in weft and in some rival."""
    ratios = {}
    for workload in workload_names(results):
        rivals = [results[name].seconds for rival in RIVALS if (name := f"{workload}/{rival}") in results]
        if rivals and (ours := results.get(f"{workload}/weft")):
            ratios[workload] = min(rivals) / ours.seconds
    return ratios


def workload_rows(results: Results) -> Iterator[Row]:
    ratios = speed_ratios(results)
    for workload in workload_names(results):
        times = [milliseconds(results.get(f"{workload}/{library}")) for library in LIBRARIES]
        ratio = f"{ratios[workload]:.2f}" if workload in ratios else ""
        ours = results.get(f"{workload}/weft")
        plan = [f"{ours.counters[counter]:,.0f}" if ours else "" for counter in ("kernels", "temporary_bytes")]
        if any(times):
            yield [f"`{workload}`", *times, ratio, *plan]


def workload_targets(results: Results) -> Iterator[Row]:
    if ratios := speed_ratios(results):
        ranked = sorted(ratios, key=ratios.__getitem__)
        slow = [name for name in ranked if ratios[name] < 0.9]
        lowest = ", ".join(f"`{name}` {ratios[name]:.2f}" for name in slow or ranked[:1])
        yield target("speed over the best rival, each workload", "0.9 or more", f"lowest: {lowest}", not slow)
        mean = statistics.geometric_mean(ratios.values())
        yield target(f"the same, geometric mean of {len(ratios)}", "1.2 or more", f"{mean:.2f}", mean >= 1.2)
    if plans := [result.counters for name, result in results.items() if name.endswith("/weft")]:
        share = max(plan["temporary_bytes"] / plan["input_bytes"] for plan in plans)
        # Half, so that a temporary just short of its input, such as a stencil's interior, counts.
        yield target("temporaries", "none the size of an input", f"at most {share:.1%} of one", share < 0.5)


def latency_targets(results: Results) -> Iterator[Row]:
    if call := results.get("warm_call"):
        nanoseconds, allocations = call.seconds * 1e9, call.counters["allocations"]
        yield target(
            "warm `out = 2*a + b*c`, 16 floats, one thread",
            "100 ns or less, no allocation",
            f"{nanoseconds:.0f} ns, {allocations:.2g} allocations",
            nanoseconds <= 100 and allocations == 0,
        )
    for name, what, goal in [("elementwise", "an elementwise expression", 5), ("softmax", "a softmax", 20)]:
        if result := results.get(f"compile_{name}"):
            limit = 1.2 * goal
            goal_text = f"about {goal} ms (up to {limit:g})"
            yield target(f"compiling {what}", goal_text, f"{milliseconds(result)} ms", result.seconds * 1e3 <= limit)


def profiler_targets(results: Results) -> Iterator[Row]:
    def cost(what: str, goal: int, without: float, with_it: float) -> Row:
        extra = (with_it - without) * 1e9
        measured = f"{extra:+.1f} ns ({with_it * 1e9:.1f} against {without * 1e9:.1f})"
        return target(what, f"{goal} ns a call or less", measured, extra <= goal)

    if off := results.get("profiler_off"):
        yield cost("the profiler, switched off again", 2, off.counters["seconds_before"], off.counters["seconds_after"])
        if on := results.get("profiler_on"):
            yield cost("the profiler, switched on", 150, off.seconds, on.seconds)
    for name in ("triad", "softmax"):
        if result := results.get(f"profiler_{name}"):
            pairs = zip(result.profiled_times, result.times, strict=True)
            error = statistics.median(profiled / timed for profiled, timed in pairs) - 1
            measured = f"{error:+.1%} of {milliseconds(result)} ms"
            yield target(f"the profiler's time for a {name}", "within 10%", measured, abs(error) <= 0.1)


def build_target(seconds: dict[str, float]) -> Row:
    share = seconds["weft"] / seconds["eigen"]
    measured = f"{seconds['weft']:.1f} s against {seconds['eigen']:.1f} s ({share:.2f})"
    return target("building a file of fifty expressions", "half of Eigen's time or less", measured, share <= 0.5)


def cpu_name() -> str:
    match = re.search(r"^model name\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return match[1] if match else "an unnamed CPU"


def check(folder: Path, pattern: str) -> None:
    """Runs everything once. Exits if a result is wrong, or a plan did not come from where it should."""
    results, _ = run_benchmarks(folder, pattern, repetitions=1, seconds=1e-9)
    is_same = deployment.same_bits(folder, results, pattern)
    if different := [name for name, same in is_same.items() if not same]:
        sys.exit(f"not the JIT's bits: {', '.join(different)}")
    others = [*deployment.first_call_targets(folder, pattern, 1), *deployment.size_targets(folder, pattern)]
    count = len(results.keys() | is_same.keys()) + len(others) + against_numpy.check(folder / OPERATIONS, pattern)
    print(f"{count} benchmarks gave the right results")
    sys.exit(0 if count else 1)


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("folder", type=Path, help=argparse.SUPPRESS)
    parser.add_argument(
        "pattern",
        nargs="?",
        default=".",
        help="a regular expression over WORKLOAD/LIBRARY (weft, eigen, xtensor or hand), WORKLOAD/VARIANT (cached, "
        "generic, precompiled or precompiled_generic, each compared with WORKLOAD/weft if that matches too), "
        "warm_call, compile_elementwise, compile_softmax, profiler_off, profiler_on (compared with profiler_off), "
        "profiler_triad, profiler_softmax, first_call_triad, first_call_softmax, kmeans_size, build_time and "
        "numpy/OPERATION/VARIANT, such as numpy/exp/float32",
    )
    parser.add_argument("--repetitions", type=int, default=9, help="how many times to measure each benchmark")
    parser.add_argument("--check", action="store_true", help="check every result, and time nothing")
    arguments = parser.parse_intermixed_args()

    folder, pattern, repetitions = arguments.folder, arguments.pattern, arguments.repetitions
    if arguments.check:
        check(folder, pattern)

    results, context = run_benchmarks(folder, pattern, repetitions, seconds=0.1)
    operations = against_numpy.measure(folder / OPERATIONS, pattern)
    targets = [
        *workload_targets(results),
        *latency_targets(results),
        *profiler_targets(results),
        *deployment.bits_targets(deployment.same_bits(folder, results, pattern)),
        *deployment.speed_targets(results),
        # A fresh process is quick to run and varies much.
        *deployment.first_call_targets(folder, pattern, 3 * repetitions),
        *deployment.size_targets(folder, pattern),
        *operations.targets,
    ]
    if re.search(pattern, "build_time"):
        print("Timing the compiler on fifty expressions...", file=sys.stderr)
        targets.append(build_target(build_time.measure(folder, min(repetitions, 3))))
    if not results and not targets:
        sys.exit(f"no benchmark matches {pattern!r}; ./dev bench --help gives the names")

    if results:
        print(
            f"\n{cpu_name()}, target {context['weft_target']}. Threads: {context['weft_threads']} for weft and the "
            f"hand loop, 1 for Eigen and xtensor. Medians of {repetitions}, in ms of real time."
        )
    header = ["workload", *LIBRARIES.values(), "best rival / weft", "kernels", "temporary bytes"]
    print_table(header, list(workload_rows(results)), numeric=True)
    print_table(deployment.VARIANT_HEADER, list(deployment.variant_rows(results)), numeric=True)
    operations.print_times()
    print_table(["what", "target", "measured", "verdict"], targets, numeric=False)


if __name__ == "__main__":
    main()
