"""Times solvers, transforms, statistics and text beside NumPy, SciPy and Eigen. science/ has weft's side."""

import os
import re
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import numpy as np
from job_command import run_jobs
from report import Target, at_least, milliseconds, table
from run_peers import KEEP_MEMORY
from timer import take_turns
from worker import RunError, Worker
from workloads import Array

SECONDS = 0.4  # For each turn.
SAME_BLAS = "Debian's NumPy"  # It calls the LAPACK that weft does. Other builds bring their own.
ELEMENTWISE = [
    "quantile_one",
    "quantile_three",
    "interp_random",
    "interp_sorted",
    "erfc",
    "erfinv",
    "lgamma",
    "gamma",
    "cbrt",
    "exp2",
]
# For each job, the speed that weft should have over each peer. 0 is no target.
JOBS: dict[str, dict[str, float]] = {
    **{f"{name}_1000": {SAME_BLAS: 0.9, "NumPy": 0} for name in ("solve", "cholesky", "eigh", "svd")},
    **{f"{name}_{n}": {"NumPy": 8, "Eigen": 1.5} for n in (3, 6) for name in ("solve", "inv")},
    **{f"{name}_{size}": {"SciPy": 1} for name in ("fft", "rfft") for size in ("1048576", "1000003", "10000x256")},
    **{f"{name}_1024x1024": {"SciPy": 1} for name in ("fft2", "rfft2")},
    **{name: {"SciPy" if "erf" in name or "gamma" in name else "NumPy": 1} for name in ELEMENTWISE},
    "partition": {"NumPy": 0},
    "csv_long": {"NumPy": 2},
    "csv_short": {"NumPy": 2},
}


def inputs_of(name: str) -> list[Array]:
    rng = np.random.default_rng(0)
    kind, _, size = name.partition("_")
    if size == "1000":
        a = rng.normal(size=(1000, 1000))
        return [a, rng.normal(size=1000)] if kind == "solve" else [a if kind == "svd" else a @ a.T + np.eye(1000)]
    if kind in ("solve", "inv"):
        a = rng.normal(size=(100_000, int(size), int(size)))
        return [a, rng.normal(size=(100_000, int(size), 1))] if kind == "solve" else [a]
    if "fft" in kind:
        real, imaginary = rng.normal(size=(2, *map(int, size.split("x"))))
        return [real if kind.startswith("r") else real + 1j * imaginary]
    x = rng.uniform(-1, 1, 1_000_000)
    if kind == "quantile":
        return [x, np.array(0.9 if size == "one" else [0.25, 0.5, 0.75])]
    if kind == "interp":
        return [np.sort(x) if size == "sorted" else x, np.sort(rng.uniform(-1, 1, 1000)), rng.normal(size=1000)]
    return [x if kind == "erfinv" else 10 * (x + 1) if "gamma" in kind else 5 * x]


def prepare(name: str, folder: Path) -> None:
    folder.mkdir(parents=True)
    if not name.startswith("csv"):
        inputs: dict[str, Any] = dict(zip("abc", inputs_of(name), strict=False))
        np.savez(folder / "inputs.npz", **inputs)
        return
    path = folder / "table.csv"
    np.savetxt(
        path, np.random.default_rng(0).normal(0, 100, (20_000, 10)), "%.18e" if name == "csv_long" else "%.3f", ","
    )
    path.write_bytes(path.read_bytes() * (200_000_000 // path.stat().st_size + 1))


def peak_bytes(worker: Worker) -> int:
    assert worker.process
    return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{worker.process.pid}/status").read_text())[0])


def measure(name: str, build: Path, folder: Path, rounds: int) -> tuple[dict[str, list[float]], float]:
    """Each side's times, and weft's peak memory over the size of its result."""
    script, program = Path(__file__).with_name("science_peers.py"), build / "weft-science"
    environment = os.environ | {"OPENBLAS_NUM_THREADS": os.environ["WEFT_NUM_THREADS"]}
    sides: dict[str, tuple[list[str | Path], dict[str, str]]] = {
        "weft": ([program], {}),
        "Eigen": ([program], {"WEFT_BENCH_EIGEN": "1"}),
        SAME_BLAS: (["/usr/bin/python3", "-B", script], KEEP_MEMORY),
        **dict.fromkeys(["NumPy", "SciPy"], ([sys.executable, "-B", script], KEEP_MEMORY)),
    }
    prepare(name, folder / name)
    results: dict[str, Array] = {}
    with ExitStack() as stack:
        workers = {
            side: stack.enter_context(closing(Worker(side, [*sides[side][0], folder], environment | sides[side][1])))
            for side in ["weft", *JOBS[name]]
        }

        def turn(side: str) -> float:
            time.sleep(0.15)  # Lets the other's threads go to sleep.
            seconds = float(workers[side].ask(name, SECONDS)["seconds"])
            if side not in results:
                results[side] = np.load(folder / name / "result.npy")
            return seconds

        times = take_turns(workers, turn, rounds)
        memory = peak_bytes(workers["weft"]) / results["weft"].nbytes
    for side, result in results.items():
        if not np.allclose(results["weft"], result, 1e-7, 1e-9 * np.abs(result).max()):
            raise RunError(f"{name}: weft differs from {side}")
    return times, memory


def report(names: list[str], build: Path, rounds: int) -> Iterator[str | Target]:
    rows, elementwise = [], []
    for name in names:
        with tempfile.TemporaryDirectory(dir=build) as folder:
            times, memory = measure(name, build, Path(folder), rounds)
        for peer, target in JOBS[name].items():
            speed = statistics.median(theirs / ours for ours, theirs in zip(times["weft"], times[peer], strict=True))
            ours, theirs = (milliseconds(statistics.median(times[side])) for side in ("weft", peer))
            rows.append([f"`{name}`", ours, peer, theirs, f"{speed:.2f}"])
            elementwise += [speed] if name in ELEMENTWISE else []
            if target:
                yield at_least(f"`{name}` over {peer}", speed, target)
        if name.startswith("csv"):
            yield Target(
                f"`{name}`: the process's peak memory over the result's", "2 or less", f"{memory:.2f}", memory <= 2
            )
    if elementwise:
        yield at_least(
            "quantiles, `interp` and special functions, geometric mean", statistics.geometric_mean(elementwise), 2
        )
    yield table(["job", "weft", "peer", "its time", "weft's speed"], rows)


if __name__ == "__main__":
    run_jobs("--science", __doc__, JOBS, report)
