"""Checks what every operation means against NumPy 2: python differential.py PATH_TO_DRIVER [SUITE ...]

Each suite runs in the interpreter, and a seeded sample of it is compiled too. With WEFT_BACKEND set, all of it runs on
that backend.
"""

import contextlib
import io
import math
import os
import random
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path

import contractions
import creation
import elementwise
import files
import indexing
import masks
import numpy as np
import rearranging
import reductions
import science
import shapes
import sorting
import windows
from cases import ALL_DTYPES, Answer, Batches, Case, Expected, Files, Near, Refusal, find_fault
from printing import printing
from public_names import public_names, unexercised

# For each suite, the share of its batches that is compiled. A kernel costs milliseconds, and the random programs
# already tie the kernels to the interpreter bit for bit.
SUITES: dict[Callable[[], Batches], float] = {
    elementwise.unary: 0.2,
    elementwise.binary: 0.05,
    elementwise.ternary: 0.2,
    elementwise.weak_scalars: 0.02,
    reductions.over_dtypes: 0.2,
    reductions.over_axes: 0.2,
    reductions.over_nonfinite_values: 1,
    shapes.chains: 0.1,
    shapes.slices: 0.3,
    shapes.broadcasting: 0.3,
    shapes.sequences: 0.2,
    creation.new_arrays: 0.1,
    creation.dtype_functions: 0,
    indexing.known_values: 1,
    indexing.reads: 0.05,
    indexing.changes: 0.05,
    indexing.takes: 0.05,
    rearranging.joins: 0.05,
    rearranging.repeats: 0.05,
    rearranging.diagonals: 0.05,
    rearranging.stencils: 0.05,
    contractions.scans: 0.05,
    contractions.products: 0.05,
    windows.convolutions: 0.15,
    windows.pools: 0.1,
    sorting.sorts: 0.05,
    sorting.searches: 0.05,
    science.quantiles: 0.1,
    science.partitions: 0.2,
    science.sets: 0.2,
    science.without_nans: 0.2,
    science.covariances: 0.2,
    science.samples: 0.3,
    masks.masked_elementwise: 0.05,
    masks.masked_reductions: 0.05,
    masks.masked_shapes: 0.05,
    masks.masked_writes: 0.05,
    files.loading: 0.2,
    files.saving: 1,
    printing: 0,
    public_names: 0.3,
}

# One fault tends to fail a function on every dtype, and would hide the others.
MAX_REPORTS_PER_FUNCTION = 4


DTYPES_BY_NAME = {dtype.name: dtype for dtype in ALL_DTYPES}


def read_answer(stream: io.BytesIO) -> Answer:
    line = stream.readline()
    if not line.endswith(b"\n"):
        raise EOFError
    kind, *extents, size = line.decode().split()
    payload = stream.read(int(size))
    if len(payload) < int(size):
        raise EOFError
    if kind == "list":
        return [np.asarray(read_answer(stream)) for _ in range(int(extents[0]))]
    if kind in DTYPES_BY_NAME:
        return np.frombuffer(payload, DTYPES_BY_NAME[kind]).reshape([int(extent) for extent in extents])
    return payload if kind == "text" else Refusal(kind, payload.decode())


def read_answers(output: bytes) -> Iterator[Answer]:
    stream = io.BytesIO(output)
    with contextlib.suppress(EOFError):
        while True:
            yield read_answer(stream)


def describe(value: object, position: tuple[int, ...] | None = None) -> str:
    """The call with each array as its dtype and shape, and with its element at `position` if it has one."""
    if isinstance(value, tuple):
        return f"{value[0]}({', '.join(describe(argument, position) for argument in value[1:])})"
    if isinstance(value, np.ndarray):
        has_element = position is not None and len(position) == value.ndim == 1 and position[0] < value.size
        return f"{value.dtype}{list(value.shape)}" + (f"={value[position]}" if has_element else "")
    return str(value)[:80]


