"""Times each of weft's operations beside NumPy's, and checks that they agree. report.py runs this as one section."""

import argparse
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy_cases import Array, Case, Operand, cases, embedding, make_array, mask
from results import Row, print_table, target

SIDE, CHECK_SIDE = 1000, 100
SECONDS = 0.025  # For each case in each library.
EXTEND_CALLS = 1_000_000
HEADER = ["operation", "weft", "NumPy", "NumPy / weft"]


class Fault(Exception):
    """weft threw, or gave a wrong result."""


class Worker:
    """The weft-operations program, which reads its operands from `folder` and leaves its results there."""

    def __init__(self, process: "subprocess.Popen[str]", folder: Path) -> None:
        assert process.stdin and process.stdout
        self.requests, self.answers, self.folder = process.stdin, process.stdout, folder
        self.files: dict[tuple[Operand, int], str] = {}
        self.threads = int(self.answers.readline())

    def files_of(self, operands: list[Operand]) -> list[str]:
        """The position is the seed, so that equal recipes in one call give different arrays."""
        for position, operand in enumerate(operands):
            if (operand, position) not in self.files:
                file = self.files[operand, position] = f"operand_{len(self.files)}.npy"
                np.save(self.folder / file, make_array(operand, position))
        return [self.files[operand, position] for position, operand in enumerate(operands)]

    def arrays_of(self, operands: list[Operand]) -> list[Array]:
        return [np.load(self.folder / file) for file in self.files_of(operands)]

    def call(self, operation: str, operands: list[Operand], seconds: float) -> tuple[list[Array], float]:
        """The results of a first call, and the median time of further calls for `seconds`."""
        print(operation, seconds, *self.files_of(operands), file=self.requests, flush=True)
        status, _, answer = self.answers.readline().strip().partition(" ")
        if not status:
            sys.exit(f"weft-operations ended during {operation}")
        if status != "ok":
            raise Fault(answer)
        count, median = answer.split()
        return [np.load(self.folder / f"{i}.npy") for i in range(int(count))], float(median)


@contextmanager
def start(program: Path) -> Iterator[Worker]:
    pipe = subprocess.PIPE
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen([program.resolve()], cwd=folder, stdin=pipe, stdout=pipe, text=True) as process,
    ):
        yield Worker(process, Path(folder))


def same_distribution(ours: Array, theirs: Array) -> bool:
    """Kolmogorov and Smirnov's test, which samples of one distribution fail about once in ten million times."""
    first, second = (np.sort(sample.ravel()[:20_000]) for sample in (ours, theirs))
    points = np.concatenate([first, second])
    gaps = np.searchsorted(first, points, "right") - np.searchsorted(second, points, "right")
    return bool(np.abs(gaps).max() < 3 * np.sqrt(2 * first.size))


def require_agreement(case: Case, ours: Array, theirs: Array) -> None:
    if (ours.dtype, ours.shape) != (theirs.dtype, theirs.shape):
        raise Fault(f"{ours.dtype} {ours.shape}, but NumPy gives {theirs.dtype} {theirs.shape}")
    if case.agreement == "distribution":
        if not same_distribution(ours, theirs):
            raise Fault("not NumPy's distribution")
        return
    is_right = ours == theirs
    if theirs.dtype.kind in "fc" and not is_right.all():
        epsilon = float(np.finfo(theirs.dtype).eps)
        # NumPy adds in sequence along axis 0 and in a scan, which loses up to half the digits.
        tolerance = epsilon**0.5 if case.agreement == "sums" else 8 * epsilon
        is_right = np.isclose(ours, theirs, rtol=tolerance, atol=tolerance * float(np.abs(theirs.flat[:1000]).mean()))
    if not is_right.all():
        first = int(np.argmin(is_right))
        raise Fault(f"element {first} is {ours.flat[first]}, but NumPy gives {theirs.flat[first]}")


def median_seconds(case: Case, arrays: list[Array], budget: float) -> float:
    """Calls NumPy for that long, and at least three times, as operations/main.cpp calls weft."""
    times: list[float] = []
    deadline = time.perf_counter() + budget
    while (before := time.perf_counter()) < deadline or len(times) < 3:
        case.numpy(*arrays)
        times.append(time.perf_counter() - before)
    return statistics.median_high(times)


def compare(worker: Worker, case: Case, seconds: float) -> tuple[float, float]:
    """weft's time and NumPy's, or zeros if `seconds` is zero."""
    outputs, our_time = worker.call(case.operation, case.operands, seconds)
    arrays = worker.arrays_of(case.operands)
    expected = case.numpy(*arrays)
    for ours, theirs in zip(outputs, expected if isinstance(expected, tuple) else [expected], strict=True):
        require_agreement(case, ours, np.asarray(theirs))
    return our_time, median_seconds(case, arrays, seconds) if seconds else 0


