"""Checks what every operation means against NumPy 2: python differential.py PATH_TO_DRIVER [SUITE ...]

Each suite runs on both backends, or on the one that WEFT_BACKEND names.
"""

import io
import os
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Iterator
from pathlib import Path

import elementwise
import files
import numpy as np
import reductions
import shapes
from cases import DTYPES, Answer, Case, Files, Near, Refusal, find_fault
from printing import printing
from public_names import public_names

SUITES = [
    *(elementwise.unary, elementwise.binary, elementwise.ternary, elementwise.weak_scalars),
    *(reductions.over_dtypes, reductions.over_axes, reductions.over_nonfinite_values),
    *(shapes.chains, shapes.slices, shapes.broadcasting, shapes.sequences),
    *(files.loading, files.saving, printing, public_names),
]

# One fault tends to fail a function on every dtype, and would hide the others.
MAX_REPORTS_PER_FUNCTION = 4


def read_answers(output: bytes) -> Iterator[Answer]:
    dtypes = {dtype.name: dtype for dtype in DTYPES}
    stream = io.BytesIO(output)
    while (line := stream.readline()).endswith(b"\n"):
        kind, *extents, size = line.decode().split()
        payload = stream.read(int(size))
        if len(payload) < int(size):
            return
        if kind in dtypes:
            yield np.frombuffer(payload, dtypes[kind]).reshape([int(extent) for extent in extents])
        else:
            yield payload if kind == "text" else Refusal(kind, payload.decode())


def describe(value: object, position: tuple[int, ...] | None = None) -> str:
    """The call with each array as its dtype and shape, and with its element at `position` if it has one."""
    if isinstance(value, tuple):
        return f"{value[0]}({', '.join(describe(argument, position) for argument in value[1:])})"
    if isinstance(value, np.ndarray):
        has_element = position is not None and len(position) == value.ndim == 1 and position[0] < value.size
        return f"{value.dtype}{list(value.shape)}" + (f"={value[position]}" if has_element else "")
    return str(value)[:80]


def judge(case: Case, answer: Answer) -> str | None:
    fault = find_fault(case.expected, answer)
    call = (case.function, *case.arguments)
    if not isinstance(fault, tuple):
        return fault and f"{describe(call)}: {fault[:600]}"
    expected = case.expected.reference if isinstance(case.expected, Near) else case.expected
    assert isinstance(expected, np.ndarray) and isinstance(answer, np.ndarray)
    return f"{describe(call, fault)} at {fault}: expected {expected[fault]}, got {answer[fault]}"


def run(driver: Path, folder: Path, backend: str, script: str, cases: list[Case]) -> int:
    """Prints the faults, and returns their number."""
    environment = {**os.environ, "WEFT_BACKEND": backend}
    process = subprocess.run([driver], input=script.encode(), stdout=subprocess.PIPE, cwd=folder, env=environment)
    answers = list(read_answers(process.stdout))
    faulty: list[str] = []
    for case, answer in zip(cases, answers, strict=False):
        if report := judge(case, answer):
            faulty.append(case.function)
            if faulty.count(case.function) <= MAX_REPORTS_PER_FUNCTION:
                print(f"  FAIL on {backend}: {report}")
    if process.returncode == 0 and len(answers) == len(cases):
        return len(faulty)
    where = [describe((case.function, *case.arguments)) for case in cases[len(answers) :][:1]]
    print(f"  FAIL on {backend}: the driver ended with status {process.returncode} in the batch that starts {where}")
    return len(faulty) + 1


def main() -> None:
    suites = [suite for suite in SUITES if suite.__name__ in sys.argv[2:] or not sys.argv[2:]]
    if len(sys.argv) < 2 or len(suites) < len(sys.argv[2:]):
        sys.exit(f"{__doc__}Suites: {' '.join(suite.__name__ for suite in SUITES)}")
    driver = Path(sys.argv[1]).resolve()
    backends = [os.environ["WEFT_BACKEND"]] if os.environ.get("WEFT_BACKEND") else ["interpreter", "jit"]
    warnings.simplefilter("ignore", RuntimeWarning)  # Overflow and division by zero are the point of many cases.
    faults = 0
    for suite in suites:
        batches = list(suite())
        inputs = Files()
        script = "".join(
            "".join(inputs.spell((c.function, *c.arguments)) + "\n" for c in batch) + "\n" for batch in batches
        )
        cases = [case for batch in batches for case in batch]
        with tempfile.TemporaryDirectory() as folder:
            for contents, name in inputs.names.items():
                Path(folder, name + ".npy").write_bytes(contents)
            for backend in backends:
                start = time.perf_counter()
                count = run(driver, Path(folder), backend, script, cases)
                seconds = time.perf_counter() - start
                print(f"{suite.__name__} on {backend}: {count} of {len(cases)} failed, in {seconds:.1f} s", flush=True)
                faults += count
    sys.exit(1 if faults else 0)


if __name__ == "__main__":
    main()