def judge(call: tuple[object, ...], expected: Expected, answer: Answer) -> str | None:
    if not isinstance(expected, np.ndarray | Near | Refusal | bytes):
        if not isinstance(answer, list) or len(answer) != len(expected):
            return f"{describe(call)}: expected {len(expected)} arrays, got {repr(answer)[:600]}"
        reports = (judge(call, *pair) for pair in zip(expected, answer, strict=True))
        return next((f"result {number} of {report}" for number, report in enumerate(reports) if report), None)
    fault = find_fault(expected, answer)
    if not isinstance(fault, tuple):
        return fault and f"{describe(call)}: {fault[:600]}"
    values = expected.reference if isinstance(expected, Near) else expected
    assert isinstance(values, np.ndarray) and isinstance(answer, np.ndarray)
    return f"{describe(call, fault)} at {fault}: expected {values[fault]}, got {answer[fault]}"


def run(driver: Path, backend: str, batches: list[list[Case]]) -> int:
    """Prints the faults, and returns their number."""
    inputs = Files()
    script = "".join(
        "".join(inputs.spell((c.function, *c.arguments)) + "\n" for c in batch) + "\n" for batch in batches
    )
    cases = [case for batch in batches for case in batch]
    environment = {**os.environ, "WEFT_BACKEND": backend}
    with tempfile.TemporaryDirectory() as folder:
        for contents, name in inputs.names.items():
            Path(folder, name + ".npy").write_bytes(contents)
        process = subprocess.run([driver], input=script.encode(), stdout=subprocess.PIPE, cwd=folder, env=environment)
    answers = list(read_answers(process.stdout))
    faulty: list[str] = []
    for case, answer in zip(cases, answers, strict=False):
        if report := judge((case.function, *case.arguments), case.expected, answer):
            faulty.append(case.function)
            if faulty.count(case.function) <= MAX_REPORTS_PER_FUNCTION:
                print(f"  FAIL on {backend}: {report}")
    if process.returncode == 0 and len(answers) == len(cases):
        return len(faulty)
    where = [describe((case.function, *case.arguments)) for case in cases[len(answers) :][:1]]
    print(f"  FAIL on {backend}: the driver ended with status {process.returncode} in the batch that starts {where}")
    return len(faulty) + 1


def main(shares: dict[Callable[[], Batches], float]) -> None:
    suites = [suite for suite in shares if suite.__name__ in sys.argv[2:] or not sys.argv[2:]]
    if len(sys.argv) < 2 or len(suites) < len(sys.argv[2:]):
        sys.exit(f"{__doc__}Suites: {' '.join(suite.__name__ for suite in shares)}")
    driver = Path(sys.argv[1]).resolve()
    forced_backend = os.environ.get("WEFT_BACKEND")
    warnings.simplefilter("ignore", RuntimeWarning)  # Overflow and division by zero are the point of many cases.
    faults = 0
    answered: set[str] = set()
    for suite in suites:
        batches = list(suite())
        answered |= {case.function for batch in batches for case in batch if not isinstance(case.expected, Refusal)}
        sample = random.Random(0).sample(batches, math.ceil(shares[suite] * len(batches)))
        runs = {forced_backend: batches} if forced_backend else {"interpreter": batches, "jit": sample}
        for backend, chosen in runs.items():
            start = time.perf_counter()
            count = run(driver, backend, chosen)
            total, seconds = sum(map(len, chosen)), time.perf_counter() - start
            print(f"{suite.__name__} on {backend}: {count} of {total} failed, in {seconds:.1f} s", flush=True)
            faults += count
    if suites == list(SUITES) and (missing := unexercised(answered)):
        print(f"FAIL: no case calls these functions of the array API standard: {' '.join(missing)}")
        faults += 1
    sys.exit(1 if faults else 0)


if __name__ == "__main__":
    main(SUITES)