def fusion_targets(worker: Worker, pattern: str) -> Iterator[Row]:
    plans = {
        "embedding_mean_plan": ("`mean(table(ids), 1)`", embedding(SIDE)),
        "masked_mean_plan": ("a masked mean", [Operand("unit", (SIDE, SIDE)), mask((SIDE, SIDE))]),
    }
    for operation, (what, operands) in plans.items():
        if re.search(pattern, f"numpy/{operation}"):
            [(kernels, temporary_bytes)], _ = worker.call(operation, operands, 0)
            smallest_input = min(array.nbytes for array in worker.arrays_of(operands))
            measured = f"kernels: {kernels}, temporary bytes: {temporary_bytes:,}"
            is_met = kernels == 1 and temporary_bytes < smallest_input / 2
            yield target(what, "one kernel, no temporary the size of an input", measured, is_met)


def time_per_extend(worker: Worker, calls: int, seconds: float) -> float:
    operands = [Operand("normal", (4,)), Operand("limit", (), "int64", calls)]
    [rows], median = worker.call("extend", operands, seconds)
    if not np.array_equal(rows, np.tile(worker.arrays_of(operands)[0], (calls, 1))):
        sys.exit("numpy/extend: the tensor does not hold the rows that were appended")
    return median / calls


def extend_target(worker: Worker, seconds: float) -> Row:
    few, many = (time_per_extend(worker, calls, seconds) for calls in (EXTEND_CALLS // 10, EXTEND_CALLS))
    measured = f"{many * 1e9:.0f} ns a call, against {few * 1e9:.0f} ns in a tenth as many"
    # In quadratic time it would be ten times as much.
    return target("a million calls of `extend`", "linear time: under twice as much a call", measured, many < 2 * few)


@dataclass
class Section:
    """`times` has weft's and NumPy's seconds for each case that ran."""

    threads: int
    times: dict[str, tuple[float, float]] = field(default_factory=dict)
    targets: list[Row] = field(default_factory=list)

    def print_times(self) -> None:
        if self.times:
            print(
                f"\nA million elements, beside NumPy {np.__version__}. Threads: {self.threads} for weft, 1 for NumPy "
                "outside BLAS. Each call allocates its result. Medians, in ms of real time."
            )
        rows = [
            [f"`{name.removeprefix('numpy/')}`", f"{ours * 1e3:.3f}", f"{theirs * 1e3:.3f}", f"{theirs / ours:.2f}"]
            for name, (ours, theirs) in self.times.items()
        ]
        print_table(HEADER, rows, numeric=True)

    def speed_targets(self) -> Iterator[Row]:
        ratios = {name.removeprefix("numpy/"): theirs / ours for name, (ours, theirs) in self.times.items()}
        if ranked := sorted(ratios, key=ratios.__getitem__):
            slow = [name for name in ranked if ratios[name] < 1]
            lowest = ", ".join(f"`{name}` {ratios[name]:.2f}" for name in slow[:5] or ranked[:1])
            measured = f"median {statistics.median(ratios.values()):.2f}, {len(slow)} below 1; lowest: {lowest}"
            yield target(f"speed over NumPy's, each of {len(ratios)} operations", "1 or more", measured, not slow)


def compare_all(worker: Worker, pattern: str, side: int, seconds: float) -> dict[str, tuple[float, float]]:
    """Exits if any result is wrong, once all have run."""
    times, faults = {}, []
    for case in cases(side):
        if re.search(pattern, case.name):
            try:
                times[case.name] = compare(worker, case, seconds)
            except Fault as fault:
                faults.append(f"{case.name}: {fault}")
    if faults:
        sys.exit("\n".join(faults))
    return times


def measure(program: Path, pattern: str, seconds: float = SECONDS) -> Section:
    with start(program) as worker:
        section = Section(worker.threads, compare_all(worker, pattern, SIDE, seconds))
        section.targets = [*section.speed_targets(), *fusion_targets(worker, pattern)]
        if re.search(pattern, "numpy/extend"):
            section.targets.append(extend_target(worker, seconds))
    return section


def check(program: Path, pattern: str) -> int:
    """Runs each once, on small operands, and says how many ran. Exits if a result is wrong or a plan is not fused."""
    with start(program) as worker:
        count = len(compare_all(worker, pattern, CHECK_SIDE, 0))
        for what, _, measured, verdict in fusion_targets(worker, pattern):
            if verdict != "met":
                sys.exit(f"{what} is not fused: {measured}")
            count += 1
        if re.search(pattern, "numpy/extend"):
            time_per_extend(worker, 1000, 0)
            count += 1
    return count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="the path of weft-operations")
    parser.add_argument("pattern", nargs="?", default=".", help="a regular expression over numpy/OPERATION/VARIANT")
    parser.add_argument("--seconds", type=float, default=SECONDS, help="how long to time each case in each library")
    parser.add_argument("--check", action="store_true", help="check every result, and time nothing")
    arguments = parser.parse_intermixed_args()
    if arguments.seconds <= 0:
        parser.error("--seconds must be positive")
    if arguments.check:
        print(f"{check(arguments.program, arguments.pattern)} benchmarks gave the right results")
        return
    section = measure(arguments.program, arguments.pattern, arguments.seconds)
    section.print_times()
    print_table(["what", "target", "measured", "verdict"], section.targets, numeric=False)


if __name__ == "__main__":
    main()
